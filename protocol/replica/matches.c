// Clients' queries run on what they were sent, so what they may not see is simply not there.
#include "replica/components.h"
#include "replica/seating.h"

#include <orrery/relation.h>
#include <protocol/pack.h>
#include <support/errors.h>
#include <support/terms.h>
#include <support/text.h>

#include <stdlib.h>

typedef struct {
    orr_entity entity;
    uint32_t seat;
} match;

typedef struct {
    const orr_sight *sight;
    orr_terms terms;
    orr_numbers tracks[ORR_MAX_TERMS]; // each term's component, and those based on it
    msgpack_zone *zone;
    ORR_ARRAY_OF(match) matches;
} search;

static bool counts_as(const orr_schema_component *component, const orr_schema_component *base) {
    while (component && component != base) {
        component = component->base;
    }
    return component != NULL;
}

static bool resolve_term(const orr_schema *schema, const orr_term *term, orr_numbers *tracks,
                         orr_error *error) {
    const orr_schema_component *named = orr_schema_find(schema, term->name, error);
    if (!named ||
        (term->pair && !term->target && !orr_schema_find(schema, term->target_name, error))) {
        return false;
    }
    if (term->pair && !named->relation) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "%s is not a relation", named->type->name);
    }
    if (term->changed) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "only a system can ask what has changed");
    }
    for (uint32_t i = 0; i < schema->components.count; i++) {
        if (counts_as(&schema->components.items[i], named) && !ORR_PUSH(NULL, tracks, i)) {
            return ORR_FAIL_MEMORY(error);
        }
    }
    return true;
}

static bool points_at(msgpack_zone *zone, const orr_track *track, uint32_t seat,
                      const orr_term *term) {
    msgpack_zone_clear(zone);
    const msgpack_object *pairs = orr_unpack_blob(zone, orr_page_of(track, seat), 0, seat);
    for (uint32_t i = 0; i < orr_item_count(pairs); i++) {
        const msgpack_object *target = orr_get_item(orr_get_item(pairs, i), 0);
        orr_string name = orr_as_string(target);
        orr_entity entity = 0;
        bool by_name = !term->target && name.size == term->target_name.size &&
                       memcmp(name.text, term->target_name.text, name.size) == 0;
        if (by_name || (orr_as_unsigned(target, &entity) && entity == term->target)) {
            return true;
        }
    }
    return false;
}

static bool has_term(const search *state, uint32_t index, uint32_t seat) {
    const orr_term *term = &state->terms.items[index];
    for (size_t i = 0; i < state->tracks[index].count; i++) {
        const orr_track *track =
            &state->sight->replica->tracks.items[state->tracks[index].items[i]];
        if (orr_is_in_sight(state->sight, track, seat) &&
            (!term->pair || term->target == ORR_ANY || points_at(state->zone, track, seat, term))) {
            return true;
        }
    }
    return false;
}

static bool is_match(const search *state, uint32_t seat) {
    for (uint32_t i = 0; i < state->terms.count; i++) {
        orr_term_kind kind = state->terms.items[i].kind;
        if (kind != ORR_OPTIONAL && has_term(state, i, seat) != (kind == ORR_WITH)) {
            return false;
        }
    }
    return true;
}

static int by_entity(const void *a, const void *b) {
    orr_entity first = ((const match *)a)->entity;
    orr_entity second = ((const match *)b)->entity;
    return (first > second) - (first < second);
}

static bool find_matches(search *state, orr_string query, orr_error *error) {
    const orr_replica *replica = state->sight->replica;
    if (!orr_parse_terms(query, &state->terms, error)) {
        return false;
    }
    for (uint32_t i = 0; i < state->terms.count; i++) {
        if (!resolve_term(replica->schema, &state->terms.items[i], &state->tracks[i], error)) {
            return false;
        }
    }
    for (size_t place = 0; place < orr_place_count(state->sight); place++) {
        uint32_t seat = orr_seat_in_sight(state->sight, place);
        if (seat != ORR_NO_SEAT && is_match(state, seat) &&
            !ORR_PUSH(NULL, &state->matches, (match){orr_entity_at(replica, seat), seat})) {
            return ORR_FAIL_MEMORY(error);
        }
    }
    if (state->matches.count > 1) {
        qsort(state->matches.items, state->matches.count, sizeof(match), by_entity);
    }
    return true;
}

bool orr_pack_matches(orr_buffer *out, const orr_sight *sight, orr_string query, orr_error *error) {
    search state = {.sight = sight, .zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE)};
    bool found = (state.zone || ORR_FAIL_MEMORY(error)) && find_matches(&state, query, error);
    if (found) {
        orr_pack_array(out, state.matches.count);
        for (size_t i = 0; i < state.matches.count; i++) {
            orr_pack_entity(out, sight, state.matches.items[i].seat);
        }
    }
    for (uint32_t i = 0; i < ORR_MAX_TERMS; i++) {
        ORR_FREE_ARRAY(NULL, &state.tracks[i]);
    }
    ORR_FREE_ARRAY(NULL, &state.matches);
    msgpack_zone_free(state.zone);
    return found && (!out->failed || ORR_FAIL_MEMORY(error));
}

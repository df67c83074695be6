// The hash of a world. Its parts are written as in an image and digested one by one. Those with an
// order are chained; the rest are added up, so that no numbering of components or systems shows.
#include "snapshot/writer.h"

enum {
    LANES = 8,
    STRIPE_BYTES = LANES * sizeof(uint64_t),
};

typedef struct {
    uint64_t lanes[LANES];
    uint64_t size;
    char partial[STRIPE_BYTES];
} digest;

// Each step is a bijection of its lane, so one changed word always shows.
static void absorb(digest *state, const char *bytes, size_t stripes) {
    uint64_t lanes[LANES];
    memcpy(lanes, state->lanes, sizeof lanes);
    for (; stripes > 0; stripes--, bytes += STRIPE_BYTES) {
#pragma GCC unroll 8
        for (size_t i = 0; i < LANES; i++) {
            uint64_t word;
            memcpy(&word, bytes + i * sizeof word, sizeof word);
            word = (lanes[i] + word) * 0x9e3779b97f4a7c15U;
            lanes[i] = word ^ word >> 29;
        }
    }
    memcpy(state->lanes, lanes, sizeof lanes);
}

static bool feed(void *context, const void *data, size_t size) {
    digest *state = context;
    const char *bytes = data;
    size_t held = state->size % STRIPE_BYTES;
    state->size += size;
    if (held) {
        size_t taken = ORR_MIN(size, STRIPE_BYTES - held);
        memcpy(state->partial + held, bytes, taken);
        absorb(state, state->partial, held + taken == STRIPE_BYTES);
        bytes += taken;
        size -= taken;
    }
    absorb(state, bytes, size / STRIPE_BYTES);
    memcpy(state->partial, bytes + size - size % STRIPE_BYTES, size % STRIPE_BYTES);
    return true;
}

// Of what was written since the last time.
static uint64_t take_digest(orr__writer *writer) {
    digest *state = writer->context;
    orr__flush(writer);
    size_t held = state->size % STRIPE_BYTES;
    memset(state->partial + held, 0, STRIPE_BYTES - held);
    absorb(state, state->partial, 1);
    uint64_t hash = state->size;
    for (size_t i = 0; i < LANES; i++) {
        hash = orr__mix(hash + state->lanes[i]);
    }
    *state = (digest){0};
    return hash;
}

static uint64_t hash_table(orr__writer *writer, const orr__table *table) {
    orr__put_ids(writer, (orr_entities){orr__entities_of(table), table->count});
    uint64_t hash = take_digest(writer);
    for (uint32_t i = 1; i < table->column_count; i++) {
        orr_component component = table->columns[i].component;
        orr__put_column(writer, table, component);
        hash += orr__mix(take_digest(writer) + orr__component_at(writer->world, component)->key);
    }
    return hash;
}

// A system with nothing to remember counts as none.
static uint64_t hash_system(orr__writer *writer, const orr__system_state *state) {
    if (!state->disabled && state->tracker.turnover.count == 0 && state->tracker.flag_count == 0) {
        return 0;
    }
    orr__put_system(writer, state);
    return take_digest(writer);
}

uint64_t orr_hash(orr_world *world) {
    if (!orr__require_serial(world, "hash the world")) {
        return 0;
    }
    digest state = {0};
    orr__writer writer = {world, feed, &state, .logical = true};
    orr__put_timeline(&writer);
    orr__put_dead_ids(&writer);
    uint64_t hash = take_digest(&writer);
    for (uint32_t i = ORR__FIRST_TABLE; i < world->storage.tables.count; i++) {
        if (orr__table_at(world, i)->count > 0) {
            hash = orr__mix(hash + hash_table(&writer, orr__table_at(world, i)));
        }
    }
    for (orr_component number = 1; number <= orr_component_count(world); number++) {
        const orr__component *component = orr__component_at(world, number);
        hash +=
            orr_alive(world, component->entity) ? orr__mix(component->key + component->entity) : 0;
    }
    for (const orr__system *system = world->schedule.first; system; system = system->next) {
        hash += system->stage != ORR__REMOVED ? hash_system(&writer, &system->state) : 0;
    }
    for (size_t i = 0; i < world->schedule.unclaimed.count; i++) {
        hash += hash_system(&writer, &world->schedule.unclaimed.items[i]);
    }
    return orr__outcome(world, !writer.failed) == ORR_OK ? hash : 0;
}

// Telling watchers what a round does to an entity.
#include "queries/columns.h"

#include <support/values.h>

typedef enum {
    BEFORE,
    AFTER,
} timing;

static orr__watcher *watcher_of(const orr_world *world, const orr__table *table, uint32_t i) {
    return &world->watchers.all.items[world->watchers.index.items[table->first_watcher + i]];
}

// Finds where a hook's values are for the entities of one table, and clears the reasons.
static void prepare_call(orr__watcher *watcher, uint32_t table_number) {
    const orr_query *query = watcher->query;
    const orr__table *table = orr__table_at(query->world, table_number);
    query->world->watchers.prepared_for = 0;
    watcher->change.world = query->world;
    watcher->change.context = watcher->calls.context;
    watcher->change.entered = false;
    watcher->change.set = watcher->change.lost = watcher->pair_terms = 0;
    for (uint32_t i = 0; i < query->term_count; i++) {
        const orr__term *term = &query->terms[i];
        uint32_t column = orr__term_column(query->world, table, term->component);
        bool has_values = column && query->valued_terms >> i & 1;
        watcher->columns[i] =
            has_values && column < table->value_end ? &table->columns[column] : NULL;
        watcher->pair_terms |= (uint32_t)(has_values && column >= table->value_end) << i;
    }
}

ORR__INLINE void call(orr__watcher *watcher, void (*hook)(const orr_change *change),
                      orr_entity entity) {
    orr__call_hook(watcher, hook, entity, orr__record_of(watcher->change.world, entity)->row);
}

void orr__call_on_init(orr_chunk *chunk) {
    orr__watcher *watcher = chunk->context;
    prepare_call(watcher, orr__record_of(chunk->world, chunk->entities[0])->table);
    watcher->change.entered = true;
    call(watcher, watcher->calls.on_init, chunk->entities[0]);
}

// This works before and after the transition applies, since a pair that it does not name stays.
static bool holds_pair(const orr_world *world, const orr__transition *transition,
                       const orr__term *term, timing when) {
    ORR__EACH_COMMAND(command, &world->round.commands, transition->commands) {
        if (command->component == term->component && orr__target_of(command) == term->target) {
            return when == AFTER ? command->kind == ORR__RELATE : !command->fresh;
        }
    }
    return orr_has_pair(world, transition->entity, term->component, term->target);
}

static bool passes_filters(const orr_query *query, const orr__transition *transition, timing when) {
    for (uint32_t rest = query->row_filters; rest; rest &= rest - 1) {
        const orr__term *term = &query->terms[__builtin_ctz(rest)];
        if (holds_pair(query->world, transition, term, when) != (term->kind == ORR_WITH)) {
            return false;
        }
    }
    return true;
}

void orr__notify_leaving(orr_world *world, const orr__transition *transition) {
    const orr__table *table = orr__table_at(world, transition->from);
    for (uint32_t i = 0; i < table->watcher_count; i++) {
        orr__watcher *watcher = watcher_of(world, table, i);
        const orr_query *query = watcher->query;
        if (!(watcher->tracker || watcher->calls.on_remove) ||
            !passes_filters(query, transition, BEFORE) ||
            (orr__table_matches(query, transition->to) &&
             passes_filters(query, transition, AFTER))) {
            continue;
        }
        if (watcher->tracker) {
            orr__note_match(world, watcher->tracker, transition->entity, false);
        } else {
            prepare_call(watcher, transition->from);
            call(watcher, watcher->calls.on_remove, transition->entity);
        }
    }
}

// Returns the terms that a command gives a value, or with `removals`, takes a pair from.
ORR__INLINE uint32_t terms_named(const orr_query *query, const orr__transition *transition,
                                 bool removals) {
    const orr_world *world = query->world;
    const orr__table *table = orr__table_at(world, transition->to);
    uint32_t terms = 0;
    for (uint32_t i = 0; i < query->term_count; i++) {
        const orr__term *term = &query->terms[i];
        orr_component held =
            table->columns[orr__term_column(world, table, term->component)].component;
        for (uint32_t at = held && term->kind != ORR_WITHOUT ? transition->commands : 0; at;) {
            const orr__command *command = orr__command_at(&world->round.commands, at);
            bool names = command->component == held &&
                         (command->kind == ORR__UNRELATE) == removals &&
                         (!term->target || term->target == orr__target_of(command));
            terms |= (uint32_t)names << i;
            at = command->link;
        }
    }
    return terms;
}

static uint32_t terms_lost(const orr_query *query, const orr__transition *transition) {
    const orr_world *world = query->world;
    uint32_t terms = 0;
    for (uint32_t i = 0; i < query->term_count; i++) {
        const orr__term *term = &query->terms[i];
        if (term->kind != ORR_OPTIONAL) {
            continue;
        }
        bool lost = term->target
                        ? holds_pair(world, transition, term, BEFORE) &&
                              !holds_pair(world, transition, term, AFTER)
                        : orr__term_column(world, orr__table_at(world, transition->from),
                                           term->component) &&
                              !orr__term_column(world, orr__table_at(world, transition->to),
                                                term->component);
        terms |= (uint32_t)lost << i;
    }
    return terms;
}

// Prepares the watcher's call, and returns whether there is anything to tell it. To a tracker,
// losing a pair counts as a set.
ORR__NOT_INLINED static bool is_affected_by(orr__watcher *watcher,
                                            const orr__transition *transition) {
    const orr_query *query = watcher->query;
    orr_change *change = &watcher->change;
    bool moved = transition->from != transition->to;
    bool has_pairs = query->world->round.commands.has_pairs;
    if (!(watcher->tracker || watcher->calls.on_set) || !passes_filters(query, transition, AFTER)) {
        return false;
    }
    prepare_call(watcher, transition->to);
    change->entered = (moved && !orr__table_matches(query, transition->from)) ||
                      !passes_filters(query, transition, BEFORE);
    change->set = terms_named(query, transition, false);
    if (watcher->tracker) {
        change->set |= has_pairs ? terms_named(query, transition, true) : 0;
        return change->entered || (change->set & query->changed);
    }
    change->lost = moved || has_pairs ? terms_lost(query, transition) : 0;
    return change->entered || change->set || change->lost;
}

// Returns what `prepared_for` would be after this transition.
static uint64_t shape_of(const orr_world *world, const orr__transition *transition) {
    if (transition->from != transition->to || !transition->commands) {
        return 0;
    }
    const orr__command *command = orr__command_at(&world->round.commands, transition->commands);
    bool is_one_set = !command->link && command->kind == ORR__SET;
    return is_one_set ? (uint64_t)transition->to << 32 | command->component : 0;
}

void orr__notify_setting(orr_world *world, const orr__transition *transition) {
    const orr__table *table = orr__table_at(world, transition->to);
    uint64_t shape = shape_of(world, transition);
    bool repeats = transition->repeats || (shape && shape == world->watchers.prepared_for);
    for (uint32_t i = 0; i < table->watcher_count; i++) {
        orr__watcher *watcher = watcher_of(world, table, i);
        // A filter may answer differently for each entity.
        if (ORR__UNLIKELY(!repeats || watcher->query->row_filters)) {
            watcher->is_affected = is_affected_by(watcher, transition);
        }
        if (!watcher->is_affected) {
            continue;
        }
        if (watcher->calls.on_set) {
            call(watcher, watcher->calls.on_set, transition->entity);
        } else if (watcher->tracker && watcher->change.entered) {
            orr__note_match(world, watcher->tracker, transition->entity, true);
        } else if (watcher->tracker) {
            orr__set_flag(watcher->tracker, transition->entity, true);
        }
    }
    world->watchers.prepared_for = shape;
}

bool orr__repeats_are_ignored(const orr_world *world, uint32_t from, uint32_t to) {
    const orr__table *left = orr__table_at(world, from);
    const orr__table *joined = orr__table_at(world, to);
    bool watched = false;
    for (uint32_t i = 0; i < left->watcher_count; i++) {
        watched |= !orr__table_matches(watcher_of(world, left, i)->query, to);
    }
    for (uint32_t i = 0; i < joined->watcher_count; i++) {
        const orr__watcher *watcher = watcher_of(world, joined, i);
        watched |= watcher->is_affected || watcher->query->row_filters;
    }
    return !watched;
}

orr__watcher *orr__only_affected_hook(const orr_world *world, uint32_t table_number) {
    const orr__table *table = orr__table_at(world, table_number);
    orr__watcher *hook = NULL;
    for (uint32_t i = 0; i < table->watcher_count; i++) {
        orr__watcher *watcher = watcher_of(world, table, i);
        if (watcher->query->row_filters || (watcher->is_affected && (hook || watcher->tracker))) {
            return NULL;
        }
        hook = watcher->is_affected ? watcher : hook;
    }
    return hook;
}

static bool tracks(const orr__watcher *watcher, const orr__table *table, orr_component component,
                   orr_entity target) {
    const orr_query *query = watcher->query;
    for (uint32_t rest = watcher->tracker ? query->changed : 0; rest; rest &= rest - 1) {
        const orr__term *term = &query->terms[__builtin_ctz(rest)];
        uint32_t column = orr__term_column(query->world, table, term->component);
        if (table->columns[column].component == component &&
            (!target || !term->target || target == term->target)) {
            return true;
        }
    }
    return false;
}

bool orr__tracks_writes(const orr_world *world, const orr__table *table, orr_component component) {
    for (uint32_t i = 0; i < table->watcher_count; i++) {
        if (tracks(watcher_of(world, table, i), table, component, 0)) {
            return true;
        }
    }
    return false;
}

static void note_write(orr_world *world, orr_entity entity, orr_component component,
                       orr_entity target) {
    const orr__table *table = orr__table_at(world, orr__record_of(world, entity)->table);
    for (uint32_t i = 0; i < table->watcher_count; i++) {
        const orr__watcher *watcher = watcher_of(world, table, i);
        if (tracks(watcher, table, component, target) && orr__row_matches(watcher->query, entity)) {
            orr__set_flag(watcher->tracker, entity, true);
        }
    }
}

void orr__note_differences(orr_world *world, orr_entities entities, orr_component component,
                           orr_entity target, const char *before, const char *after) {
    const orr_type *type = orr_describe(world, component)->type;
    for (size_t i = 0, at = 0; i < entities.count; i++, at += type->size) {
        if (!before || (memcmp(before + at, after + at, type->size) != 0 &&
                        !orr_same_value(type, before + at, after + at))) {
            note_write(world, entities.ids[i], component, target);
        }
    }
}

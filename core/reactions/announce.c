// Telling watchers what a round does to an entity.
#include "queries/columns.h"

typedef enum {
    BEFORE,
    AFTER,
} moment;

static const orr__watcher *watcher_of(const orr_world *world, const orr__table *table, uint32_t i) {
    return &world->watchers.all.items[world->watchers.index.items[table->first_watcher + i]];
}

ORR__INLINE void fill_values(const orr_query *query, orr_change *change) {
    const orr_world *world = query->world;
    const orr__record *record = orr__record_of(world, change->entity);
    const orr__table *table = orr__table_at(world, record->table);
    for (uint32_t i = 0; i < query->term_count; i++) {
        const orr__term *term = &query->terms[i];
        uint32_t column = orr__term_column(world, table, term->component);
        if (ORR__LIKELY(column && column < table->value_end &&
                        table->columns[column].component == term->component)) {
            change->values[i] = orr__cell(&table->columns[column], record->row);
        } else if (!column || !orr__term_has_values(world, term)) {
            change->values[i] = NULL;
        } else {
            change->values[i] = column < table->value_end
                                    ? orr__cell(&table->columns[column], record->row)
                                    : orr__term_pair_value(world, term, change->entity);
        }
    }
}

void orr__fill_values(const orr_query *query, orr_change *change) {
    fill_values(query, change);
}

// Only what the query needs is filled in: clearing all the values would cost more than the rest.
ORR__INLINE void call(const orr__watcher *watcher, void (*hook)(const orr_change *change),
                      orr_change *change) {
    orr_world *world = watcher->query->world;
    size_t position = world->scratch.position;
    change->world = world;
    change->context = watcher->calls.context;
    fill_values(watcher->query, change);
    hook(change);
    world->scratch.position = position;
}

// Right whether or not the transition has applied: a pair that it does not name stays as it is.
static bool holds_pair(const orr_world *world, const orr__transition *transition,
                       const orr__term *term, moment when) {
    ORR__EACH_COMMAND(command, &world->round.commands, transition->commands) {
        if (command->component == term->component && orr__target_of(command) == term->target) {
            return when == AFTER ? command->kind == ORR__RELATE : !command->fresh;
        }
    }
    return orr_has_pair(world, transition->entity, term->component, term->target);
}

static bool passes_filters(const orr_query *query, const orr__transition *transition, moment when) {
    for (uint32_t rest = query->row_filters; rest; rest &= rest - 1) {
        const orr__term *term = &query->terms[__builtin_ctz(rest)];
        if (holds_pair(query->world, transition, term, when) != (term->kind == ORR_WITH)) {
            return false;
        }
    }
    return true;
}

void orr__announce_leaving(orr_world *world, const orr__transition *transition) {
    const orr__table *table = orr__table_at(world, transition->from);
    for (uint32_t i = 0; i < table->watcher_count; i++) {
        const orr__watcher *watcher = watcher_of(world, table, i);
        const orr_query *query = watcher->query;
        if (!(watcher->tracker || watcher->calls.on_remove) ||
            !passes_filters(query, transition, BEFORE) ||
            (orr__table_matches(query, transition->to) &&
             passes_filters(query, transition, AFTER))) {
            continue;
        }
        if (watcher->tracker) {
            orr__note_leaving(world, watcher->tracker, transition->entity);
        } else {
            call(watcher, watcher->calls.on_remove, &(orr_change){.entity = transition->entity});
        }
    }
}

// The terms that a command gives a value, or with `removals`, takes a pair from.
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

ORR__NOT_INLINED static void track(const orr__watcher *watcher, const orr__transition *transition,
                                   bool entered) {
    const orr_query *query = watcher->query;
    if (entered) {
        orr__note_entering(query->world, watcher->tracker, transition->entity);
    } else if (query->changed &
               (terms_named(query, transition, false) | terms_named(query, transition, true))) {
        orr__set_flag(watcher->tracker, transition->entity, true);
    }
}

void orr__announce_setting(orr_world *world, const orr__transition *transition) {
    const orr__table *table = orr__table_at(world, transition->to);
    bool moved = transition->from != transition->to;
    for (uint32_t i = 0; i < table->watcher_count; i++) {
        const orr__watcher *watcher = watcher_of(world, table, i);
        const orr_query *query = watcher->query;
        if (query->row_filters && !passes_filters(query, transition, AFTER)) {
            continue;
        }
        orr_change change;
        change.entity = transition->entity;
        change.entered = (moved && !orr__table_matches(query, transition->from)) ||
                         (query->row_filters && !passes_filters(query, transition, BEFORE));
        if (watcher->tracker) {
            track(watcher, transition, change.entered);
        } else if (watcher->calls.on_set) {
            bool may_lose = moved || world->round.commands.has_pairs;
            change.set = terms_named(query, transition, false);
            change.lost = may_lose ? terms_lost(query, transition) : 0;
            if (change.entered || change.set || change.lost) {
                call(watcher, watcher->calls.on_set, &change);
            }
        }
    }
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

void orr__note_write(orr_world *world, orr_entity entity, orr_component component,
                     orr_entity target) {
    const orr__table *table = orr__table_at(world, orr__record_of(world, entity)->table);
    for (uint32_t i = 0; i < table->watcher_count; i++) {
        const orr__watcher *watcher = watcher_of(world, table, i);
        if (tracks(watcher, table, component, target) && orr__row_matches(watcher->query, entity)) {
            orr__set_flag(watcher->tracker, entity, true);
        }
    }
}

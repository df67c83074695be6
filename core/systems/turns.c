#include "systems/turns.h"

#include "commands/round.h"
#include "queries/columns.h"
#include "queries/copies.h"

#include <orrery/random.h>
#include <support/indexes.h>
#include <support/turns.h>

enum {
    PREFETCH_DISTANCE = 8 // in a random order, each entity's record is a miss of the cache
};

typedef struct orr__turn_run {
    orr_world *world;
    orr_query *query;
    orr_chunk *chunk;
    bool immediate;
    bool failed;
    size_t next;             // in the order
    uint32_t compared_terms; // those whose values this turn has saved in `before`
} turn_run;

static void append_to_order(orr_chunk *chunk) {
    orr__turns *turns = chunk->context;
    memcpy(turns->order.items + turns->order.count, chunk->entities,
           chunk->count * sizeof(orr_entity));
    turns->order.count += chunk->count;
}

static bool list_order(orr_query *query, orr__tracker *changed) {
    orr_world *world = query->world;
    orr__turns *turns = &world->schedule.turns;
    orr_chunk chunk = {.context = turns};
    turns->order.count = 0;
    if (!ORR_RESERVE(&world->allocator, &turns->order, orr__count_rows(query))) {
        return ORR_FAIL_MEMORY(&world->error);
    }
    return orr__walk_query(query, &(orr__walk){append_to_order, &chunk, changed, .ids_only = true});
}

static size_t size_of_term(const turn_run *run, int term) {
    return orr__component_at(run->world, run->query->terms[term].component)->size;
}

static size_t aligned_size(const turn_run *run, int term) {
    return (size_of_term(run, term) / ORR_MAX_ALIGNMENT + 1) * ORR_MAX_ALIGNMENT;
}

static bool reserve_before(turn_run *run) {
    orr_world *world = run->world;
    size_t size = 0;
    for (uint32_t rest = run->query->valued_terms; rest; rest &= rest - 1) {
        size += aligned_size(run, __builtin_ctz(rest));
    }
    return ORR_RESERVE(&world->allocator, &world->schedule.turns.before, size) ||
           ORR_FAIL_MEMORY(&world->error);
}

// Searches go on finding the entity where it was at the last sync.
static bool keep_place(const turn_run *run, const orr__record *record, const orr__column *column) {
    if (run->immediate) {
        return orr__copy_row(run->world, record->table, column, record->row);
    }
    uint32_t copy = 0;
    bool prepared = orr__prepare_copy(run->world, record->table, column, &copy);
    if (prepared && copy) {
        orr__copy_chunk(run->world, copy, column, record->row);
    }
    return prepared;
}

static bool prepare_write(turn_run *run, int term, const orr__record *record,
                          const orr__column *column) {
    orr_world *world = run->world;
    const orr__table *table = orr__table_at(world, record->table);
    orr__mark(column, record->row, world->mark);
    if (table->watcher_count && orr__tracks_writes(world, table, column->component)) {
        run->compared_terms |= 1U << term;
    }
    return !orr__has_space(&world->space) || keep_place(run, record, column);
}

// Before the turn it saves the values, and after it tells the `changed` terms of a difference.
static void compare_values(const turn_run *run, bool is_over) {
    orr_world *world = run->world;
    const orr_chunk *chunk = run->chunk;
    const orr__table *table = orr__table_at(world, orr__record_of(world, *chunk->entities)->table);
    char *before = world->schedule.turns.before.items;
    for (uint32_t rest = run->compared_terms; rest; rest &= rest - 1) {
        int i = __builtin_ctz(rest);
        const orr__term *term = &run->query->terms[i];
        if (is_over) {
            uint32_t column = orr__term_column(world, table, term->component);
            orr__note_differences(world, (orr_entities){chunk->entities, 1},
                                  table->columns[column].component, term->target, before,
                                  chunk->columns[i]);
        } else {
            memcpy(before, chunk->columns[i], size_of_term(run, i));
        }
        before += aligned_size(run, i);
    }
}

ORR__NOT_INLINED static bool bind_singletons(const turn_run *run) {
    orr__copies copies;
    if (!orr__start_copies(run->world, run->query, 1, &copies)) {
        return false;
    }
    orr__bind_copies(&copies, run->query, NULL, run->chunk);
    return true;
}

static bool bind_entity(turn_run *run, const orr__record *record) {
    orr_world *world = run->world;
    const orr__table *table = orr__table_at(world, record->table);
    run->chunk->entities = orr__entities_of(table) + record->row;
    for (uint32_t rest = run->query->valued_terms; rest; rest &= rest - 1) {
        int i = __builtin_ctz(rest);
        const orr__term *term = &run->query->terms[i];
        uint32_t number = orr__term_column(world, table, term->component);
        const orr__column *column = &table->columns[number];
        void *value = number ? orr__term_values(world, term, table, column, record->row) : NULL;
        run->chunk->columns[i] = value;
        if (value && !term->read_only && !prepare_write(run, i, record, column)) {
            return false;
        }
    }
    if (ORR__UNLIKELY(run->compared_terms)) {
        compare_values(run, false);
    }
    return !run->query->singleton_terms || bind_singletons(run);
}

// Passes over the entities that earlier turns have destroyed, or taken out of the match.
static bool begin_turn(turn_run *run) {
    orr_world *world = run->world;
    const orr__turns *turns = &world->schedule.turns;
    while (!run->failed && run->next < turns->order.count) {
        size_t ahead = ORR_MIN(run->next + PREFETCH_DISTANCE, turns->order.count - 1);
        __builtin_prefetch(orr__record_of(world, turns->order.items[ahead]));
        orr_entity entity = turns->order.items[run->next++];
        if (orr_is_present_match(world, run->query, entity)) {
            run->failed = !bind_entity(run, orr__record_of(world, entity));
            return !run->failed;
        }
    }
    return false;
}

// It does nothing when it is called again.
static void end_turn(turn_run *run) {
    if (ORR__UNLIKELY(run->compared_terms)) {
        compare_values(run, true);
        run->compared_terms = 0;
    }
    run->world->scratch.position = 0;
}

bool orr_next_turn(orr_world *world) {
    turn_run *run = world->schedule.turns.running;
    ORR_ASSERT(run);
    end_turn(run);
    if (run->immediate && !(orr__is_empty(&world->queued) && orr__sync(world))) {
        return false;
    }
    return begin_turn(run);
}

// A turn may close the system's own layer, after which nothing could be spawned into it.
static bool has_lost_layer(const orr_world *world) {
    return world->layer && !orr_alive(world, world->layer);
}

static bool take_turns(turn_run *run, void (*visit)(orr_chunk *chunk)) {
    orr_world *world = run->world;
    orr_error first = {0};
    while (!has_lost_layer(world) && begin_turn(run)) {
        world->iterating++;
        visit(run->chunk);
        world->iterating--;
        end_turn(run);
        if (run->immediate && !orr__sync(world)) {
            first = first.code == ORR_OK ? world->error : first;
            run->failed |= !orr__index_watchers(world);
        }
    }
    if (first.code != ORR_OK) {
        world->error = first;
    }
    return first.code == ORR_OK && !run->failed;
}

bool orr__walk_in_turns(orr_query *query, const orr__walk *walk, const orr_system_desc *desc) {
    orr_world *world = query->world;
    orr__turns *turns = &world->schedule.turns;
    turn_run run = {world, query, walk->chunk, desc->immediate};
    // The first turn sees what `react` has done.
    if ((desc->immediate && !orr__sync(world)) || !orr__index_watchers(world) ||
        !reserve_before(&run) || !list_order(query, walk->changed)) {
        return false;
    }
    if (desc->order == ORR_RANDOM_ORDER) {
        orr_shuffle(world, turns->order.items, (uint32_t)turns->order.count);
    }
    run.chunk->count = 1;
    turns->running = &run;
    bool walked = take_turns(&run, walk->visit);
    turns->running = NULL;
    return walked;
}

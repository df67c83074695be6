// The public ways to visit, list and count a query's matches.
#include "queries/walk.h"
#include "world/world.h"

static orr_status each(orr_query *query, orr__walk walk, void *context) {
    orr_world *world = query->world;
    orr_chunk chunk = {
        .world = world,
        .dt = (float)(1 / world->counters.rate_hz),
        .context = context,
        .random_key = orr__random_key(world, 0),
    };
    walk.chunk = &chunk;
    return orr__outcome(world, orr__walk_query(query, &walk));
}

orr_status orr_each_chunk(orr_query *query, void (*visit)(orr_chunk *chunk), void *context) {
    return each(query, (orr__walk){visit}, context);
}

orr_status orr_each_entity(orr_query *query, void (*visit)(orr_chunk *chunk), void *context) {
    return each(query, (orr__walk){visit, .one_by_one = true}, context);
}

orr_status orr_keep_chunks(orr_query *query, void (*visit)(orr_chunk *chunk), void *context) {
    return each(query, (orr__walk){visit, .keeps_columns = true}, context);
}

// While the list has no `ids`, this only counts.
static void collect(orr_chunk *chunk) {
    orr_entities *list = chunk->context;
    if (list->ids) {
        memcpy((orr_entity *)list->ids + list->count, chunk->entities,
               chunk->count * sizeof(orr_entity));
    }
    list->count += chunk->count;
}

static bool collect_all(orr_query *query, orr_entities *list) {
    orr_chunk chunk = {.context = list};
    return orr__walk_query(query, &(orr__walk){collect, &chunk, .ids_only = true});
}

static bool matches_whole_tables(const orr_query *query) {
    return !query->row_filters && !orr__copied_terms(query) && !orr__is_lent(query->world);
}

static bool list_whole_tables(const orr_query *query, orr_entities *matches) {
    uint32_t count = (uint32_t)orr__count_rows(query);
    orr_entity *ids = orr__scratch_array(query->world, count, sizeof *ids);
    if (!ids) {
        return false;
    }
    *matches = (orr_entities){ids, count};
    for (const uint16_t *number = query->cache->tables.items; count > 0; number++) {
        const orr__table *table = orr__table_at(query->world, *number);
        if (table->count > 0) {
            memcpy(ids, orr__entities_of(table), table->count * sizeof *ids);
        }
        ids += table->count;
        count -= table->count;
    }
    return true;
}

bool orr__list_matches(orr_query *query, orr_entities *matches) {
    if (matches_whole_tables(query)) {
        return list_whole_tables(query, matches);
    }
    orr_entities list = {0};
    if (!collect_all(query, &list)) {
        return false;
    }
    list = (orr_entities){orr__scratch_array(query->world, list.count, sizeof(orr_entity))};
    if (!list.ids || !collect_all(query, &list)) {
        return false;
    }
    *matches = list;
    return true;
}

orr_entities orr_matches(orr_query *query) {
    orr_entities matches = {0};
    orr__outcome(query->world, orr__list_matches(query, &matches));
    return matches;
}

uint32_t orr_count(orr_query *query) {
    if (matches_whole_tables(query)) {
        return (uint32_t)orr__count_rows(query);
    }
    orr_entities list = {0};
    orr__outcome(query->world, collect_all(query, &list));
    return list.count;
}

orr_status orr_visit(orr_world *world, const char *text, void (*visit)(orr_chunk *chunk),
                     void *context) {
    orr_query *query = orr__create_query(world, text, false);
    orr_status status = query ? orr_each_chunk(query, visit, context) : orr__report(world);
    orr_release_query(query);
    return status;
}

orr_entities orr_select(orr_world *world, const char *text) {
    orr_query *query = orr__create_query(world, text, false);
    orr_entities matches = {0};
    orr__outcome(world, query && orr__list_matches(query, &matches));
    orr_release_query(query);
    return matches;
}

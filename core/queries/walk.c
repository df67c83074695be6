#include "queries/walk.h"

#include "queries/columns.h"
#include "queries/copies.h"

// Where one term's values are, in the table being walked.
typedef struct {
    const orr__column *column;
    uint32_t term;
    bool writes;
    uint32_t copy; // if not 0, the spatial index keeps what the chunk held
    char *before;  // a copy from before the visit, if a `changed` term wants to know of writes
} binding;

typedef struct {
    orr__walk walk;
    orr_query *query;
    orr_world *world;
    uint32_t terms; // those whose values the visits get
    uint32_t table;
    uint32_t longest_run;
    uint32_t binding_count;
    bool compares;
    binding bindings[ORR_MAX_TERMS];
    orr__term pair;     // the `each` term, with the target that is being visited
    orr__copies copies; // if the query has copied terms
} walker;

static bool bind_table(walker *walking, uint32_t number) {
    orr_world *world = walking->world;
    const orr__table *table = orr__table_at(world, number);
    walking->table = number;
    walking->binding_count = 0;
    walking->compares = false;
    walking->longest_run = walking->walk.one_by_one ? 1 : walking->copies.row_limit;
    for (uint32_t rest = walking->terms; rest; rest &= rest - 1) {
        uint32_t i = (uint32_t)__builtin_ctz(rest);
        const orr__term *term = &walking->query->terms[i];
        const orr__column *column =
            &table->columns[orr__term_column(world, table, term->component)];
        walking->walk.chunk->columns[i] = NULL;
        if (column == table->columns) {
            continue;
        }
        // A pair's value, or a base inside a longer struct, is not part of an array.
        if (column->size == 0 ||
            (column->component != term->component &&
             column->size != orr__component_at(world, term->component)->size)) {
            walking->longest_run = 1;
        }
        binding *bound = &walking->bindings[walking->binding_count++];
        *bound = (binding){column, i, !term->read_only};
        if (walking->query->placing_terms >> i & 1 &&
            !orr__prepare_copy(world, number, column, &bound->copy)) {
            return false;
        }
        if (bound->writes && table->watcher_count &&
            orr__tracks_writes(world, table, column->component)) {
            walking->compares = true;
            bound->before = orr__scratch_array(world, ORR_MIN(table->count, ORR_CHUNK_ROWS),
                                               orr__component_at(world, column->component)->size);
            if (!bound->before) {
                return false;
            }
        }
    }
    return true;
}

static const orr__term *term_of(const walker *walking, const binding *bound) {
    const orr__term *term = &walking->query->terms[bound->term];
    return term->each ? &walking->pair : term;
}

static char *values_at(const walker *walking, const binding *bound, uint32_t row) {
    return orr__term_values(walking->world, term_of(walking, bound),
                            orr__table_at(walking->world, walking->table), bound->column, row);
}

ORR__NOT_INLINED static void visit_and_compare(walker *walking, uint32_t first, uint32_t count) {
    orr_world *world = walking->world;
    const binding *end = walking->bindings + walking->binding_count;
    for (const binding *bound = walking->bindings; bound < end; bound++) {
        const char *values = values_at(walking, bound, first);
        if (bound->before && values) {
            size_t size = orr__component_at(world, bound->column->component)->size;
            memcpy(bound->before, values, count * size);
        }
    }
    walking->walk.visit(walking->walk.chunk);
    const orr_entity *entities = orr__entities_of(orr__table_at(world, walking->table)) + first;
    for (const binding *bound = walking->bindings; bound < end; bound++) {
        const char *values = values_at(walking, bound, first);
        if (bound->before && values) {
            const char *before = walking->walk.keeps_columns ? NULL : bound->before;
            orr__note_differences(world, (orr_entities){entities, count}, bound->column->component,
                                  term_of(walking, bound)->target, before, values);
        }
    }
}

// `parents` has a place for each row, or is NULL if the query has no parent terms.
static void visit_chunks(walker *walking, uint32_t first, uint32_t end,
                         const orr__row_place *parents) {
    orr_world *world = walking->world;
    orr_chunk *chunk = walking->walk.chunk;
    const orr_entity *entities = orr__entities_of(orr__table_at(world, walking->table));
    size_t position = world->scratch.position;
    while (first < end) {
        uint32_t to_boundary = ORR_CHUNK_ROWS - first % ORR_CHUNK_ROWS;
        uint32_t count = ORR_MIN(end - first, ORR_MIN(to_boundary, walking->longest_run));
        chunk->entities = entities + first;
        chunk->count = count;
        for (uint32_t i = 0; i < walking->binding_count; i++) {
            const binding *bound = &walking->bindings[i];
            chunk->columns[bound->term] = values_at(walking, bound, first);
            if (bound->writes) {
                orr__mark_rows(bound->column, first, count, world->mark);
            }
            if (bound->copy) {
                orr__copy_chunk(world, bound->copy, bound->column, first);
            }
        }
        if (ORR__UNLIKELY(orr__copied_terms(walking->query)) && !walking->walk.ids_only) {
            orr__bind_copies(&walking->copies, walking->query, parents, chunk);
            parents = parents ? parents + count : NULL;
        }
        if (ORR__UNLIKELY(walking->compares)) {
            visit_and_compare(walking, first, count);
        } else {
            walking->walk.visit(chunk);
        }
        world->scratch.position = position;
        first += count;
    }
}

static bool visit_pairs(walker *walking, uint32_t row, const orr__row_place *parent) {
    orr_world *world = walking->world;
    orr_entity holder = orr__entities_of(orr__table_at(world, walking->table))[row];
    size_t position = world->scratch.position;
    orr_entities targets;
    if (!orr__list_targets(world, orr__pairs_of(world, walking->pair.component), holder,
                           &targets)) {
        return false;
    }
    for (uint32_t i = 0; i < targets.count; i++) {
        walking->pair.target = targets.ids[i];
        walking->walk.chunk->target = targets.ids[i];
        visit_chunks(walking, row, row + 1, parent);
    }
    world->scratch.position = position;
    return true;
}

static bool visit_rows(walker *walking, uint32_t first, uint32_t end,
                       const orr__row_place *parents) {
    if (!walking->query->each_term || walking->walk.ids_only) {
        visit_chunks(walking, first, end, parents);
        return true;
    }
    walking->pair = walking->query->terms[__builtin_ctz(walking->query->each_term)];
    bool visited = true;
    for (uint32_t i = 0; visited && i < end - first; i++) {
        visited = visit_pairs(walking, first + i, parents ? parents + i : NULL);
    }
    return visited;
}

// Binds the table unless it is bound. What the last one took of the scratch memory is freed.
static bool enter_table(walker *walking, uint32_t table, size_t scratch_position) {
    if (table == walking->table) {
        return true;
    }
    walking->world->scratch.position = scratch_position;
    return bind_table(walking, table);
}

static bool walk_tree(walker *walking) {
    orr__tree *tree = &walking->query->tree;
    size_t position = walking->world->scratch.position;
    bool walked = orr__order_tree(walking->query);
    const orr__row_place *parents = tree->parents.items;
    tree->walk_count++;
    for (size_t i = 0; walked && i < tree->runs.count; i++) {
        const orr__tree_run *run = &tree->runs.items[i];
        walked = enter_table(walking, run->first.table, position) &&
                 visit_rows(walking, run->first.row, run->first.row + run->count, parents);
        parents += run->count;
    }
    tree->walk_count--;
    return walked;
}

// Flags that the visits raise are for next time, so the rows are picked before any is visited.
typedef struct {
    uint64_t *places; // a table above a row
    size_t count;
} picking;

static void pick(const walker *walking, picking *picked, orr_entity entity) {
    const orr__record *record = orr__record_of(walking->world, entity);
    if ((!walking->walk.changed || orr__is_flagged(walking->walk.changed, entity)) &&
        orr__row_matches(walking->query, entity)) {
        picked->places[picked->count++] = (uint64_t)record->table << 32 | record->row;
    }
}

static const orr__term *required_pair(const orr_query *query) {
    for (const orr__term *term = query->terms; term < query->terms + query->term_count; term++) {
        if (term->kind == ORR_WITH && term->target && term->component) {
            return term;
        }
    }
    return NULL;
}

static bool pick_holders(const walker *walking, const orr__term *term, picking *picked) {
    const orr__pairs *pairs = orr__pairs_of(walking->world, term->component);
    size_t most = 0;
    ORR__EACH_PAIR(node, pairs, ORR__BY_TARGET, term->target) {
        most++;
    }
    picked->places = orr__scratch_array(walking->world, most, sizeof(uint64_t));
    if (!picked->places) {
        return false;
    }
    ORR__EACH_PAIR(node, pairs, ORR__BY_TARGET, term->target) {
        orr_entity holder = pairs->nodes.items[node].holder;
        if (orr__table_matches(walking->query, orr__record_of(walking->world, holder)->table)) {
            pick(walking, picked, holder);
        }
    }
    orr__sort_words(picked->places, picked->count);
    return true;
}

static bool pick_rows(const walker *walking, picking *picked) {
    const orr__cache *cache = orr__current_cache(walking->query);
    size_t most =
        walking->walk.changed ? walking->walk.changed->flag_count : orr__count_rows(walking->query);
    picked->places = orr__scratch_array(walking->world, most, sizeof(uint64_t));
    for (size_t i = 0; picked->places && i < cache->tables.count; i++) {
        const orr__table *table = orr__table_at(walking->world, cache->tables.items[i]);
        for (uint32_t row = 0; row < table->count && picked->count < most; row++) {
            pick(walking, picked, orr__entities_of(table)[row]);
        }
    }
    return picked->places != NULL;
}

static bool walk_picked(walker *walking) {
    const orr__term *pair = required_pair(walking->query);
    picking picked = {0};
    if (!(pair ? pick_holders(walking, pair, &picked) : pick_rows(walking, &picked))) {
        return false;
    }
    if (walking->walk.changed) {
        orr__clear_flags(walking->walk.changed);
    }
    size_t position = walking->world->scratch.position;
    for (size_t first = 0, end = 1; first < picked.count; first = end++) {
        while (end < picked.count && picked.places[end] == picked.places[end - 1] + 1) {
            end++;
        }
        uint32_t row = (uint32_t)picked.places[first];
        if (!enter_table(walking, (uint32_t)(picked.places[first] >> 32), position) ||
            !visit_rows(walking, row, row + (uint32_t)(end - first), NULL)) {
            return false;
        }
    }
    return true;
}

enum {
    PLAIN_ROWS = 8 * ORR_CHUNK_ROWS, // in one visit: so many that starting its loops costs nothing
};

// A term of a query with plain columns. Such a walk reads only the header of a table's own memory.
typedef struct {
    const orr__location *by_table;
    size_t table_count;
    uint32_t term;
    bool writes;
} plain_term;

typedef struct {
    uint32_t count;
    plain_term items[ORR_MAX_TERMS];
} plain_terms;

static void list_plain_terms(const walker *walking, plain_terms *terms) {
    const orr__storage *storage = &walking->world->storage;
    for (uint32_t rest = walking->terms; rest; rest &= rest - 1) {
        uint32_t i = (uint32_t)__builtin_ctz(rest);
        const orr__term *term = &walking->query->terms[i];
        orr__cells cells = term->component < storage->cells.count
                               ? storage->cells.items[term->component]
                               : (orr__cells){0};
        terms->items[terms->count++] = (plain_term){cells.items, cells.count, i, !term->read_only};
    }
}

// The processor cannot guess where the next table's arrays start.
ORR__INLINE void prefetch_table(const plain_terms *terms, uint32_t number) {
    for (const plain_term *term = terms->items; term < terms->items + terms->count; term++) {
        if (number < term->table_count) {
            const orr__location *at = &term->by_table[number];
            __builtin_prefetch(at->marks);
            for (uintptr_t line = 0; line < 4; line++) {
                __builtin_prefetch(at->values + 64 * line);
            }
        }
    }
}

// The table must have no watchers.
static void visit_plain_table(const walker *walking, const plain_terms *terms, uint32_t number) {
    orr_world *world = walking->world;
    const orr__table *table = orr__table_at(world, number);
    orr_chunk *chunk = walking->walk.chunk;
    size_t position = world->scratch.position;
    for (uint32_t first = 0; first < table->count; first += PLAIN_ROWS) {
        chunk->entities = table->entities + first;
        chunk->count = ORR_MIN(table->count - first, PLAIN_ROWS);
        for (const plain_term *term = terms->items; term < terms->items + terms->count; term++) {
            if (number >= term->table_count || !term->by_table[number].values) {
                chunk->columns[term->term] = NULL;
                continue;
            }
            const orr__location *at = &term->by_table[number];
            chunk->columns[term->term] = at->values + first * at->size;
            for (uint32_t row = 0; term->writes && row < chunk->count; row += ORR_CHUNK_ROWS) {
                at->marks[(first + row) / ORR_CHUNK_ROWS] = world->mark;
            }
        }
        walking->walk.visit(chunk);
        world->scratch.position = position;
    }
}

static bool walk_tables(walker *walking) {
    const orr__cache *cache = orr__current_cache(walking->query);
    size_t position = walking->world->scratch.position;
    bool is_plain = walking->query->has_plain_columns && !walking->walk.one_by_one;
    plain_terms terms;
    terms.count = 0;
    if (is_plain) {
        list_plain_terms(walking, &terms);
    }
    for (size_t i = 0; i < cache->tables.count; i++) {
        uint32_t number = cache->tables.items[i];
        const orr__table *table = orr__table_at(walking->world, number);
        if (table->count == 0) {
            continue;
        }
        if (is_plain && table->watcher_count == 0) {
            if (i + 1 < cache->tables.count) {
                prefetch_table(&terms, cache->tables.items[i + 1]);
            }
            visit_plain_table(walking, &terms, number);
        } else if (bind_table(walking, number) && visit_rows(walking, 0, table->count, NULL)) {
            walking->world->scratch.position = position;
        } else {
            return false;
        }
    }
    return true;
}

static bool check_read_only(orr_world *world, const orr_query *query) {
    return !query->written_terms ||
           ORR_FAIL(
               &world->error, ORR_MISUSE, "%s cannot write through a column: ask for \"const %s\"",
               world->transaction.open ? "a transaction" : "a query inside a parallel system",
               orr__name_of(world, query->terms[__builtin_ctz(query->written_terms)].component));
}

static bool walk_matches(walker *walking) {
    const orr_query *query = walking->query;
    walking->copies.row_limit = ORR_CHUNK_ROWS;
    if (ORR__UNLIKELY(orr__copied_terms(query))) {
        if (!orr__terms_hold(query, query->singleton_terms, ORR_WORLD_ENTITY)) {
            return true;
        }
        if (!walking->walk.ids_only &&
            !orr__start_copies(walking->world, query, orr__count_rows(query), &walking->copies)) {
            return false;
        }
    }
    if (query->parent_terms) {
        return walk_tree(walking);
    }
    return query->row_filters || walking->walk.changed ? walk_picked(walking)
                                                       : walk_tables(walking);
}

bool orr__walk_query(orr_query *query, const orr__walk *walk) {
    orr_world *world = query->world;
    bool only_reads = world->transaction.open || orr__in_parallel(world);
    if (orr__is_lent(world) || (only_reads && !walk->ids_only && !check_read_only(world, query))) {
        return false;
    }
    // During a sync the index is in use, and right for every watcher that is left.
    if (!walk->ids_only && !world->syncing && !orr__index_watchers(world)) {
        return false;
    }
    walker walking; // its bindings are too many to clear for nothing
    walking.walk = *walk;
    walking.query = query;
    walking.world = world;
    walking.terms = walk->ids_only ? 0 : query->valued_terms;
    walking.table = ORR__DEAD;

    size_t position = world->scratch.position;
    query->references++;
    world->iterating++;
    bool walked = walk_matches(&walking);
    world->iterating--;
    world->scratch.position = position;
    orr_release_query(query);
    return walked;
}

// Cutting a system's matches into slices, running those, and putting their results in the world.
#include "parallel/crew.h"
#include "queries/columns.h"

// The cuts follow from the number of rows alone, so even the chunks are the same on any machine.
enum {
    WANTED_SLICES = 128 // enough that threads end together, though some rows cost more than others
};

typedef struct {
    orr__crew *crew;
    bool starved;
} listing;

static void list_stretch(orr_chunk *chunk) {
    listing *list = chunk->context;
    orr__crew *crew = list->crew;
    const orr__record *record = orr__record_of(chunk->world, chunk->entities[0]);
    orr__stretch rows = {record->table, record->row, chunk->count};
    list->starved |= !ORR_PUSH(&crew->allocator, &crew->stretches, rows);
    crew->row_count += chunk->count;
}

// An ordinary walk, which also marks the columns that will be written.
static bool list_stretches(orr_query *query, const orr__walk *walk) {
    orr_world *world = query->world;
    listing list = {world->parallel.crew};
    list.crew->stretches.count = 0;
    list.crew->row_count = 0;
    orr_chunk chunk = {.world = world, .context = &list};
    return orr__walk_query(query, &(orr__walk){list_stretch, &chunk, walk->changed}) &&
           (!list.starved || ORR_FAIL_MEMORY(&world->error));
}

static bool cut_slices(orr_world *world) {
    orr__crew *crew = world->parallel.crew;
    uint32_t size = (uint32_t)ORR_MIN(crew->row_count / WANTED_SLICES + 1, ORR_CHUNK_ROWS);
    crew->slices.count = 0;
    if (!ORR_RESERVE(&world->allocator, &crew->slices, crew->row_count / size + 1)) {
        return ORR_FAIL_MEMORY(&world->error);
    }
    orr__slice slice = {0};
    for (size_t left = crew->row_count; left > 0; left -= slice.count) {
        while (slice.skipped >= crew->stretches.items[slice.stretch].count) {
            slice.skipped -= crew->stretches.items[slice.stretch++].count;
        }
        slice.count = (uint32_t)ORR_MIN(left, size);
        crew->slices.items[crew->slices.count++] = slice;
        slice.skipped += slice.count;
    }
    return true;
}

// NULL on failure. A base and what derives from it are two terms with one draft.
static void *draft_of(orr__lane *lane, const orr__draft *wanted) {
    orr__slice *slice = lane->slice;
    for (orr__draft *draft = slice->drafts;
         draft && draft->rows.row == wanted->rows.row && draft->rows.table == wanted->rows.table;
         draft = draft->next) {
        if (draft->stored == wanted->stored) {
            return draft->values;
        }
    }
    size_t size =
        (size_t)wanted->rows.count * orr__component_at(&lane->world, wanted->component)->size;
    orr__draft *draft = orr__keep(lane, sizeof *draft + size);
    if (!draft) {
        return NULL;
    }
    *draft = *wanted;
    draft->next = slice->drafts;
    slice->drafts = draft;
    return memcpy(draft->values, wanted->stored, size);
}

static bool bind(orr__lane *lane, orr__stretch rows, orr_chunk *chunk) {
    const orr_world *world = &lane->world;
    const orr_query *query = world->parallel.crew->query;
    const orr__table *table = orr__table_at(world, rows.table);
    chunk->entities = orr__entities_of(table) + rows.row;
    chunk->count = rows.count;
    for (uint32_t i = 0; i < query->term_count; i++) {
        const orr__term *term = &query->terms[i];
        const orr__column *column =
            &table->columns[orr__term_column(world, table, term->component)];
        bool has_values = column != table->columns && orr__term_has_values(world, term);
        void *stored = has_values ? orr__term_values(world, term, table, column, rows.row) : NULL;
        chunk->columns[i] =
            stored && !term->read_only
                ? draft_of(lane, &(orr__draft){NULL, rows, column->component, term->target, stored})
                : stored;
        if (stored && !chunk->columns[i]) {
            return false;
        }
    }
    return true;
}

static void run_slice(orr__lane *lane, orr__slice *slice) {
    const orr__crew *crew = lane->world.parallel.crew;
    orr_chunk chunk = *crew->walk->chunk;
    chunk.world = &lane->world;
    lane->slice = slice;
    lane->next_call = &slice->calls;
    const orr__stretch *stretch = &crew->stretches.items[slice->stretch];
    for (uint32_t left = slice->count, skipped = slice->skipped; left > 0; skipped = 0, stretch++) {
        orr__stretch rows = {stretch->table, stretch->row + skipped,
                             ORR_MIN(stretch->count - skipped, left)};
        left -= rows.count;
        lane->world.scratch.position = 0;
        lane->world.error.code = ORR_OK;
        lane->world.error.message[0] = '\0';
        if (bind(lane, rows, &chunk)) {
            crew->walk->visit(&chunk);
        } else {
            orr__report(&lane->world);
        }
    }
}

static void work(void *job) {
    orr__crew *crew = job;
    uint32_t number = crew->next_lane++;
    for (size_t next;
         number < crew->lane_count && (next = crew->next_slice++) < crew->slices.count;) {
        run_slice(crew->lanes.items[number], &crew->slices.items[next]);
    }
}

static bool run_slices(orr_world *world) {
    orr__crew *crew = world->parallel.crew;
    const orr_executor *executor = &world->options.executor;
    uint32_t lane_count = executor->run ? ORR_MIN(executor->thread_count, ORR_MAX_THREADS) : 1;
    lane_count = (uint32_t)ORR_MAX(ORR_MIN(lane_count, crew->slices.count), 1);
    if (!orr__lend(world, lane_count)) {
        return false;
    }
    crew->next_lane = 0;
    crew->next_slice = 0;
    if (executor->run && lane_count > 1) {
        executor->run(executor->context, lane_count - 1, work, crew);
    }
    work(crew); // finds nothing left, after an executor that keeps its word
    orr__take_back(world);
    return true;
}

static void store_drafts(orr_world *world, const orr__draft *drafts) {
    for (const orr__draft *draft = drafts; draft; draft = draft->next) {
        const orr__table *table = orr__table_at(world, draft->rows.table);
        orr_entities entities = {orr__entities_of(table) + draft->rows.row, draft->rows.count};
        if (orr__tracks_writes(world, table, draft->component)) {
            orr__note_differences(world, entities, draft->component, draft->target, draft->stored,
                                  draft->values);
        }
        memcpy(draft->stored, draft->values,
               (size_t)entities.count * orr__component_at(world, draft->component)->size);
    }
}

static bool finish(orr_world *world) {
    const orr__crew *crew = world->parallel.crew;
    bool starved = false;
    for (size_t i = 0; i < crew->slices.count; i++) {
        store_drafts(world, crew->slices.items[i].drafts);
        starved |= crew->slices.items[i].starved;
    }
    for (size_t i = 0; i < crew->slices.count; i++) {
        orr__carry_out(world, crew->slices.items[i].calls);
    }
    if (crew->trespassed) {
        return ORR_FAIL(
            &world->error, ORR_MISUSE,
            "it is parallel, so its calls must go through `chunk->world`, not through "
            "the world itself, its sim or a cached query (use orr_select or orr_visit)");
    }
    return !starved || ORR_FAIL_MEMORY(&world->error);
}

bool orr__walk_in_parallel(orr_query *query, const orr__walk *walk) {
    orr_world *world = query->world;
    if (!orr__start_crew(world) || !list_stretches(query, walk) || !cut_slices(world)) {
        return false;
    }
    orr__crew *crew = world->parallel.crew;
    crew->query = query;
    crew->walk = walk;
    return crew->row_count == 0 || (run_slices(world) && finish(world));
}

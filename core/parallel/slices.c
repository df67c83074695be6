// Cutting a system's matches into slices, running those, and putting their results in the world.
#include "parallel/job.h"
#include "queries/columns.h"
#include "queries/copies.h"

#include <support/work.h>

// The cuts follow from the number of rows alone, so even the chunks are the same on any machine.
enum {
    WANTED_SLICES = 128 // enough that threads end together, though some rows cost more than others
};

static void list_range(orr_chunk *chunk) {
    orr__parallel_job *job = chunk->world->parallel.job;
    bool *ran_short = chunk->context;
    const orr__record *record = orr__record_of(chunk->world, chunk->entities[0]);
    orr__row_range rows = {record->table, record->row, chunk->count};
    *ran_short |= !ORR_PUSH(&job->allocator, &job->ranges, rows);
    job->row_count += chunk->count;
}

// Lists the matches by an ordinary walk, which also marks the columns that will be written.
static bool list_ranges(orr_query *query, const orr__walk *walk) {
    orr_world *world = query->world;
    world->parallel.job->ranges.count = 0;
    world->parallel.job->row_count = 0;
    bool ran_short = false;
    orr_chunk chunk = {.world = world, .context = &ran_short};
    return orr__walk_query(query, &(orr__walk){list_range, &chunk, walk->changed}) &&
           (!ran_short || ORR_FAIL_MEMORY(&world->error));
}

static bool cut_slices(orr_world *world) {
    orr__parallel_job *job = world->parallel.job;
    uint32_t size = (uint32_t)ORR_MIN(job->row_count / WANTED_SLICES + 1, ORR_CHUNK_ROWS);
    job->slices.count = 0;
    if (!ORR_RESERVE(&world->allocator, &job->slices, job->row_count / size + 1)) {
        return ORR_FAIL_MEMORY(&world->error);
    }
    orr__slice slice = {0};
    for (size_t left = job->row_count; left > 0; left -= slice.count) {
        while (slice.skipped >= job->ranges.items[slice.range].count) {
            slice.skipped -= job->ranges.items[slice.range++].count;
        }
        slice.count = (uint32_t)ORR_MIN(left, size);
        job->slices.items[job->slices.count++] = slice;
        slice.skipped += slice.count;
    }
    return true;
}

// Returns NULL on failure. A base and what derives from it are two terms with one draft.
static void *draft_of(orr__thread *thread, const orr__draft *wanted) {
    orr__slice *slice = thread->slice;
    for (orr__draft *draft = slice->drafts;
         draft && draft->rows.row == wanted->rows.row && draft->rows.table == wanted->rows.table;
         draft = draft->next) {
        if (draft->stored == wanted->stored) {
            return draft->values;
        }
    }
    size_t size =
        (size_t)wanted->rows.count * orr__component_at(&thread->world, wanted->component)->size;
    orr__draft *draft = orr__arena_allocate(thread, sizeof *draft + size);
    if (!draft) {
        return NULL;
    }
    *draft = *wanted;
    draft->next = slice->drafts;
    slice->drafts = draft;
    return memcpy(draft->values, wanted->stored, size);
}

static bool bind_singletons(orr_world *world, const orr_query *query, orr_chunk *chunk) {
    orr__copies copies;
    if (!orr__start_copies(world, query, chunk->count, &copies)) {
        return false;
    }
    ORR_ASSERT(chunk->count <= copies.row_limit); // the walk that listed the ranges kept to it
    orr__bind_copies(&copies, query, NULL, chunk);
    return true;
}

static bool bind(orr__thread *thread, orr__row_range rows, orr_chunk *chunk) {
    const orr_world *world = &thread->world;
    const orr_query *query = world->parallel.job->query;
    const orr__table *table = orr__table_at(world, rows.table);
    chunk->entities = orr__entities_of(table) + rows.row;
    chunk->count = rows.count;
    for (uint32_t i = 0; i < query->term_count; i++) {
        const orr__term *term = &query->terms[i];
        const orr__column *column =
            &table->columns[orr__term_column(world, table, term->component)];
        bool has_values = column != table->columns && query->valued_terms >> i & 1;
        void *stored = has_values ? orr__term_values(world, term, table, column, rows.row) : NULL;
        chunk->columns[i] = stored && !term->read_only
                                ? draft_of(thread, &(orr__draft){NULL, rows, column->component,
                                                                 term->target, stored})
                                : stored;
        if (stored && !chunk->columns[i]) {
            return false;
        }
    }
    return !query->singleton_terms || bind_singletons(&thread->world, query, chunk);
}

static void run_slice(orr__thread *thread, orr__slice *slice) {
    const orr__parallel_job *job = thread->world.parallel.job;
    orr_chunk chunk = *job->walk->chunk;
    chunk.world = &thread->world;
    thread->slice = slice;
    thread->next_call = &slice->calls;
    const orr__row_range *range = &job->ranges.items[slice->range];
    for (uint32_t left = slice->count, skipped = slice->skipped; left > 0; skipped = 0, range++) {
        orr__row_range rows = {range->table, range->row + skipped,
                               ORR_MIN(range->count - skipped, left)};
        left -= rows.count;
        thread->world.scratch.position = 0;
        thread->world.error.code = ORR_OK;
        thread->world.error.message[0] = '\0';
        if (bind(thread, rows, &chunk)) {
            job->walk->visit(&chunk);
        } else {
            orr__report(&thread->world);
        }
    }
}

static void run_some(void *context, uint32_t first, uint32_t end, uint32_t thread) {
    orr__parallel_job *job = context;
    for (uint32_t i = first; i < end && !job->abandoned; i++) {
        run_slice(job->threads.items[thread], &job->slices.items[i]);
    }
}

static bool run_slices(orr_world *world) {
    orr__parallel_job *job = world->parallel.job;
    const orr_executor *executor = &world->options.executor;
    uint32_t thread_count = executor->run ? ORR_MIN(executor->thread_count, ORR_MAX_THREADS) : 1;
    thread_count = (uint32_t)ORR_MAX(ORR_MIN(thread_count, job->slices.count), 1);
    if (!orr__lend(world, thread_count)) {
        return false;
    }
    orr_share_work(*executor,
                   &(orr_work){(uint32_t)job->slices.count, 1, thread_count, run_some, job});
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
    const orr__parallel_job *job = world->parallel.job;
    bool ran_short = false;
    for (size_t i = 0; i < job->slices.count; i++) {
        store_drafts(world, job->slices.items[i].drafts);
        ran_short |= job->slices.items[i].ran_short;
    }
    for (size_t i = 0; i < job->slices.count; i++) {
        orr__run_deferred(world, job->slices.items[i].calls);
    }
    if (job->called_lent_world) {
        return ORR_FAIL(
            &world->error, ORR_MISUSE,
            "it is parallel, so its calls must go through `chunk->world`, not through "
            "the world itself, its sim or a cached query (use orr_select or orr_visit)");
    }
    return !ran_short || ORR_FAIL_MEMORY(&world->error);
}

bool orr__walk_in_parallel(orr_query *query, const orr__walk *walk) {
    orr_world *world = query->world;
    if (!orr__start_parallel_job(world) || !list_ranges(query, walk) || !cut_slices(world)) {
        return false;
    }
    orr__parallel_job *job = world->parallel.job;
    job->query = query;
    job->walk = walk;
    job->abandoned = false;
    return job->row_count == 0 || (run_slices(world) && (job->abandoned || finish(world)));
}

bool orr__was_abandoned(const orr_world *world) {
    return world->parallel.job->abandoned;
}

void orr_abandon_speculation(const orr_chunk *chunk) {
    ORR_ASSERT(chunk->world->parallel.role == ORR__COPY);
    chunk->world->parallel.job->abandoned = true;
}

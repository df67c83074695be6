// How long a journal's snapshot holds up its tick: the server's host and store, paced at 30 Hz.
// Prints the median and the longest of the ticks that took a snapshot, and the median of the rest.
#include "../timing.h"

#include <games/games.h>
#include <history/rerun.h>
#include <host/journal.h>
#include <store/files.h>
#include <store/journal.h>
#include <threads/clock.h>

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    SNAPSHOT_SECONDS = 3, // time for the last one to be synced, and its buffer to come back
    SNAPSHOT_COUNT = 5
};

typedef ORR_ARRAY_OF(double) times_ms;

typedef struct {
    orr_journal *journal;
    bool took_snapshot;
} bench;

static bool append(void *context, orr_journal_chunk chunk) {
    bench *run = context;
    run->took_snapshot |= chunk.has_snapshot;
    return orr_append(run->journal, chunk);
}

static orr_buffer take_spare(void *context) {
    return orr_take_spare_buffer(((bench *)context)->journal);
}

static void ignore(void *context) {
    (void)context;
}

static void time_ticks(bench *run, orr_host *host, times_ms *with, times_ms *without) {
    // The first snapshot comes before any client.
    uint64_t due_ns = orr_run_host(host, orr_monotonic_ns());
    while (with->count < SNAPSHOT_COUNT) {
        due_ns = ORR_MIN(due_ns, orr_monotonic_ns() + ORR_SECOND_NS / 30);
        struct timespec due = {(time_t)(due_ns / ORR_SECOND_NS), (long)(due_ns % ORR_SECOND_NS)};
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
        uint64_t start_ns = orr_monotonic_ns();
        run->took_snapshot = false;
        orr_host_confirm(host, orr_confirmed_position(run->journal), start_ns);
        due_ns = orr_run_host(host, start_ns);
        times_ms *times = run->took_snapshot ? with : without;
        if (!ORR_PUSH(NULL, times, (double)(orr_monotonic_ns() - start_ns) / 1e6)) {
            errx(1, "out of memory");
        }
    }
    sort_times(with->items, with->count);
    sort_times(without->items, without->count);
}

static void check(const char *folder, orr_sim *sim) {
    orr_file_path path =
        orr_segment_path(orr_make_path("%s/main", folder).text, SNAPSHOT_COUNT + 1);
    orr_file_bytes file;
    orr_archive archive;
    orr_error error;
    orr_sim *loaded =
        orr_map_file(path.text, &file, &error) && orr_open_archive(&archive, file, &error)
            ? orr_first_snapshot(&archive, &error)
            : NULL;
    if (!loaded || orr_hash(orr_sim_world(loaded)) != orr_hash(orr_sim_world(sim))) {
        errx(1, "%s", loaded ? "the last snapshot differs from the world" : error.message);
    }
}

int main(int argc, char **argv) {
    if (argc != 3) {
        errx(2, "usage: bench_snapshot ENTITIES EMPTY_FOLDER");
    }
    orr_error error;
    orr_sim_desc desc = {&orr_swarm, .params = &(orr_param){"entities", argv[1]}, .param_count = 1};
    orr_sim *sim = orr_create_sim(&desc, &error);
    orr_live *live = sim && orr_start_sim(sim, &error) ? orr_create_live(sim, &error) : NULL;
    orr_store *store = live ? orr_open_folder(&(orr_store_desc){argv[2], false, 2}, &error) : NULL;
    if (!store) {
        errx(1, "%s", error.message);
    }
    bench run = {orr_open_journal(store, "main", ignore, NULL)};
    orr_host *host = orr_create_host(&(orr_host_desc){"main", live});
    if (!run.journal || !host) {
        errx(1, "out of memory");
    }
    orr_start_journal(host, &(orr_host_journal){append, take_spare, &run, SNAPSHOT_SECONDS});
    times_ms with = {0};
    times_ms without = {0};
    time_ticks(&run, host, &with, &without);
    orr_close_journal(run.journal, ORR_WORLD_STOPPED);
    if (!orr_close_store(store, &error)) {
        errx(1, "%s", error.message);
    }
    check(argv[2], sim);
    printf("{\"median_ms\": %f, \"longest_ms\": %f, \"usual_ms\": %f}\n",
           with.items[with.count / 2], with.items[with.count - 1],
           without.items[without.count / 2]);
    return 0;
}

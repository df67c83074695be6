// Seeking in a recording, against playing it through unpaced. Takes the recording's path.
#include "../timing.h"

#include <history/playback.h>
#include <store/files.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

enum {
    SEEK_COUNT = 300,
    REPEAT_COUNT = 3, // of each seek; the middle one counts
    TARGET_RATIO = 500,
    HOUR_SECONDS = 3600, // the length of the recording that the target is for
};

static void require(bool condition, const orr_error *error) {
    if (!condition) {
        fprintf(stderr, "%s\n", error->message);
        exit(1);
    }
}

static bool map(void *path, uint64_t number, orr_file_bytes *bytes, orr_error *error) {
    (void)number;
    return orr_map_file(path, bytes, error);
}

static void clear_events(void *playback) {
    orr_clear_events(orr_playback_scene(playback));
}

static double time_seek(orr_playback *playback, uint64_t tick) {
    double times_ms[REPEAT_COUNT];
    orr_error error;
    for (int i = 0; i < REPEAT_COUNT; i++) {
        double start_ms = wall_ms();
        require(orr_seek(playback, tick, &error), &error);
        times_ms[i] = wall_ms() - start_ms;
    }
    sort_times(times_ms, REPEAT_COUNT);
    return times_ms[REPEAT_COUNT / 2];
}

// Each seek goes to the tick before a keyframe, which is furthest from the keyframe it starts at.
static void time_seeks(orr_playback *playback, double times_ms[SEEK_COUNT]) {
    const orr_seek_points *keyframes = &orr_playback_archive(playback)->keyframes;
    require(keyframes->count > 1, &(orr_error){.message = "the recording is too short"});
    unsigned seed = 1;
    for (int i = 0; i < SEEK_COUNT; i++) {
        size_t number = 1 + (size_t)rand_r(&seed) % (keyframes->count - 1);
        times_ms[i] = time_seek(playback, keyframes->items[number].tick - 1);
    }
    sort_times(times_ms, SEEK_COUNT);
}

static double time_playing(orr_playback *playback) {
    orr_error error;
    orr_play_result result;
    require(orr_seek(playback, 0, &error), &error);
    double start_ms = wall_ms();
    do {
        result = orr_play_tick(playback, false, clear_events, playback, &error);
    } while (result == ORR_PLAYED);
    require(result == ORR_ENDED, &error);
    return wall_ms() - start_ms;
}

int main(int count, char **arguments) {
    require(count == 2, &(orr_error){.message = "usage: bench_history RECORDING"});
    orr_error error;
    double start_ms = wall_ms();
    orr_timeline *timeline = orr_open_timeline(&(orr_timeline_desc){.map = map,
                                                                    .unmap = orr_unmap_file,
                                                                    .unload = orr_unload_file,
                                                                    .context = arguments[1]},
                                               &error);
    require(timeline, &error);
    orr_playback *playback = orr_create_playback(&(orr_playback_desc){timeline}, &error);
    require(playback, &error);
    double open_ms = wall_ms() - start_ms;

    double seeks_ms[SEEK_COUNT];
    time_playing(playback); // so that both find the file in the page cache
    time_seeks(playback, seeks_ms);
    double play_ms = time_playing(playback);
    double slowest_ms = seeks_ms[SEEK_COUNT - 1];
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    const orr_archive *archive = orr_playback_archive(playback);
    printf("%7.0f ticks %6.0f MB  open %5.2f ms  play %6.0f ms  seek %5.2f ms, at most %5.2f = "
           "1/%-5.0f peak memory %.1f MB",
           (double)archive->last_tick, (double)archive->file.size / 1e6, open_ms, play_ms,
           seeks_ms[SEEK_COUNT / 2], slowest_ms, play_ms / slowest_ms,
           (double)usage.ru_maxrss / 1e3);
    if ((double)archive->last_tick / archive->rate_hz >= HOUR_SECONDS) {
        printf("  at most 1/%d: %s", TARGET_RATIO,
               play_ms / slowest_ms >= TARGET_RATIO ? "met" : "MISSED");
    }
    putchar('\n');
    orr_destroy_playback(playback);
    orr_close_timeline(timeline);
    return 0;
}

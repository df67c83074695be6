// Finding a tick in an archive.
#include <history/archive.h>
#include <support/errors.h>

#include <inttypes.h>

// The era before the gap that this tick lies in; NULL if it is in none.
static const orr_era *gap_at(const orr_archive *archive, uint64_t tick) {
    for (size_t i = 0; i + 1 < archive->eras.count; i++) {
        const orr_era *era = &archive->eras.items[i];
        if (tick > era->last_tick && tick < era[1].start.tick) {
            return era;
        }
    }
    return NULL;
}

bool orr_resolve_tick(const orr_archive *archive, uint64_t *tick, orr_error *error) {
    if (*tick == ORR_LAST_TICK) {
        *tick = archive->last_tick;
    }
    const orr_era *era = gap_at(archive, *tick);
    if (era) {
        return ORR_FAIL(error, ORR_BAD_ARGS,
                        "tick %" PRIu64 " is missing: ticks %" PRIu64 " to %" PRIu64
                        " were lost to damage",
                        *tick, era->last_tick + 1, era[1].start.tick - 1);
    }
    return (*tick >= archive->snapshots.items[0].tick && *tick <= archive->last_tick) ||
           ORR_FAIL(error, ORR_BAD_ARGS,
                    "there is no tick %" PRIu64 "; the file has ticks %" PRIu64 " to %" PRIu64,
                    *tick, archive->first_tick, archive->last_tick);
}

uint64_t orr_tick_after(const orr_archive *archive, uint64_t tick) {
    const orr_era *era = gap_at(archive, tick + 1);
    return era ? era[1].start.tick : tick + 1;
}

const orr_landmark *orr_landmark_before(const orr_landmarks *landmarks, uint64_t tick) {
    size_t count = landmarks->count;
    while (count > 0 && landmarks->items[count - 1].tick > tick) {
        count--;
    }
    return count ? &landmarks->items[count - 1] : NULL;
}

const orr_era *orr_era_of(const orr_archive *archive, const orr_landmark *snapshot) {
    const orr_era *era = &archive->eras.items[archive->eras.count - 1];
    while (era->start.offset > snapshot->offset) {
        era--;
    }
    return era;
}

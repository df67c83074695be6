// Beginning and ending a replica's frames. This is where values become steps and residuals.
#include "replica/pages.h"

#include <orrery/vectorize.h>

#include <stdlib.h>

static void begin_track(orr_track *track) {
    size_t kept = 0;
    for (size_t i = 0; i < track->active.count; i++) {
        orr_page *page = track->pages.items[track->active.items[i]];
        page->added = (orr_seat_bits){0};
        page->removed = (orr_seat_bits){0};
        for (uint32_t blob = 0; blob < track->component->blob_count; blob++) {
            page->blobs[blob].changed = (orr_seat_bits){0};
        }
        page->active = page->moving;
        if (page->active) {
            track->active.items[kept++] = track->active.items[i];
        }
    }
    track->active.count = kept;
}

void orr_begin_frame_of(orr_replica *replica, uint64_t tick) {
    for (size_t i = 0; i < replica->tracks.count; i++) {
        begin_track(&replica->tracks.items[i]);
    }
    // Backwards, so that the lowest seat is taken first.
    for (size_t i = replica->gone.count; i > 0 && !replica->seated_by_sender; i--) {
        replica->failed |= !ORR_PUSH(NULL, &replica->free_seats, replica->gone.items[i - 1].seat);
    }
    replica->gone.count = 0;
    replica->born.count = 0;
    replica->tick = tick;
    replica->frame_number++;
    if (replica->zone) {
        msgpack_zone_clear(replica->zone);
    }
}

// Only the first `count` seats have ever been used. It is a multiple of 32.
ORR_VECTORIZED static void advance_page(orr_page *page, const orr_schema_component *component,
                                        uint32_t count) {
    uint32_t steps = 0;
    uint32_t residuals = 0;
    for (uint32_t i = 0; i < component->lane_count; i++) {
        orr_lane *lane = &page->lanes[i];
        uint32_t predicted = component->predicted_lanes >> i & 1 ? UINT32_MAX : 0;
        for (size_t slot = 0; slot < (count & ~31U); slot++) {
            uint32_t step = lane->value[slot] - lane->previous[slot];
            uint32_t residual = step - (lane->step[slot] & predicted);
            lane->previous[slot] = lane->value[slot];
            lane->step[slot] = step;
            lane->residual[slot] = residual;
            steps |= step;
            residuals |= residual;
        }
    }
    page->moving = steps != 0;
    page->surprising = residuals != 0;
}

static void start_at_rest(orr_page *page, uint32_t lane_count) {
    orr_seat_bits added = page->added;
    for (uint32_t slot; orr_take_bit(&added, &slot);) {
        for (uint32_t i = 0; i < lane_count; i++) {
            page->lanes[i].previous[slot] = page->lanes[i].value[slot];
        }
    }
}

// Items that begin with their number.
static int compare_numbers(const void *a, const void *b) {
    uint32_t first = *(const uint32_t *)a;
    uint32_t second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

// They are nearly always in order already.
static void sort_by_number(void *items, size_t count, size_t size) {
    for (size_t i = 1; i < count; i++) {
        if (compare_numbers((char *)items + (i - 1) * size, (char *)items + i * size) > 0) {
            qsort(items, count, size, compare_numbers);
            return;
        }
    }
}

void orr_end_track(const orr_replica *replica, orr_track *track, bool previous_is_set) {
    sort_by_number(track->active.items, track->active.count, sizeof(uint32_t));
    for (size_t i = 0; i < track->active.count; i++) {
        orr_page *page = track->pages.items[track->active.items[i]];
        uint32_t used = replica->seat_count - track->active.items[i] * ORR_PAGE_SEATS;
        if (!previous_is_set) {
            start_at_rest(page, track->component->lane_count);
        }
        advance_page(page, track->component, ORR_MIN((used + 31) & ~31U, ORR_PAGE_SEATS));
    }
}

bool orr_end_frame_of(orr_replica *replica, bool previous_is_set) {
    if (replica->failed) {
        orr_reset_replica(replica);
        return false;
    }
    sort_by_number(replica->born.items, replica->born.count, sizeof(uint32_t));
    sort_by_number(replica->gone.items, replica->gone.count, sizeof(orr_departure));
    for (size_t i = 0; i < replica->tracks.count; i++) {
        orr_end_track(replica, &replica->tracks.items[i], previous_is_set);
    }
    return true;
}

bool orr_track_has_news(const orr_track *track) {
    bool news = false;
    for (size_t i = 0; !news && i < track->active.count; i++) {
        const orr_page *page = track->pages.items[track->active.items[i]];
        news = page->moving || page->surprising || orr_any_bit(&page->added) ||
               orr_any_bit(&page->removed);
        for (uint32_t blob = 0; blob < track->component->blob_count; blob++) {
            news |= orr_any_bit(&page->blobs[blob].changed);
        }
    }
    return news;
}

uint64_t orr_frame_number(const orr_replica *replica) {
    return replica->frame_number;
}

uint64_t orr_reset_number(const orr_replica *replica) {
    return replica->reset_number;
}

orr_entity orr_next_recently_held(const orr_replica *replica, uint32_t *cursor) {
    orr_entity entity = orr_replica_next(replica, cursor);
    if (!entity && *cursor - replica->seat_count < replica->gone.count) {
        entity = replica->gone.items[(*cursor)++ - replica->seat_count].entity;
    }
    return entity;
}

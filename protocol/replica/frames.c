// Beginning and ending a replica's frames. This is where values become steps and residuals.
#include "replica/digest.h"

#include <orrery/vectorize.h>

#include <stdlib.h>
#include <string.h>

static void begin_track(orr_track *track) {
    size_t kept = 0;
    for (size_t i = 0; i < track->active.count; i++) {
        orr_page *page = track->pages.items[track->active.items[i]];
        page->advanced = false;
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
    track->has_news = false;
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
        bool predicted = component->predicted_lanes >> i & 1;
        for (size_t slot = 0; slot < (count & ~31U); slot++) {
            uint32_t step = lane->value[slot] - lane->previous[slot];
            uint32_t residual = predicted ? step - lane->step[slot] : step;
            if (predicted) {
                lane->residual[slot] = residual;
            }
            lane->previous[slot] = lane->value[slot];
            lane->step[slot] = step;
            steps |= step;
            residuals |= residual;
        }
    }
    page->moving = steps != 0;
    page->surprising = residuals != 0;
}

ORR_VECTORIZED void orr_advance_lane(orr_track *track, uint32_t number, uint32_t lane,
                                     const uint32_t *restrict codes) {
    orr_page *page = orr_list_as_active(track, number);
    orr_lane *restrict numbers = &page->lanes[lane];
    bool predicted = track->component->predicted_lanes >> lane & 1;
    uint32_t steps = 0;
    uint32_t residuals = 0;
    for (size_t slot = 0; slot < ORR_PAGE_SEATS; slot++) {
        uint32_t step = codes[slot] - numbers->value[slot];
        uint32_t residual = predicted ? step - numbers->step[slot] : step;
        if (predicted) {
            numbers->residual[slot] = residual;
        }
        numbers->value[slot] = codes[slot];
        numbers->step[slot] = step;
        steps |= step;
        residuals |= residual;
    }
    page->moving = (page->advanced && page->moving) || steps != 0;
    page->surprising = (page->advanced && page->surprising) || residuals != 0;
    page->advanced = page->lagging = true;
}

void orr_catch_up(orr_page *page, uint32_t lane_count) {
    for (uint32_t i = 0; i < lane_count; i++) {
        memcpy(page->lanes[i].previous, page->lanes[i].value, sizeof page->lanes[i].value);
    }
    page->lagging = false;
}

static void start_at_rest(orr_page *page, uint32_t lane_count) {
    orr_seat_bits added = page->added;
    for (uint32_t slot; orr_take_bit(&added, &slot);) {
        for (uint32_t i = 0; i < lane_count; i++) {
            page->lanes[i].previous[slot] = page->lanes[i].value[slot];
        }
    }
}

int orr_compare_numbers(const void *a, const void *b) {
    uint32_t first = *(const uint32_t *)a;
    uint32_t second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

void orr_sort_by_number(void *items, size_t count, size_t size) {
    enum {
        FEW = 16
    };
    uint8_t *bytes = items;
    uint8_t moved[sizeof(orr_departure)];
    ORR_ASSERT(size <= sizeof moved);
    for (size_t i = 1; i < count; i++) {
        for (uint8_t *at = bytes + i * size; at > bytes && orr_compare_numbers(at - size, at) > 0;
             at -= size) {
            if (count > FEW) {
                qsort(items, count, size, orr_compare_numbers);
                return;
            }
            memcpy(moved, at, size);
            memcpy(at, at - size, size);
            memcpy(at - size, moved, size);
        }
    }
}

static bool has_news(const orr_page *page, uint32_t blob_count) {
    bool news = page->moving || page->surprising || orr_any_bit(&page->added) ||
                orr_any_bit(&page->removed);
    for (uint32_t blob = 0; blob < blob_count; blob++) {
        news |= orr_any_bit(&page->blobs[blob].changed);
    }
    return news;
}

void orr_end_track(const orr_replica *replica, orr_track *track, bool previous_is_set) {
    orr_expire_digest(replica);
    orr_sort_by_number(track->active.items, track->active.count, sizeof(uint32_t));
    for (size_t i = 0; i < track->active.count; i++) {
        orr_page *page = track->pages.items[track->active.items[i]];
        uint32_t used = replica->seat_count - track->active.items[i] * ORR_PAGE_SEATS;
        if (!previous_is_set) {
            start_at_rest(page, track->component->lane_count);
        }
        if (!page->advanced) {
            orr_activate(track, track->active.items[i]);
            advance_page(page, track->component, ORR_MIN((used + 31) & ~31U, ORR_PAGE_SEATS));
        }
        track->has_news |= has_news(page, track->component->blob_count);
    }
}

bool orr_end_frame_of(orr_replica *replica, bool previous_is_set) {
    if (replica->failed) {
        orr_reset_replica(replica);
        return false;
    }
    orr_sort_by_number(replica->born.items, replica->born.count, sizeof(uint32_t));
    orr_sort_by_number(replica->gone.items, replica->gone.count, sizeof(orr_departure));
    for (size_t i = 0; i < replica->tracks.count; i++) {
        orr_end_track(replica, &replica->tracks.items[i], previous_is_set);
    }
    return true;
}

uint64_t orr_frame_number(const orr_replica *replica) {
    return replica->frame_number;
}

uint64_t orr_reset_number(const orr_replica *replica) {
    return replica->reset_number;
}

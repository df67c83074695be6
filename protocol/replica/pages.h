// Inside a replica. Each component has a track, which is cut into pages of 256 seats. Only active
// pages are visited in a frame, so seats that nothing writes cost nothing.
#pragma once

#include "replica/arena.h"
#include "replica/seat_bits.h"

#include <protocol/replicas.h>
#include <support/errors.h>
#include <support/map.h>
#include <support/prefetch.h>

enum {
    ORR_MAX_SEATS = 1 << 28
};

// One number of each seat, as a code. All four are 0 where the component is absent.
typedef struct {
    uint32_t value[ORR_PAGE_SEATS]; // the only one that a frame's writer sets
    uint32_t previous[ORR_PAGE_SEATS];
    uint32_t step[ORR_PAGE_SEATS];     // by how much the last frame changed it
    uint32_t residual[ORR_PAGE_SEATS]; // if the lane is predicted: the step, less the one before
} orr_lane;

typedef struct {
    orr_shared *values[ORR_PAGE_SEATS];
    orr_seat_bits changed;
} orr_blobs;

typedef struct {
    orr_seat_bits present;
    orr_seat_bits added;   // in the last frame
    orr_seat_bits removed; // likewise, with the seats whose entities are gone
    bool active;
    bool moving;     // some step is not 0, so it stays active for the next frame
    bool surprising; // some residual is not 0
    bool advanced;   // in this frame already, by orr_advance_lane
    bool lagging;    // that has left `previous` behind
    orr_blobs *blobs;
    _Alignas(64) orr_lane lanes[];
} orr_page;

typedef ORR_ARRAY_OF(uint32_t) orr_numbers;

typedef struct orr_digest orr_digest;

typedef struct {
    const orr_schema_component *component;
    ORR_ARRAY_OF(orr_page *) pages; // NULL where no seat ever had the component
    orr_numbers active;             // in order, once the frame has ended
    bool has_news;                  // the last frame changed a value, or a step
} orr_track;

typedef struct {
    uint32_t seat;
    bool left;
    orr_entity entity;
} orr_departure;

typedef ORR_ARRAY_OF(orr_departure) orr_departures;

struct orr_replica {
    const orr_schema *schema;
    ORR_ARRAY_OF(orr_track) tracks;
    orr_arena arena; // of the tracks' pages
    ORR_ARRAY_OF(orr_entity *) id_pages;
    orr_map seats; // an entity's seat, plus 1
    uint32_t seat_count;
    orr_numbers free_seats;
    bool seated_by_sender; // a `packed` stream names the seats

    uint64_t tick;
    uint64_t frame_number;
    uint64_t reset_number;
    orr_numbers born; // in order, like `gone`, once the frame has ended
    orr_departures gone;
    bool failed; // out of memory

    orr_digest *digest; // a cache
    msgpack_zone *zone; // for the values that callers have read
};

void orr_reset_replica(orr_replica *replica);

void orr_begin_frame_of(orr_replica *replica, uint64_t tick);

// Works out the steps and residuals. Those of added components are 0, unless the writer has set
// their `previous`. When out of memory, returns false and empties the replica.
bool orr_end_frame_of(orr_replica *replica, bool previous_is_set);
void orr_end_track(const orr_replica *replica, orr_track *track, bool previous_is_set);

// Each sets `failed` when out of memory, and returns ORR_NO_SEAT, false or NULL.
uint32_t orr_admit(orr_replica *replica, orr_entity entity);
bool orr_admit_at(orr_replica *replica, orr_entity entity, uint32_t seat);
orr_page *orr_add_component(orr_replica *replica, orr_track *track, uint32_t seat);

// The seat stays empty until the next frame.
void orr_dismiss(orr_replica *replica, uint32_t seat, bool left);
void orr_detach(orr_track *track, uint32_t seat);

// Detaches every seat and leaves no news of it.
void orr_clear_track(orr_track *track);

// Stores a copy of the buffer, unless the blob is that already.
void orr_write_blob(orr_replica *replica, orr_blobs *blobs, uint32_t seat,
                    const orr_buffer *packed);

static inline orr_entity orr_entity_at(const orr_replica *replica, uint32_t seat) {
    const orr_entity *ids =
        seat < replica->seat_count ? replica->id_pages.items[seat / ORR_PAGE_SEATS] : NULL;
    return ids ? ids[seat % ORR_PAGE_SEATS] : 0;
}

// NULL unless the seat has the component.
static inline orr_page *orr_page_of(const orr_track *track, uint32_t seat) {
    uint32_t number = seat / ORR_PAGE_SEATS;
    orr_page *page = number < track->pages.count ? track->pages.items[number] : NULL;
    return page && orr_has_bit(&page->present, seat) ? page : NULL;
}

void orr_catch_up(orr_page *page, uint32_t lane_count);

static inline orr_page *orr_list_as_active(orr_track *track, uint32_t number) {
    orr_page *page = track->pages.items[number];
    if (!page->active) {
        page->active = true;
        track->active.items[track->active.count++] = number;
    }
    return page;
}

// Before its values are written.
static inline orr_page *orr_activate(orr_track *track, uint32_t number) {
    orr_page *page = orr_list_as_active(track, number);
    if (page->lagging) {
        orr_catch_up(page, track->component->lane_count);
    }
    return page;
}

// In place of writing them, for each lane of a page whose seats all had the component and all get a
// code. It is the usual case, and touches less memory.
void orr_advance_lane(orr_track *track, uint32_t number, uint32_t lane, const uint32_t *codes);

// The page in which to write the seat's component, which is added if absent.
static inline orr_page *orr_attach(orr_replica *replica, orr_track *track, uint32_t seat) {
    return orr_page_of(track, seat) ? orr_activate(track, seat / ORR_PAGE_SEATS)
                                    : orr_add_component(replica, track, seat);
}

// What is sent for a lane that is not predicted is its step.
static inline const uint32_t *orr_residuals(const orr_track *track, const orr_page *page,
                                            uint32_t lane) {
    bool predicted = track->component->predicted_lanes >> lane & 1;
    return predicted ? page->lanes[lane].residual : page->lanes[lane].step;
}

// The processor does not see one coming: each is too short, and the next is elsewhere.
static inline __attribute__((always_inline)) void
orr_prefetch_seats(const uint32_t numbers[ORR_PAGE_SEATS]) {
    for (size_t slot = 0; slot < ORR_PAGE_SEATS; slot += 16) {
        __builtin_prefetch(&numbers[slot]);
    }
}

static inline bool orr_in_audience(const orr_track *track, orr_audience audience) {
    return (unsigned)audience >> track->component->replicate & 1;
}

// For items that begin with a uint32_t, and are nearly always few or in order already.
void orr_sort_by_number(void *items, size_t count, size_t size);
int orr_compare_numbers(const void *a, const void *b);

// NULL for an unknown name. `error` may be NULL.
orr_track *orr_find_track(const orr_replica *replica, orr_string name, orr_error *error);

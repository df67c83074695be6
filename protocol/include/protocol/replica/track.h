// A track holds one component of a replica, in pages of 256 slots. Only active pages are visited in
// a frame, so slots that nothing writes cost nothing.
#pragma once

#include <protocol/replica/blob.h>
#include <protocol/replica/slots.h>
#include <protocol/schema.h>
#include <support/forms.h>

// One number of each slot, as a code. Every array has 0 where the component is absent.
typedef struct {
    uint32_t value[ORR_PAGE_SLOTS]; // the only array that a frame's writer sets
    uint32_t previous[ORR_PAGE_SLOTS];
    uint32_t slope[ORR_PAGE_SLOTS];    // by how much the last frame changed the value
    uint32_t residual[ORR_PAGE_SLOTS]; // if the lane is predicted: the slope, less the one before
} orr_lane;

typedef struct {
    orr_blob *values[ORR_PAGE_SLOTS];
    orr_slot_bits changed;
    orr_slot_bits patched; // those of the changed that have a patch, and had the component before
} orr_blobs;

typedef struct {
    orr_slot_bits present;
    orr_slot_bits added;   // in the last frame
    orr_slot_bits removed; // in the last frame, with the slots whose entities are gone
    bool active;
    bool moving;            // some slope is not 0, so the page stays active for the next frame
    bool drifting;          // one of those slopes is a predicted lane's
    bool has_residuals;     // some residual is not 0
    bool advanced;          // orr_advance_lane has worked out this frame's slopes already
    bool previous_is_stale; // orr_advance_lane does not keep `previous` up to date
    orr_blobs *blobs;
    _Alignas(64) orr_lane lanes[];
} orr_page;

// Beginning, ending, freeing and detaching do the same to the twins.
typedef struct orr_track {
    const orr_schema_component *component;
    struct orr_track *exact; // for the entities that have an owner; NULL if the schema has no twin
    struct orr_track *personal;     // for players' own entities, in place of this one; or NULL
    ORR_ARRAY_OF(orr_page *) pages; // NULL where no slot ever had the component
    orr_numbers active;             // page numbers, in order once the frame has ended
    bool has_changes;               // the last frame changed a value, or a slope
    bool has_unpatched_changes;
    bool is_drifting;       // some page is
    uint64_t patched_blobs; // a bit for each blob that has a patch in some slot
} orr_track;

// The memory of a replica's pages, all of which are freed together. A large replica gets huge pages
// where the system has them, since each frame walks all of it with a cold TLB. Empty when zeroed.
typedef struct {
    ORR_ARRAY_OF(void *) blocks;
    size_t taken_bytes;
    char *next; // in the last block
    size_t left_bytes;
} orr_page_arena;

void orr_free_page_arena(orr_page_arena *arena);

void orr_begin_track(orr_track *track);

// Works out the slopes and residuals. Those of added components are 0, unless the writer has set
// their `previous`.
void orr_end_track(orr_track *track, uint32_t slot_count, bool previous_is_set);

// Empties every slot, and records no change.
void orr_clear_track(orr_track *track);

// The pages stay in their arena.
void orr_free_track(orr_track *track);

// NULL when out of memory.
orr_page *orr_ensure_page(orr_page_arena *arena, orr_track *track, uint32_t number);

// Removes the slot's component, if it has one.
void orr_detach(orr_track *track, uint32_t slot);

// Stores a reference to `value`, which may be NULL.
void orr_share_blob(orr_blobs *blobs, uint32_t slot, orr_blob *value);

// Unpacks a blob into the zone. NULL when out of memory.
const msgpack_object *orr_unpack_blob(msgpack_zone *zone, const orr_page *page, uint32_t blob,
                                      uint32_t slot);

// The code of one item of a field. `form` is the item's, and `lanes` start at the field's first.
static inline uint64_t orr_code_at(const orr_form *form, const orr_lane *lanes, uint32_t item,
                                   uint32_t slot) {
    uint32_t offset = slot % ORR_PAGE_SLOTS;
    if (form->size < 8) {
        return lanes[item].value[offset];
    }
    return lanes[2 * item].value[offset] | (uint64_t)lanes[2 * item + 1].value[offset] << 32;
}

// NULL if no slot of that page ever had the component.
static inline orr_page *orr_page_at(const orr_track *track, size_t number) {
    return number < track->pages.count ? track->pages.items[number] : NULL;
}

// NULL unless the slot has the component.
static inline orr_page *orr_page_of(const orr_track *track, uint32_t slot) {
    orr_page *page = orr_page_at(track, slot / ORR_PAGE_SLOTS);
    return page && orr_has_bit(&page->present, slot) ? page : NULL;
}

static inline orr_page *orr_list_as_active(orr_track *track, uint32_t number) {
    orr_page *page = track->pages.items[number];
    if (!page->active) {
        page->active = true;
        track->active.items[track->active.count++] = number;
    }
    return page;
}

// Call this before writing a page's values.
static inline orr_page *orr_activate(orr_track *track, uint32_t number) {
    orr_page *page = orr_list_as_active(track, number);
    for (uint32_t i = 0; page->previous_is_stale && i < track->component->lane_count; i++) {
        memcpy(page->lanes[i].previous, page->lanes[i].value, sizeof page->lanes[i].value);
    }
    page->previous_is_stale = false;
    return page;
}

// Writes a whole lane, of a page whose slots all had the component, and touches less memory than
// setting its values would. Use it for every lane of the page, or for none.
void orr_advance_lane(orr_track *track, uint32_t number, uint32_t lane, const uint32_t *codes);

// What is sent for a lane that is not predicted is its slope.
static inline const uint32_t *orr_residuals(const orr_track *track, const orr_page *page,
                                            uint32_t lane) {
    bool predicted = track->component->predicted_lanes >> lane & 1;
    return predicted ? page->lanes[lane].residual : page->lanes[lane].slope;
}

// The processor does not foresee a lane's array, as each is short and the next lies elsewhere.
static inline __attribute__((always_inline)) void
orr_prefetch_slots(const uint32_t numbers[ORR_PAGE_SLOTS]) {
    for (size_t offset = 0; offset < ORR_PAGE_SLOTS; offset += 16) {
        __builtin_prefetch(&numbers[offset]);
    }
}

static inline bool orr_in_audience(const orr_track *track, orr_audience audience) {
    return (track->component->audience & audience) != 0;
}

// Returns the track or one of its twins, whichever the audience is sent, or else NULL.
static inline orr_track *orr_track_for(const orr_track *track, orr_audience audience) {
    if (orr_in_audience(track, audience)) {
        return (orr_track *)track;
    }
    if (audience == ORR_PRIVATE) {
        return track->personal;
    }
    return audience & ORR_EXACT ? track->exact : NULL;
}

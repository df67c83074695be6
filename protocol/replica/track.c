#include <orrery/vectorize.h>
#include <protocol/replica/track.h>
#include <support/prefetch.h>

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    SMALL_ARENA_BYTES = 128 << 10, // up to here, a huge page would be mostly waste
    HUGE_PAGE_BYTES = 2 << 20,
};

static size_t round_up(size_t size, size_t unit) {
    return (size + unit - 1) / unit * unit;
}

static bool add_block(orr_page_arena *arena, size_t size) {
    bool huge = arena->taken_bytes + size > SMALL_ARENA_BYTES;
    size_t unit = huge ? HUGE_PAGE_BYTES : ORR_CACHE_LINE_BYTES;
    size_t block_bytes = round_up(size, unit);
    char *block = aligned_alloc(unit, block_bytes);
    if (!block || !ORR_PUSH(NULL, &arena->blocks, block)) {
        free(block);
        return false;
    }
    if (huge) {
        madvise(block, block_bytes, MADV_HUGEPAGE);
    }
    arena->next = block;
    arena->left_bytes = block_bytes;
    return true;
}

// The memory is zeroed. NULL when out of memory.
static void *take_from_arena(orr_page_arena *arena, size_t size) {
    size = round_up(size, ORR_CACHE_LINE_BYTES);
    if (size > arena->left_bytes && !add_block(arena, size)) {
        return NULL;
    }
    void *taken = memset(arena->next, 0, size);
    arena->next += size;
    arena->left_bytes -= size;
    arena->taken_bytes += size;
    return taken;
}

void orr_free_page_arena(orr_page_arena *arena) {
    for (size_t i = 0; i < arena->blocks.count; i++) {
        free(arena->blocks.items[i]);
    }
    ORR_FREE_ARRAY(NULL, &arena->blocks);
    *arena = (orr_page_arena){0};
}

static size_t page_size(const orr_schema_component *component) {
    return sizeof(orr_page) + component->lane_count * sizeof(orr_lane) +
           component->blob_count * sizeof(orr_blobs);
}

static void release_blobs(const orr_track *track, const orr_page *page) {
    for (uint32_t blob = 0; page && blob < track->component->blob_count; blob++) {
        for (uint32_t offset = 0; offset < ORR_PAGE_SLOTS; offset++) {
            orr_release_blob(page->blobs[blob].values[offset]);
        }
    }
}

static void forget_changes(orr_track *track) {
    track->has_changes = track->has_unpatched_changes = track->is_drifting = false;
    track->patched_blobs = 0;
}

void orr_clear_track(orr_track *track) {
    for (size_t number = 0; number < track->pages.count; number++) {
        orr_page *page = track->pages.items[number];
        if (page) {
            orr_blobs *blobs = page->blobs;
            release_blobs(track, page);
            memset(page, 0, page_size(track->component));
            page->blobs = blobs;
        }
    }
    track->active.count = 0;
    forget_changes(track);
}

void orr_free_track(orr_track *track) {
    for (size_t number = 0; number < track->pages.count; number++) {
        release_blobs(track, track->pages.items[number]);
    }
    ORR_FREE_ARRAY(NULL, &track->pages);
    ORR_FREE_ARRAY(NULL, &track->active);
    *track = (orr_track){track->component, track->exact, track->personal};
    if (track->exact) {
        orr_free_track(track->exact);
    }
    if (track->personal) {
        orr_free_track(track->personal);
    }
}

// Every page has room in the active list, so that activating one cannot fail.
orr_page *orr_ensure_page(orr_page_arena *arena, orr_track *track, uint32_t number) {
    if (!ORR_RESERVE(NULL, &track->active, (size_t)number + 1) ||
        !ORR_EXTEND(NULL, &track->pages, (size_t)number + 1)) {
        return NULL;
    }
    orr_page *page =
        track->pages.items[number] ? NULL : take_from_arena(arena, page_size(track->component));
    if (page) {
        page->blobs = (orr_blobs *)&page->lanes[track->component->lane_count];
        track->pages.items[number] = page;
    }
    return track->pages.items[number];
}

void orr_share_blob(orr_blobs *blobs, uint32_t slot, orr_blob *value) {
    orr_blob **stored = &blobs->values[slot % ORR_PAGE_SLOTS];
    if (value) {
        value->references++;
    }
    orr_release_blob(*stored);
    *stored = value;
}

const msgpack_object *orr_unpack_blob(msgpack_zone *zone, const orr_page *page, uint32_t blob,
                                      uint32_t slot) {
    orr_buffer room = {0};
    orr_bytes bytes = orr_blob_bytes(page->blobs[blob].values[slot % ORR_PAGE_SLOTS], &room);
    const char *text = (const char *)bytes.data;
    if (room.data) { // The object's strings point into the bytes, which so must last as long.
        text = orr_zone_text(zone, (orr_string){text, bytes.size});
        orr_buffer_free(&room);
    }
    msgpack_object *object = text ? orr_zone_allocate(zone, sizeof *object) : NULL;
    return object && msgpack_unpack(text, bytes.size, NULL, zone, object) == MSGPACK_UNPACK_SUCCESS
               ? object
               : NULL;
}

void orr_detach(orr_track *track, uint32_t slot) {
    if (track->exact) {
        orr_detach(track->exact, slot);
    }
    if (track->personal) {
        orr_detach(track->personal, slot);
    }
    orr_page *page = orr_page_of(track, slot);
    if (!page) {
        return;
    }
    orr_activate(track, slot / ORR_PAGE_SLOTS);
    orr_clear_bit(&page->present, slot);
    orr_clear_bit(&page->added, slot);
    orr_set_bit(&page->removed, slot);
    uint32_t offset = slot % ORR_PAGE_SLOTS;
    for (uint32_t i = 0; i < track->component->lane_count; i++) {
        page->lanes[i].value[offset] = 0;
        page->lanes[i].previous[offset] = 0;
        page->lanes[i].slope[offset] = 0;
    }
    for (uint32_t i = 0; i < track->component->blob_count; i++) {
        orr_share_blob(&page->blobs[i], slot, NULL);
        orr_clear_bit(&page->blobs[i].changed, slot);
        orr_clear_bit(&page->blobs[i].patched, slot);
    }
}

void orr_begin_track(orr_track *track) {
    size_t kept = 0;
    for (size_t i = 0; i < track->active.count; i++) {
        orr_page *page = track->pages.items[track->active.items[i]];
        page->advanced = false;
        page->added = (orr_slot_bits){0};
        page->removed = (orr_slot_bits){0};
        for (uint32_t blob = 0; blob < track->component->blob_count; blob++) {
            page->blobs[blob].changed = page->blobs[blob].patched = (orr_slot_bits){0};
        }
        page->active = page->moving;
        if (page->active) {
            track->active.items[kept++] = track->active.items[i];
        }
    }
    track->active.count = kept;
    forget_changes(track);
    if (track->exact) {
        orr_begin_track(track->exact);
    }
    if (track->personal) {
        orr_begin_track(track->personal);
    }
}

// Works out slopes and residuals for the first `count` slots, beyond which none has ever been used.
// `count` is a multiple of 32, and saying so again lets the loop vectorize with no tail.
ORR_VECTORIZED static void advance_page(orr_page *page, const orr_schema_component *component,
                                        uint32_t count) {
    uint32_t residuals = 0;
    page->moving = page->drifting = false;
    for (uint32_t i = 0; i < component->lane_count; i++) {
        uint32_t slopes = 0;
        orr_lane *lane = &page->lanes[i];
        bool predicted = component->predicted_lanes >> i & 1;
        for (size_t offset = 0; offset < (count & ~31U); offset++) {
            uint32_t slope = lane->value[offset] - lane->previous[offset];
            uint32_t residual = predicted ? slope - lane->slope[offset] : slope;
            if (predicted) {
                lane->residual[offset] = residual;
            }
            lane->previous[offset] = lane->value[offset];
            lane->slope[offset] = slope;
            slopes |= slope;
            residuals |= residual;
        }
        page->moving |= slopes != 0;
        page->drifting |= predicted && slopes != 0;
    }
    page->has_residuals = residuals != 0;
}

ORR_VECTORIZED void orr_advance_lane(orr_track *track, uint32_t number, uint32_t lane,
                                     const uint32_t *restrict codes) {
    orr_page *page = orr_list_as_active(track, number);
    orr_lane *restrict numbers = &page->lanes[lane];
    bool predicted = track->component->predicted_lanes >> lane & 1;
    uint32_t slopes = 0;
    uint32_t residuals = 0;
    for (size_t offset = 0; offset < ORR_PAGE_SLOTS; offset++) {
        uint32_t slope = codes[offset] - numbers->value[offset];
        uint32_t residual = predicted ? slope - numbers->slope[offset] : slope;
        if (predicted) {
            numbers->residual[offset] = residual;
        }
        numbers->value[offset] = codes[offset];
        numbers->slope[offset] = slope;
        slopes |= slope;
        residuals |= residual;
    }
    page->moving = (page->advanced && page->moving) || slopes != 0;
    page->drifting = (page->advanced && page->drifting) || (predicted && slopes != 0);
    page->has_residuals = (page->advanced && page->has_residuals) || residuals != 0;
    page->advanced = page->previous_is_stale = true;
}

static void start_at_rest(orr_page *page, uint32_t lane_count) {
    orr_slot_bits added = page->added;
    for (uint32_t offset; orr_take_bit(&added, &offset);) {
        for (uint32_t i = 0; i < lane_count; i++) {
            page->lanes[i].previous[offset] = page->lanes[i].value[offset];
        }
    }
}

static void note_changes(orr_track *track, const orr_page *page) {
    bool changed = page->moving || page->has_residuals || orr_any_bit(&page->added) ||
                   orr_any_bit(&page->removed);
    for (uint32_t blob = 0; blob < track->component->blob_count; blob++) {
        const orr_blobs *blobs = &page->blobs[blob];
        orr_slot_bits unpatched = orr_bits_without(blobs->changed, &blobs->patched);
        changed |= orr_any_bit(&unpatched);
        track->patched_blobs |= (uint64_t)orr_any_bit(&blobs->patched) << blob;
    }
    track->is_drifting |= page->drifting;
    track->has_unpatched_changes |= changed;
    track->has_changes |= changed || track->patched_blobs;
}

void orr_end_track(orr_track *track, uint32_t slot_count, bool previous_is_set) {
    orr_sort_by_number(track->active.items, track->active.count, sizeof(uint32_t));
    for (size_t i = 0; i < track->active.count; i++) {
        orr_page *page = track->pages.items[track->active.items[i]];
        uint32_t used = slot_count - track->active.items[i] * ORR_PAGE_SLOTS;
        if (!previous_is_set) {
            start_at_rest(page, track->component->lane_count);
        }
        if (!page->advanced) {
            orr_activate(track, track->active.items[i]);
            advance_page(page, track->component, ORR_MIN((used + 31) & ~31U, ORR_PAGE_SLOTS));
        }
        note_changes(track, page);
    }
    if (track->exact) {
        orr_end_track(track->exact, slot_count, false);
    }
    if (track->personal) {
        orr_end_track(track->personal, slot_count, false);
    }
}

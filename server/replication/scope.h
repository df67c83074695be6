// Inside a scope, which has a window, a mask or neither.
#pragma once

#include <replication/scope.h>

typedef struct {
    uint32_t slot; // as the client knows it
    uint32_t mirror_slot;
} repl__member;

typedef ORR_ARRAY_OF(repl__member) repl__members;

typedef struct {
    repl__member member;
    bool left; // it is only out of view
} repl__former_member;

// A window is the part of a replica that one client sees. It holds no values, only which entities
// are in it, at slots of its own; the encoder gathers the rest from the replica. From its first
// frame on, it must follow every frame.
// Empty when zeroed. Each list is in order of slot.
struct orr_window {
    repl__members kept;  // they were there before the last frame too
    repl__members born;  // they came in the last frame
    repl__members fresh; // they came in the frame before, and may have gone since
    ORR_ARRAY_OF(repl__former_member) gone;
    orr_numbers free_slots;
    uint32_t slot_count;
};

void repl__destroy_window(orr_window *window);

// Of a slot that has an entity, or that the last frame has emptied.
orr_entity repl__last_entity_at(const orr_replica *replica, uint32_t slot);

// Lists those who went in the last frame. Each id is a miss of the cache, so it is 0 unless ids are
// wanted. False when out of memory.
bool repl__list_gone(const orr_window *window, const orr_replica *replica, bool wants_ids,
                     orr_departures *gone);

static inline size_t repl__member_count(const orr_window *window) {
    return window->kept.count + window->born.count;
}

static inline uint32_t repl__mirror_slot_at(const orr_window *window, size_t index) {
    return index < window->kept.count ? window->kept.items[index].mirror_slot
                                      : window->born.items[index - window->kept.count].mirror_slot;
}

typedef struct {
    orr_slot_bits masked;
    orr_slot_bits was_masked; // in the frame before
    orr_slot_bits fresh;      // they came in a frame ago, and were told no slopes
} repl__mask_page;

// Each frame moves a mask one stage nearer to the first.
typedef enum {
    REPL__PAST_SNAPSHOT,
    REPL__AFTER_SNAPSHOT, // all slots are fresh
    REPL__IN_SNAPSHOT,
    REPL__BEFORE_SNAPSHOT,
} repl__mask_stage;

// A mask leaves some entities of a replica out of what one client is sent. It suits a client that
// sees most of them: that keeps the replica's own slots, so a frame costs what it changes, and is
// often the very one that clients who see everything get. From its first frame on, it must follow
// every frame.
// Zeroed, it leaves nothing out. Each list is in order of slot, once the frame has ended.
struct orr_mask {
    ORR_ARRAY_OF(repl__mask_page) pages;
    uint32_t masked_count;
    orr_numbers flipped; // masked or unmasked in this frame
    orr_numbers entered; // unmasked in this frame, so the client is to get them whole
    orr_numbers left;    // masked in this frame, though the client had them
    orr_numbers fresh;
    repl__mask_stage stage;
};

void repl__destroy_mask(orr_mask *mask);

// A frame begins as the last one ended. A call that returns false has run out of memory, after
// which the mask is of no use.
void repl__begin_mask_frame(orr_mask *mask);
bool repl__set_masked(orr_mask *mask, uint32_t slot, bool masked);
bool repl__end_mask_frame(orr_mask *mask, const orr_replica *replica);

// Lists all that the client loses in the last frame, in order of slot. False when out of memory.
bool repl__list_departures(const orr_mask *mask, const orr_replica *replica, orr_departures *gone);

// NULL if no slot of that page was ever masked. Here and below, a NULL mask masks nothing.
static inline repl__mask_page *repl__mask_page_at(const orr_mask *mask, uint32_t number) {
    return mask && number < mask->pages.count ? &mask->pages.items[number] : NULL;
}

static inline bool repl__is_masked(const orr_mask *mask, uint32_t slot) {
    const repl__mask_page *page = repl__mask_page_at(mask, slot / ORR_PAGE_SLOTS);
    return page && orr_has_bit(&page->masked, slot);
}

static inline bool repl__was_masked(const orr_mask *mask, uint32_t slot) {
    const repl__mask_page *page = repl__mask_page_at(mask, slot / ORR_PAGE_SLOTS);
    return page && orr_has_bit(&page->was_masked, slot);
}

static inline bool repl__is_staying(const orr_mask *mask, uint32_t slot) {
    return !repl__is_masked(mask, slot) && !repl__was_masked(mask, slot);
}

// A scope's members have indices below this, and so do the gaps where repl__slot_in_scope gives
// ORR_NO_SLOT.
static inline size_t repl__scope_size(const orr_scope *scope) {
    return scope->window ? repl__member_count(scope->window) : scope->replica->slot_count;
}

static inline uint32_t repl__slot_in_scope(const orr_scope *scope, size_t index) {
    if (scope->window) {
        return repl__mirror_slot_at(scope->window, index);
    }
    uint32_t slot = (uint32_t)index;
    bool masked = repl__is_masked(scope->mask, slot);
    return !masked && orr_entity_at(scope->replica, slot) ? slot : ORR_NO_SLOT;
}

// Whether the entity has the component, and the client may see that.
bool repl__is_in_scope(const orr_scope *scope, const orr_track *track, uint32_t slot);

// The track, or the twin that has the entity's value for this client.
const orr_track *repl__shown_track(const orr_scope *scope, const orr_track *track, uint32_t slot);

// A bit for each of the track's blobs whose patches the client is sent in the place of its values.
static inline uint64_t repl__patchable_blobs(const orr_scope *scope, const orr_track *track) {
    return !scope->patches ? 0 : scope->boxed ? ~track->component->boxed_blobs : UINT64_MAX;
}

// The slots of a page whose blob has changed, and is sent whole.
static inline orr_slot_bits repl__rewritten_slots(const orr_scope *scope, const orr_track *track,
                                                  const orr_page *page, uint32_t blob) {
    const orr_blobs *blobs = &page->blobs[blob];
    return repl__patchable_blobs(scope, track) >> blob & 1
               ? orr_bits_without(blobs->changed, &blobs->patched)
               : blobs->changed;
}

#include "encoding/digest.h"

#include <orrery/vectorize.h>

enum {
    SLOTS_PER_LOOKUP = 32 // a pass over this many slots takes about as long as looking one up
};

static uint32_t byte_of(int32_t entry, uint32_t shift) {
    return (uint32_t)(uint8_t)entry << shift;
}

static inline int32_t entry_of(uint32_t bits) {
    int32_t residual = (int32_t)bits;
    bool fits = (residual >= REPL__LEAST_RESIDUAL) & (residual <= INT8_MAX);
    return fits ? residual : REPL__LARGE;
}

ORR_VECTORIZED static void put_residuals(uint32_t *restrict words, uint32_t shift,
                                         const uint32_t *restrict residuals) {
    for (size_t offset = 0; offset < ORR_PAGE_SLOTS; offset++) {
        words[offset] |= byte_of(entry_of(residuals[offset]), shift);
    }
}

ORR_VECTORIZED static void put_code(uint32_t *words, uint32_t shift, orr_slot_bits slots,
                                    int32_t code) {
    for (size_t first = 0; first < ORR_PAGE_SLOTS; first += 32) {
        uint32_t bits = (uint32_t)(slots.words[first / 64] >> first % 64);
        for (uint32_t i = 0; bits && i < 32; i++) {
            uint32_t word = words[first + i];
            uint32_t coded = (word & ~byte_of(-1, shift)) | byte_of(code, shift);
            words[first + i] = bits >> i & 1 ? coded : word;
        }
    }
}

static void put_states(uint32_t *words, uint32_t shift, const orr_page *page) {
    if (!page || !orr_all_bits(&page->present)) {
        put_code(words, shift,
                 page ? orr_bits_without(ORR_ALL_SLOTS, &page->present) : ORR_ALL_SLOTS,
                 REPL__ABSENT);
    }
    if (page && page->active && (orr_any_bit(&page->added) || orr_any_bit(&page->removed))) {
        put_code(words, shift, page->added, REPL__ADDED);
        put_code(words, shift, page->removed, REPL__REMOVED);
    }
}

static orr_slot_bits changed_blobs(const orr_track *track, const orr_page *page) {
    orr_slot_bits slots = {0};
    for (uint32_t blob = 0; page && page->active && blob < track->component->blob_count; blob++) {
        orr_add_bits(&slots, &page->blobs[blob].changed);
    }
    return slots;
}

static void put_page(orr_digest *digest, const orr_track *track, uint32_t first_byte,
                     size_t number) {
    const orr_page *page = orr_page_at(track, number);
    const orr_page *next = orr_page_at(track, number + 1);
    uint32_t *words = digest->words.items + number * ORR_PAGE_SLOTS;
    const orr_page *after_next = orr_page_at(track, number + 2);
    if (after_next) {
        __builtin_prefetch(after_next);
        __builtin_prefetch(&after_next->active);
    }
    for (uint32_t lane = 0; lane < track->component->lane_count; lane++) {
        uint32_t byte = first_byte + lane;
        if (next && next->active && next->has_residuals) {
            orr_prefetch_slots(orr_residuals(track, next, lane));
        }
        if (page && page->active && page->has_residuals) {
            put_residuals(words + byte / REPL__PLANE_BYTES * digest->plane_size,
                          byte % REPL__PLANE_BYTES * 8, orr_residuals(track, page, lane));
        }
    }
    if (track->component->blob_count > 0) {
        uint32_t byte = first_byte + track->component->lane_count;
        put_code(words + byte / REPL__PLANE_BYTES * digest->plane_size,
                 byte % REPL__PLANE_BYTES * 8, changed_blobs(track, page), 1);
    }
    put_states(words + first_byte / REPL__PLANE_BYTES * digest->plane_size,
               first_byte % REPL__PLANE_BYTES * 8, page);
}

// Only players have windows, and their private components are sent apart.
static bool is_digested(const orr_track *track) {
    return track->has_changes && orr_in_audience(track, ORR_PUBLIC);
}

static bool lay_out(orr_digest *digest, const orr_replica *replica) {
    if (!ORR_RESERVE(NULL, &digest->first_bytes, replica->tracks.count)) {
        return false;
    }
    uint32_t byte_count = 0;
    for (size_t i = 0; i < replica->tracks.count; i++) {
        const orr_track *track = &replica->tracks.items[i];
        digest->first_bytes.items[i] = byte_count;
        byte_count += is_digested(track) ? repl__entry_count(track->component) : 0;
    }
    digest->plane_count = (byte_count + REPL__PLANE_BYTES - 1) / REPL__PLANE_BYTES;
    digest->plane_size = replica->id_pages.count * ORR_PAGE_SLOTS;
    digest->has_words = false;
    return true;
}

static bool make_words(orr_digest *digest, const orr_replica *replica) {
    if (!ORR_RESERVE(NULL, &digest->words, digest->plane_count * digest->plane_size)) {
        return false;
    }
    for (size_t number = 0; digest->plane_count > 0 && number < replica->id_pages.count; number++) {
        for (size_t plane = 0; plane < digest->plane_count; plane++) {
            memset(digest->words.items + plane * digest->plane_size + number * ORR_PAGE_SLOTS, 0,
                   ORR_PAGE_SLOTS * sizeof(uint32_t));
        }
        for (size_t i = 0; i < replica->tracks.count; i++) {
            if (is_digested(&replica->tracks.items[i])) {
                put_page(digest, &replica->tracks.items[i], digest->first_bytes.items[i], number);
            }
        }
    }
    digest->has_words = true;
    return true;
}

bool repl__prepare_digest(orr_digest *digest, const orr_replica *replica, size_t wanted_count) {
    bool pays = wanted_count * SLOTS_PER_LOOKUP > replica->slot_count;
    bool prepared = lay_out(digest, replica) && (!pays || make_words(digest, replica));
    digest->frame_number = prepared ? replica->frame_number : 0;
    return prepared;
}

// 0 if the slot had the component and keeps it.
static int32_t state_of(const orr_page *page, uint32_t slot) {
    if (page && page->active && orr_has_bit(&page->removed, slot)) {
        return REPL__REMOVED;
    }
    if (!page || !orr_has_bit(&page->present, slot)) {
        return REPL__ABSENT;
    }
    return page->active && orr_has_bit(&page->added, slot) ? REPL__ADDED : 0;
}

static void put_byte(uint32_t *words, size_t stride, uint32_t byte, int32_t entry) {
    words[byte / REPL__PLANE_BYTES * stride] |= byte_of(entry, byte % REPL__PLANE_BYTES * 8);
}

void repl__digest_slot(const orr_digest *digest, const orr_replica *replica, uint32_t slot,
                       uint32_t *words, size_t stride) {
    for (size_t plane = 0; plane < digest->plane_count; plane++) {
        words[plane * stride] = 0;
    }
    for (size_t i = 0; i < replica->tracks.count; i++) {
        const orr_track *track = &replica->tracks.items[i];
        if (!is_digested(track)) {
            continue;
        }
        const orr_page *page = orr_page_at(track, slot / ORR_PAGE_SLOTS);
        uint32_t first_byte = digest->first_bytes.items[i];
        int32_t state = state_of(page, slot);
        put_byte(words, stride, first_byte, state);
        bool has_residuals = state == 0 && page->active && page->has_residuals;
        for (uint32_t lane = 0; has_residuals && lane < track->component->lane_count; lane++) {
            uint32_t residual = orr_residuals(track, page, lane)[slot % ORR_PAGE_SLOTS];
            put_byte(words, stride, first_byte + lane, entry_of(residual));
        }
        orr_slot_bits changed = changed_blobs(track, page);
        if (state == 0 && orr_has_bit(&changed, slot)) {
            put_byte(words, stride, first_byte + track->component->lane_count, 1);
        }
    }
}

void repl__free_digest(orr_digest *digest) {
    ORR_FREE_ARRAY(NULL, &digest->first_bytes);
    ORR_FREE_ARRAY(NULL, &digest->words);
    digest->frame_number = 0;
}

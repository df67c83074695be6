#include "replica/digest.h"

#include <orrery/vectorize.h>

enum {
    SEATS_PER_LOOKUP = 32 // a pass takes about as long over so many as it does to look one up
};

static uint32_t byte_of(int32_t brief, uint32_t shift) {
    return (uint32_t)(uint8_t)brief << shift;
}

static inline int32_t brief_of(uint32_t bits) {
    int32_t residual = (int32_t)bits;
    bool fits = (residual >= ORR_LEAST_BRIEF) & (residual <= INT8_MAX);
    return fits ? residual : ORR_LARGE;
}

ORR_VECTORIZED static void put_residuals(uint32_t *restrict words, uint32_t shift,
                                         const uint32_t *restrict residuals) {
    for (size_t slot = 0; slot < ORR_PAGE_SEATS; slot++) {
        words[slot] |= byte_of(brief_of(residuals[slot]), shift);
    }
}

ORR_VECTORIZED static void put_code(uint32_t *words, uint32_t shift, orr_seat_bits seats,
                                    int32_t code) {
    for (size_t first = 0; first < ORR_PAGE_SEATS; first += 32) {
        uint32_t bits = (uint32_t)(seats.words[first / 64] >> first % 64);
        for (uint32_t i = 0; bits && i < 32; i++) {
            uint32_t word = words[first + i];
            uint32_t coded = (word & ~byte_of(-1, shift)) | byte_of(code, shift);
            words[first + i] = bits >> i & 1 ? coded : word;
        }
    }
}

static void put_states(uint32_t *words, uint32_t shift, const orr_page *page) {
    const orr_seat_bits all = {{UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX}};
    if (!page || !orr_all_bits(&page->present)) {
        put_code(words, shift, page ? orr_bits_without(all, &page->present) : all, ORR_ABSENT);
    }
    if (page && page->active && (orr_any_bit(&page->added) || orr_any_bit(&page->removed))) {
        put_code(words, shift, page->added, ORR_ADDED);
        put_code(words, shift, page->removed, ORR_REMOVED);
    }
}

static const orr_page *page_at(const orr_track *track, size_t number) {
    return number < track->pages.count ? track->pages.items[number] : NULL;
}

static void put_page(orr_digest *digest, const orr_track *track, uint32_t first_byte,
                     size_t number) {
    const orr_page *page = page_at(track, number);
    const orr_page *next = page_at(track, number + 1);
    uint32_t *words = digest->words.items + number * ORR_PAGE_SEATS;
    const orr_page *after_next = page_at(track, number + 2);
    if (after_next) {
        __builtin_prefetch(after_next);
        __builtin_prefetch(&after_next->active);
    }
    for (uint32_t lane = 0; lane < track->component->lane_count; lane++) {
        uint32_t byte = first_byte + lane;
        if (next && next->active && next->surprising) {
            orr_prefetch_seats(orr_residuals(track, next, lane));
        }
        if (page && page->active && page->surprising) {
            put_residuals(words + byte / ORR_PLANE_BYTES * digest->plane_size,
                          byte % ORR_PLANE_BYTES * 8, orr_residuals(track, page, lane));
        }
    }
    put_states(words + first_byte / ORR_PLANE_BYTES * digest->plane_size,
               first_byte % ORR_PLANE_BYTES * 8, page);
}

static bool is_digested(const orr_digest *digest, const orr_track *track) {
    return track->has_news && orr_in_audience(track, digest->audience);
}

static bool lay_out(orr_digest *digest, const orr_replica *replica) {
    if (!ORR_RESERVE(NULL, &digest->first_bytes, replica->tracks.count)) {
        return false;
    }
    uint32_t byte_count = 0;
    for (size_t i = 0; i < replica->tracks.count; i++) {
        const orr_track *track = &replica->tracks.items[i];
        digest->first_bytes.items[i] = byte_count;
        byte_count += is_digested(digest, track) ? ORR_MAX(track->component->lane_count, 1) : 0;
    }
    digest->plane_count = (byte_count + ORR_PLANE_BYTES - 1) / ORR_PLANE_BYTES;
    digest->plane_size = replica->id_pages.count * ORR_PAGE_SEATS;
    digest->has_words = false;
    return true;
}

static bool make_words(orr_digest *digest, const orr_replica *replica) {
    if (!ORR_RESERVE(NULL, &digest->words, digest->plane_count * digest->plane_size)) {
        return false;
    }
    for (size_t number = 0; digest->plane_count > 0 && number < replica->id_pages.count; number++) {
        for (size_t plane = 0; plane < digest->plane_count; plane++) {
            memset(digest->words.items + plane * digest->plane_size + number * ORR_PAGE_SEATS, 0,
                   ORR_PAGE_SEATS * sizeof(uint32_t));
        }
        for (size_t i = 0; i < replica->tracks.count; i++) {
            if (is_digested(digest, &replica->tracks.items[i])) {
                put_page(digest, &replica->tracks.items[i], digest->first_bytes.items[i], number);
            }
        }
    }
    digest->has_words = true;
    return true;
}

const orr_digest *orr_digest_of(const orr_replica *replica, orr_audience audience,
                                size_t seat_count) {
    orr_digest *digest = replica->digest;
    bool current = digest->frame_number && digest->frame_number == replica->frame_number;
    if (!current) {
        digest->audience = 0;
        digest->wanted_before = digest->wanted_count;
        digest->wanted_count = 0;
    }
    if ((audience & ~digest->audience) != 0) {
        digest->audience |= audience;
        digest->frame_number = 0;
        if (!lay_out(digest, replica)) {
            return NULL;
        }
        digest->frame_number = replica->frame_number;
    }
    digest->wanted_count += seat_count;
    size_t wanted_count = ORR_MAX(digest->wanted_count, digest->wanted_before);
    bool pays = wanted_count * SEATS_PER_LOOKUP > replica->seat_count;
    return digest->has_words || !pays || make_words(digest, replica) ? digest : NULL;
}

// 0 if it had the component and keeps it.
static int32_t state_of(const orr_page *page, uint32_t seat) {
    if (page && page->active && orr_has_bit(&page->removed, seat)) {
        return ORR_REMOVED;
    }
    if (!page || !orr_has_bit(&page->present, seat)) {
        return ORR_ABSENT;
    }
    return page->active && orr_has_bit(&page->added, seat) ? ORR_ADDED : 0;
}

static void put_byte(uint32_t *words, size_t stride, uint32_t byte, int32_t brief) {
    words[byte / ORR_PLANE_BYTES * stride] |= byte_of(brief, byte % ORR_PLANE_BYTES * 8);
}

void orr_digest_seat(const orr_replica *replica, uint32_t seat, uint32_t *words, size_t stride) {
    const orr_digest *digest = replica->digest;
    for (size_t plane = 0; plane < digest->plane_count; plane++) {
        words[plane * stride] = 0;
    }
    for (size_t i = 0; i < replica->tracks.count; i++) {
        const orr_track *track = &replica->tracks.items[i];
        if (!is_digested(digest, track)) {
            continue;
        }
        const orr_page *page = page_at(track, seat / ORR_PAGE_SEATS);
        uint32_t first_byte = digest->first_bytes.items[i];
        int32_t state = state_of(page, seat);
        put_byte(words, stride, first_byte, state);
        bool has_residuals = state == 0 && page->active && page->surprising;
        for (uint32_t lane = 0; has_residuals && lane < track->component->lane_count; lane++) {
            uint32_t residual = orr_residuals(track, page, lane)[seat % ORR_PAGE_SEATS];
            put_byte(words, stride, first_byte + lane, brief_of(residual));
        }
    }
}

void orr_free_digest(orr_digest *digest) {
    ORR_FREE_ARRAY(NULL, &digest->first_bytes);
    ORR_FREE_ARRAY(NULL, &digest->words);
    digest->frame_number = 0;
}

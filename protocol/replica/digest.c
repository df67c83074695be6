// A track's last frame in a byte for each seat and lane. Windows gather from all over a replica,
// and this is small enough to stay in the cache while they do.
#include "replica/pages.h"

#include <orrery/vectorize.h>

ORR_VECTORIZED static void digest_residuals(int8_t *restrict briefs,
                                            const uint32_t *restrict residuals) {
    for (size_t slot = 0; slot < ORR_PAGE_SEATS; slot++) {
        briefs[slot] =
            (int8_t)(residuals[slot] + INT8_MAX <= 2 * INT8_MAX ? (int32_t)residuals[slot]
                                                                : ORR_LARGE);
    }
}

static void mark(int8_t *states, orr_seat_bits seats, orr_seat_state state) {
    for (uint32_t slot; orr_take_bit(&seats, &slot);) {
        states[slot] = (int8_t)state;
    }
}

static void digest_states(int8_t *states, const orr_page *page) {
    // Each bit goes to a byte of its own, where 1 is ORR_KEPT.
    for (size_t i = 0; i < ORR_PAGE_SEATS / 8; i++) {
        uint64_t bits = page->present.words[i / 8] >> i % 8 * 8 & 0xff;
        uint64_t spread = (bits * 0x0101010101010101U & 0x8040201008040201U) + 0x7f7f7f7f7f7f7f7fU;
        spread = spread >> 7 & 0x0101010101010101U;
        memcpy(states + i * 8, &spread, sizeof spread);
    }
    if (page->active) {
        mark(states, page->added, ORR_ADDED);
        mark(states, page->removed, ORR_REMOVED);
    }
}

const orr_digest *orr_digest_of(const orr_replica *replica, const orr_track *track) {
    orr_digest *digest = track->digest;
    if (digest->frame_number == replica->frame_number) {
        return digest;
    }
    size_t row_count = 1 + (size_t)track->component->lane_count;
    digest->row_size = replica->id_pages.count * ORR_PAGE_SEATS;
    if (!ORR_RESERVE(NULL, &digest->rows, row_count * digest->row_size)) {
        return NULL;
    }
    for (size_t number = 0; number < replica->id_pages.count; number++) {
        const orr_page *page = number < track->pages.count ? track->pages.items[number] : NULL;
        for (size_t row = 0; row < row_count; row++) {
            int8_t *bytes = digest->rows.items + row * digest->row_size + number * ORR_PAGE_SEATS;
            if (page && row == 0) {
                digest_states(bytes, page);
            } else if (page && page->active && page->surprising) {
                digest_residuals(bytes, orr_residuals(track, page, (uint32_t)row - 1));
            } else {
                memset(bytes, 0, ORR_PAGE_SEATS);
            }
        }
    }
    digest->frame_number = replica->frame_number;
    return digest;
}

#include "encoding/blocks.h"
#include "encoding/packed.h"

typedef struct {
    orr_bit_writer bits;
    const orr_replica *replica;
    bool snapshot;
    orr_numbers *born;
    orr_numbers *seats;
    uint32_t *numbers; // like the two above, it has room for every seat
} packer;

void orr_free_packed_scratch(orr_packed_scratch *scratch) {
    ORR_FREE_ARRAY(NULL, &scratch->born);
    ORR_FREE_ARRAY(NULL, &scratch->seats);
    ORR_FREE_ARRAY(NULL, &scratch->numbers);
}

static void write_set(packer *state, const orr_numbers *set) {
    for (size_t i = 0; i < set->count; i++) {
        state->numbers[i] = i ? set->items[i] - set->items[i - 1] - 1 : set->items[0];
    }
    orr_write_count(&state->bits, (uint32_t)set->count);
    orr_write_numbers(&state->bits, state->numbers, set->count);
}

static void write_gone(packer *state) {
    const orr_departure *gone = state->replica->gone.items;
    state->seats->count = state->snapshot ? 0 : state->replica->gone.count;
    for (size_t i = 0; i < state->seats->count; i++) {
        state->seats->items[i] = gone[i].seat;
    }
    write_set(state, state->seats);
    for (size_t i = 0; i < state->seats->count; i++) {
        orr_write_flag(&state->bits, gone[i].left);
    }
}

static void write_born(packer *state) {
    const orr_replica *replica = state->replica;
    orr_numbers *born = state->born;
    born->count = 0;
    for (size_t i = 0; i < (state->snapshot ? replica->seat_count : replica->born.count); i++) {
        uint32_t seat = state->snapshot ? (uint32_t)i : replica->born.items[i];
        born->items[born->count] = seat;
        born->count += orr_entity_at(replica, seat) != 0;
    }
    write_set(state, born);
    uint32_t last = 0;
    for (size_t i = 0; i < born->count; i++) {
        uint32_t low = (uint32_t)orr_entity_at(replica, born->items[i]);
        state->numbers[i] = low - last;
        last = low;
    }
    orr_write_signed(&state->bits, state->numbers, born->count);
    for (size_t i = 0; i < born->count; i++) {
        state->numbers[i] = (uint32_t)(orr_entity_at(replica, born->items[i]) >> 32);
    }
    orr_write_numbers(&state->bits, state->numbers, born->count);
}

// Skips the seats whose entities are gone.
static void list_seats(packer *state, uint32_t page_number, orr_seat_bits bits) {
    for (uint32_t slot; orr_take_bit(&bits, &slot);) {
        uint32_t seat = page_number * ORR_PAGE_SEATS + slot;
        if (orr_entity_at(state->replica, seat)) {
            state->seats->items[state->seats->count++] = seat;
        }
    }
}

static const orr_page *active_page(const orr_track *track, size_t index) {
    return track->pages.items[track->active.items[index]];
}

static void write_removed(packer *state, const orr_track *track) {
    state->seats->count = 0;
    for (size_t i = 0; !state->snapshot && i < track->active.count; i++) {
        list_seats(state, track->active.items[i], active_page(track, i)->removed);
    }
    write_set(state, state->seats);
}

// Leaves them in `state->seats`.
static void write_added(packer *state, const orr_track *track) {
    orr_numbers *seats = state->seats;
    seats->count = 0;
    for (uint32_t number = 0; state->snapshot && number < track->pages.count; number++) {
        if (track->pages.items[number]) {
            list_seats(state, number, track->pages.items[number]->present);
        }
    }
    for (size_t i = 0; !state->snapshot && i < track->active.count; i++) {
        list_seats(state, track->active.items[i], active_page(track, i)->added);
    }
    bool are_the_born =
        seats->count == state->born->count &&
        memcmp(seats->items, state->born->items, seats->count * sizeof(uint32_t)) == 0;
    orr_write_flag(&state->bits, are_the_born);
    if (!are_the_born) {
        write_set(state, seats);
    }
}

static void write_lane(packer *state, const orr_track *track, uint32_t index, bool steps) {
    for (size_t i = 0; i < state->seats->count; i++) {
        uint32_t seat = state->seats->items[i];
        const orr_lane *lane = &track->pages.items[seat / ORR_PAGE_SEATS]->lanes[index];
        state->numbers[i] = (steps ? lane->step : lane->value)[seat % ORR_PAGE_SEATS];
    }
    orr_write_signed(&state->bits, state->numbers, state->seats->count);
}

static void write_blobs(packer *state, const orr_track *track, uint32_t blob) {
    const orr_numbers *seats = state->seats;
    for (size_t i = 0; i < seats->count; i++) {
        const orr_page *page = track->pages.items[seats->items[i] / ORR_PAGE_SEATS];
        const orr_shared *value = page->blobs[blob].values[seats->items[i] % ORR_PAGE_SEATS];
        orr_write_count(&state->bits, (uint32_t)value->size);
        orr_align_writer(&state->bits);
        orr_buffer_append(state->bits.out, value->data, value->size);
    }
}

// The numbers at the given seats, side by side. They are copied a run at a time.
static uint32_t keep_seats(uint32_t *kept, const uint32_t *numbers, const orr_seat_bits *seats) {
    uint32_t count = 0;
    for (uint32_t word = 0; word < ORR_PAGE_WORDS; word++) {
        for (uint64_t bits = seats->words[word]; bits;) {
            uint32_t first = (uint32_t)__builtin_ctzll(bits);
            uint64_t past_run = bits + ((uint64_t)1 << first);
            uint32_t length = (past_run ? (uint32_t)__builtin_ctzll(past_run) : 64) - first;
            memcpy(kept + count, numbers + word * 64 + first, length * sizeof *kept);
            count += length;
            bits &= past_run;
        }
    }
    return count;
}

static void write_residuals(packer *state, const orr_track *track) {
    orr_numbers *pages = state->seats;
    pages->count = 0;
    for (size_t i = 0; i < track->active.count; i++) {
        pages->items[pages->count] = track->active.items[i];
        pages->count += active_page(track, i)->surprising;
    }
    write_set(state, pages);
    for (size_t i = 0; i < pages->count; i++) {
        const orr_page *page = track->pages.items[pages->items[i]];
        orr_seat_bits kept = orr_bits_without(page->present, &page->added);
        bool full = (kept.words[0] & kept.words[1] & kept.words[2] & kept.words[3]) == UINT64_MAX;
        for (uint32_t lane = 0; lane < track->component->lane_count; lane++) {
            const uint32_t *residuals = page->lanes[lane].residual;
            uint32_t count = full ? ORR_PAGE_SEATS : keep_seats(state->numbers, residuals, &kept);
            orr_write_signed(&state->bits, full ? residuals : state->numbers, count);
        }
    }
}

static void write_changed_blobs(packer *state, const orr_track *track, uint32_t blob) {
    state->seats->count = 0;
    for (size_t i = 0; i < track->active.count; i++) {
        const orr_page *page = active_page(track, i);
        list_seats(state, track->active.items[i],
                   orr_bits_without(page->blobs[blob].changed, &page->added));
    }
    write_set(state, state->seats);
    write_blobs(state, track, blob);
}

static void write_track(packer *state, const orr_track *track) {
    const orr_schema_component *component = track->component;
    write_removed(state, track);
    write_added(state, track);
    for (uint32_t lane = 0; lane < component->lane_count; lane++) {
        write_lane(state, track, lane, false);
        if (state->snapshot && component->predicted_lanes >> lane & 1) {
            write_lane(state, track, lane, true);
        }
    }
    for (uint32_t blob = 0; blob < component->blob_count; blob++) {
        write_blobs(state, track, blob);
    }
    if (state->snapshot) {
        return;
    }
    write_residuals(state, track);
    for (uint32_t blob = 0; blob < component->blob_count; blob++) {
        write_changed_blobs(state, track, blob);
    }
}

void orr_write_packed(orr_packed_scratch *scratch, orr_buffer *out, const orr_replica *replica,
                      orr_audience audience, bool snapshot) {
    size_t room = (size_t)replica->seat_count + 1;
    if (!ORR_RESERVE(NULL, &scratch->born, room) || !ORR_RESERVE(NULL, &scratch->seats, room) ||
        !ORR_RESERVE(NULL, &scratch->numbers, room)) {
        out->failed = true;
        return;
    }
    size_t start = out->size;
    packer state = {{out},          replica,         snapshot,
                    &scratch->born, &scratch->seats, scratch->numbers.items};
    write_gone(&state);
    write_born(&state);
    bool any_news = snapshot || replica->gone.count > 0 || replica->born.count > 0;
    for (size_t i = 0; i < replica->tracks.count; i++) {
        const orr_track *track = &replica->tracks.items[i];
        bool news = orr_in_audience(track, audience) &&
                    (snapshot ? track->pages.count > 0 : orr_track_has_news(track));
        orr_write_flag(&state.bits, news);
        if (news) {
            write_track(&state, track);
        }
        any_news |= news;
    }
    orr_align_writer(&state.bits);
    if (!any_news) {
        out->size = start;
    }
}

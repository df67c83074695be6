#include "replica/pages.h"

#include <protocol/selection.h>

static void next_turn(orr_selection *selection) {
    selection->turn = (uint16_t)(selection->turn + ORR_SEAT_FLAGS + 1);
    if (selection->turn == 0) {
        memset(selection->marks.items, 0, selection->marks.count * sizeof(uint16_t));
    }
}

// A follower sees every frame of its source, and a source does not fill a seat in the frame that
// empties it. So a seat that is held and chosen still has the same entity.
bool orr_begin_selection(orr_selection *selection, const orr_replica *source,
                         orr_replica *follower) {
    size_t seat_count = ORR_MAX(source->seat_count, 1);
    if (!ORR_EXTEND(NULL, &selection->marks, seat_count) ||
        !ORR_RESERVE(NULL, &selection->chosen, seat_count)) {
        return false;
    }
    selection->source = source;
    selection->follower = follower;
    selection->chosen.count = 0;
    next_turn(selection);
    for (size_t seat = 0; seat < follower->source_seats.count; seat++) {
        uint32_t source_seat = follower->source_seats.items[seat];
        if (source_seat != ORR_NO_SEAT) {
            selection->marks.items[source_seat] = selection->turn | ORR_SEAT_HELD;
        }
    }
    return true;
}

void orr_choose_all(orr_selection *selection) {
    for (uint32_t seat = 0; seat < selection->source->seat_count; seat++) {
        if (orr_entity_at(selection->source, seat)) {
            orr_choose(selection, seat);
        }
    }
}

static void dismiss_unchosen(const orr_selection *selection) {
    orr_replica *follower = selection->follower;
    for (uint32_t seat = 0; seat < follower->source_seats.count; seat++) {
        uint32_t *source_seat = &follower->source_seats.items[seat];
        if (*source_seat != ORR_NO_SEAT &&
            !(selection->marks.items[*source_seat] & ORR_SEAT_CHOSEN)) {
            orr_dismiss(follower, seat, orr_entity_at(selection->source, *source_seat) != 0);
            *source_seat = ORR_NO_SEAT;
        }
    }
}

static void admit_chosen(const orr_selection *selection) {
    orr_replica *follower = selection->follower;
    for (size_t i = 0; i < selection->chosen.count; i++) {
        uint32_t source_seat = selection->chosen.items[i];
        if (selection->marks.items[source_seat] & ORR_SEAT_HELD) {
            continue;
        }
        uint32_t seat = orr_admit(follower, orr_entity_at(selection->source, source_seat));
        if (seat == ORR_NO_SEAT || !ORR_EXTEND(NULL, &follower->source_seats, (size_t)seat + 1)) {
            follower->failed = true;
            return;
        }
        follower->source_seats.items[seat] = source_seat;
    }
}

static inline void copy_seat(orr_replica *follower, orr_track *track, const orr_track *source,
                             uint32_t seat) {
    uint32_t source_seat = follower->source_seats.items[seat];
    const orr_page *from = orr_page_of(source, source_seat);
    orr_page *to = from ? orr_attach(follower, track, seat) : NULL;
    if (!to) {
        orr_detach(track, seat);
        return;
    }
    uint32_t slot = source_seat % ORR_PAGE_SEATS;
    for (uint32_t i = 0; i < track->component->lane_count; i++) {
        to->lanes[i].value[seat % ORR_PAGE_SEATS] = from->lanes[i].value[slot];
    }
    for (uint32_t i = 0; i < track->component->blob_count; i++) {
        orr_share_blob(&to->blobs[i], seat, from->blobs[i].values[slot]);
    }
}

static void copy_track(orr_replica *follower, orr_track *track, const orr_track *source) {
    if (source->active.count > 0) {
        for (uint32_t seat = 0; seat < follower->source_seats.count; seat++) {
            copy_seat(follower, track, source, seat);
        }
    } else if (source->pages.count > 0) {
        for (size_t i = 0; i < follower->born.count; i++) {
            copy_seat(follower, track, source, follower->born.items[i]);
        }
    }
}

bool orr_follow(orr_selection *selection, orr_audience audience) {
    orr_replica *follower = selection->follower;
    orr_begin_frame_of(follower, selection->source->tick);
    dismiss_unchosen(selection);
    admit_chosen(selection);
    for (size_t i = 0; i < follower->tracks.count && !follower->failed; i++) {
        if (orr_in_audience(&follower->tracks.items[i], audience)) {
            copy_track(follower, &follower->tracks.items[i], &selection->source->tracks.items[i]);
        }
    }
    return orr_end_frame_of(follower, false);
}

void orr_free_selection(orr_selection *selection) {
    ORR_FREE_ARRAY(NULL, &selection->chosen);
    ORR_FREE_ARRAY(NULL, &selection->marks);
}

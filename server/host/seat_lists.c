#include "seat_lists.h"

static void take_out(host__seat_lists *lists, uint32_t seat) {
    host__seat_link *links = lists->links.items;
    host__seat_link link = links[seat];
    if (link.next) {
        links[link.next - 1].previous = link.previous;
    }
    if (link.previous) {
        links[link.previous - 1].next = link.next;
    } else if (link.next) {
        (void)orr_map_put(NULL, &lists->firsts, link.key, link.next); // the key is there already
    } else {
        orr_map_remove(&lists->firsts, link.key);
    }
    links[seat] = (host__seat_link){0};
    lists->seat_count--;
}

bool host__set_key(host__seat_lists *lists, uint32_t seat, uint64_t key) {
    if (host__key_of(lists, seat)) {
        take_out(lists, seat);
    }
    if (key == 0) {
        return true;
    }
    uint32_t first = (uint32_t)orr_map_get(&lists->firsts, key);
    if (!ORR_EXTEND(NULL, &lists->links, (size_t)seat + 1) ||
        !orr_map_put(NULL, &lists->firsts, key, (uint64_t)seat + 1)) {
        return false;
    }
    if (first) {
        lists->links.items[first - 1].previous = seat + 1;
    }
    lists->links.items[seat] = (host__seat_link){.key = key, .next = first};
    lists->seat_count++;
    return true;
}

void host__free_seat_lists(host__seat_lists *lists) {
    orr_map_free(NULL, &lists->firsts);
    ORR_FREE_ARRAY(NULL, &lists->links);
    lists->seat_count = 0;
}

#include "views/selection.h"

#include "encoding/digest.h"

#include <support/prefetch.h>

#include <stdlib.h>

void repl__destroy_window(orr_window *window) {
    if (window) {
        ORR_FREE_ARRAY(NULL, &window->kept);
        ORR_FREE_ARRAY(NULL, &window->born);
        ORR_FREE_ARRAY(NULL, &window->fresh);
        ORR_FREE_ARRAY(NULL, &window->gone);
        ORR_FREE_ARRAY(NULL, &window->free_slots);
        free(window);
    }
}

uint32_t orr_window_slot_count(const orr_window *window) {
    return window->slot_count;
}

// Both lists are in order of slot, so they merge from the back.
static void keep_the_born(orr_window *window) {
    repl__member *kept = window->kept.items;
    size_t old_count = window->kept.count;
    size_t next = window->kept.count += window->born.count;
    for (size_t i = window->born.count; i > 0; i--) {
        repl__member born = window->born.items[i - 1];
        while (old_count > 0 && kept[old_count - 1].slot > born.slot) {
            kept[--next] = kept[--old_count];
        }
        kept[--next] = born;
    }
    repl__members spare = window->fresh;
    window->fresh = window->born;
    window->born = spare;
    window->born.count = 0;
}

static void unmark(uint8_t *marks, const uint32_t *slots, size_t count) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        marks[slots[i]] = REPL__SLOT_UNMARKED;
    }
}

// The encoder will want the members' words of the digest, which arrive while the search runs.
static void mark_held(repl__selection *selection, repl__members members) {
    uint8_t *marks = selection->marks.items;
    uint32_t *marked = selection->marked.items + selection->marked.count;
    orr_numbers words = selection->digest ? selection->digest->words : (orr_numbers){0};
    selection->marked.count += members.count;
#pragma GCC unroll 4
    for (size_t i = 0; i < members.count; i++) {
        uint32_t mirror_slot = members.items[i].mirror_slot;
        marked[i] = mirror_slot;
        marks[mirror_slot] = REPL__SLOT_HELD;
        if (mirror_slot < words.capacity) {
            orr_prefetch(&words.items[mirror_slot]);
        }
    }
}

bool repl__begin_listing(repl__selection *selection, const orr_replica *replica,
                         const orr_mask *mask) {
    size_t room = (size_t)replica->slot_count + 1;
    if (!ORR_EXTEND(NULL, &selection->marks, room) ||
        !ORR_RESERVE(NULL, &selection->chosen, room) ||
        !ORR_RESERVE(NULL, &selection->newcomers, room) ||
        !ORR_RESERVE(NULL, &selection->marked, room)) {
        return false;
    }
    unmark(selection->marks.items, selection->marked.items, selection->marked.count);
    unmark(selection->marks.items, selection->newcomers.items, selection->newcomers.count);
    selection->replica = replica;
    selection->window = NULL;
    selection->mask = mask;
    selection->chosen.count = 0;
    selection->newcomers.count = 0;
    selection->marked.count = 0;
    return true;
}

// A replica does not fill a slot in the frame that empties it, so a slot that is held and then
// chosen still has the same entity.
bool repl__begin_selection(repl__selection *selection, const orr_replica *replica,
                           orr_window *window) {
    if (!ORR_RESERVE(NULL, &window->kept, window->kept.count + window->born.count) ||
        !repl__begin_listing(selection, replica, NULL)) {
        return false;
    }
    selection->window = window;
    mark_held(selection, window->kept);
    mark_held(selection, window->born);
    keep_the_born(window);
    return true;
}

void repl__bar(repl__selection *selection, uint32_t slot) {
    repl__slot_mark mark = repl__mark_of(selection, slot);
    if (mark == REPL__SLOT_UNMARKED) {
        selection->marked.items[selection->marked.count++] = slot;
    }
    selection->marks.items[slot] = REPL__SLOT_BARRED;
}

// Every slot is written as a newcomer, and kept by counting it, as a branch would often be wrong.
void repl__choose_many(repl__selection *selection, const uint32_t *slots, size_t count) {
    uint8_t *marks = selection->marks.items;
    uint32_t *chosen = selection->chosen.items;
    uint32_t *newcomers = selection->newcomers.items;
    size_t chosen_count = selection->chosen.count;
    size_t newcomer_count = selection->newcomers.count;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        uint32_t slot = slots[i];
        uint8_t mark = marks[slot];
        if (mark >= REPL__SLOT_BARRED) {
            continue;
        }
        marks[slot] = REPL__SLOT_CHOSEN;
        chosen[chosen_count++] = slot;
        newcomers[newcomer_count] = slot;
        newcomer_count += mark == REPL__SLOT_UNMARKED;
    }
    selection->chosen.count = chosen_count;
    selection->newcomers.count = newcomer_count;
}

void repl__choose(repl__selection *selection, uint32_t slot) {
    repl__choose_many(selection, &slot, 1);
}

bool repl__shows_slot(const repl__selection *selection, uint32_t slot) {
    return selection->mask ? !repl__is_masked(selection->mask, slot)
                           : repl__mark_of(selection, slot) == REPL__SLOT_CHOSEN;
}

// NULL unless the last frame has emptied the slot.
static const orr_departure *departure_from(const orr_replica *replica, uint32_t slot) {
    const orr_departures *gone = &replica->gone;
    return gone->count == 0
               ? NULL
               : bsearch(&slot, gone->items, gone->count, sizeof *gone->items, orr_compare_numbers);
}

orr_entity repl__last_entity_at(const orr_replica *replica, uint32_t slot) {
    orr_entity entity = orr_entity_at(replica, slot);
    if (entity) {
        return entity;
    }
    const orr_departure *departure = departure_from(replica, slot);
    ORR_ASSERT(departure);
    return departure->entity;
}

bool repl__list_gone(const orr_window *window, const orr_replica *replica, bool wants_ids,
                     orr_departures *gone) {
    if (!ORR_RESERVE(NULL, gone, window->gone.count)) {
        return false;
    }
    for (size_t i = 0; i < window->gone.count; i++) {
        repl__former_member former = window->gone.items[i];
        orr_entity id = wants_ids ? repl__last_entity_at(replica, former.member.mirror_slot) : 0;
        gone->items[i] = (orr_departure){former.member.slot, former.left, id};
    }
    gone->count = window->gone.count;
    return true;
}

// Moves the members that were not chosen from `kept` to `leavers`.
static bool part_unchosen(repl__selection *selection) {
    repl__members *kept = &selection->window->kept;
    size_t count = kept->count;
    if (!ORR_RESERVE(NULL, &selection->leavers, count)) {
        return false;
    }
    const uint8_t *marks = selection->marks.items;
    repl__member *members = kept->items;
    repl__member *leavers = selection->leavers.items;
    size_t kept_count = 0;
    for (size_t i = 0; i < count; i++) {
        repl__member member = members[i];
        members[kept_count] = leavers[i - kept_count] = member;
        kept_count += marks[member.mirror_slot] == REPL__SLOT_CHOSEN;
    }
    kept->count = kept_count;
    selection->leavers.count = count - kept_count;
    return true;
}

static bool dismiss_leavers(const repl__selection *selection, const repl__selection *outer) {
    orr_window *window = selection->window;
    size_t count = selection->leavers.count;
    if (!ORR_RESERVE(NULL, &window->gone, count) ||
        !ORR_RESERVE(NULL, &window->free_slots, window->free_slots.count + count)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        repl__member member = selection->leavers.items[i];
        bool left = !departure_from(selection->replica, member.mirror_slot) &&
                    (!outer || repl__shows_slot(outer, member.mirror_slot));
        window->gone.items[i] = (repl__former_member){member, left};
        window->free_slots.items[window->free_slots.count++] = member.slot;
    }
    window->gone.count = count;
    return true;
}

// The newcomers take the slots that were freed last, or else new ones.
static bool admit_newcomers(const repl__selection *selection) {
    orr_window *window = selection->window;
    orr_numbers *free_slots = &window->free_slots;
    size_t count = selection->newcomers.count;
    if (!ORR_RESERVE(NULL, &window->born, count)) {
        return false;
    }
    repl__member *born = window->born.items;
    for (size_t i = 0; i < count; i++) {
        born[i].slot =
            free_slots->count ? free_slots->items[--free_slots->count] : window->slot_count++;
        born[i].mirror_slot = selection->newcomers.items[i];
    }
    window->born.count = count;
    orr_sort_by_number(born, count, sizeof *born);
    return true;
}

bool repl__follow(repl__selection *selection, const repl__selection *outer) {
    return part_unchosen(selection) && dismiss_leavers(selection, outer) &&
           admit_newcomers(selection);
}

void repl__free_selection(repl__selection *selection) {
    ORR_FREE_ARRAY(NULL, &selection->chosen);
    ORR_FREE_ARRAY(NULL, &selection->newcomers);
    ORR_FREE_ARRAY(NULL, &selection->marked);
    ORR_FREE_ARRAY(NULL, &selection->leavers);
    ORR_FREE_ARRAY(NULL, &selection->marks);
}

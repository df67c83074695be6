#include "views/player_view.h"

#include <sim/sim.h>

#include <stdlib.h>

enum {
    // A window costs each frame as much as it holds, and a mask as much as the whole world changes.
    // So a mask is for those who see at least so many entities, and so large a part of the world.
    MANY_SLOTS = 1024,
    LARGE_PART_RATIO = 64,
};

typedef struct {
    const orr_interest *interest;
    const orr_world *world;
    const orr_view_rules *rules;
    const orr_replica *mirror;
    orr_player_view *view;
    orr_view_scratch *scratch;
    repl__selection *selection; // the scratch's `seen`
} view_update;

orr_view_scratch *orr_create_view_scratch(void) {
    return calloc(1, sizeof(orr_view_scratch));
}

void orr_destroy_view_scratch(orr_view_scratch *scratch) {
    if (scratch) {
        repl__free_selection(&scratch->seen);
        repl__free_selection(&scratch->owned);
        ORR_FREE_ARRAY(NULL, &scratch->found);
        ORR_FREE_ARRAY(NULL, &scratch->viewers);
        ORR_FREE_ARRAY(NULL, &scratch->related);
        free(scratch);
    }
}

void orr_clear_view(orr_player_view *view) {
    repl__destroy_window(view->window);
    repl__destroy_mask(view->mask);
    repl__destroy_window(view->owned);
    ORR_FREE_ARRAY(NULL, &view->exceptions);
    *view = (orr_player_view){0};
}

// Bars the entities that are hidden from the player, with their followers.
static bool bar_hidden(const view_update *job) {
    if (!job->view->player.hiding) {
        return true;
    }
    orr_indices *waiting = &job->scratch->found;
    bool listed = true;
    waiting->count = 0;
    ORR_EACH_RELATED(hidden, orr_next_target, job->world, job->view->player.entity,
                     job->rules->hides) {
        uint32_t slot = orr_slot_of(job->mirror, hidden);
        listed = listed && (slot == ORR_NO_SLOT || ORR_PUSH(NULL, waiting, slot));
    }
    while (listed && waiting->count > 0) {
        uint32_t slot = waiting->items[--waiting->count];
        if (repl__mark_of(job->selection, slot) == REPL__SLOT_BARRED) {
            continue;
        }
        repl__bar(job->selection, slot);
        REPL__EACH_SLOT(follower, &job->interest->index.followers,
                        orr_entity_at(job->mirror, slot)) {
            listed = listed && ORR_PUSH(NULL, waiting, follower);
        }
    }
    return listed;
}

static bool is_held(const view_update *job, uint32_t slot) {
    const orr_player_view *view = job->view;
    return view->mask ? slot < view->slot_count && !repl__was_masked(view->mask, slot)
                      : repl__mark_of(job->selection, slot) == REPL__SLOT_HELD;
}

// Keeps the slots that no wall hides, and returns their number. One that is chosen or barred
// already is not worth a ray.
static size_t keep_in_sight(const view_update *job, const orr_view_area *view, uint32_t *slots,
                            size_t count) {
    size_t kept_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (repl__mark_of(job->selection, slots[i]) < REPL__SLOT_BARRED &&
            orr_is_entity_in_sight(job->interest->sim, view,
                                   orr_entity_at(job->mirror, slots[i]))) {
            slots[kept_count++] = slots[i];
        }
    }
    return kept_count;
}

// With `only_held`, it searches out to the margin, and chooses only what the client has already.
static bool choose_area(const view_update *job, orr_entity view, const orr_view_area *area,
                        bool only_held) {
    orr_indices *found = &job->scratch->found;
    if (!repl__search(&job->interest->searches, view, area, only_held, found)) {
        return false;
    }
    size_t count = only_held ? 0 : found->count;
    for (size_t i = 0; only_held && i < found->count; i++) {
        found->items[count] = found->items[i];
        count += is_held(job, found->items[i]);
    }
    job->view->found_count += (uint32_t)count + 1;
    if (area->walls) {
        count = keep_in_sight(job, area, found->items, count);
    }
    repl__choose_many(job->selection, found->items, count);
    return true;
}

// The order in which slots are chosen decides which of a window's slots each gets. So views, shown
// entities and groups are taken in order of id.
static bool choose_views_of(const view_update *job, orr_entity viewer) {
    repl__entities *views = &job->scratch->related;
    bool chosen = true;
    views->count = 0;
    ORR_EACH_RELATED(view, orr_next_holder, job->world, job->rules->view_of, viewer) {
        chosen = chosen && ORR_PUSH(NULL, views, view);
    }
    orr_sort_entities(views->items, views->count);
    for (size_t i = 0; chosen && i < views->count; i++) {
        orr_view_area area;
        if (repl__locate_view(&job->interest->searches, views->items[i], &area)) {
            chosen = choose_area(job, views->items[i], &area, false) &&
                     (!area.has_margin || choose_area(job, views->items[i], &area, true));
        }
    }
    return chosen;
}

static bool choose_shown_to(const view_update *job, orr_entity viewer) {
    repl__entities *shown = &job->scratch->related;
    bool listed = true;
    shown->count = 0;
    ORR_EACH_RELATED(entity, orr_next_target, job->world, viewer, job->rules->shows) {
        listed = listed && ORR_PUSH(NULL, shown, entity);
    }
    orr_sort_entities(shown->items, shown->count);
    for (size_t i = 0; i < shown->count; i++) {
        uint32_t slot = orr_slot_of(job->mirror, shown->items[i]);
        if (slot != ORR_NO_SLOT) {
            repl__choose(job->selection, slot);
        }
    }
    return listed;
}

static bool choose_for_viewers(const view_update *job) {
    repl__entities *viewers = &job->scratch->viewers;
    viewers->count = 0;
    ORR_EACH_RELATED(viewer, orr_next_viewer, job->interest->sim, job->view->player.entity) {
        if (!ORR_PUSH(NULL, viewers, viewer)) {
            return false;
        }
    }
    orr_sort_entities(viewers->items + 1, viewers->count - 1); // the player stays first
    bool chosen = true;
    for (size_t i = 0; chosen && i < viewers->count; i++) {
        chosen = choose_views_of(job, viewers->items[i]) && choose_shown_to(job, viewers->items[i]);
    }
    return chosen;
}

// Chooses the entities that the player is granted, with their followers.
static bool choose_granted(const view_update *job) {
    const repl__slot_lists *followers = &job->interest->index.followers;
    repl__selection *selection = job->selection;
    size_t first = selection->chosen.count;
    REPL__EACH_SLOT(slot, &job->interest->index.owned, job->view->player.client) {
        repl__choose(selection, slot);
    }
    bool chosen = choose_for_viewers(job);
    // The list grows as it is read, so grandchildren follow too.
    for (size_t i = first; followers->slot_count > 0 && i < selection->chosen.count; i++) {
        REPL__EACH_SLOT(slot, followers, orr_entity_at(job->mirror, selection->chosen.items[i])) {
            repl__choose(selection, slot);
        }
    }
    return chosen;
}

static bool begin(const view_update *job, repl__selection *selection, orr_window **window) {
    *window = *window ? *window : calloc(1, sizeof(orr_window));
    return *window && repl__begin_selection(selection, job->mirror, *window);
}

// A player who has left keeps only the world entity.
static bool empty_window(const view_update *job) {
    if (!begin(job, job->selection, &job->view->window)) {
        return false;
    }
    uint32_t world_slot = orr_slot_of(job->mirror, ORR_WORLD_ENTITY);
    if (world_slot != ORR_NO_SLOT && repl__mark_of(job->selection, world_slot) == REPL__SLOT_HELD) {
        repl__choose(job->selection, world_slot);
    }
    return repl__follow(job->selection, NULL);
}

// A window has no list of all the slots to ask orr_is_seen about, so it chooses the ones that pass.
static bool update_window(const view_update *job) {
    if (!begin(job, job->selection, &job->view->window) || !bar_hidden(job)) {
        return false;
    }
    if (!job->view->player.narrowed) {
        for (uint32_t slot = 0; slot < job->mirror->slot_count; slot++) {
            if (orr_entity_at(job->mirror, slot)) {
                repl__choose(job->selection, slot);
            }
        }
        return repl__follow(job->selection, NULL);
    }
    REPL__EACH_SLOT(slot, &job->interest->index.everywhere, REPL__EVERYWHERE) {
        repl__choose(job->selection, slot);
    }
    return choose_granted(job) && repl__follow(job->selection, NULL);
}

static bool mask_by_rules(const view_update *job, uint32_t slot) {
    repl__slot_mark mark = repl__mark_of(job->selection, slot);
    orr_view_facts facts = {.everywhere = repl__is_everywhere(&job->interest->index, slot),
                            .granted = mark == REPL__SLOT_CHOSEN,
                            .hidden = mark == REPL__SLOT_BARRED};
    return repl__set_masked(job->view->mask, slot, !orr_is_seen(job->view->player.narrowed, facts));
}

static bool mask_each(const view_update *job, const uint32_t *slots, size_t count) {
    bool masked = true;
    for (size_t i = 0; masked && i < count; i++) {
        masked = mask_by_rules(job, slots[i]);
    }
    return masked;
}

static bool mask_out_of_view(const view_update *job) {
    if (job->view->begun) {
        return mask_each(job, job->interest->index.changed.items,
                         job->interest->index.changed.count);
    }
    bool masked = true;
    for (uint32_t slot = 0; masked && slot < job->mirror->slot_count; slot++) {
        masked = mask_by_rules(job, slot);
    }
    return masked;
}

static bool add_exceptions(const view_update *job, const uint32_t *slots, size_t count) {
    bool added = mask_each(job, slots, count);
    for (size_t i = 0; added && i < count; i++) {
        added = ORR_PUSH(NULL, &job->view->exceptions, slots[i]);
    }
    return added;
}

// A slot can differ from the last frame only if it is an exception, was one, or has itself changed.
static bool update_mask(const view_update *job) {
    orr_player_view *view = job->view;
    const repl__selection *selection = job->selection;
    view->mask = view->mask ? view->mask : calloc(1, sizeof(orr_mask));
    view->mask_is_narrowed = view->player.narrowed;
    if (!view->mask || !repl__begin_listing(job->selection, job->mirror, view->mask)) {
        return false;
    }
    view->mask->stage = view->begun ? view->mask->stage : REPL__BEFORE_SNAPSHOT;
    repl__begin_mask_frame(view->mask);
    if (!bar_hidden(job) ||
        (view->player.narrowed && !(choose_granted(job) && mask_out_of_view(job))) ||
        !mask_each(job, view->exceptions.items, view->exceptions.count)) {
        return false;
    }
    view->exceptions.count = 0;
    view->slot_count = job->mirror->slot_count;
    return add_exceptions(job, selection->marked.items, selection->marked.count) &&
           add_exceptions(job, selection->chosen.items, selection->chosen.count) &&
           repl__end_mask_frame(view->mask, job->mirror);
}

// To go between a window and a mask takes a snapshot, so the one that a player has is favoured.
static bool wants_window(const view_update *job) {
    size_t slot_count = job->mirror->slot_count;
    if (!job->view->player.narrowed) {
        return job->view->window && slot_count < MANY_SLOTS;
    }
    size_t seen_count =
        job->interest->index.everywhere.slot_count * (job->view->mask_is_narrowed ? 2 : 1);
    return seen_count < MANY_SLOTS || seen_count * LARGE_PART_RATIO < slot_count;
}

static bool can_go_on(const view_update *job, bool windowed) {
    const orr_player_view *view = job->view;
    if (windowed || view->window) {
        return windowed && view->window;
    }
    return view->player.narrowed == view->mask_is_narrowed &&
           !(view->player.narrowed && job->interest->index.rebuilt);
}

static bool update_seen(const view_update *job) {
    orr_player_view *view = job->view;
    if (view->playerless) {
        return (view->begun && !view->window) || empty_window(job);
    }
    if (!repl__has_rules(view)) {
        return true;
    }
    if (job->interest->index.frame_number != job->mirror->frame_number) {
        return false;
    }
    bool windowed = wants_window(job);
    view->outgrown = view->begun && !can_go_on(job, windowed);
    return view->outgrown || (windowed ? update_window(job) : update_mask(job));
}

// If nothing came or went in a window's last two frames, a frame like those may be skipped.
static bool owns_as_before(const view_update *job) {
    const orr_player_view *view = job->view;
    const orr_window *owned = view->owned;
    return owned && owned->born.count + owned->fresh.count + owned->gone.count == 0 &&
           !job->interest->index.owners_changed && !view->window &&
           !(view->mask && view->mask->flipped.count > 0);
}

static bool update_owned(const view_update *job) {
    orr_player_view *view = job->view;
    repl__selection *selection = &job->scratch->owned;
    const repl__selection *seen = view->window || view->mask ? job->selection : NULL;
    if (owns_as_before(job)) {
        return true;
    }
    if (!begin(job, selection, &view->owned)) {
        return false;
    }
    REPL__EACH_SLOT(slot, &job->interest->index.owned, job->view->player.client) {
        if (!seen || repl__shows_slot(seen, slot)) {
            repl__choose(selection, slot);
        }
    }
    return repl__follow(selection, seen);
}

bool orr_update_view(const orr_interest *interest, orr_player_view *view,
                     orr_view_scratch *scratch) {
    view_update job = {
        .interest = interest,
        .world = orr_sim_world(interest->sim),
        .rules = orr_sim_view_rules(interest->sim),
        .mirror = orr_mirror_replica(interest->mirror),
        .view = view,
        .scratch = scratch,
        .selection = &scratch->seen,
    };
    scratch->seen.digest = &interest->digest;
    view->playerless = !view->player.entity;
    view->found_count = 0;
    bool updated = update_seen(&job);
    if (updated && (job.mirror->schema->has_private || view->exact) && !view->outgrown &&
        !orr_is_blind(view)) {
        updated = interest->index.frame_number == job.mirror->frame_number && update_owned(&job);
    }
    view->member_count = view->window ? (uint32_t)repl__member_count(view->window) : 0;
    view->begun = true;
    return updated;
}

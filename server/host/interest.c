#include "interest.h"

#include <sim/view_rules.h>
#include <support/storage.h>

enum {
    SPARSE_RATIO = 4, // of a world's entities to those in its views, from which expecting pays

    // A window costs each frame as much as it holds, and a mask as much as the whole world changes.
    // So a mask is for those who see at least so many entities, and so large a part of the world.
    MANY_SEATS = 1024,
    LARGE_PART_RATIO = 64,
};

// One player's turn.
typedef struct {
    host__interest *interest;
    const orr_sim *sim;
    orr_world *world;
    const orr_view_rules *rules;
    const orr_replica *mirror;
    const uint32_t *seats; // by entity index
    const host__view_index *index;
    orr_selection *selection;
    host__outlook *outlook;
    uint32_t client;
    orr_entity player;
} viewing;

void host__init_interest(host__interest *interest, orr_live *live) {
    *interest = (host__interest){.live = live};
    host__init_witnesses(&interest->witnesses, live);
}

void host__judge_events(host__interest *interest) {
    host__give_verdicts(&interest->witnesses);
}

void host__free_interest(host__interest *interest) {
    host__free_view_index(&interest->index);
    host__free_witnesses(&interest->witnesses);
    orr_free_selection(&interest->selection);
    orr_free_selection(&interest->owned_selection);
    ORR_FREE_ARRAY(NULL, &interest->found);
    ORR_FREE_ARRAY(NULL, &interest->witnessed);
}

void host__clear_outlook(host__outlook *outlook) {
    orr_destroy_window(outlook->view);
    orr_destroy_mask(outlook->mask);
    orr_destroy_window(outlook->owned);
    ORR_FREE_ARRAY(NULL, &outlook->exceptions);
    *outlook = (host__outlook){0};
}

// A component of 0 if the table has no such column.
static orr_column_view find_column(const orr_world *world, uint32_t table,
                                   orr_component component) {
    uint32_t column_count = orr_view_table(world, table).column_count;
    for (uint32_t i = 0; i < column_count; i++) {
        orr_column_view column = orr_view_column(world, table, i);
        if (column.component == component) {
            return column;
        }
    }
    return (orr_column_view){0};
}

// `found` is the list of seats whose followers are still to be barred.
static bool bar_hidden(const viewing *turn) {
    orr_indices *waiting = &turn->interest->found;
    orr_entities hidden = orr_targets(turn->world, turn->player, turn->rules->hides);
    bool listed = hidden.count > 0; // there is at least one, unless memory ran out
    waiting->count = 0;
    for (uint32_t i = 0; listed && i < hidden.count; i++) {
        uint32_t seat = orr_seat_of(turn->mirror, hidden.ids[i]);
        listed = seat == ORR_NO_SEAT || ORR_PUSH(NULL, waiting, seat);
    }
    while (listed && waiting->count > 0) {
        uint32_t seat = waiting->items[--waiting->count];
        if (orr_mark_of(turn->selection, seat) == ORR_SEAT_BARRED) {
            continue;
        }
        orr_bar(turn->selection, seat);
        HOST__EACH_SEAT(follower, &turn->index->followers, orr_entity_in_seat(turn->mirror, seat)) {
            listed = listed && ORR_PUSH(NULL, waiting, follower);
        }
    }
    return listed;
}

static bool is_held(const viewing *turn, uint32_t seat) {
    const host__outlook *outlook = turn->outlook;
    return outlook->mask ? seat < outlook->seat_count && !orr_was_masked(outlook->mask, seat)
                         : orr_mark_of(turn->selection, seat) == ORR_SEAT_HELD;
}

static void choose_found(const viewing *turn, bool only_held) {
    orr_indices *found = &turn->interest->found;
    for (size_t i = 0; !turn->interest->finds_seats && i < found->count; i++) {
        found->items[i] = turn->seats[found->items[i]];
    }
    size_t count = only_held ? 0 : found->count;
    for (size_t i = 0; only_held && i < found->count; i++) {
        found->items[count] = found->items[i];
        count += is_held(turn, found->items[i]);
    }
    orr_choose_many(turn->selection, found->items, count);
    turn->interest->seen_count += count + 1;
    found->count = 0;
}

static bool choose_shape(const viewing *turn, const orr_view_shape *shape) {
    orr_indices *found = &turn->interest->found;
    double center[3];
    bool gathered = true;
    found->count = 0;
    if (!shape->around) {
        gathered = orr_gather_box(turn->world, shape->min, shape->max, found);
        choose_found(turn, false);
    } else if (orr_locate(turn->world, shape->around, center)) {
        gathered = orr_gather_near(turn->world, center, shape->radius, found);
        choose_found(turn, false);
        if (gathered && shape->margin > 0) {
            gathered = orr_gather_near(turn->world, center, shape->radius + shape->margin, found);
            choose_found(turn, true);
        }
    }
    return gathered;
}

// The widest search that choose_shape makes.
static bool expect_shape(orr_world *world, const orr_view_shape *shape) {
    double center[3];
    if (!shape->around) {
        return orr_expect_box(world, shape->min, shape->max);
    }
    return !orr_locate(world, shape->around, center) ||
           orr_expect_near(world, center, shape->radius + ORR_MAX(shape->margin, 0));
}

static bool expect_shapes(orr_world *world, orr_component shape) {
    bool expected = true;
    for (uint32_t table = 0; table < orr_table_count(world); table++) {
        const orr_view_shape *shapes = find_column(world, table, shape).values;
        uint32_t count = shapes ? orr_view_table(world, table).row_count : 0;
        for (uint32_t row = 0; expected && row < count; row++) {
            expected = expect_shape(world, &shapes[row]);
        }
    }
    return expected;
}

void host__begin_outlooks(host__interest *interest) {
    size_t seen_count = interest->seen_count;
    interest->seen_count = 0;
    if (interest->index.frame_number) {
        (void)host__update_view_index(&interest->index, interest->live); // or each player tries
    }
    if (seen_count == 0) {
        return;
    }
    const orr_sim *sim = orr_live_sim(interest->live);
    orr_world *world = orr_sim_world(sim);
    size_t count = orr_replica_count(orr_live_scene(interest->live)->replica);
    if (seen_count * SPARSE_RATIO > count || expect_shapes(world, orr_sim_view_rules(sim)->shape)) {
        const uint32_t *seats = orr_seats_by_index(orr_live_mirror(interest->live));
        interest->finds_seats = orr_focus_space(world, seats);
    }
}

void host__end_outlooks(host__interest *interest) {
    interest->finds_seats = false;
    if (interest->live) {
        orr_unfocus_space(orr_sim_world(orr_live_sim(interest->live)));
    }
}

static bool choose_for_viewer(const viewing *turn, orr_entity viewer) {
    orr_entities views = orr_holders(turn->world, turn->rules->view_of, viewer);
    for (uint32_t i = 0; i < views.count; i++) {
        const orr_view_shape *shape = orr_get(turn->world, views.ids[i], turn->rules->shape);
        if (shape && !choose_shape(turn, shape)) {
            return false;
        }
    }
    orr_entities shown = orr_targets(turn->world, viewer, turn->rules->shows);
    for (uint32_t i = 0; i < shown.count; i++) {
        uint32_t seat = orr_seat_of(turn->mirror, shown.ids[i]);
        if (seat != ORR_NO_SEAT) {
            orr_choose(turn->selection, seat);
        }
    }
    return true;
}

// All but what is seen from anywhere.
static bool choose_by_rules(const viewing *turn) {
    const host__seat_lists *followers = &turn->index->followers;
    orr_selection *selection = turn->selection;
    size_t first = selection->chosen.count;
    HOST__EACH_SEAT(seat, &turn->index->possessions, turn->client) {
        orr_choose(selection, seat);
    }
    bool chosen = choose_for_viewer(turn, turn->player);
    orr_entities groups = orr_targets(turn->world, turn->player, turn->rules->in_group);
    for (uint32_t i = 0; chosen && i < groups.count; i++) {
        chosen = choose_for_viewer(turn, groups.ids[i]);
    }
    // The list grows as it is read, so grandchildren follow too.
    for (size_t i = first; followers->seat_count > 0 && i < selection->chosen.count; i++) {
        orr_entity parent = orr_entity_in_seat(turn->mirror, selection->chosen.items[i]);
        HOST__EACH_SEAT(seat, followers, parent) {
            orr_choose(selection, seat);
        }
    }
    return chosen;
}

static bool begin(const viewing *turn, orr_selection *selection, orr_window **window) {
    *window = *window ? *window : orr_create_window();
    return *window && orr_begin_selection(selection, turn->mirror, *window);
}

static bool empty_view(const viewing *turn) {
    if (!begin(turn, turn->selection, &turn->outlook->view)) {
        return false;
    }
    uint32_t world_seat = orr_seat_of(turn->mirror, ORR_WORLD_ENTITY);
    if (world_seat != ORR_NO_SEAT && orr_mark_of(turn->selection, world_seat) == ORR_SEAT_HELD) {
        orr_choose(turn->selection, world_seat);
    }
    return orr_follow(turn->selection, NULL);
}

static bool update_window(const viewing *turn, bool narrowed, bool hiding) {
    if (!begin(turn, turn->selection, &turn->outlook->view) || (hiding && !bar_hidden(turn))) {
        return false;
    }
    if (!narrowed) {
        orr_choose_all(turn->selection);
        return orr_follow(turn->selection, NULL);
    }
    HOST__EACH_SEAT(seat, &turn->index->everywhere, HOST__EVERYWHERE) {
        orr_choose(turn->selection, seat);
    }
    return choose_by_rules(turn) && orr_follow(turn->selection, NULL);
}

static bool mask_by_rules(const viewing *turn, uint32_t seat) {
    orr_seat_mark mark = orr_mark_of(turn->selection, seat);
    bool out_of_view = turn->outlook->narrowed && !host__is_everywhere(turn->index, seat);
    bool masked = mark == ORR_SEAT_BARRED || (mark != ORR_SEAT_CHOSEN && out_of_view);
    return orr_set_masked(turn->outlook->mask, seat, masked);
}

static bool mask_each(const viewing *turn, const uint32_t *seats, size_t count) {
    bool masked = true;
    for (size_t i = 0; masked && i < count; i++) {
        masked = mask_by_rules(turn, seats[i]);
    }
    return masked;
}

static bool mask_out_of_view(const viewing *turn) {
    if (turn->outlook->begun) {
        return mask_each(turn, turn->index->changed.items, turn->index->changed.count);
    }
    bool masked = true;
    for (uint32_t seat = 0; masked && seat < orr_seat_count(turn->mirror); seat++) {
        masked = mask_by_rules(turn, seat);
    }
    return masked;
}

static bool add_exceptions(const viewing *turn, const uint32_t *seats, size_t count) {
    bool added = mask_each(turn, seats, count);
    for (size_t i = 0; added && i < count; i++) {
        added = ORR_PUSH(NULL, &turn->outlook->exceptions, seats[i]);
    }
    return added;
}

// A seat can differ from the last frame only if it is an exception, was one, or has itself changed.
static bool update_mask(const viewing *turn, bool narrowed, bool hiding) {
    host__outlook *outlook = turn->outlook;
    const orr_selection *selection = turn->selection;
    outlook->mask = outlook->mask ? outlook->mask : orr_create_mask(!outlook->begun);
    outlook->narrowed = narrowed;
    if (!outlook->mask || !orr_begin_listing(turn->selection, turn->mirror, outlook->mask)) {
        return false;
    }
    orr_begin_mask_frame(outlook->mask);
    if ((hiding && !bar_hidden(turn)) ||
        (narrowed && !(choose_by_rules(turn) && mask_out_of_view(turn))) ||
        !mask_each(turn, outlook->exceptions.items, outlook->exceptions.count)) {
        return false;
    }
    outlook->exceptions.count = 0;
    outlook->seat_count = orr_seat_count(turn->mirror);
    return add_exceptions(turn, selection->marked.items, selection->marked.count) &&
           add_exceptions(turn, selection->chosen.items, selection->chosen.count) &&
           orr_end_mask_frame(outlook->mask, turn->mirror);
}

// To go from one to the other takes a snapshot, so what a player has already is favoured.
static bool wants_window(const viewing *turn, bool narrowed) {
    size_t seat_count = orr_seat_count(turn->mirror);
    if (!narrowed) {
        return turn->outlook->view && seat_count < MANY_SEATS;
    }
    size_t seen_count = turn->index->everywhere.seat_count * (turn->outlook->narrowed ? 2 : 1);
    return seen_count < MANY_SEATS || seen_count * LARGE_PART_RATIO < seat_count;
}

static bool can_go_on(const viewing *turn, bool windowed, bool narrowed) {
    const host__outlook *outlook = turn->outlook;
    if (windowed || outlook->view) {
        return windowed && outlook->view;
    }
    return narrowed == outlook->narrowed && !(narrowed && turn->index->rebuilt);
}

static bool update_view(const viewing *turn) {
    host__outlook *outlook = turn->outlook;
    if (!turn->player) {
        return (outlook->begun && !outlook->view) || empty_view(turn);
    }
    bool hiding = orr_has(turn->world, turn->player, turn->rules->hides);
    bool narrowed = orr_is_narrowed(turn->sim, turn->player);
    if (!hiding && !narrowed && !outlook->view && !outlook->mask) {
        return true;
    }
    if (!host__update_view_index(&turn->interest->index, turn->interest->live)) {
        return false;
    }
    bool windowed = wants_window(turn, narrowed);
    outlook->outgrown = outlook->begun && !can_go_on(turn, windowed, narrowed);
    return outlook->outgrown || (windowed ? update_window : update_mask)(turn, narrowed, hiding);
}

static bool owns_as_before(const viewing *turn) {
    const host__outlook *outlook = turn->outlook;
    return outlook->owned && orr_is_settled(outlook->owned) && !turn->index->owners_changed &&
           !outlook->view && !(outlook->mask && orr_mask_has_changed(outlook->mask));
}

static bool update_owned(const viewing *turn) {
    host__outlook *outlook = turn->outlook;
    orr_selection *selection = &turn->interest->owned_selection;
    const orr_selection *seen = outlook->view || outlook->mask ? turn->selection : NULL;
    if (!host__update_view_index(&turn->interest->index, turn->interest->live)) {
        return false;
    }
    if (owns_as_before(turn)) {
        return true;
    }
    if (!begin(turn, selection, &outlook->owned)) {
        return false;
    }
    HOST__EACH_SEAT(seat, &turn->index->possessions, turn->client) {
        if (!seen || orr_shows_seat(seen, seat)) {
            orr_choose(selection, seat);
        }
    }
    return orr_follow(selection, seen);
}

bool host__is_blind(const host__outlook *outlook) {
    return outlook->playerless && outlook->mask;
}

bool host__update_outlook(host__interest *interest, uint32_t client, host__outlook *outlook) {
    const orr_sim *sim = orr_live_sim(interest->live);
    const orr_scene *scene = orr_live_scene(interest->live);
    viewing turn = {
        .interest = interest,
        .sim = sim,
        .world = orr_sim_world(sim),
        .rules = orr_sim_view_rules(sim),
        .mirror = scene->replica,
        .seats = orr_seats_by_index(orr_live_mirror(interest->live)),
        .index = &interest->index,
        .selection = &interest->selection,
        .outlook = outlook,
        .client = client,
        .player = orr_is_present(sim, client) ? orr_player_of(sim, client) : 0,
    };
    outlook->playerless = !turn.player;
    size_t scratch = orr_scratch_position(turn.world);
    bool updated = update_view(&turn);
    if (updated && scene->schema->has_private && !outlook->outgrown && !host__is_blind(outlook)) {
        updated = update_owned(&turn);
    }
    outlook->begun = true;
    orr_rewind_scratch(turn.world, scratch);
    return updated;
}

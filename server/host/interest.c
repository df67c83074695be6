#include "interest.h"

#include <sim/view_rules.h>
#include <support/storage.h>

enum {
    SPARSE_RATIO = 4 // of a world's entities to those in its views, from which expecting pays
};

// One player's turn.
typedef struct {
    host__interest *interest;
    orr_world *world;
    const orr_view_rules *rules;
    const orr_replica *mirror;
    const uint32_t *seats; // by entity index
    orr_selection *selection;
    uint32_t client;
    orr_entity player;
} viewing;

void host__init_interest(host__interest *interest, orr_live *live) {
    *interest = (host__interest){.live = live};
}

void host__judge_events(host__interest *interest) {
    (void)interest;
}

void host__free_interest(host__interest *interest) {
    orr_free_selection(&interest->selection);
    orr_free_selection(&interest->owned_selection);
    ORR_FREE_ARRAY(NULL, &interest->found);
    ORR_FREE_ARRAY(NULL, &interest->everywhere);
    orr_free_chains(&interest->possessions);
    orr_free_chains(&interest->followers);
}

void host__clear_outlook(host__outlook *outlook) {
    orr_destroy_window(outlook->view);
    orr_destroy_window(outlook->owned);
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

static bool index_owners(const viewing *turn, uint32_t table, orr_table_view rows) {
    const orr_owner *owners = find_column(turn->world, table, ORR_OWNER).values;
    bool indexed = true;
    for (uint32_t row = 0; owners && indexed && row < rows.row_count; row++) {
        uint32_t seat = turn->seats[orr_entity_index(rows.entities[row])];
        indexed = !owners[row].client ||
                  orr_chain(&turn->interest->possessions, owners[row].client, seat);
    }
    return indexed;
}

static bool index_follower(const viewing *turn, orr_entity child, uint32_t seat) {
    size_t scratch = orr_scratch_position(turn->world);
    orr_entities parents = orr_targets(turn->world, child, ORR_CHILD_OF);
    uint32_t parent = parents.count ? orr_seat_of(turn->mirror, parents.ids[0]) : ORR_NO_SEAT;
    orr_rewind_scratch(turn->world, scratch);
    return parent == ORR_NO_SEAT ||
           orr_chain(&turn->interest->followers, (uint64_t)parent + 1, seat);
}

static bool index_placeless(const viewing *turn, uint32_t table, orr_table_view rows) {
    bool placed = orr_locate(turn->world, rows.entities[0], (double[3]){0});
    bool follows = !placed && find_column(turn->world, table, ORR_CHILD_OF).component;
    bool everywhere = (!placed && !follows) ||
                      find_column(turn->world, table, turn->rules->always_visible).component;
    bool indexed = true;
    for (uint32_t row = 0; (follows || everywhere) && indexed && row < rows.row_count; row++) {
        uint32_t seat = turn->seats[orr_entity_index(rows.entities[row])];
        indexed = (!everywhere || ORR_PUSH(NULL, &turn->interest->everywhere, seat)) &&
                  (!follows || index_follower(turn, rows.entities[row], seat));
    }
    return indexed;
}

static bool index_tables(const viewing *turn,
                         bool (*index)(const viewing *, uint32_t, orr_table_view),
                         uint64_t *frame) {
    for (uint32_t table = 0; table < orr_table_count(turn->world); table++) {
        orr_table_view rows = orr_view_table(turn->world, table);
        if (rows.row_count > 0 && !rows.disabled && !rows.internal && !index(turn, table, rows)) {
            return false;
        }
    }
    *frame = orr_frame_number(turn->mirror);
    return true;
}

static bool prepare_owners(const viewing *turn) {
    host__interest *interest = turn->interest;
    if (interest->owners_frame == orr_frame_number(turn->mirror)) {
        return true;
    }
    orr_clear_chains(&interest->possessions);
    return index_tables(turn, index_owners, &interest->owners_frame);
}

static bool prepare_placeless(const viewing *turn) {
    host__interest *interest = turn->interest;
    if (interest->placeless_frame == orr_frame_number(turn->mirror)) {
        return true;
    }
    interest->everywhere.count = 0;
    orr_clear_chains(&interest->followers);
    return index_tables(turn, index_placeless, &interest->placeless_frame);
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
        ORR_EACH_LINK(link, &turn->interest->followers, (uint64_t)seat + 1) {
            listed = listed && ORR_PUSH(NULL, waiting, link->value);
        }
    }
    return listed;
}

static void choose_found(const viewing *turn, bool only_held) {
    orr_indices *found = &turn->interest->found;
    for (size_t i = 0; !turn->interest->finds_seats && i < found->count; i++) {
        found->items[i] = turn->seats[found->items[i]];
    }
    size_t count = only_held ? 0 : found->count;
    for (size_t i = 0; only_held && i < found->count; i++) {
        found->items[count] = found->items[i];
        count += orr_mark_of(turn->selection, found->items[i]) == ORR_SEAT_HELD;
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

static bool choose_by_rules(const viewing *turn) {
    const host__interest *interest = turn->interest;
    orr_selection *selection = turn->selection;
    for (size_t i = 0; i < interest->everywhere.count; i++) {
        orr_choose(selection, interest->everywhere.items[i]);
    }
    ORR_EACH_LINK(link, &interest->possessions, turn->client) {
        orr_choose(selection, link->value);
    }
    bool chosen = choose_for_viewer(turn, turn->player);
    orr_entities groups = orr_targets(turn->world, turn->player, turn->rules->in_group);
    for (uint32_t i = 0; chosen && i < groups.count; i++) {
        chosen = choose_for_viewer(turn, groups.ids[i]);
    }
    // The list grows as it is read, so grandchildren follow too.
    for (size_t i = 0; interest->followers.links.count > 0 && i < selection->chosen.count; i++) {
        ORR_EACH_LINK(link, &interest->followers, (uint64_t)selection->chosen.items[i] + 1) {
            orr_choose(selection, link->value);
        }
    }
    return chosen;
}

static bool begin(const viewing *turn, orr_selection *selection, orr_window **window) {
    *window = *window ? *window : orr_create_window();
    return *window && prepare_owners(turn) && orr_begin_selection(selection, turn->mirror, *window);
}

static bool empty_view(const viewing *turn, orr_window **view) {
    if (!begin(turn, turn->selection, view)) {
        return false;
    }
    uint32_t world_seat = orr_seat_of(turn->mirror, ORR_WORLD_ENTITY);
    if (world_seat != ORR_NO_SEAT && orr_mark_of(turn->selection, world_seat) == ORR_SEAT_HELD) {
        orr_choose(turn->selection, world_seat);
    }
    return orr_follow(turn->selection, NULL);
}

static bool update_view(const viewing *turn, host__outlook *outlook) {
    orr_window **view = &outlook->view;
    if (!turn->player) {
        return (outlook->unnarrowed && !*view) || empty_view(turn, view);
    }
    bool hiding = orr_has(turn->world, turn->player, turn->rules->hides);
    bool narrowed = orr_has(turn->world, turn->player, turn->rules->in_group) ||
                    orr_holders(turn->world, turn->rules->view_of, turn->player).count > 0;
    if (!hiding && !narrowed && !*view) {
        outlook->unnarrowed = true;
        return true;
    }
    if (!begin(turn, turn->selection, view) || !prepare_placeless(turn) ||
        (hiding && !bar_hidden(turn))) {
        return false;
    }
    if (!narrowed) {
        orr_choose_all(turn->selection);
    }
    return (!narrowed || choose_by_rules(turn)) && orr_follow(turn->selection, NULL);
}

static bool update_owned(const viewing *turn, host__outlook *outlook) {
    orr_selection *selection = &turn->interest->owned_selection;
    const orr_selection *seen = outlook->view ? turn->selection : NULL;
    if (!begin(turn, selection, &outlook->owned)) {
        return false;
    }
    ORR_EACH_LINK(link, &turn->interest->possessions, turn->client) {
        if (!seen || orr_mark_of(seen, link->value) == ORR_SEAT_CHOSEN) {
            orr_choose(selection, link->value);
        }
    }
    return orr_follow(selection, seen);
}

bool host__update_outlook(host__interest *interest, uint32_t client, host__outlook *outlook) {
    const orr_sim *sim = orr_live_sim(interest->live);
    const orr_scene *scene = orr_live_scene(interest->live);
    viewing turn = {
        .interest = interest,
        .world = orr_sim_world(sim),
        .rules = orr_sim_view_rules(sim),
        .mirror = scene->replica,
        .seats = orr_seats_by_index(orr_live_mirror(interest->live)),
        .selection = &interest->selection,
        .client = client,
        .player = orr_is_present(sim, client) ? orr_player_of(sim, client) : 0,
    };
    outlook->playerless = !turn.player;
    size_t scratch = orr_scratch_position(turn.world);
    bool updated = update_view(&turn, outlook) &&
                   (!scene->schema->has_private || update_owned(&turn, outlook));
    orr_rewind_scratch(turn.world, scratch);
    return updated;
}

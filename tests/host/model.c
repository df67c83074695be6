#include "model.h"

static uint32_t roll(model *state, uint32_t count) {
    return pick(&state->seed, count);
}

static void change_thing(model *state, size_t index) {
    orr_world *world = state->test->world;
    const field_parts *parts = &state->parts;
    orr_entity thing = state->things[index];
    const orr_component numbers[] = {parts->health, parts->wallet, parts->plan};
    const client *owner = state->users[roll(state, PLAYER_COUNT)];
    orr_entity other = state->things[roll(state, THING_COUNT)];
    uint32_t action = roll(state, 16);
    if (action < 6) {
        orr_set(world, thing, numbers[action % 3], &(uint32_t){roll(state, 100)});
    } else if (action < 8) {
        orr_remove(world, thing, numbers[roll(state, 3)]);
    } else if (action < 11) {
        orr_set(world, thing, ORR_OWNER, &(orr_owner){owner ? owner->id : 0});
    } else if (action == 11 && orr_alive(world, other)) {
        orr_relate(world, thing, ORR_CHILD_OF, other, NULL);
        orr_remove(world, thing, parts->position);
    } else if (action == 12) {
        (orr_enabled(world, thing) ? orr_disable : orr_enable)(world, thing);
    } else if (action == 13) {
        state->always_visible[index] = roll(state, 3) ? 0 : thing;
        orr_set_always_visible(state->test->sim, thing, state->always_visible[index]);
    } else {
        orr_destroy(world, thing);
    }
}

static void stir_thing(model *state, size_t index) {
    orr_world *world = state->test->world;
    orr_entity thing = state->things[index];
    const place *at = orr_get(world, thing, state->parts.position);
    if (!orr_alive(world, thing)) {
        float x = (float)roll(state, 100);
        state->things[index] =
            roll(state, 12) ? spawn_at(state->test, &state->parts, x, (float)roll(state, 100))
                            : orr_spawn(world);
    } else if (roll(state, 6) == 0) {
        change_thing(state, index);
    } else if (at && index % 3) {
        float turn = orr_current_tick(world) / 10 % 2 ? 1 : -1.1F;
        place next = {at->x + turn * (float)(index % 5), at->y + (float)roll(state, 3) - 1};
        orr_set(world, thing, state->parts.position, &next);
    }
}

static void change_view(model *state, noted_viewer *viewer) {
    noted_view *view = &viewer->views[roll(state, VIEWS_EACH)];
    orr_remove_view(state->test->sim, view->id);
    *view = (noted_view){.desc.viewer = viewer->entity};
    uint32_t kind = roll(state, 6);
    if (kind == 0) {
        return;
    }
    if (kind == 1) {
        view->desc.min.x = roll(state, 80);
        view->desc.max.x = view->desc.min.x + roll(state, 40);
        view->desc.min.y = roll(state, 80);
        view->desc.max.y = view->desc.min.y + roll(state, 40);
    }
    if (kind > 1) {
        view->desc.around = state->things[roll(state, THING_COUNT)];
        view->desc.radius = roll(state, 30);
        view->desc.margin = kind == 2 ? 4 : 0;
    }
    view->id = orr_add_view(state->test->sim, &view->desc);
    CHECK(view->id, "the view was refused");
}

static void change_rule(model *state, noted_viewer *viewer, bool is_player) {
    orr_sim *sim = state->test->sim;
    size_t index = roll(state, THING_COUNT);
    orr_entity thing = state->things[index];
    uint32_t action = roll(state, is_player ? 6 : 3);
    if (action < 2) {
        change_view(state, viewer);
    } else if (action == 5) {
        size_t team = roll(state, TEAM_COUNT);
        viewer->in_team[team] = roll(state, 3) == 0;
        orr_set_in_group(sim, viewer->entity, state->teams[team].entity, viewer->in_team[team]);
    } else if (orr_alive(state->test->world, thing)) {
        orr_entity *note = action == 2 ? &viewer->shown[index] : &viewer->hidden[index];
        *note = *note == thing ? 0 : thing;
        (action == 2 ? orr_set_shown : orr_set_hidden)(sim, viewer->entity, thing, *note);
    }
}

static void emit_bang(model *state) {
    const client *user = roll(state, 2) ? state->users[roll(state, PLAYER_COUNT)] : NULL;
    orr_entity about = roll(state, 2) ? state->things[roll(state, THING_COUNT)] : 0;
    noted_bang *bang = &state->bangs[state->bang_count++];
    *bang = (noted_bang){++state->last_bang, user ? user->id : 0, about};
    orr_emit(state->test->world,
             &(orr_event){state->parts.bang, &bang->n, bang->client, bang->about});
}

void stir(model *state) {
    for (size_t i = 0; i < THING_COUNT; i++) {
        stir_thing(state, i);
    }
    CHECK(orr_sync(state->test->world) == ORR_OK, "%s",
          orr_last_error(state->test->world)->message);
    for (size_t i = 0; i < PLAYER_COUNT; i++) {
        noted_viewer *player = &state->players[i];
        orr_entity entity =
            state->users[i] ? orr_player_of(state->test->sim, state->users[i]->id) : 0;
        if (entity != player->entity) {
            *player = (noted_viewer){entity};
        }
        if (entity && i % 8 && roll(state, 5) == 0) {
            change_rule(state, player, true);
        }
    }
    change_rule(state, &state->teams[roll(state, TEAM_COUNT)], false);
    CHECK(orr_sync(state->test->world) == ORR_OK, "the rules did not apply");
    state->bang_count = 0;
    for (uint32_t count = roll(state, MAX_BANGS + 1); count > 0; count--) {
        emit_bang(state);
    }
}

static const place *place_of(const model *state, orr_entity entity) {
    orr_world *world = state->test->world;
    return orr_enabled(world, entity) ? orr_get(world, entity, state->parts.position) : NULL;
}

static bool is_inside(const model *state, const orr_view_desc *view, const place *at, bool held) {
    if (!view->around) {
        return at->x >= view->min.x && at->x <= view->max.x && at->y >= view->min.y &&
               at->y <= view->max.y;
    }
    const place *center = place_of(state, view->around);
    double reach = view->radius + (held ? view->margin : 0);
    double across = center ? (double)at->x - center->x : 0;
    double up = center ? (double)at->y - center->y : 0;
    return center && across * across + up * up <= reach * reach;
}

static bool viewer_sees(const model *state, const noted_viewer *viewer, size_t index, bool held) {
    const place *at = place_of(state, state->things[index]);
    bool seen = viewer->shown[index] == state->things[index];
    for (size_t i = 0; at && i < VIEWS_EACH; i++) {
        seen |= viewer->views[i].id && is_inside(state, &viewer->views[i].desc, at, held);
    }
    return seen;
}

static bool is_in_own_right(const model *state, size_t player, size_t index, bool held) {
    const noted_viewer *viewer = &state->players[player];
    orr_world *world = state->test->world;
    orr_entity thing = state->things[index];
    const orr_owner *owner = orr_get(world, thing, ORR_OWNER);
    bool narrowed = viewer->views[0].id || viewer->views[1].id;
    bool seen = viewer_sees(state, viewer, index, held);
    for (size_t team = 0; team < TEAM_COUNT; team++) {
        narrowed |= viewer->in_team[team];
        seen |= viewer->in_team[team] && viewer_sees(state, &state->teams[team], index, held);
    }
    return seen || !narrowed || state->always_visible[index] == thing ||
           (owner && owner->client == state->users[player]->id) ||
           (!place_of(state, thing) && !orr_has(world, thing, ORR_CHILD_OF));
}

// The enabled thing that this one follows, or THING_COUNT.
static size_t leader_of(const model *state, size_t index) {
    orr_world *world = state->test->world;
    orr_entity thing = state->things[index];
    bool follows = !place_of(state, thing) && orr_has(world, thing, ORR_CHILD_OF);
    for (size_t i = 0; follows && i < THING_COUNT; i++) {
        if (orr_enabled(world, state->things[i]) &&
            orr_has_pair(world, thing, ORR_CHILD_OF, state->things[i])) {
            return i;
        }
    }
    return THING_COUNT;
}

void compute_view(const model *state, size_t player, const orr_entity held[THING_COUNT],
                  orr_entity seen[THING_COUNT]) {
    for (size_t i = 0; i < THING_COUNT; i++) {
        bool visible = false;
        bool hidden = !orr_enabled(state->test->world, state->things[i]);
        // The bound ends a cycle of parents.
        for (size_t at = i, depth = 0; !hidden && at < THING_COUNT && depth < 16; depth++) {
            hidden |= state->players[player].hidden[at] == state->things[at];
            visible |= is_in_own_right(state, player, at, held[at] == state->things[at]);
            at = leader_of(state, at);
        }
        seen[i] = visible && !hidden ? state->things[i] : 0;
    }
}

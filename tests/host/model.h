// A world of random view rules, and what each player should see of it, worked out by brute force
// from the test's own notes of those rules.
#pragma once

#include "field.h"

enum {
    THING_COUNT = 120,
    PLAYER_COUNT = 200,
    TEAM_COUNT = 3,
    VIEWS_EACH = 2,
    MAX_BANGS = 4,
};

typedef struct {
    orr_entity id; // 0 for none
    orr_view_desc desc;
} noted_view;

typedef struct {
    orr_entity entity; // the player's, or the team's
    noted_view views[VIEWS_EACH];
    orr_entity shown[THING_COUNT];
    orr_entity hidden[THING_COUNT];
    bool in_team[TEAM_COUNT];
} noted_viewer;

typedef struct {
    uint32_t n;
    uint32_t client;
    orr_entity about;
} noted_bang;

typedef struct {
    uint64_t seed;
    rig *test;
    field_parts parts;
    client *users[PLAYER_COUNT];
    uint32_t scenery_count; // entities with no components, which everyone sees

    orr_entity things[THING_COUNT];
    orr_entity always_visible[THING_COUNT];
    noted_viewer players[PLAYER_COUNT];
    noted_viewer teams[TEAM_COUNT];
    noted_bang bangs[MAX_BANGS]; // of this tick
    uint32_t bang_count;
    uint32_t last_bang;
} model;

// Moves things, and changes some of their components, owners and rules.
void stir(model *state);

// `held` is what the player had before, for margins. Each entry is the thing's id, or 0.
void compute_view(const model *state, size_t player, const orr_entity held[THING_COUNT],
                  orr_entity seen[THING_COUNT]);

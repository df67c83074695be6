// A flow that is repaired as its goals move, against one that always searches from nothing.
#include "fixture.h"

enum {
    MAX_SIDE = 48,
    GOALS = 12,
    ROUNDS = 40,
};

// The second's walls are written in every round, which makes its flows start again.
static land lands[2];
static orr_entity entities[2][GOALS];
static orr_cell_xy goals[GOALS];
static unsigned seed;

static int32_t below(uint32_t limit) {
    return (int32_t)orr_random_int(lands[0].world, 0, (int64_t)limit - 1);
}

static orr_cell_xy random_cell(void) {
    int32_t x = below(lands[0].width);
    return (orr_cell_xy){x, below(lands[0].height)};
}

// It may be outside the grid.
static orr_cell_xy random_cell_near(orr_cell_xy cell, uint32_t reach) {
    int32_t x = cell.x + below(2 * reach + 1) - (int32_t)reach;
    return (orr_cell_xy){x, cell.y + below(2 * reach + 1) - (int32_t)reach};
}

static void move_goal(int goal, orr_cell_xy to) {
    for (int i = 0; i < 2; i++) {
        land *here = &lands[i];
        orr_set(here->world, entities[i][goal], here->position,
                &(vector){(float)to.x, (float)to.y});
        if (orr_cell(here->grid, goals[goal].x, goals[goal].y, EXIT)) {
            orr_set_cell_number(here->grid, goals[goal].x, goals[goal].y, EXIT, 0);
        }
        if (orr_cell(here->grid, to.x, to.y, EXIT)) {
            orr_set_cell_number(here->grid, to.x, to.y, EXIT, 1);
        }
        orr_sync(here->world);
    }
    goals[goal] = to;
}

static void open_lands(void) {
    for (int i = 0; i < 2; i++) {
        lands[i] = (land){.width = seed * 37 % MAX_SIDE + 1,
                          .height = seed * 53 % (seed % 8 ? MAX_SIDE : 3) + 1,
                          .torus = seed % 3 == 0,
                          .rules = {.cost = seed % 13 == 0 ? "cost" : NULL,
                                    .no_diagonals = seed % 5 == 0,
                                    .max_cost = seed % 11 < 4 ? 2.5 * (seed % 11) : 0}};
        open_land(&lands[i]);
        for (int goal = 0; goal < GOALS; goal++) {
            entities[i][goal] = spawn_at(&lands[i], 0, 0, lands[i].goal, NULL);
        }
        orr_sync(lands[i].world);
    }
    for (uint32_t count = lands[0].width * lands[0].height * (seed % 7) / 10; count > 0; count--) {
        orr_cell_xy cell = random_cell();
        for (int i = 0; i < 2; i++) {
            set_wall(&lands[i], cell.x, cell.y, true);
            orr_set_cell_number(lands[i].grid, cell.y % (int32_t)lands[i].width, cell.y, COST,
                                count % 4);
        }
    }
    for (int goal = 0; goal < GOALS; goal++) {
        move_goal(goal, random_cell());
    }
}

static void compare_at(orr_flow *repaired, orr_flow *fresh, orr_cell_xy cell) {
    orr_flow_move found = {.cost = -1};
    orr_flow_move wanted = {.cost = -1};
    orr_read_flow(repaired, cell, &found);
    orr_read_flow(fresh, cell, &wanted);
    if (found.dx != wanted.dx || found.dy != wanted.dy || found.cost != wanted.cost) {
        cr_assert_fail("seed %u, cell (%d, %d): (%d, %d) for %g, not (%d, %d) for %g", seed, cell.x,
                       cell.y, found.dx, found.dy, found.cost, wanted.dx, wanted.dy, wanted.cost);
    }
}

static void compare_flows(orr_cell_xy cell) {
    compare_at(lands[0].chase, lands[1].chase, cell);
    compare_at(lands[0].escape, lands[1].escape, cell);
}

// The first rounds ask only about cells near the goals, so that the search has a frontier.
static void play_round(uint32_t round) {
    for (int32_t count = below(4); count >= 0; count--) {
        int goal = below(GOALS);
        move_goal(goal, below(4) ? random_cell_near(goals[goal], 1) : random_cell());
    }
    bool is_wall = *(const bool *)orr_cell(lands[1].grid, 0, 0, WALL);
    set_wall(&lands[1], 0, 0, !is_wall);
    set_wall(&lands[1], 0, 0, is_wall);
    if (round < ROUNDS * 3 / 4) {
        for (int trial = 0; trial < 30; trial++) {
            compare_flows(random_cell_near(goals[below(GOALS)], 1 + round / 6));
        }
        return;
    }
    for (uint32_t i = 0; i < lands[0].width * lands[0].height; i++) {
        compare_flows((orr_cell_xy){(int32_t)(i % lands[0].width), (int32_t)(i / lands[0].width)});
    }
}

Test(repairs, give_the_moves_and_costs_of_a_new_search) {
    for (seed = 1; seed <= seed_count(80); seed++) {
        open_lands();
        for (uint32_t round = 0; round < ROUNDS; round++) {
            play_round(round);
        }
        close_land(&lands[0]);
        close_land(&lands[1]);
    }
}

// Paths and flows against a naive search in floating point, on random grids that keep changing.
#include "fixture.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Criterion's own assertion costs too much to make for each cell.
#define CHECK(condition, ...)                                                                      \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            cr_assert_fail(__VA_ARGS__);                                                           \
        }                                                                                          \
    } while (0)

enum {
    MAX_SIDE = 70,
    GOALS = 4,
};

// Each test runs in a process of its own.
static land here;
static double naive[MAX_SIDE * MAX_SIDE];
static unsigned seed;

static int32_t below(uint32_t limit) {
    return (int32_t)orr_random_int(here.world, 0, (int64_t)limit - 1);
}

static orr_cell_xy random_cell(void) {
    int32_t x = below(here.width);
    return (orr_cell_xy){x, below(here.height)};
}

static int32_t index_of(int32_t x, int32_t y) {
    int32_t width = (int32_t)here.width;
    int32_t height = (int32_t)here.height;
    return (y + height) % height * width + (x + width) % width;
}

static bool is_free(int32_t x, int32_t y) {
    const bool *wall = orr_cell(here.grid, x, y, WALL);
    return wall && !*wall;
}

static double move_cost(orr_cell_xy from, int32_t dx, int32_t dy) {
    if (!is_free(from.x, from.y) || !is_free(from.x + dx, from.y + dy) ||
        !is_free(from.x + dx, from.y) || !is_free(from.x, from.y + dy) ||
        (dx && dy && here.rules.no_diagonals) || (!dx && !dy)) {
        return INFINITY;
    }
    double cost = here.rules.cost ? orr_cell_number(here.grid, from.x + dx, from.y + dy, COST) : 1;
    return (cost > 0 ? cost : 1) * (dx && dy ? M_SQRT2 : 1);
}

// Dijkstra's, with an unsorted list for its queue. It leaves each cell's cost to the nearest goal.
static void search_naively(const orr_cell_xy *goals, size_t goal_count) {
    static int32_t open[MAX_SIDE * MAX_SIDE];
    size_t count = 0;
    for (size_t i = 0; i < (size_t)here.width * here.height; i++) {
        naive[i] = INFINITY;
    }
    for (size_t i = 0; i < goal_count; i++) {
        int32_t cell = index_of(goals[i].x, goals[i].y);
        if (is_free(goals[i].x, goals[i].y) && naive[cell] != 0) {
            naive[cell] = 0;
            open[count++] = cell;
        }
    }
    while (count > 0) {
        size_t best = 0;
        for (size_t i = 1; i < count; i++) {
            best = naive[open[i]] < naive[open[best]] ? i : best;
        }
        int32_t cell = open[best];
        open[best] = open[--count];
        for (int32_t i = 0; i < 9; i++) {
            int32_t dx = i % 3 - 1;
            int32_t dy = i / 3 - 1;
            orr_cell_xy from = {cell % (int32_t)here.width - dx, cell / (int32_t)here.width - dy};
            double cost = naive[cell] + move_cost(from, dx, dy);
            int32_t other = index_of(from.x, from.y);
            if (cost < naive[other]) {
                open[count] = other;
                count += naive[other] == INFINITY;
                naive[other] = cost;
            }
        }
    }
}

static double expected_from(orr_cell_xy cell) {
    double cost = naive[index_of(cell.x, cell.y)];
    return here.rules.max_cost > 0 && cost > here.rules.max_cost ? INFINITY : cost;
}

static bool is_close(double a, double b) {
    return a == b || fabs(a - b) <= 1e-8 * fmin(a, b);
}

// On a narrow torus, several moves may join the same two cells.
static double cheapest_move(orr_cell_xy from, orr_cell_xy to) {
    double least = INFINITY;
    for (int32_t i = 0; i < 9; i++) {
        if (index_of(from.x + i % 3 - 1, from.y + i / 3 - 1) == index_of(to.x, to.y)) {
            least = fmin(least, move_cost(from, i % 3 - 1, i / 3 - 1));
        }
    }
    return least;
}

static void check_paths(void) {
    orr_cell_xy to = random_cell();
    search_naively(&to, 1);
    for (int trial = 0; trial < 12; trial++) {
        orr_cell_xy from = random_cell();
        orr_cell_path path = orr_find_path(here.sim, &here.rules, from, to);
        double sum = path.count > 0 ? 0 : INFINITY;
        for (uint32_t i = 1; i < path.count; i++) {
            sum += cheapest_move(path.cells[i - 1], path.cells[i]);
        }
        CHECK(is_close(sum, expected_from(from)), "seed %u: %g, not %g", seed, sum,
              expected_from(from));
        CHECK(path.count == 0 ||
                  (is_close(path.cost, sum) && memcmp(path.cells, &from, sizeof from) == 0 &&
                   memcmp(&path.cells[path.count - 1], &to, sizeof to) == 0),
              "seed %u: a wrong cost or end", seed);
    }
}

static void check_flow(orr_flow *flow, const orr_cell_xy *goals) {
    search_naively(goals, GOALS);
    for (int trial = 0; trial < 200; trial++) {
        orr_cell_xy cell = random_cell();
        orr_flow_move move = {.cost = INFINITY};
        bool found = orr_read_flow(flow, cell, &move);
        CHECK(is_close(move.cost, expected_from(cell)), "seed %u: %g, not %g", seed, move.cost,
              expected_from(cell));
        if (found && move.cost > 0) {
            double rest = naive[index_of(cell.x + move.dx, cell.y + move.dy)];
            CHECK(is_close(move_cost(cell, move.dx, move.dy) + rest, move.cost),
                  "seed %u: a detour", seed);
        }
    }
}

static void change_cells(uint32_t count) {
    static const float costs[] = {0, 1, 1.5F, 0.25F, 3, 0x1p-8F, 200, 60000, -1};
    for (uint32_t i = 0; i < count; i++) {
        orr_cell_xy cell = random_cell();
        set_wall(&here, cell.x, cell.y, below(100) < (int32_t)(seed % 7 * 10));
        orr_set_cell(here.grid, cell.x, cell.y, COST, &costs[below(seed % 9 + 1)]);
    }
}

static void check_flows(void) {
    orr_cell_xy goals[GOALS];
    orr_entity entities[GOALS];
    for (int i = 0; i < GOALS; i++) {
        goals[i] = random_cell();
        entities[i] = spawn_at(&here, goals[i].x + 0.25, goals[i].y + 0.75, here.goal, NULL);
        orr_set_cell_number(here.grid, goals[i].x, goals[i].y, EXIT, 7);
    }
    check_flow(here.escape, goals);
    orr_sync(here.world);
    check_flow(here.chase, goals);

    orr_begin(here.world);
    change_cells(20);
    check_flow(here.chase, goals);
    orr_rollback(here.world);
    check_flow(here.chase, goals);

    for (int i = 0; i < GOALS; i++) {
        orr_destroy(here.world, entities[i]);
        orr_set_cell_number(here.grid, goals[i].x, goals[i].y, EXIT, 0);
    }
}

Test(searches, are_as_short_as_a_naive_search_finds) {
    for (seed = 1; seed <= seed_count(70); seed++) {
        here = (land){.width = seed * 37 % MAX_SIDE + 1,
                      .height = seed * 53 % (seed % 4 ? MAX_SIDE : 3) + 1,
                      .torus = seed % 3 == 0,
                      .rules = {.cost = seed % 2 == (seed / 4) % 2 ? "cost" : NULL,
                                .no_diagonals = seed % 5 == 0,
                                .max_cost = seed % 11 < 2 ? 20.001 : 0}};
        open_land(&here);
        change_cells(here.width * here.height * 2);
        for (int round = 0; round < 3; round++) {
            check_paths();
            check_flows();
            change_cells((uint32_t)below(30));
        }
        close_land(&here);
    }
}

// Without regions, each of these searches would cover half a million cells.
Test(searches, give_up_at_once_on_a_goal_that_is_cut_off) {
    here = (land){.width = 1024, .height = 1024};
    open_land(&here);
    orr_fill_cells(here.grid, &(orr_cell_box){512, 0, 1, 1024}, WALL, &(bool){true});
    orr_entity goal = spawn_at(&here, 0, 0, here.goal, NULL);
    orr_flow_move move;
    for (int32_t i = 0; i < 50000; i++) {
        orr_cell_xy near = {i % 512, i / 512};
        orr_cell_xy far = {1000, i % 1024};
        orr_set(here.world, goal, here.position, &(vector){(float)near.x, (float)near.y});
        orr_sync(here.world);
        CHECK(orr_find_path(here.sim, &here.rules, far, near).count == 0,
              "a path through the wall");
        CHECK(!orr_read_flow(here.chase, far, &move), "a flow through the wall");
    }
    set_wall(&here, 512, 0, false);
    cr_expect_eq(
        orr_find_path(here.sim, &here.rules, (orr_cell_xy){1000, 0}, (orr_cell_xy){0}).count, 1001);
    close_land(&here);
}

Test(searches, treat_odd_costs_as_stated) {
    here = (land){.width = 2, .height = 1, .rules = {.cost = "cost"}};
    open_land(&here);
    const double cases[][2] = {{NAN, 1}, {-3, 1}, {1e-9, 0x1p-8}, {INFINITY, ORR_MAX_CELL_COST}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        orr_set_cell(here.grid, 1, 0, COST, &(float){(float)cases[i][0]});
        orr_cell_path path =
            orr_find_path(here.sim, &here.rules, (orr_cell_xy){0}, (orr_cell_xy){1, 0});
        cr_expect_eq(path.cost, cases[i][1]);
    }
    close_land(&here);
}

// One corridor of the dearest cells winds through the grid, from the goal at (0, 0).
Test(searches, reach_no_further_than_the_greatest_cost_whatever_the_rules_allow) {
    const int32_t width = ORR_MAX_GRID_SIDE;
    const int32_t moves = ORR_MAX_PATH_COST / ORR_MAX_CELL_COST;
    const int32_t turns = moves / (width + 1);
    here = (land){.width = (uint32_t)width,
                  .height = (uint32_t)(2 * turns + 1),
                  .rules = {.cost = "cost", .max_cost = 1e18}};
    open_land(&here);
    orr_fill_cells(here.grid, NULL, COST, &(float){ORR_MAX_CELL_COST});
    for (int32_t turn = 0; turn < turns; turn++) {
        orr_cell_box wall = {turn % 2, 2 * turn + 1, here.width - 1, 1};
        orr_fill_cells(here.grid, &wall, WALL, &(bool){true});
    }
    spawn_at(&here, 0, 0, here.goal, NULL);
    orr_sync(here.world);

    int32_t rest = moves % (width + 1);
    orr_cell_xy last = {turns % 2 ? width - 1 - rest : rest, 2 * turns};
    orr_flow_move move;
    cr_assert(orr_read_flow(here.chase, last, &move));
    cr_expect_eq(move.cost, (double)moves * ORR_MAX_CELL_COST);
    cr_expect_not(orr_read_flow(here.chase, (orr_cell_xy){last.x - move.dx, last.y}, &move));
    close_land(&here);
}

static void search_from_a_thread(orr_chunk *chunk) {
    (void)chunk;
    orr_flow_move move;
    cr_expect_eq(orr_find_path(here.sim, &here.rules, (orr_cell_xy){0}, (orr_cell_xy){0}).count, 0);
    cr_expect_not(orr_read_flow(here.chase, (orr_cell_xy){0}, &move));
}

Test(searches, are_refused_in_a_parallel_system) {
    here = (land){.width = 2, .height = 2};
    open_land(&here);
    orr_add_system(here.world,
                   &(orr_system_desc){"think", "Goal", search_from_a_thread, .parallel = true});
    spawn_at(&here, 0, 0, here.goal, NULL);
    run_ticks(&here, 1);
    cr_expect(strstr(here.error.message, "parallel"), "%s", here.error.message);
    orr_destroy_sim(here.sim);
}

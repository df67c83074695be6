// Paths and flow fields on 256 by 256 cells, a fifth of them walls, beside libtcod. The two take
// turns, and a time is the best of the rounds by the thread's CPU clock. libtcod may cut corners,
// so it gets a cost function that forbids it, as well as its own map, which is its faster form.
#include "../timing.h"

#include <orrery/paths.h>
#include <sim/sim.h>
#include <support/errors.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef HAS_TCOD
#include <libtcod/fov.h>
#include <libtcod/path.h>
#endif

enum {
    SIDE = 256,
    LARGEST_SIDE = 4096,
    PATHS = 1000,
    FIELDS = 20,
    PLAYERS = 100,
    MONSTERS = 5000,
    ROUNDS = 3,
};

typedef struct {
    float x;
    float y;
} vector;

static orr_sim *sim;
static orr_world *world;
static orr_grid *grid;
static orr_flow *flow;
static orr_steering steering;
static orr_component player;
static orr_cell_xy starts[PATHS]; // Each is joined to every end, and is half the map from its own.
static orr_cell_xy ends[PATHS];

static void declare(orr_sim *declaring) {
    world = orr_sim_world(declaring);
    const orr_field_desc *xy = ORR_FIELDS({"x", "f32"}, {"y", "f32"});
    steering.position = orr_define(world, &(orr_component_desc){"Position", xy});
    steering.velocity = orr_define(world, &(orr_component_desc){"Velocity", xy});
    player = orr_define(world, &(orr_component_desc){"Player"});
    orr_grid_desc map = {"Map", SIDE, SIDE, .fields = ORR_FIELDS({"wall", "bool"}),
                         .solid = "wall"};
    grid = orr_define_grid(declaring, &map);
    flow = orr_define_flow(declaring,
                           &(orr_flow_desc){"Chase", {grid}, "Player", .steering = steering});
}

static orr_cell_path find(orr_cell_xy from, orr_cell_xy to) {
    return orr_find_path(sim, &(orr_path_rules){grid}, from, to);
}

static orr_cell_xy random_cell(void) {
    int32_t x = (int32_t)orr_random_int(world, 0, SIDE - 1);
    return (orr_cell_xy){x, (int32_t)orr_random_int(world, 0, SIDE - 1)};
}

static void make_map(void) {
    for (int32_t i = 0; i < SIDE * SIDE; i++) {
        orr_set_cell_number(grid, i % SIDE, i / SIDE, 0, orr_random(world) < 0.2);
    }
    for (int i = 0; i < PATHS;) {
        starts[i] = random_cell();
        ends[i] = random_cell();
        i += hypot(starts[i].x - ends[i].x, starts[i].y - ends[i].y) >= SIDE / 2.0 &&
             find(starts[i], ends[i]).count > 0;
    }
    orr_sync(world);
}

static vector center_of(orr_cell_xy cell) {
    return (vector){(float)cell.x + 0.5F, (float)cell.y + 0.5F};
}

// Each trial returns the sum of the costs that it found.
static double our_paths(void) {
    double sum = 0;
    for (int i = 0; i < PATHS; i++) {
        sum += find(starts[i], ends[i]).cost;
    }
    return sum;
}

// A flow spreads only as far as it is asked to, so this asks about every cell of the map's edge,
// where the furthest lie.
static double our_fields(void) {
    orr_entity goal = orr_spawn_with(world, ORR_VALUES({player}));
    double sum = 0;
    for (int i = 0; i < FIELDS; i++) {
        vector at = center_of(ends[i]);
        orr_set(world, goal, steering.position, &at);
        orr_sync(world);
        orr_flow_move move;
        for (int32_t along = 0; along < SIDE; along++) {
            for (int32_t side = 0; side < SIDE; side += SIDE - 1) {
                orr_read_flow(flow, (orr_cell_xy){along, side}, &move);
                orr_read_flow(flow, (orr_cell_xy){side, along}, &move);
            }
        }
        ORR_ASSERT(orr_read_flow(flow, starts[i], &move));
        sum += move.cost;
    }
    orr_destroy(world, goal);
    return sum;
}

#ifdef HAS_TCOD
static float tcod_cost(int x, int y, int to_x, int to_y, void *context) {
    const uint8_t *solid = context;
    return !(solid[to_y * SIDE + to_x] | solid[y * SIDE + to_x] | solid[to_y * SIDE + x]);
}

static TCOD_map_t make_tcod_map(void) {
    TCOD_map_t map = TCOD_map_new(SIDE, SIDE);
    for (int i = 0; i < SIDE * SIDE; i++) {
        TCOD_map_set_properties(map, i % SIDE, i / SIDE, true, !orr_describe_grid(grid)->solid[i]);
    }
    return map;
}

static double tcod_paths(TCOD_map_t map) {
    void *solid = (void *)orr_describe_grid(grid)->solid;
    TCOD_path_t path =
        map ? TCOD_path_new_using_map(map, (float)M_SQRT2)
            : TCOD_path_new_using_function(SIDE, SIDE, tcod_cost, solid, (float)M_SQRT2);
    double sum = 0;
    for (int i = 0; i < PATHS; i++) {
        orr_cell_xy at = starts[i];
        ORR_ASSERT(TCOD_path_compute(path, at.x, at.y, ends[i].x, ends[i].y));
        for (orr_cell_xy next; TCOD_path_walk(path, &next.x, &next.y, false); at = next) {
            sum += next.x != at.x && next.y != at.y ? M_SQRT2 : 1;
        }
    }
    TCOD_path_delete(path);
    return sum;
}

static double tcod_fields(TCOD_map_t map) {
    void *solid = (void *)orr_describe_grid(grid)->solid;
    TCOD_dijkstra_t field =
        map ? TCOD_dijkstra_new(map, (float)M_SQRT2)
            : TCOD_dijkstra_new_using_function(SIDE, SIDE, tcod_cost, solid, (float)M_SQRT2);
    double sum = 0;
    for (int i = 0; i < FIELDS; i++) {
        TCOD_dijkstra_compute(field, ends[i].x, ends[i].y);
        sum += TCOD_dijkstra_get_distance(field, starts[i].x, starts[i].y);
    }
    TCOD_dijkstra_delete(field);
    return sum;
}

static void compare(const char *name, int count, double (*ours)(void), double (*peer)(TCOD_map_t)) {
    TCOD_map_t map = make_tcod_map();
    double best[3] = {INFINITY, INFINITY, INFINITY};
    double sums[3];
    for (int turn = 0; turn < ROUNDS * 3; turn++) {
        int who = turn % 3;
        double start = cpu_ms();
        sums[who] = who == 0 ? ours() : peer(who == 1 ? NULL : map);
        best[who] = fmin(best[who], (cpu_ms() - start) / count);
    }
    TCOD_map_delete(map);
    ORR_ASSERT(fabs(sums[1] / sums[0] - 1) < 0.02); // libtcod rounds, and misses some short cuts
    double ratio = fmin(best[1], best[2]) / best[0];
    printf("%s: %.3f ms; libtcod %.3f with the same rules (%.1fx), %.3f cutting corners (%.1fx); "
           "at least 1: %s; aim 5: %s\n",
           name, best[0], best[1], best[1] / best[0], best[2], best[2] / best[0],
           ratio > 1 ? "met" : "MISSED", ratio >= 5 ? "met" : "missed");
}
#define COMPARE compare
#else
static void time_alone(const char *name, int count, double (*ours)(void)) {
    double best = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        double start = cpu_ms();
        ORR_ASSERT(ours() > 0);
        best = fmin(best, (cpu_ms() - start) / count);
    }
    printf("%s: %.3f ms; libtcod-dev is not installed\n", name, best);
}
#define COMPARE(name, count, ours, peer) time_alone(name, count, ours)
#endif

// Every player is on a new cell in each tick, so the field is made anew each time.
static void time_chase(void) {
    orr_entity players[PLAYERS];
    orr_spawn_many(world, PLAYERS, ORR_VALUES({player}), players);
    for (int i = 0; i < MONSTERS; i++) {
        vector at = center_of(random_cell());
        orr_spawn_with(world, ORR_VALUES({steering.position, &at}, {steering.velocity},
                                         {orr_flow_component(flow)}));
    }
    double best = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        double start = cpu_ms();
        for (int tick = 0; tick < FIELDS; tick++) {
            for (int i = 0; i < PLAYERS; i++) {
                vector at = center_of(random_cell());
                orr_set(world, players[i], steering.position, &at);
            }
            orr_begin_sim_tick(sim);
            orr_finish_sim_tick(sim);
        }
        best = fmin(best, (cpu_ms() - start) / FIELDS);
    }
    printf("a tick that steers %d entities to %d moving goals: %.3f ms\n", MONSTERS, PLAYERS, best);
}

static void declare_largest(orr_sim *declaring) {
    grid = orr_define_grid(declaring, &(orr_grid_desc){"Map", LARGEST_SIDE, LARGEST_SIDE,
                                                       .fields = ORR_FIELDS({"wall", "bool"}),
                                                       .solid = "wall"});
}

// The first search on a grid reads all of it.
static void time_first_search(void) {
    orr_error error;
    orr_game game = {"largest", .declare = declare_largest};
    sim = orr_create_sim(&(orr_sim_desc){&game, {.seed = 1}}, &error);
    ORR_ASSERT(sim && orr_start_sim(sim, &error));
    static bool row[LARGEST_SIDE];
    for (int32_t y = 1; y < LARGEST_SIDE; y++) {
        for (uint32_t x = 0; x < LARGEST_SIDE; x++) {
            row[x] = x > 0 && orr_draw(1, x, (uint32_t)y) < 0.2F;
        }
        orr_set_cells(grid, &(orr_cell_box){0, y, LARGEST_SIDE, 1}, 0, row);
    }
    double start = cpu_ms();
    ORR_ASSERT(find((orr_cell_xy){SIDE, 0}, (orr_cell_xy){0, SIDE}).count > 0);
    printf("the first path on %d by %d cells: %.1f ms\n", LARGEST_SIDE, LARGEST_SIDE,
           cpu_ms() - start);
    orr_destroy_sim(sim);
}

int main(void) {
    orr_error error;
    orr_game game = {"paths", .declare = declare};
    sim = orr_create_sim(&(orr_sim_desc){&game, {.seed = 1}}, &error);
    ORR_ASSERT(sim && orr_start_sim(sim, &error));
    make_map();
    COMPARE("a flow field", FIELDS, our_fields, tcod_fields);
    COMPARE("one of 1,000 long paths", PATHS, our_paths, tcod_paths);
    time_chase();
    ORR_ASSERT(orr_game_error_count(sim) == 0);
    orr_destroy_sim(sim);
    time_first_search();
    return 0;
}

// Paths over a grid: the shortest one between two cells, flow fields that lead to the nearest of
// many goals, and systems that steer entities along either.
//
// A move goes to one of a cell's eight neighbours, and never into a solid cell. A diagonal move
// needs both cells beside it free. A move costs its length, 1 or the square root of 2, times the
// cost of the cell that it enters. Every answer is for the grid as it is at the time of the call.
// A parallel system cannot make these calls.
#pragma once

#include <orrery/grid.h>
#include <orrery/system.h>

ORR_BEGIN_DECLS

enum {
    ORR_MAX_PATH_GRID_CELLS = 1 << 24, // in a grid that is searched: 4,096 by 4,096
    ORR_MAX_CELL_COST = 65535,
    ORR_MAX_FLOWS = 64, // in one world
};

#define ORR_MAX_PATH_COST INT64_C(100000000000) // A goal that would cost more is out of reach.

typedef struct {
    int32_t x;
    int32_t y;
} orr_cell_xy;

// How a grid is crossed. Any member but `grid` may be zero.
typedef struct {
    const orr_grid *grid;

    // A field with each cell's cost, which is rounded to 1/256 and capped at ORR_MAX_CELL_COST.
    // A value that is not above 0 counts as 1, as every cell does without such a field.
    const char *cost;
    bool no_diagonals;
    double max_cost; // A goal that would cost more counts as out of reach; 0 for no limit.
} orr_path_rules;

typedef struct {
    const orr_cell_xy *cells; // with both ends; they last until the sim's next search for a path
    uint32_t count;           // 0 if there is no path
    double cost;
} orr_cell_path;

// It is no error that there is no path, or that an end is solid or outside a bounded grid.
orr_cell_path orr_find_path(orr_sim *sim, const orr_path_rules *rules, orr_cell_xy from,
                            orr_cell_xy to);

// Where a system that steers runs, and what it writes. It only sets velocities: bodies, or a system
// of the game's, do the moving.
typedef struct {
    orr_component position; // Each has fields x and y, of type f32 or f64.
    orr_component velocity;
    int32_t priority;
    orr_phase phase;
    const char *group;
} orr_steering;

// A flow lasts as long as its sim.
typedef struct orr_flow orr_flow;

typedef struct {
    const char *name; // of the flow, of its component, and of its system
    orr_path_rules rules;

    // A flow needs at least one of these. Entities are looked at once between two syncs, when the
    // flow is first used.
    const char *goals;      // a query: each cell under an entity that matches is a goal
    const char *goal_field; // each cell where this field is not 0 is a goal

    // `goals` needs its `position`. With a `velocity` too, a system steers each entity that has the
    // flow's component.
    orr_steering steering;
} orr_flow_desc;

// The value of a flow's component.
typedef struct {
    double speed; // 1 by default
} orr_flow_follower;

// Call it in the game's `declare`. Returns NULL on failure.
orr_flow *orr_define_flow(orr_sim *sim, const orr_flow_desc *desc);
orr_component orr_flow_component(const orr_flow *flow);

// Returns NULL, and reports no error, if the component is no flow's.
orr_flow *orr_find_flow(const orr_sim *sim, orr_component component);

typedef struct {
    int32_t dx; // the first move: each is -1, 0 or 1, and at a goal both are 0
    int32_t dy;
    double cost; // of the whole way
} orr_flow_move;

// Finds the way from a cell to the nearest goal. Returns false if none can be reached.
bool orr_read_flow(orr_flow *flow, orr_cell_xy cell, orr_flow_move *move);

// The members of the enum `RouteProgress`.
typedef enum {
    ORR_ROUTE_WAITING, // for its search
    ORR_ROUTE_MOVING,
    ORR_ROUTE_ARRIVED,
    ORR_ROUTE_BLOCKED, // No path leads there. It sets off if one opens.
} orr_route_progress;

// An entity with this component is steered to the point (x, y). The system writes the rest.
typedef struct {
    double x;
    double y;
    double speed;      // 1 by default
    double within;     // It has arrived when it is this near; a tenth of a cell by default.
    uint32_t progress; // an orr_route_progress
    uint32_t next;     // the index in `route` of the cell that it is heading for
    orr_list route;    // of uint32_t: y * width + x for each cell of its path
} orr_path_follower;

typedef struct {
    const char *name; // of the component and of its system; "Destination" by default
    orr_path_rules rules;
    orr_steering steering;
    uint32_t searches; // the most paths that one run of the system finds; 64 by default
} orr_destinations_desc;

// Call it in the game's `declare`. Returns the component, or 0 on failure.
orr_component orr_define_destinations(orr_sim *sim, const orr_destinations_desc *desc);

ORR_END_DECLS

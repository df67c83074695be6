// A move is swept against walls that are shrunk by the slop, and a hit is backed out by as much. So
// a body rests exactly against a wall, and neither the seams between cells nor the rounding of its
// position to an f32 can catch it.
//
// The usual body of a crowd needs no sweep: see `landing`.
#include "slide.h"

#include <orrery/vectorize.h>

enum {
    MAX_HITS = 4,      // in one slide; what is left of the motion after them is dropped
    MAX_PUSHES = 4,    // out of overlaps, before looking for room elsewhere
    ESCAPE_CELLS = 16, // how far that looks
};

#define PARALLEL 1e-9 // the cosine that rounding can leave of a motion along a surface

typedef struct {
    int32_t min_x;
    int32_t min_y;
    int32_t max_x;
    int32_t max_y;
} cell_range;

// Of the cells outside the grid, only the ring around it matters.
static inline int32_t cell_at(double coordinate, double cell, int32_t count) {
    double index = coordinate / cell;
    return (int32_t)ORR_MIN(ORR_MAX(index, 0), count) - (index < 0);
}

// The cells that the shape's bounds cover as its center goes from `a` to `b`.
static inline cell_range cells_under(const bodies__walls *walls, const bodies__shape *shape,
                                     bodies__vector a, bodies__vector b) {
    bodies__vector reach = bodies__reach(shape);
    return (cell_range){cell_at(ORR_MIN(a.x, b.x) - reach.x, walls->cell, walls->width),
                        cell_at(ORR_MIN(a.y, b.y) - reach.y, walls->cell, walls->height),
                        cell_at(ORR_MAX(a.x, b.x) + reach.x, walls->cell, walls->width),
                        cell_at(ORR_MAX(a.y, b.y) + reach.y, walls->cell, walls->height)};
}

static inline bool is_solid(const bodies__walls *walls, int32_t x, int32_t y) {
    return (uint32_t)x >= (uint32_t)walls->width || (uint32_t)y >= (uint32_t)walls->height ||
           walls->solid[(size_t)y * (size_t)walls->width + (size_t)x];
}

static inline bodies__shape cell_shape(const bodies__walls *walls, int32_t x, int32_t y) {
    double cell = walls->cell;
    return (bodies__shape){(x + 0.5) * cell, (y + 0.5) * cell, cell / 2, cell / 2, 0};
}

typedef struct {
    const bodies__mover *mover;
    bodies__vector direction; // of length 1
    double distance;          // to the first hit so far, or else the whole way

    bool has_hit;
    bodies__vector normal;
    bodies__vector rest; // where the center stops
} sweep;

// `from` is the mover's center as seen from the center of the corner's circle.
static bool enter_corner(bodies__vector from, bodies__vector direction, double radius,
                         bodies__gap *entry) {
    double aside = from.x * direction.y - from.y * direction.x;
    double squared = radius * radius - aside * aside;
    if (!(squared > 0)) {
        return false;
    }
    double half_chord = sqrt(squared);
    entry->distance = -bodies__dot(from, direction) - half_chord;
    entry->normal = (bodies__vector){(aside * direction.y - half_chord * direction.x) / radius,
                                     (-aside * direction.x - half_chord * direction.y) / radius};
    return true;
}

// Narrows the span in which the ray is within `half` of 0 on one axis.
static void clip(double from, double direction, double half, double *enter, double *leave) {
    if (direction == 0) {
        *enter = fabs(from) < half ? -INFINITY : INFINITY;
        return;
    }
    double sign = bodies__sign(direction);
    double left_at = (sign * half - from) / direction;
    *enter = (-sign * half - from) / direction;
    *leave = ORR_MIN(*leave, left_at);
}

// Finds where a ray that approaches the shape from outside enters it.
static bool enter_shape(bodies__vector from, bodies__vector direction, const bodies__shape *shape,
                        bodies__gap *entry) {
    bodies__vector reach = bodies__reach(shape);
    bodies__vector enter;
    double leave = INFINITY;
    clip(from.x, direction.x, reach.x, &enter.x, &leave);
    clip(from.y, direction.y, reach.y, &enter.y, &leave);
    double distance = ORR_MAX(ORR_MAX(enter.x, enter.y), 0);
    if (!(distance < leave)) {
        return false;
    }
    bodies__vector at = {from.x + direction.x * distance, from.y + direction.y * distance};
    if (shape->radius > 0 && fabs(at.x) > shape->half_x && fabs(at.y) > shape->half_y) {
        from.x -= bodies__sign(at.x) * shape->half_x;
        from.y -= bodies__sign(at.y) * shape->half_y;
        return enter_corner(from, direction, shape->radius, entry);
    }
    *entry = enter.x > enter.y ? (bodies__gap){distance, {-bodies__sign(direction.x), 0}}
                               : (bodies__gap){distance, {0, -bodies__sign(direction.y)}};
    return true;
}

// A radius that is not well above the slop is too small to aim at, and becomes a square corner.
static bodies__shape shrink(bodies__shape shape, double slop) {
    if (shape.radius >= 2 * slop) {
        shape.radius -= slop;
        return shape;
    }
    return (bodies__shape){shape.x, shape.y, shape.half_x + shape.radius - slop,
                           shape.half_y + shape.radius - slop, 0};
}

static void sweep_against(sweep *moving, const bodies__shape *wall) {
    const bodies__shape *shape = &moving->mover->shape;
    double slop = moving->mover->slop;
    bodies__vector direction = moving->direction;
    bodies__shape sum = {wall->x, wall->y, shape->half_x + wall->half_x,
                         shape->half_y + wall->half_y, shape->radius + wall->radius};
    bodies__shape core = shrink(sum, slop);
    bodies__gap gap = bodies__gap_between(&(bodies__shape){shape->x, shape->y}, &core);
    double approach = -bodies__dot(direction, gap.normal);
    if (gap.distance <= 0) { // A shape that is inside may move any way but deeper.
        if (approach > PARALLEL && moving->distance > 0) {
            *moving = (sweep){moving->mover, direction, 0, true, gap.normal, {shape->x, shape->y}};
        }
        return;
    }
    bodies__gap entry;
    bodies__vector from = {shape->x - wall->x, shape->y - wall->y};
    if (approach * moving->distance < gap.distance ||
        !enter_shape(from, direction, &core, &entry) || entry.distance >= moving->distance) {
        return;
    }
    bodies__vector normal = entry.normal;
    bodies__vector reach = bodies__reach(&sum);
    double distance = ORR_MAX(entry.distance, 0);
    bodies__vector rest = {
        normal.y == 0 ? wall->x + bodies__sign(normal.x) * reach.x
                      : shape->x + direction.x * distance + normal.x * slop,
        normal.x == 0 ? wall->y + bodies__sign(normal.y) * reach.y
                      : shape->y + direction.y * distance + normal.y * slop,
    };
    *moving = (sweep){moving->mover, direction, distance, true, normal, rest};
}

// A long way is taken in pieces, so the cost follows its length, and not the area of its bounds.
static void sweep_cells(sweep *moving, const bodies__walls *walls) {
    const bodies__shape *shape = &moving->mover->shape;
    bodies__vector reach = bodies__reach(shape);
    double piece = 2 * walls->cell + reach.x + reach.y;
    bodies__vector from = {shape->x, shape->y};
    int32_t most_pieces = walls->width + walls->height; // enough to reach the grid's edge
    for (int32_t i = 0; i < most_pieces && i * piece < moving->distance; i++) {
        double end = ORR_MIN((i + 1) * piece, moving->distance);
        bodies__vector to = {shape->x + moving->direction.x * end,
                             shape->y + moving->direction.y * end};
        cell_range cells = cells_under(walls, shape, from, to);
        for (int32_t y = cells.min_y; y <= cells.max_y; y++) {
            for (int32_t x = cells.min_x; x <= cells.max_x; x++) {
                if (is_solid(walls, x, y)) {
                    bodies__shape cell = cell_shape(walls, x, y);
                    sweep_against(moving, &cell);
                }
            }
        }
        from = to;
    }
}

static bodies__vector along_surface(bodies__vector vector, bodies__vector normal) {
    double into = bodies__dot(vector, normal);
    return into < 0 ? (bodies__vector){vector.x - normal.x * into, vector.y - normal.y * into}
                    : vector;
}

static inline void note_hit(const bodies__walls *walls, bodies__mover *mover,
                            bodies__vector normal) {
    mover->velocity = along_surface(mover->velocity, normal);
    mover->blocked = true;
    mover->grounded |= bodies__dot(normal, walls->up) > BODIES__GROUND_COSINE;
}

// Whether the cells are few, and plainly free. This is only a shortcut, with one branch to predict.
static inline bool is_open(const bodies__walls *walls, cell_range cells) {
    if ((cells.min_x | cells.min_y | (walls->width - 1 - cells.max_x) |
         (walls->height - 1 - cells.max_y) | (cells.min_x + 1 - cells.max_x) |
         (cells.min_y + 1 - cells.max_y)) < 0) {
        return false;
    }
    const uint8_t *top = walls->solid + (size_t)cells.min_y * (size_t)walls->width;
    const uint8_t *bottom = walls->solid + (size_t)cells.max_y * (size_t)walls->width;
    return !(top[cells.min_x] | top[cells.max_x] | bottom[cells.min_x] | bottom[cells.max_x]);
}

// Finds the deepest overlap with a cell that is more than the slop. With `deepest` NULL, it only
// tells whether there is one.
static bool overlaps_cells(const bodies__walls *walls, const bodies__shape *shape, double slop,
                           bodies__gap *deepest) {
    bodies__vector center = {shape->x, shape->y};
    cell_range cells = cells_under(walls, shape, center, center);
    if (is_open(walls, cells)) {
        return false;
    }
    double least = -slop;
    for (int32_t y = cells.min_y; y <= cells.max_y; y++) {
        for (int32_t x = cells.min_x; x <= cells.max_x; x++) {
            if (!is_solid(walls, x, y)) {
                continue;
            }
            bodies__shape cell = cell_shape(walls, x, y);
            bodies__gap gap = bodies__gap_between(shape, &cell);
            if (gap.distance < least) {
                if (!deepest) {
                    return true;
                }
                least = gap.distance;
                *deepest = gap;
            }
        }
    }
    return least < -slop;
}

// In a wedge, backing out of one wall leads into the other, a little deeper at each hit. There the
// shape stays where it hit.
static void stop_at_hit(const bodies__walls *walls, bodies__mover *mover, const sweep *moving) {
    bodies__shape rested = mover->shape;
    rested.x = moving->rest.x;
    rested.y = moving->rest.y;
    bool is_wedged = walls->solid && overlaps_cells(walls, &rested, mover->slop, NULL);
    for (size_t i = 0; i < walls->obstacle_count && !is_wedged; i++) {
        is_wedged = bodies__gap_between(&rested, &walls->obstacles[i]).distance < -mover->slop;
    }
    if (is_wedged) {
        rested.x = mover->shape.x + moving->direction.x * moving->distance;
        rested.y = mover->shape.y + moving->direction.y * moving->distance;
    }
    mover->shape = rested;
}

static void slide_by_sweeps(const bodies__walls *walls, bodies__mover *mover,
                            bodies__vector motion) {
    bodies__vector from = {mover->shape.x, mover->shape.y};
    bodies__vector to = {from.x + motion.x, from.y + motion.y};
    if (walls->obstacle_count == 0 &&
        (!walls->solid || is_open(walls, cells_under(walls, &mover->shape, from, to)))) {
        mover->shape.x = to.x;
        mover->shape.y = to.y;
        return;
    }
    bodies__vector last_normal = {0, 0};
    for (int hits = 0; hits < MAX_HITS; hits++) {
        double length = sqrt(bodies__dot(motion, motion));
        if (!(length > 0)) {
            return;
        }
        sweep moving = {mover, {motion.x / length, motion.y / length}, length};
        if (walls->solid) {
            sweep_cells(&moving, walls);
        }
        for (size_t i = 0; i < walls->obstacle_count; i++) {
            sweep_against(&moving, &walls->obstacles[i]);
        }
        if (!moving.has_hit) {
            mover->shape.x += motion.x;
            mover->shape.y += motion.y;
            return;
        }
        stop_at_hit(walls, mover, &moving);
        note_hit(walls, mover, moving.normal);
        double left = length - moving.distance;
        motion = along_surface(
            (bodies__vector){moving.direction.x * left, moving.direction.y * left}, moving.normal);
        if (bodies__dot(motion, last_normal) < 0) { // It is wedged between the two.
            return;
        }
        last_normal = moving.normal;
    }
}

// A circle that fits in a cell can touch only the four cells around the corner that is nearest to
// its center. A move that is shorter than its radius cannot take the center into a wall, so it is
// enough to look at where the move ends.
typedef struct {
    bodies__vector center;
    bodies__vector corner;
    uint32_t touched; // the bits below, for solid cells that it overlaps by more than the slop
} landing;

enum {
    NEEDS_SWEEP = 1, // Its own cell is solid, it is at the grid's edge, or it is no such move.
    BESIDE_IN_X = 2,
    BESIDE_IN_Y = 4,
    ACROSS_CORNER = 8,
};

static inline void find_landing(const bodies__walls *walls, const bodies__mover *mover,
                                bodies__vector motion, landing *spot) {
    const bodies__shape *shape = &mover->shape;
    double longest = shape->radius - 2 * mover->slop;
    spot->touched = NEEDS_SWEEP;
    if (!walls->solid || shape->half_x + shape->half_y > 0 || 2 * shape->radius > walls->cell ||
        !(bodies__dot(motion, motion) < longest * longest)) {
        return;
    }
    bodies__vector center = {shape->x + motion.x, shape->y + motion.y};
    double column = center.x / walls->cell + 0.5;
    double row = center.y / walls->cell + 0.5;
    if (!(column >= 1 && column < walls->width && row >= 1 && row < walls->height)) {
        return;
    }
    ptrdiff_t x = (ptrdiff_t)column;
    ptrdiff_t y = (ptrdiff_t)row;
    bodies__vector corner = {(double)x * walls->cell, (double)y * walls->cell};
    double dx = center.x - corner.x;
    double dy = center.y - corner.y;
    ptrdiff_t is_left = dx < 0;
    ptrdiff_t is_above = dy < 0;
    const uint8_t *own_row = walls->solid + (y - is_above) * walls->width;
    const uint8_t *other_row = walls->solid + (y - 1 + is_above) * walls->width;
    ptrdiff_t own_x = x - is_left;
    ptrdiff_t other_x = x - 1 + is_left;
    double reach = shape->radius - mover->slop;
    double squared = reach * reach;
    int touched = (own_row[own_x] != 0) * NEEDS_SWEEP |
                  ((own_row[other_x] != 0) & (dx * dx < squared)) * BESIDE_IN_X |
                  ((other_row[own_x] != 0) & (dy * dy < squared)) * BESIDE_IN_Y |
                  ((other_row[other_x] != 0) & (dx * dx + dy * dy < squared)) * ACROSS_CORNER;
    *spot = (landing){center, corner, (uint32_t)touched};
}

// Puts a small circle at the end of its move, and pushes it straight out of the cells it touches.
static inline void land(const bodies__walls *walls, bodies__mover *mover, const landing *spot) {
    double radius = mover->shape.radius;
    bodies__vector to = spot->center;
    bodies__vector corner = spot->corner;
    bodies__vector out = {to.x - corner.x, to.y - corner.y};
    if (spot->touched == ACROSS_CORNER) {
        double length = sqrt(bodies__dot(out, out));
        bodies__vector normal = {out.x / length, out.y / length};
        to = (bodies__vector){corner.x + normal.x * radius, corner.y + normal.y * radius};
        note_hit(walls, mover, normal);
    }
    if (spot->touched & BESIDE_IN_X) {
        to.x = corner.x + copysign(radius, out.x);
        note_hit(walls, mover, (bodies__vector){copysign(1, out.x), 0});
    }
    if (spot->touched & BESIDE_IN_Y) {
        to.y = corner.y + copysign(radius, out.y);
        note_hit(walls, mover, (bodies__vector){0, copysign(1, out.y)});
    }
    mover->shape.x = to.x;
    mover->shape.y = to.y;
}

// All the cells are looked up first. A branch on what a move has hit is often mispredicted, and
// costs far less when the answer is at hand.
ORR_VECTORIZED void bodies__slide(const bodies__walls *walls, const bodies__move *moves,
                                  size_t count) {
    landing spots[BODIES__MAX_MOVES];
    for (size_t i = 0; i < count; i++) {
        find_landing(walls, moves[i].mover, moves[i].motion, &spots[i]);
    }
    for (size_t i = 0; i < count; i++) {
        if (spots[i].touched & NEEDS_SWEEP || walls->obstacle_count > 0) {
            slide_by_sweeps(walls, moves[i].mover, moves[i].motion);
        } else {
            land(walls, moves[i].mover, &spots[i]);
        }
    }
}

// Moves the shape to the middle of the nearest cell where it fits.
static bool escape(const bodies__walls *walls, bodies__mover *mover) {
    bodies__shape start = mover->shape;
    int32_t home_x = cell_at(start.x, walls->cell, walls->width);
    int32_t home_y = cell_at(start.y, walls->cell, walls->height);
    double nearest = INFINITY;
    for (int32_t y = home_y - ESCAPE_CELLS; y <= home_y + ESCAPE_CELLS; y++) {
        for (int32_t x = home_x - ESCAPE_CELLS; x <= home_x + ESCAPE_CELLS; x++) {
            if (is_solid(walls, x, y)) {
                continue;
            }
            bodies__shape tried = start;
            tried.x = (x + 0.5) * walls->cell;
            tried.y = (y + 0.5) * walls->cell;
            bodies__vector way = {tried.x - start.x, tried.y - start.y};
            double squared = bodies__dot(way, way);
            if (squared < nearest && !overlaps_cells(walls, &tried, mover->slop, NULL)) {
                nearest = squared;
                mover->shape = tried;
            }
        }
    }
    return nearest < INFINITY;
}

static bool push_out_of_cells(const bodies__walls *walls, bodies__mover *mover) {
    bodies__shape *shape = &mover->shape;
    shape->x = ORR_MAX(0, ORR_MIN(shape->x, walls->width * walls->cell));
    shape->y = ORR_MAX(0, ORR_MIN(shape->y, walls->height * walls->cell));
    bodies__shape pushed = *shape;
    for (int i = 0; i <= MAX_PUSHES; i++) {
        bodies__gap gap = {0};
        if (!overlaps_cells(walls, &pushed, mover->slop, &gap)) {
            *shape = pushed;
            return true;
        }
        pushed.x -= gap.normal.x * gap.distance;
        pushed.y -= gap.normal.y * gap.distance;
        if (!(pushed.x > 0 && pushed.x < walls->width * walls->cell && pushed.y > 0 &&
              pushed.y < walls->height * walls->cell)) {
            break;
        }
    }
    return escape(walls, mover);
}

ORR_VECTORIZED bool bodies__leave_cells(const bodies__walls *walls, bodies__mover *mover) {
    landing spot;
    find_landing(walls, mover, (bodies__vector){0, 0}, &spot);
    return !walls->solid || spot.touched == 0 || push_out_of_cells(walls, mover);
}

// The shape slides out, so that an obstacle cannot force it through a wall.
void bodies__leave_obstacles(const bodies__walls *walls, bodies__mover *mover) {
    for (size_t i = 0; i < walls->obstacle_count; i++) {
        bodies__gap gap = bodies__gap_between(&mover->shape, &walls->obstacles[i]);
        if (gap.distance < -mover->slop) {
            slide_by_sweeps(
                walls, mover,
                (bodies__vector){-gap.normal.x * gap.distance, -gap.normal.y * gap.distance});
        }
    }
}

// A step slides each body by its velocity, works out how those that then overlap push each other,
// and slides each by its push. Since every move is a slide, none goes through a wall.
#include "scene.h"

#include <support/prefetch.h>

#include <stdlib.h>

enum {
    ROUNDS = 2, // of pushing and then sliding, so that a wall's resistance is passed on
    LEAST_CONTACT_LIMIT = 1 << 14,
    CONTACTS_PER_BODY = 8,

    // Bodies this close still touch, so one that rests on another stays in touch.
    CONTACT_SLOPS = 2,
};

static bool moves(const bodies__body *body) {
    return body->mass > 0;
}

static bool is_obstacle(const bodies__body *body) {
    return !moves(body) && !body->sensor;
}

static bool pushes(const bodies__body *body) {
    return moves(body) && !body->sensor && !body->stuck && body->layer && body->mask;
}

static bool signals(const bodies__body *body) {
    return body->signals;
}

static bool can_touch(const bodies__body *body) {
    return body->layer && body->mask;
}

static inline void describe(const bodies__body *body, double margin, bodies__item *item) {
    const bodies__shape *shape = &body->mover.shape;
    bodies__vector reach = bodies__reach(shape);
    item->center = (bodies__vector){shape->x, shape->y};
    item->reach = (bodies__vector){reach.x + margin, reach.y + margin};
    item->layer = body->layer;
    item->mask = body->mask;
    item->radius = (float)shape->radius;
    item->mass = body->mass;
}

static inline bool index_bodies(const bodies__scene *scene, bodies__index *index,
                                bool (*belongs)(const bodies__body *), double slops) {
    if (!ORR_RESERVE(NULL, &index->added, scene->bodies.count)) {
        return false;
    }
    size_t count = 0;
    for (uint32_t i = 0; i < scene->bodies.count; i++) {
        const bodies__body *body = &scene->bodies.items[i];
        if (belongs(body)) {
            bodies__item *item = &index->added.items[count++];
            describe(body, slops * body->mover.slop, item);
            item->body = i;
        }
    }
    index->added.count = count;
    return true;
}

// The geometric mean of the widths of some bodies, which one giant cannot sway. 0 if there are
// none.
static inline double usual_width(const bodies__scene *scene, bool (*counts)(const bodies__body *)) {
    int64_t sum = 0;
    int64_t count = 0;
    for (size_t i = 0; i < scene->bodies.count; i++) {
        if (counts(&scene->bodies.items[i])) {
            bodies__vector reach = bodies__reach(&scene->bodies.items[i].mover.shape);
            sum += bodies__exponent(reach.x + reach.y);
            count++;
        }
    }
    return count > 0 ? ldexp(1, (int)(sum / count)) : 0;
}

// Gives the walls the static bodies that the body can meet within this distance, and counts them.
static size_t list_obstacles(bodies__scene *scene, const bodies__body *body, double distance) {
    const bodies__index *statics = &scene->statics;
    bodies__item box = {0};
    describe(body, distance + CONTACT_SLOPS * body->mover.slop, &box);
    uint32_t count =
        bodies__search(statics, &box, scene->found.items, (uint32_t)statics->items.count);
    for (size_t i = 0; i < count; i++) {
        uint32_t number = statics->items.items[scene->found.items[i]].body;
        scene->obstacles.items[i] = scene->bodies.items[number].mover.shape;
    }
    scene->walls.obstacles = scene->obstacles.items;
    scene->walls.obstacle_count = count;
    return count;
}

// Moves that wait to be made together.
typedef struct {
    bodies__move items[BODIES__MAX_MOVES];
    size_t count;
} batch;

static void finish_moves(bodies__scene *scene, batch *waiting) {
    scene->walls.obstacle_count = 0;
    bodies__slide(&scene->walls, waiting->items, waiting->count);
    waiting->count = 0;
}

// The move may wait in the batch, which must have room.
static inline void slide(bodies__scene *scene, bodies__body *body, bodies__vector motion,
                         batch *waiting) {
    double distance = fabs(motion.x) + fabs(motion.y);
    if (body->ghost) {
        body->mover.shape.x += motion.x;
        body->mover.shape.y += motion.y;
    } else if (scene->statics.items.count > 0 && distance > 0 &&
               list_obstacles(scene, body, distance) > 0) {
        bodies__slide(&scene->walls, &(bodies__move){&body->mover, motion}, 1);
    } else {
        waiting->items[waiting->count] = (bodies__move){&body->mover, motion};
        waiting->count += distance > 0;
    }
}

// The way out is found first, and then taken among all the obstacles that lie along it.
static void leave_obstacles(bodies__scene *scene, bodies__body *body) {
    const bodies__walls *walls = &scene->walls;
    list_obstacles(scene, body, 0);
    double way = 0;
    for (size_t i = 0; i < walls->obstacle_count; i++) {
        double gap = bodies__gap_between(&body->mover.shape, &walls->obstacles[i]).distance;
        way -= gap < -body->mover.slop ? gap : 0;
    }
    if (way > 0) {
        list_obstacles(scene, body, 2 * way);
        bodies__leave_obstacles(walls, &body->mover);
    }
}

static void move(bodies__scene *scene, bodies__body *body, double dt, batch *waiting) {
    bodies__mover *mover = &body->mover;
    body->stuck = !body->ghost && !bodies__leave_cells(&scene->walls, mover);
    if (body->stuck) {
        mover->blocked = true;
        return;
    }
    if (scene->statics.items.count > 0 && !body->ghost) {
        leave_obstacles(scene, body);
    }
    mover->velocity.x += scene->gravity.x * body->gravity * dt;
    mover->velocity.y += scene->gravity.y * body->gravity * dt;
    slide(scene, body, (bodies__vector){mover->velocity.x * dt, mover->velocity.y * dt}, waiting);
}

static void move_all(bodies__scene *scene, double dt) {
    batch waiting = {0};
    for (size_t first = 0; first < scene->bodies.count; first += BODIES__MAX_MOVES) {
        size_t end = ORR_MIN(first + BODIES__MAX_MOVES, scene->bodies.count);
        for (size_t i = first; i < end; i++) {
            if (moves(&scene->bodies.items[i])) {
                move(scene, &scene->bodies.items[i], dt, &waiting);
            }
        }
        finish_moves(scene, &waiting);
    }
}

static bodies__body *body_at(const bodies__scene *scene, uint32_t place) {
    return &scene->bodies.items[scene->index.items.items[place].body];
}

// A body on top of another falls no faster than that one, or gravity would drive it through.
static void carry(bodies__scene *scene, bodies__pair pair) {
    bodies__mover *a = &body_at(scene, pair.a)->mover;
    bodies__mover *b = &body_at(scene, pair.b)->mover;
    bodies__vector up = scene->walls.up;
    bodies__gap gap = bodies__gap_between(&a->shape, &b->shape);
    double cosine = bodies__dot(gap.normal, up);
    if (gap.distance >= 0 || fabs(cosine) <= BODIES__GROUND_COSINE) {
        return;
    }
    bodies__mover *upper = cosine > 0 ? a : b;
    const bodies__mover *lower = cosine > 0 ? b : a;
    double excess = ORR_MIN(bodies__dot(lower->velocity, up), 0) - bodies__dot(upper->velocity, up);
    if (excess > 0) {
        upper->velocity.x += up.x * excess;
        upper->velocity.y += up.y * excess;
        upper->grounded |= lower->grounded;
    }
}

// Slides each body to where the crowd has pushed it, and tells the crowd how far it got.
static void slide_by_pushes(bodies__scene *scene) {
    const bodies__item *items = scene->index.added.items;
    bodies__vector *centers = scene->crowd.centers.items;
    batch waiting = {0};
    for (size_t first = 0; first < scene->index.added.count; first += BODIES__MAX_MOVES) {
        size_t end = ORR_MIN(first + BODIES__MAX_MOVES, scene->index.added.count);
        for (size_t i = first; i < end; i++) {
            bodies__body *body = &scene->bodies.items[items[i].body];
            const bodies__shape *from = &body->mover.shape;
            const bodies__vector *to = &centers[items[i].place];
            slide(scene, body, (bodies__vector){to->x - from->x, to->y - from->y}, &waiting);
        }
        finish_moves(scene, &waiting);
        for (size_t i = first; i < end; i++) {
            const bodies__shape *shape = &scene->bodies.items[items[i].body].mover.shape;
            centers[items[i].place] = (bodies__vector){shape->x, shape->y};
        }
    }
}

static bool push_apart(bodies__scene *scene) {
    if (!index_bodies(scene, &scene->index, pushes, 0) || !bodies__build_index(&scene->index, 0) ||
        !bodies__gather_crowd(&scene->crowd, &scene->index)) {
        return false;
    }
    const bodies__pairs *pairs = &scene->crowd.pairs;
    bool has_gravity = scene->walls.up.x != 0 || scene->walls.up.y != 0;
    for (size_t i = 0; has_gravity && i < pairs->count; i++) {
        carry(scene, pairs->items[i]);
    }
    for (int round = 0; round < ROUNDS && pairs->count > 0; round++) {
        bodies__part_crowd(&scene->crowd, &scene->index);
        slide_by_pushes(scene);
    }
    return true;
}

// A crowd looks all over the grid in no order, so it is quicker to fetch the whole beforehand.
static void warm_walls(const bodies__scene *scene) {
    size_t size = (size_t)scene->walls.width * (size_t)scene->walls.height;
    if (size <= scene->bodies.count * ORR_CACHE_LINE_BYTES) {
        orr_warm_bytes(scene->walls.solid, size);
    }
}

bool bodies__step(bodies__scene *scene, double dt) {
    bodies__index *statics = &scene->statics;
    if (!index_bodies(scene, statics, is_obstacle, 0) ||
        !bodies__build_index(statics, statics->added.count > 0 ? usual_width(scene, moves) : 0) ||
        !ORR_RESERVE(NULL, &scene->found, statics->items.count) ||
        !ORR_RESERVE(NULL, &scene->obstacles, statics->items.count)) {
        return false;
    }
    warm_walls(scene);
    move_all(scene, dt);
    return push_apart(scene);
}

size_t bodies__contact_limit(const bodies__scene *scene) {
    size_t limit = ORR_MAX(CONTACTS_PER_BODY * scene->bodies.count, LEAST_CONTACT_LIMIT);
    return ORR_MIN(limit, ORR_MAX_ITEMS / 2);
}

int bodies__compare_contacts(const void *a, const void *b) {
    const orr_contact *left = a;
    const orr_contact *right = b;
    return left->entity != right->entity
               ? (left->entity < right->entity ? -1 : 1)
               : (left->other > right->other) - (left->other < right->other);
}

static bool add_contacts(bodies__scene *scene, const bodies__body *body) {
    const bodies__mover *mover = &body->mover;
    bodies__item box = {0};
    describe(body, CONTACT_SLOPS * mover->slop, &box);
    uint32_t count =
        bodies__search(&scene->index, &box, scene->found.items, (uint32_t)scene->index.items.count);
    for (uint32_t i = 0; i < count && !scene->has_more_contacts; i++) {
        const bodies__body *other = body_at(scene, scene->found.items[i]);
        double margin = CONTACT_SLOPS * ORR_MAX(mover->slop, other->mover.slop);
        if (other == body ||
            bodies__gap_between(&mover->shape, &other->mover.shape).distance > margin) {
            continue;
        }
        scene->has_more_contacts = scene->contacts.count == bodies__contact_limit(scene);
        if (!scene->has_more_contacts &&
            !ORR_PUSH(NULL, &scene->contacts, (orr_contact){body->entity, other->entity})) {
            return false;
        }
    }
    return true;
}

bool bodies__find_contacts(bodies__scene *scene) {
    scene->contacts.count = 0;
    scene->has_more_contacts = false;
    size_t first = 0;
    while (first < scene->bodies.count && !signals(&scene->bodies.items[first])) {
        first++;
    }
    if (first == scene->bodies.count) {
        return true;
    }
    if (!index_bodies(scene, &scene->index, can_touch, CONTACT_SLOPS) ||
        !bodies__build_index(&scene->index, usual_width(scene, signals)) ||
        !ORR_RESERVE(NULL, &scene->found, scene->index.items.count)) {
        return false;
    }
    for (size_t i = first; i < scene->bodies.count && !scene->has_more_contacts; i++) {
        if (signals(&scene->bodies.items[i]) && !add_contacts(scene, &scene->bodies.items[i])) {
            return false;
        }
    }
    if (scene->contacts.count > 0) {
        qsort(scene->contacts.items, scene->contacts.count, sizeof(orr_contact),
              bodies__compare_contacts);
    }
    return true;
}

void bodies__free_scene(bodies__scene *scene) {
    bodies__free_index(&scene->statics);
    bodies__free_index(&scene->index);
    ORR_FREE_ARRAY(NULL, &scene->bodies);
    ORR_FREE_ARRAY(NULL, &scene->contacts);
    ORR_FREE_ARRAY(NULL, &scene->found);
    ORR_FREE_ARRAY(NULL, &scene->obstacles);
    bodies__free_crowd(&scene->crowd);
}

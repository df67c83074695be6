// Bodies: circles and boxes that slide along walls and push each other, in the plane of x and y.
//
// They do not rotate, stack or join. Nothing is kept between ticks but components, so a world that
// is saved and loaded goes on exactly as it would have.
#pragma once

#include <orrery/game.h>
#include <orrery/grid.h>

ORR_BEGIN_DECLS

enum {
    ORR_BODIES_PRIORITY = -100, // so that bodies move after the game's systems have steered them
};

// No coordinate, velocity, size or mass of a body may be larger than this.
#define ORR_MAX_BODY_NUMBER 1e30

// The component Body. Its shape is a box about the entity's position, grown all round by `radius`.
typedef struct {
    float radius;
    float width;
    float height;
    float mass;     // 0 makes it static, and so does having no velocity
    float gravity;  // how much of the world's gravity it feels
    uint32_t layer; // Two bodies meet if each one's layer shares a bit with the other's mask.
    uint32_t mask;
    bool sensor;   // It neither pushes nor is pushed, and it signals its contacts.
    bool contacts; // It signals its contacts.
    bool ghost;    // It passes through walls and static bodies.

    // The system sets these two.
    bool blocked;  // It ran into a wall or a static body in its last move.
    bool grounded; // It stands on something.
} orr_body_value;

// Each has the defaults for all but its size.
static inline orr_body_value orr_circle_body(float radius) {
    return (orr_body_value){radius, 0, 0, 1, 1, 1, UINT32_MAX, false, false, false, false, false};
}

static inline orr_body_value orr_box_body(float width, float height) {
    orr_body_value body = orr_circle_body(0);
    body.width = width;
    body.height = height;
    return body;
}

// The arguments of the signals ContactBegan and ContactEnded. If both bodies signal their contacts,
// each gets a signal of its own. When a contact ends, either entity may be dead.
typedef struct {
    orr_entity entity; // the sensor, or the body with `contacts`
    orr_entity other;
} orr_contact;

// A member that is zero takes its default.
typedef struct {
    orr_component position;  // Both need fields x and y, of f32 or f64.
    orr_component velocity;  // in units a second
    const orr_grid *walls;   // Its solid cells and its edges stop bodies. It cannot be a torus.
    orr_point gravity;       // in units a second squared; `z` is ignored
    orr_replicate replicate; // of the component Body

    // These are for the system, whose name is "bodies".
    orr_phase phase;
    int32_t priority; // ORR_BODIES_PRIORITY by default
    const char *group;
} orr_bodies_desc;

typedef struct {
    orr_component body;
    orr_signal contact_began; // Both signals are local.
    orr_signal contact_ended;
} orr_bodies;

// Declares Body, its signals and its system. Call it once, in the game's `declare`. On failure,
// every member of the result is 0.
orr_bodies orr_define_bodies(orr_sim *sim, const orr_bodies_desc *desc);

ORR_END_DECLS

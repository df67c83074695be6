#include "system.h"

#include <sim/sim.h>

#include <inttypes.h>
#include <string.h>

enum {
    BODY,
    POSITION,
    VELOCITY,
};

// `blocked` and `grounded` are Body's last two fields.
#define RESULT_FIELDS ((orr_field_mask)3 << 10)

static inline double load(const orr_field *field, const char *value) {
    value += field->offset;
    return field->scalar == ORR_F32 ? *(const float *)value : *(const double *)value;
}

// Returns the number as it is stored.
static inline double store(const orr_field *field, char *value, double number) {
    value += field->offset;
    if (field->scalar == ORR_F32) {
        return *(float *)value = (float)number;
    }
    return *(double *)value = number;
}

static inline bodies__vector load_vector(const bodies__axes *axes, const void *column, size_t row) {
    const char *value = (const char *)column + row * axes->size;
    return (bodies__vector){load(axes->x, value), load(axes->y, value)};
}

static inline bodies__vector store_vector(const bodies__axes *axes, void *column, size_t row,
                                          bodies__vector vector) {
    char *value = (char *)column + row * axes->size;
    return (bodies__vector){store(axes->x, value, vector.x), store(axes->y, value, vector.y)};
}

static inline bool is_usable(double number) {
    return fabs(number) <= ORR_MAX_BODY_NUMBER;
}

static inline bool is_size(float number) {
    return number >= 0 && number <= ORR_MAX_BODY_NUMBER;
}

static inline const char *find_flaw(const orr_body_value *body, bodies__vector position,
                                    bodies__vector velocity) {
    if (!is_usable(position.x) || !is_usable(position.y)) {
        return "its position must be from -1e30 to 1e30";
    }
    if (!is_usable(velocity.x) || !is_usable(velocity.y) || !is_usable(body->gravity)) {
        return "its velocity and gravity must be from -1e30 to 1e30";
    }
    bool has_sizes = is_size(body->radius) && is_size(body->width) && is_size(body->height);
    return has_sizes && is_size(body->mass)
               ? NULL
               : "its radius, width, height and mass must be from 0 to 1e30";
}

static void read_chunk(orr_chunk *chunk) {
    bodies__system *system = chunk->context;
    bodies__scene *scene = &system->scene;
    if (!ORR_RESERVE(NULL, &scene->bodies, scene->bodies.count + chunk->count)) {
        system->is_out_of_memory = true;
        return;
    }
    const void *velocities = orr_column(chunk, VELOCITY);
    for (uint32_t i = 0; i < chunk->count; i++) {
        const orr_body_value *value = (const orr_body_value *)orr_column(chunk, BODY) + i;
        bodies__vector position = load_vector(&system->position, orr_column(chunk, POSITION), i);
        bodies__vector velocity =
            velocities ? load_vector(&system->velocity, velocities, i) : (bodies__vector){0, 0};
        const char *flaw = find_flaw(value, position, velocity);
        if (flaw) {
            system->flaw = system->flawed ? system->flaw : flaw;
            system->flawed = system->flawed ? system->flawed : chunk->entities[i];
            continue;
        }
        bodies__body *body = &scene->bodies.items[scene->bodies.count++];
        // With any member left out, gcc would clear the whole by a slow string instruction.
        *body = (bodies__body){
            .mover = {{position.x, position.y, value->width / 2.0, value->height / 2.0,
                       value->radius},
                      velocity,
                      .slop = 0,
                      .blocked = false,
                      .grounded = false},
            .entity = chunk->entities[i],
            .mass = velocities ? value->mass : 0,
            .gravity = value->gravity,
            .layer = value->layer,
            .mask = value->mask,
            .sensor = value->sensor,
            .signals = value->sensor || value->contacts,
            .ghost = value->ghost,
            .stuck = false,
        };
        bodies__prepare(&scene->walls, &body->mover);
    }
}

// The rows come in the order in which they were read. Contacts are found afterwards, so the scene
// gets the positions back as they were rounded.
static void write_chunk(orr_chunk *chunk) {
    bodies__system *system = chunk->context;
    bodies__scene *scene = &system->scene;
    for (uint32_t i = 0; i < chunk->count && system->written_count < scene->bodies.count; i++) {
        bodies__body *body = &scene->bodies.items[system->written_count];
        if (body->entity != chunk->entities[i]) { // It has a flaw.
            continue;
        }
        system->written_count++;
        bodies__mover *mover = &body->mover;
        bodies__vector stored = store_vector(&system->position, orr_column(chunk, POSITION), i,
                                             (bodies__vector){mover->shape.x, mover->shape.y});
        mover->shape.x = stored.x;
        mover->shape.y = stored.y;
        store_vector(&system->velocity, orr_column(chunk, VELOCITY), i, mover->velocity);

        // Body seldom changes, and a write to its column would have every row compared and summed.
        const orr_body_value *old = (const orr_body_value *)orr_column(chunk, BODY) + i;
        if (old->blocked != mover->blocked || old->grounded != mover->grounded) {
            orr_body_value results = {.blocked = mover->blocked, .grounded = mover->grounded};
            orr_set_fields(chunk->world, body->entity, system->ids.body, &results, RESULT_FIELDS);
        }
    }
}

typedef struct {
    const orr_contact *items;
    size_t count;
} contact_list;

// Emits the signal for each of `these` that is not among `those`. Both are sorted.
static void emit_missing(orr_world *world, orr_signal signal, contact_list these,
                         contact_list those) {
    size_t next = 0;
    for (size_t i = 0; i < these.count; i++) {
        const orr_contact *contact = &these.items[i];
        while (next < those.count && bodies__compare_contacts(&those.items[next], contact) < 0) {
            next++;
        }
        if (next == those.count || bodies__compare_contacts(&those.items[next], contact) != 0) {
            orr_emit(world, &(orr_event){signal, contact, .about = contact->entity});
        }
    }
}

static void signal_contacts(const bodies__system *system, orr_world *world) {
    const orr_list *kept = orr_singleton(world, system->contacts);
    contact_list old = {kept ? kept->items : NULL, kept ? kept->count / 2 : 0};
    contact_list now = {system->scene.contacts.items, system->scene.contacts.count};
    if (old.count == now.count &&
        (now.count == 0 || memcmp(old.items, now.items, now.count * sizeof(orr_contact)) == 0)) {
        return;
    }
    orr_set_singleton(world, system->contacts, &(orr_list){now.items, (uint32_t)now.count * 2});
    emit_missing(world, system->ids.contact_ended, old, now);
    emit_missing(world, system->ids.contact_began, now, old);
}

static bool step(bodies__system *system, double dt) {
    system->scene.bodies.count = 0;
    system->written_count = 0;
    system->is_out_of_memory = false;
    system->flawed = 0;
    return orr_each_chunk(system->moving, read_chunk, system) == ORR_OK &&
           orr_each_chunk(system->still, read_chunk, system) == ORR_OK &&
           !system->is_out_of_memory && bodies__step(&system->scene, dt) &&
           orr_each_chunk(system->moved, write_chunk, system) == ORR_OK &&
           bodies__find_contacts(&system->scene);
}

void bodies__run(orr_chunk *chunk) {
    bodies__system *system = chunk->context;
    if (!step(system, chunk->dt)) {
        orr_note_out_of_memory(system->sim);
        orr_fail(system->sim, "out of memory");
        return;
    }
    if (system->flawed) {
        orr_fail(system->sim, "the body of entity %" PRIu64 " is left out: %s", system->flawed,
                 system->flaw);
    }
    if (system->scene.has_more_contacts) {
        orr_fail(system->sim,
                 "bodies have more than %zu contacts to signal, and the rest are left out: narrow "
                 "the masks of sensors that overlap",
                 bodies__contact_limit(&system->scene));
    }
    signal_contacts(system, chunk->world);
}

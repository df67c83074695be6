// Keeps the clock, the trails and the prediction up with the replica.
#include "state.h"

#include <support/errors.h>

bool client__init_motion(client__motion *motion, const orr_client_desc *desc, orr_error *error) {
    for (const orr_interpolation_desc *one = desc->interpolate; one && one->component; one++) {
        client__trails trails = {0};
        if (!client__init_blend(&trails.blend, one, error)) {
            return false;
        }
        if (!ORR_PUSH(NULL, &motion->components, trails)) {
            return ORR_FAIL_MEMORY(error);
        }
    }
    return client__init_prediction(&motion->prediction, &desc->predict, error);
}

void client__free_motion(client__motion *motion) {
    for (size_t i = 0; i < motion->components.count; i++) {
        client__free_trails(&motion->components.items[i]);
    }
    ORR_FREE_ARRAY(NULL, &motion->components);
    client__free_prediction(&motion->prediction);
}

void client__restart_motion(orr_client *client) {
    client__motion *motion = &client->motion;
    motion->prediction.has_values = false;
    for (size_t i = 0; i < motion->components.count; i++) {
        motion->lacks_memory |=
            !client__restart_trails(&motion->components.items[i], orr_client_replica(client));
    }
}

// A NULL component stands for all. `status.tick` is still that of the previous state. A clock
// that starts over can step back by part of a tick, so a trail keeps one tick more than is drawn.
static void follow(orr_client *client, orr_entity entity, const char *component) {
    client__motion *motion = &client->motion;
    for (size_t i = 0; i < motion->components.count; i++) {
        client__trails *trails = &motion->components.items[i];
        if (!component || strcmp(component, trails->blend.component) == 0) {
            motion->lacks_memory |=
                !client__extend_trail(trails, orr_client_replica(client), entity,
                                      client->status.tick, client->status.drawn_tick - 1);
        }
    }
}

static void on_snapshot(void *context, bool lost) {
    orr_client *client = context;
    const orr_replica_observer *user = &client->desc.observer;
    client__restart_motion(client);
    if (user->on_snapshot) {
        user->on_snapshot(user->context, lost);
    }
}

static void on_gone(void *context, orr_entity entity, bool left) {
    orr_client *client = context;
    const orr_replica_observer *user = &client->desc.observer;
    follow(client, entity, NULL);
    if (user->on_gone) {
        user->on_gone(user->context, entity, left);
    }
}

static void on_new(void *context, orr_entity entity) {
    orr_client *client = context;
    const orr_replica_observer *user = &client->desc.observer;
    follow(client, entity, NULL);
    if (user->on_new) {
        user->on_new(user->context, entity);
    }
}

static void on_change(void *context, orr_entity entity, const char *component) {
    orr_client *client = context;
    const orr_replica_observer *user = &client->desc.observer;
    follow(client, entity, component);
    if (user->on_change) {
        user->on_change(user->context, entity, component);
    }
}

orr_replica_observer client__motion_observer(orr_client *client) {
    return client->motion.components.count == 0 && client->motion.prediction.component_count == 0
               ? client->desc.observer
               : (orr_replica_observer){on_snapshot, on_gone, on_new, on_change, client};
}

void client__correct_prediction(orr_client *client) {
    client__prediction *prediction = &client->motion.prediction;
    client__keep_inputs(prediction, client->status.applied_input + 1, UINT64_MAX);
    client->status.predicted =
        client__reconcile(prediction, orr_client_replica(client), client->status.id,
                          client->status.predicted, orr_clock_s());
}

void client__advance_motion(orr_client *client) {
    client__motion *motion = &client->motion;
    orr_client_status *status = &client->status;
    double now_s = motion->drawn_at_s = orr_clock_s();
    status->round_trip_ms = motion->clock.round_trip_s * 1000;
    status->server_tick = client__estimate_tick(&motion->clock, now_s);
    status->drawn_tick = motion->components.count
                             ? client__advance_drawn_tick(&motion->clock, now_s)
                             : (double)status->tick;
}

bool orr_client_get_drawn(const orr_client *client, orr_entity entity, const char *component,
                          void *value, size_t size) {
    if (!orr_replica_get(orr_client_replica(client), entity, component, value, size)) {
        return false;
    }
    if (entity == client->status.predicted &&
        client__draw_prediction(&client->motion.prediction, component, client->motion.drawn_at_s,
                                value)) {
        return true;
    }
    for (size_t i = 0; i < client->motion.components.count; i++) {
        const client__trails *trails = &client->motion.components.items[i];
        if (strcmp(component, trails->blend.component) == 0) {
            client__read_trail(trails, entity, client->status.drawn_tick, value);
        }
    }
    return true;
}

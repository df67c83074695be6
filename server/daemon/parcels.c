// A world's job fills parcels, and a loop empties them. They go round, so their memory is reused.
#include "state.h"

bool orr__has_free_parcels(const orr__world *world) {
    for (uint32_t i = 0; i < world->daemon->loop_count; i++) {
        if (world->routes[i].in_flight_count == PARCELS_PER_LOOP) {
            return false;
        }
    }
    return true;
}

orr__parcel *orr__parcel_for(const orr__client *client) {
    orr__route *route = &client->world->routes[client->loop->index];
    return &route->parcels[route->next];
}

void orr__pack_delivery(void *world, const orr_delivery *delivery) {
    (void)world;
    orr__parcel *parcel = orr__parcel_for(delivery->owner);
    if (!ORR_RESERVE(NULL, &parcel->buffers, parcel->buffers.count + delivery->buffer_count) ||
        !ORR_PUSH(NULL, &parcel->deliveries, *delivery)) {
        parcel->incomplete = true;
        return;
    }
    for (size_t i = 0; i < delivery->buffer_count; i++) {
        parcel->buffers.items[parcel->buffers.count++] = orr_shared_retain(delivery->buffers[i]);
    }
}

void orr__send_parcels(orr__world *world) {
    for (uint32_t i = 0; i < world->daemon->loop_count; i++) {
        orr__route *route = &world->routes[i];
        orr__parcel *parcel = &route->parcels[route->next];
        if (parcel->deliveries.count > 0 || !STAILQ_EMPTY(&parcel->departures) || parcel->incomplete) {
            route->next = (route->next + 1) % PARCELS_PER_LOOP;
            route->in_flight_count++;
            orr__retain_world(world);
            orr__post_parcel(&world->daemon->loops[i], parcel);
        }
    }
}

static void refuse_all(orr__loop *loop, const orr__world *world) {
    orr__client *client;
    TAILQ_FOREACH(client, &loop->clients, link) {
        if (client->world == world) {
            orr__refuse(client, &(orr_error){ORR_NO_MEMORY, "the server ran out of memory"});
        }
    }
}

void orr__open_parcel(orr__loop *loop, orr__parcel *parcel) {
    orr__world *world = parcel->world;
    if (parcel->incomplete) {
        refuse_all(loop, world);
    }
    for (size_t i = 0, next_buffer = 0; i < parcel->deliveries.count; i++) {
        orr_delivery *delivery = &parcel->deliveries.items[i];
        delivery->buffers = delivery->buffer_count ? &parcel->buffers.items[next_buffer] : NULL;
        next_buffer += delivery->buffer_count;
        orr__hand_over(delivery);
    }
    for (size_t i = 0; i < parcel->buffers.count; i++) {
        orr_shared_release(parcel->buffers.items[i]);
    }
    for (orr__letter *letter; (letter = STAILQ_FIRST(&parcel->departures)) != NULL;) {
        STAILQ_REMOVE_HEAD(&parcel->departures, link);
        orr__free_client(letter->client);
    }
    parcel->deliveries.count = 0;
    parcel->buffers.count = 0;
    parcel->incomplete = false;
    if (world->routes[loop->index].in_flight_count-- == PARCELS_PER_LOOP) {
        orr__wake_job(world->daemon->pool, &world->job);
    }
    orr__release_world(world);
}

void orr__init_parcels(orr__world *world) {
    for (size_t i = 0; i < (size_t)world->daemon->loop_count * PARCELS_PER_LOOP; i++) {
        orr__parcel *parcel = &world->routes[i / PARCELS_PER_LOOP].parcels[i % PARCELS_PER_LOOP];
        parcel->world = world;
        STAILQ_INIT(&parcel->departures);
    }
}

void orr__free_parcels(orr__world *world) {
    for (size_t i = 0; i < (size_t)world->daemon->loop_count * PARCELS_PER_LOOP; i++) {
        orr__parcel *parcel = &world->routes[i / PARCELS_PER_LOOP].parcels[i % PARCELS_PER_LOOP];
        ORR_FREE_ARRAY(NULL, &parcel->deliveries);
        ORR_FREE_ARRAY(NULL, &parcel->buffers);
    }
}

// A world's job fills parcels, and a loop empties them. They go round, so their memory is reused.
#include "state.h"

#include <support/prefetch.h>

bool daemon__has_free_parcels(const daemon__world *world) {
    for (uint32_t i = 0; i < world->daemon->loop_count; i++) {
        if (world->routes[i].in_flight_count == PARCELS_PER_LOOP) {
            return false;
        }
    }
    return true;
}

daemon__parcel *daemon__parcel_for(const daemon__client *client) {
    daemon__route *route = &client->world->routes[client->loop->index];
    return &route->parcels[route->next];
}

void daemon__pack_delivery(void *world, const orr_delivery *delivery) {
    (void)world;
    daemon__parcel *parcel = daemon__parcel_for(delivery->owner);
    if (!ORR_RESERVE(NULL, &parcel->buffers, parcel->buffers.count + delivery->buffer_count) ||
        !ORR_PUSH(NULL, &parcel->deliveries, *delivery)) {
        parcel->incomplete = true;
        return;
    }
    for (size_t i = 0; i < delivery->buffer_count; i++) {
        parcel->buffers.items[parcel->buffers.count++] = orr_shared_retain(delivery->buffers[i]);
    }
}

void daemon__send_parcels(daemon__world *world) {
    for (uint32_t i = 0; i < world->daemon->loop_count; i++) {
        daemon__route *route = &world->routes[i];
        daemon__parcel *parcel = &route->parcels[route->next];
        if (parcel->deliveries.count > 0 || !STAILQ_EMPTY(&parcel->returned) ||
            parcel->incomplete) {
            route->next = (route->next + 1) % PARCELS_PER_LOOP;
            route->in_flight_count++;
            daemon__retain_world(world);
            daemon__post_parcel(&world->daemon->loops[i], parcel);
        }
    }
}

static void refuse_all(daemon__loop *loop, const daemon__world *world) {
    daemon__client *client;
    TAILQ_FOREACH(client, &loop->clients, link) {
        if (client->world == world) {
            daemon__refuse(client, &(orr_error){ORR_NO_MEMORY, "the server ran out of memory"});
        }
    }
}

// What the next writes need arrives while the kernel is busy with this one.
static void prefetch_after(const daemon__parcel *parcel, size_t index, size_t next_buffer) {
    if (index + 2 < parcel->deliveries.count) {
        const daemon__client *next = parcel->deliveries.items[index + 1].owner;
        orr_prefetch_bytes(parcel->deliveries.items[index + 2].owner, sizeof *next);
        orr_prefetch_bytes(next->connection, 2 * ORR_CACHE_LINE_BYTES);
    }
    if (next_buffer < parcel->buffers.count) {
        orr_prefetch_bytes(parcel->buffers.items[next_buffer], 3 * ORR_CACHE_LINE_BYTES);
    }
}

// A client has a second delivery in a parcel only if that closes it, so the others may overtake.
static void hand_over_some(const daemon__parcel *parcel, bool answers) {
    for (size_t i = 0, next_buffer = 0; i < parcel->deliveries.count; i++) {
        orr_delivery *delivery = &parcel->deliveries.items[i];
        delivery->buffers = delivery->buffer_count ? &parcel->buffers.items[next_buffer] : NULL;
        next_buffer += delivery->buffer_count;
        if ((delivery->answered_count > 0 && !delivery->close) == answers) {
            prefetch_after(parcel, i, next_buffer);
            daemon__hand_over(delivery);
        }
    }
}

void daemon__open_parcel(daemon__loop *loop, daemon__parcel *parcel) {
    daemon__world *world = parcel->world;
    if (parcel->incomplete) {
        refuse_all(loop, world);
    }
    // Those who are waiting for an answer go first.
    hand_over_some(parcel, true);
    hand_over_some(parcel, false);
    for (size_t i = 0; i < parcel->buffers.count; i++) {
        orr_shared_release(parcel->buffers.items[i]);
    }
    for (daemon__letter *letter; (letter = STAILQ_FIRST(&parcel->returned)) != NULL;) {
        STAILQ_REMOVE_HEAD(&parcel->returned, link);
        if (letter->kind == MATCHED) {
            daemon__send_to_match(letter);
        } else {
            daemon__free_client(letter->client);
        }
    }
    parcel->deliveries.count = 0;
    parcel->buffers.count = 0;
    parcel->incomplete = false;
    if (world->routes[loop->index].in_flight_count-- == PARCELS_PER_LOOP) {
        daemon__wake_job(world->daemon->pool, &world->job);
    }
    daemon__release_world(world);
}

void daemon__init_parcels(daemon__world *world) {
    for (size_t i = 0; i < (size_t)world->daemon->loop_count * PARCELS_PER_LOOP; i++) {
        daemon__parcel *parcel = &world->routes[i / PARCELS_PER_LOOP].parcels[i % PARCELS_PER_LOOP];
        parcel->world = world;
        STAILQ_INIT(&parcel->returned);
    }
}

void daemon__free_parcels(daemon__world *world) {
    for (size_t i = 0; i < (size_t)world->daemon->loop_count * PARCELS_PER_LOOP; i++) {
        daemon__parcel *parcel = &world->routes[i / PARCELS_PER_LOOP].parcels[i % PARCELS_PER_LOOP];
        ORR_FREE_ARRAY(NULL, &parcel->deliveries);
        ORR_FREE_ARRAY(NULL, &parcel->buffers);
    }
}

#include "rig.h"

#include <support/errors.h>

static uint64_t number_at(const msgpack_object *map, const char *key) {
    uint64_t value = 0;
    orr_as_unsigned(orr_get_key(map, key), &value);
    return value;
}

static orr_status code_of(const msgpack_object *error) {
    orr_string name = orr_as_string(orr_get_key(error, "code"));
    return error ? orr_status_named(name.text, name.size) : ORR_OK;
}

static void on_ack(client *user, const msgpack_object *message) {
    const msgpack_object *result = orr_get_key(message, "result");
    user->acked_seq = number_at(message, "seq");
    user->ack_tick = number_at(message, "tick");
    user->ack_error = code_of(orr_get_key(message, "error"));
    user->ack_total = number_at(result, "total") + orr_item_count(result);
    CHECK(!user->snapshot_count || orr_replica_tick(user->replica) >= user->ack_tick,
          "an ack came before the state that shows it");
    if (user->rig->on_ack) {
        user->rig->on_ack(user);
    }
}

static void on_message(void *context, orr_bytes bytes, const msgpack_object *message) {
    client *user = context;
    const msgpack_object *type = orr_get_key(message, "t");
    bool is_state = orr_is_text(type, "snapshot") || orr_is_text(type, "delta");
    CHECK(!user->between_parts || is_state || orr_is_text(type, "pong") ||
              orr_is_text(type, "error"),
          "a message came between two parts");
    user->between_parts =
        is_state ? orr_is_true(orr_get_key(message, "more")) : user->between_parts;
    orr_error error;
    CHECK(orr_decode(user->decoder, bytes.data, bytes.size, message, &error), "%s", error.message);
    if (orr_is_text(type, "welcome")) {
        user->id = (uint32_t)number_at(message, "client");
        user->welcomed_seq = number_at(message, "seq");
        user->welcomed_input = number_at(message, "input");
    } else if (is_state) {
        user->applied_input = number_at(message, "input");
    } else if (orr_is_text(type, "finished")) {
        CHECK(number_at(message, "tick") == orr_replica_tick(user->replica),
              "the finish came before the last state");
        user->finished_count++;
    } else if (orr_is_text(type, "wait")) {
        user->wait_count++;
    } else if (orr_is_text(type, "redirect")) {
        user->redirected = true;
    } else if (orr_is_text(type, "ack")) {
        on_ack(user, message);
    } else if (orr_is_text(type, "error")) {
        user->error = code_of(message);
    }
}

static void release_unread(client *user) {
    for (size_t i = 0; i < user->unread.count; i++) {
        orr_shared_release(user->unread.items[i]);
    }
    ORR_FREE_ARRAY(NULL, &user->unread);
}

static void deliver(void *context, const orr_delivery *delivery) {
    (void)context;
    client *user = delivery->owner;
    for (size_t i = 0; i < delivery->buffer_count; i++) {
        CHECK(!user->closed, "bytes came after the close");
        each_message(delivery->buffers[i]->data, delivery->buffers[i]->size, on_message, user);
        user->received_bytes += delivery->buffers[i]->size;
        user->backlog_bytes += user->stalled ? delivery->buffers[i]->size : 0;
        CHECK(!user->stalled ||
                  ORR_PUSH(NULL, &user->unread, orr_shared_retain(delivery->buffers[i])),
              "out of memory");
    }
    user->closed |= delivery->close;
}

orr_sim *start_sim(const orr_sim_desc *game) {
    orr_error error;
    orr_sim *sim = orr_create_sim(game, &error);
    cr_assert(sim && orr_start_sim(sim, &error), "%s", error.message);
    return sim;
}

rig *create_unloaded_rig(orr_host_limits limits) {
    rig *test = calloc(1, sizeof *test);
    limits.grace_seconds = limits.grace_seconds > 0 ? limits.grace_seconds : 10;
    limits.max_players = limits.max_players ? limits.max_players : 1000;
    limits.max_backlog_bytes = limits.max_backlog_bytes ? limits.max_backlog_bytes : 1 << 20;
    test->limits = limits;
    test->carryovers = orr_create_carryovers();
    test->now_ns = 1000 * SECOND_NS;
    return test;
}

void load_rig(rig *test, orr_sim *sim) {
    test->sim = sim;
    test->world = orr_sim_world(sim);
    test->live = orr_create_live(sim, &(orr_error){0});
    test->host = orr_create_host(&(orr_host_desc){
        test->name ? test->name : "main", test->live, .send = test->send, .limits = test->limits,
        .carryovers = test->carryovers, .deliver = deliver});
}

void unload_rig(rig *test) {
    orr_destroy_host(test->host);
    orr_destroy_live(test->live);
    test->host = NULL;
    test->live = NULL;
    for (size_t i = 0; i < test->clients.count; i++) {
        test->clients.items[i]->peer = NULL;
    }
}

rig *create_rig(const orr_sim_desc *game, orr_host_limits limits) {
    rig *test = create_unloaded_rig(limits);
    load_rig(test, start_sim(game));
    run_host(test);
    return test;
}

void destroy_rig(rig *test) {
    unload_rig(test);
    orr_destroy_carryovers(test->carryovers);
    for (size_t i = 0; i < test->clients.count; i++) {
        client *user = test->clients.items[i];
        orr_destroy_decoder(user->decoder);
        release_unread(user);
        ORR_FREE_ARRAY(NULL, &user->events);
        ORR_FREE_ARRAY(NULL, &user->left);
        free(user);
    }
    ORR_FREE_ARRAY(NULL, &test->clients);
    free(test);
}

void run_host(rig *test) {
    test->due_ns = orr_run_host(test->host, test->now_ns);
    for (size_t i = 0; i < test->clients.count; i++) {
        client *user = test->clients.items[i];
        if (user->peer && user->stalled) {
            orr_host_backlog(user->peer, user->backlog_bytes);
        }
    }
}

void run_ticks(rig *test, uint64_t count) {
    uint64_t last = orr_current_tick(test->world) + count;
    while (orr_current_tick(test->world) < last) {
        test->now_ns = ORR_MAX(test->now_ns, test->due_ns);
        run_host(test);
    }
}

void run_for(rig *test, uint64_t duration_ns) {
    uint64_t end_ns = test->now_ns + duration_ns;
    for (run_host(test); test->due_ns <= end_ns && test->now_ns <= end_ns; run_host(test)) {
        test->now_ns = ORR_MAX(test->now_ns, test->due_ns);
    }
    test->now_ns = ORR_MAX(test->now_ns, end_ns);
}

static void on_snapshot(void *context, bool lost) {
    client *user = context;
    user->snapshot_count++;
    user->lost = lost;
}

static void on_gone(void *context, orr_entity entity, bool left) {
    client *user = context;
    CHECK(!left || ORR_PUSH(NULL, &user->left, entity), "out of memory");
}

static void on_event(void *context, orr_string name, const msgpack_object *args) {
    (void)name;
    client *user = context;
    CHECK(ORR_PUSH(NULL, &user->events, (uint32_t)number_at(args, "n")), "out of memory");
}

static void on_state(void *context) {
    ((client *)context)->state_count++;
}

client *add_client(rig *test, client options) {
    client *user = malloc(sizeof *user);
    *user = options;
    user->rig = test;
    cr_assert(ORR_PUSH(NULL, &test->clients, user));
    connect_client(user, false);
    return user;
}

orr_request *request_of(orr_buffer message) {
    orr_error error;
    orr_request *request = orr_read_request(message.data, message.size, &error);
    CHECK(request, "%s", error.message);
    orr_buffer_free(&message);
    return request;
}

void connect_client(client *user, bool resuming) {
    rig *test = user->rig;
    orr_destroy_decoder(user->decoder);
    user->decoder = orr_create_decoder(
        &(orr_decoder_desc){{on_snapshot, on_gone, .context = user}, on_event, on_state, user});
    user->replica = orr_decoded_replica(user->decoder);
    user->secret = resuming ? user->secret : ++test->last_secret;
    user->closed = user->stalled = user->between_parts = false;
    user->error = ORR_OK;
    user->snapshot_count = 0;
    user->backlog_bytes = 0;
    orr_arrival arrival = {user,
                           request_of(packed_json("{'t': 'hello', 'v': 1, 'args': %s}",
                                                  user->args ? user->args : "{}")),
                           user->encoding,
                           user->admin,
                           resuming,
                           user->guest != 0,
                           {0, user->guest},
                           .address = user->address,
                           .features.granted = user->features};
    memcpy(arrival.secret_hash + 1, &user->secret, sizeof user->secret);
    user->peer = orr_connect_peer(test->host, &arrival, test->now_ns);
    test->due_ns = test->now_ns;
}

void drop_client(client *user) {
    orr_disconnect_peer(user->rig->host, user->peer, user->rig->now_ns);
    user->peer = NULL;
    release_unread(user);
}

orr_entity player_of(const client *user) {
    return orr_player_of(user->rig->sim, user->id);
}

void set_stalled(client *user, bool stalled) {
    user->stalled = stalled;
    user->backlog_bytes = 0;
    release_unread(user);
    orr_host_backlog(user->peer, 0);
}

void say(client *user, orr_buffer message) {
    orr_host_request(user->rig->host, user->peer, request_of(message), user->rig->now_ns);
}

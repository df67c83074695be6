// A connection's life on its loop's thread: its hello, its requests, and holding it back.
#include "state.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MAX_UNANSWERED_BYTES = 16 << 20,
    CLOSE_TIMEOUT_MS = 2000,
};

static const orr_error no_memory = {ORR_NO_MEMORY, "the server ran out of memory"};

void daemon__refuse(daemon__client *client, const orr_error *error) {
    if (client->closing) {
        return;
    }
    orr_count_refusal(&client->loop->daemon->meters, error->code);
    orr_buffer message = {0};
    orr_write_error(&message, error);
    orr_shared *frame = orr_share(&message);
    if (frame) {
        orr_send(client->connection, &frame, 1);
    }
    orr_shared_release(frame);
    orr_buffer_free(&message);
    client->closing = true;
    orr_close_connection(client->connection);
}

// A client that does not read its answers is not read from either.
static void hold_back_if_ahead(const daemon__client *client) {
    size_t most_backlog_bytes = client->loop->daemon->desc->limits.max_backlog_bytes;
    orr_pause_reading(client->connection, client->matching ||
                                              client->unanswered_count >= ORR_MAX_UNACKED ||
                                              client->unanswered_bytes >= MAX_UNANSWERED_BYTES ||
                                              client->backlog_bytes > most_backlog_bytes);
}

static bool post(daemon__client *client, daemon__letter contents, bool wake) {
    daemon__letter *letter = malloc(sizeof *letter);
    if (!letter) {
        daemon__refuse(client, &no_memory);
        return false;
    }
    *letter = contents;
    letter->client = client;
    daemon__post(client->world, letter, wake);
    return true;
}

static void report_backlog(daemon__client *client, size_t backlog_bytes) {
    if (client->world && !client->closing && backlog_bytes != client->backlog_bytes) {
        client->backlog_bytes = backlog_bytes;
        post(client, (daemon__letter){.kind = BACKLOGGED, .backlog_bytes = backlog_bytes},
             backlog_bytes == 0);
        hold_back_if_ahead(client);
    }
}

void daemon__hand_over(const orr_delivery *delivery) {
    daemon__client *client = delivery->owner;
    if (!client->closing && client->matching) {
        client->matching = false;
        hold_back_if_ahead(client);
    }
    if (!client->closing && delivery->buffer_count > 0) {
        report_backlog(client,
                       orr_send(client->connection, delivery->buffers, delivery->buffer_count));
    }
    if (!client->closing && delivery->answered_count > 0) {
        client->unanswered_count -= delivery->answered_count;
        client->unanswered_bytes -= delivery->answered_bytes;
        hold_back_if_ahead(client);
    }
    if (!client->closing && delivery->close) {
        client->closing = true;
        orr_close_connection(client->connection);
    }
}

static bool admit(daemon__client *client, orr_request *request, orr_arrival *arrival,
                  orr_error *error) {
    daemon__state *daemon = client->loop->daemon;
    arrival->owner = client;
    arrival->hello = request;
    orr_hello hello;
    if (!orr_read_hello(request, &hello, error) ||
        (daemon->phase == LOADING && !daemon__check_phase(daemon, error)) ||
        !daemon__authenticate(&daemon->auth, &hello, arrival, error)) {
        return false;
    }
    if (!arrival->admin && !arrival->resuming && !daemon__check_phase(daemon, error)) {
        return false;
    }
    if (!arrival->admin && daemon->connection_count > daemon->desc->max_connections) {
        return ORR_FAIL(error, ORR_FULL, "the server is full: it takes %u connections",
                        daemon->desc->max_connections);
    }
    client->playing = !arrival->admin && !arrival->spectator && !daemon->desc->playback;
    arrival->encoding = hello.encoding;
    client->matching = hello.match && client->playing;
    if (hello.match && (arrival->admin || arrival->spectator)) {
        return ORR_FAIL(error, ORR_FORBIDDEN, "%s is not a player: name a world, not a match",
                        arrival->admin ? "an admin" : "a spectator");
    }
    if (client->matching) {
        return true;
    }
    orr_string name = hello.world.text ? hello.world : orr_text("main");
    client->world = daemon__find_world(daemon, name, client->playing && !arrival->resuming, error);
    return client->world != NULL;
}

// Takes over the letter, unless it fails.
static bool send_to_match(daemon__letter *letter, orr_error *error) {
    daemon__client *client = letter->client;
    daemon__world *world = daemon__find_match(client->loop->daemon, letter->arrival->hello,
                                              &letter->is_founder, error);
    if (!world) {
        return false;
    }
    if (client->world) {
        daemon__release_world(client->world);
    }
    client->world = world;
    hold_back_if_ahead(client);
    daemon__post(world, letter, true);
    return true;
}

void daemon__match_again(daemon__letter *letter) {
    orr_error error = {0};
    if (letter->client->closing || !send_to_match(letter, &error)) {
        daemon__refuse(letter->client, &error);
        orr_destroy_request(letter->arrival->hello);
        free(letter->arrival);
        free(letter);
    }
}

static bool send_arrival(daemon__client *client, orr_arrival *arrival, orr_error *error) {
    if (!client->matching) {
        return post(client, (daemon__letter){.kind = ARRIVED, .arrival = arrival}, true);
    }
    daemon__letter *letter = malloc(sizeof *letter);
    if (letter) {
        *letter = (daemon__letter){.kind = MATCHED, .client = client, .arrival = arrival};
    }
    if (letter && send_to_match(letter, error)) {
        return true;
    }
    free(letter);
    return false;
}

// Each of these two returns whether it has passed the request on.
static bool greet(daemon__client *client, orr_request *request) {
    orr_error error = no_memory;
    orr_arrival *arrival = calloc(1, sizeof *arrival);
    if (arrival && admit(client, request, arrival, &error) &&
        send_arrival(client, arrival, &error)) {
        return true;
    }
    free(arrival);
    daemon__refuse(client, &error);
    return false;
}

static bool forward(daemon__client *client, orr_request *request) {
    orr_error error;
    if (request->type == ORR_HELLO) {
        daemon__refuse(client, &(orr_error){ORR_BAD_MESSAGE, "hello comes only once"});
        return false;
    }
    if (request->seq && request->seq <= client->last_seq) {
        orr_set_error(&error, ORR_BAD_MESSAGE, "\"seq\" must rise: got %" PRIu64 " after %" PRIu64,
                      request->seq, client->last_seq);
        daemon__refuse(client, &error);
        return false;
    }
    client->last_seq = ORR_MAX(client->last_seq, request->seq);
    client->unanswered_count++;
    client->unanswered_bytes += request->size;
    hold_back_if_ahead(client);
    // A player's command or input waits for the tick in any case.
    bool wake = (request->type != ORR_CMD && request->type != ORR_INPUT) || !client->playing;
    return post(client, (daemon__letter){.kind = REQUESTED, .request = request}, wake);
}

// What is deeper than the protocol allows has been refused before it was unpacked.
static bool check_depth(const orr_daemon_desc *desc, const orr_request *request, orr_error *error) {
    return desc->max_depth >= ORR_MAX_DEPTH ||
           orr_depth_of(&request->body.root) <= desc->max_depth ||
           ORR_FAIL(error, ORR_BAD_MESSAGE, "msgpack is nested more than %u deep", desc->max_depth);
}

static void on_message(void *owner, const uint8_t *message, size_t size) {
    daemon__client *client = owner;
    orr_error error;
    orr_request *request = orr_read_request(message, size, &error);
    orr_add_to_tally(&client->loop->message_count, 1);
    if (!request || !check_depth(client->loop->daemon->desc, request, &error)) {
        daemon__refuse(client, &error);
        orr_destroy_request(request);
    } else if (!(client->world ? forward : greet)(client, request)) {
        orr_destroy_request(request);
    }
}

static void *on_open(void *context, orr_connection *connection) {
    daemon__loop *loop = context;
    daemon__client *client = calloc(1, sizeof *client);
    if (client) {
        client->loop = loop;
        client->connection = connection;
        TAILQ_INSERT_TAIL(&loop->clients, client, link);
        loop->daemon->connection_count++;
    }
    return client;
}

static void on_fault(void *owner, const orr_error *error) {
    const daemon__client *client = owner;
    if (error->code == ORR_TOO_SLOW && client->world) { // it may never read the reason itself
        orr_log_line(client->loop->daemon->desc->log, "info", "world %s: dropped a client: %s",
                     client->world->name, error->message);
    }
    daemon__refuse(owner, error);
}

static void on_drained(void *owner) {
    report_backlog(owner, 0);
}

void daemon__free_client(daemon__client *client) {
    daemon__loop *loop = client->loop;
    TAILQ_REMOVE(&loop->clients, client, link);
    loop->daemon->connection_count--;
    if (client->world) {
        daemon__release_world(client->world);
    }
    free(client);
    daemon__finish_loop_if_done(loop);
}

static void on_close(void *owner) {
    daemon__client *client = owner;
    client->connection = NULL;
    client->closing = true;
    if (client->world) {
        client->departure = (daemon__letter){.kind = DEPARTED, .client = client};
        daemon__post(client->world, &client->departure, true);
    } else {
        daemon__free_client(client);
    }
}

orr_sockets_desc daemon__client_callbacks(daemon__loop *loop) {
    const orr_daemon_desc *desc = loop->daemon->desc;
    return (orr_sockets_desc){
        .on_open = on_open,
        .on_message = on_message,
        .on_fault = on_fault,
        .on_drained = on_drained,
        .on_close = on_close,
        .on_http = daemon__answer_http,
        .context = loop,
        .door = desc->door,
        .traffic = &loop->traffic,
        .max_message_bytes = desc->max_message_bytes,
        .hello_timeout_ms = (uint32_t)(desc->hello_timeout_seconds * 1000),
        .stall_timeout_ms = (uint32_t)(desc->stall_timeout_seconds * 1000),
        .close_timeout_ms = CLOSE_TIMEOUT_MS,
    };
}

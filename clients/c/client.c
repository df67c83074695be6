// A client's life: connecting, noticing a break, and resuming.
#include "messages.h"
#include "payload.h"

#include <client/clock.h>
#include <client/schema.h>
#include <protocol/pack.h>
#include <protocol/request.h>
#include <support/errors.h>

#include <limits.h>
#include <stdlib.h>

enum {
    DEFAULT_SILENCE_TIMEOUT_MS = 15000,
    DEFAULT_RECONNECT_TIMEOUT_MS = 30000,
    FIRST_BACKOFF_MS = 50,
    LONGEST_BACKOFF_MS = 2000,
};

// A message that is nothing but its type, or has an `id` too.
static void send_short(orr_client *client, const char *type, bool with_id) {
    orr_buffer message = {0};
    orr_pack_map(&message, with_id ? 2 : 1);
    orr_put_text(&message, "t", type);
    if (with_id) {
        orr_put_unsigned(&message, "id", 0);
    }
    orr_link_send(&client->link, &message);
    orr_flush_link(&client->link);
    orr_buffer_free(&message);
}

// Saying hello

static void add_hello_text(orr_client *client, const char *key, const char *text) {
    if (text) {
        orr_put_text(&client->hello_keys, key, text);
        client->hello_key_count++;
    }
}

static bool prepare_hello(orr_client *client, const orr_client_desc *desc, orr_error *error) {
    add_hello_text(client, "t", "hello");
    orr_put_unsigned(&client->hello_keys, "v", ORR_PROTOCOL_VERSION);
    client->hello_key_count++;
    add_hello_text(client, "encoding", desc->plain ? "plain" : "packed");
    add_hello_text(client, "world", desc->world);
    add_hello_text(client, "token", desc->token);
    add_hello_text(client, "guest", desc->guest);
    if (!orr_has_payload(desc->args)) {
        return true;
    }
    orr_pack_text(&client->hello_keys, "args");
    client->hello_key_count++;
    return orr_pack_payload(&client->hello_keys, desc->args, error) || ORR_FAIL_IN(error, "args");
}

static bool dial(orr_client *client, orr_error *error) {
    if (!orr_open_link(&client->link, client->places, error)) {
        return false;
    }
    bool resumes = client->status.phase == ORR_CLIENT_RESUMING;
    orr_buffer hello = {0};
    orr_pack_map(&hello, client->hello_key_count + resumes);
    orr_pack_buffer(&hello, &client->hello_keys);
    if (resumes) {
        orr_pack_text(&hello, "resume");
        orr_pack_buffer(&hello, &client->session);
    }
    orr_link_send(&client->link, &hello);
    orr_buffer_free(&hello);
    return true;
}

// Breaks

// The others would only happen again.
static bool may_pass(orr_status code) {
    return code == ORR_IO_FAILED || code == ORR_TOO_SLOW || code == ORR_SHUTTING_DOWN;
}

// Between half the backoff and all of it, so that clients that broke together return apart.
static uint32_t next_delay_ms(orr_client *client) {
    uint32_t half_ms = client->backoff_ms / 2;
    client->backoff_ms = ORR_MIN(client->backoff_ms * 2, LONGEST_BACKOFF_MS);
    return half_ms + (uint32_t)(orr_clock_us() % (half_ms + 1));
}

static void handle_break(orr_client *client, const orr_error *cause) {
    orr_client_status *status = &client->status;
    uint64_t now_ms = orr_clock_ms();
    orr_close_link(&client->link);
    orr_rewind_pending(&client->pending);
    if (!may_pass(cause->code) || client->session.size == 0) {
        client->failure = *cause;
        status->phase = ORR_CLIENT_ENDED;
        return;
    }
    if (status->phase == ORR_CLIENT_CONNECTED) {
        client->failure = *cause;
        client->give_up_at_ms = now_ms + client->desc.reconnect_timeout_ms;
        client->backoff_ms = FIRST_BACKOFF_MS;
        status->phase = ORR_CLIENT_RESUMING;
    }
    client->retry_at_ms = now_ms + next_delay_ms(client);
}

static void give_up(orr_client *client) {
    orr_close_link(&client->link);
    orr_prefix_error(&client->failure, "could not resume within %u ms",
                     client->desc.reconnect_timeout_ms);
    client->status.phase = ORR_CLIENT_ENDED;
}

// Silence

static uint64_t silent_at_ms(const orr_client *client) {
    return client->link.heard_at_ms + client->desc.silence_timeout_ms;
}

// Halfway to the timeout we ask for a pong: a player who joins a paused world is sent nothing.
static uint64_t ping_at_ms(const orr_client *client) {
    bool may_ping = client->status.phase == ORR_CLIENT_CONNECTED &&
                    client->pinged_at_ms <= client->link.heard_at_ms;
    return may_ping ? client->link.heard_at_ms + client->desc.silence_timeout_ms / 2 : UINT64_MAX;
}

static bool check_silence(orr_client *client, uint64_t now_ms, orr_error *error) {
    if (now_ms >= ping_at_ms(client)) {
        client->pinged_at_ms = now_ms;
        send_short(client, "ping", true);
    }
    return now_ms < silent_at_ms(client) ||
           ORR_FAIL(error, ORR_IO_FAILED, "%s was silent for %u ms", client->link.url.authority,
                    client->desc.silence_timeout_ms);
}

// Polling

static bool advance(orr_client *client, orr_error *error) {
    if (client->link.state == ORR_LINK_CLOSED) {
        return orr_clock_ms() < client->retry_at_ms || dial(client, error);
    }
    uint64_t now_ms = orr_clock_ms(); // before the callbacks, whose time is not the server's
    return orr_pump_link(&client->link, error) && check_silence(client, now_ms, error);
}

bool orr_client_poll(orr_client *client, orr_error *error) {
    const orr_client_status *status = &client->status;
    orr_error cause;
    if (status->phase != ORR_CLIENT_ENDED && !advance(client, &cause)) {
        handle_break(client, &cause);
    }
    if (status->phase == ORR_CLIENT_RESUMING && orr_clock_ms() >= client->give_up_at_ms) {
        give_up(client);
    }
    if (status->phase == ORR_CLIENT_ENDED) {
        *error = client->failure;
    }
    return status->phase != ORR_CLIENT_ENDED;
}

orr_client_interest orr_client_wants(const orr_client *client) {
    const orr_link *link = &client->link;
    orr_client_interest interest = {.descriptor = -1, .generation = link->generation};
    if (client->status.phase == ORR_CLIENT_ENDED) {
        interest.timeout_ms = -1;
        return interest;
    }
    uint64_t due_ms = client->retry_at_ms;
    if (link->state != ORR_LINK_CLOSED) {
        interest.descriptor = link->descriptor;
        interest.wants_write = orr_link_wants_write(link);
        due_ms = ORR_MIN(silent_at_ms(client), ping_at_ms(client));
    }
    if (client->status.phase == ORR_CLIENT_RESUMING) {
        due_ms = ORR_MIN(due_ms, client->give_up_at_ms);
    }
    uint64_t now_ms = orr_clock_ms();
    interest.timeout_ms = due_ms > now_ms ? (int)ORR_MIN(due_ms - now_ms, INT_MAX) : 0;
    return interest;
}

// Starting and ending

static bool find_server(orr_client *client, const char *url, orr_error *error) {
    if (!orr_parse_url(url, &client->link.url, error)) {
        return false;
    }
    const orr_address *address = &client->link.url.address;
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int result = getaddrinfo(address->host, address->port, &hints, &client->places);
    return result == 0 || ORR_FAIL(error, ORR_IO_FAILED, "cannot find the host \"%s\": %s",
                                   address->host, gai_strerror(result));
}

static orr_client_desc settings_of(const orr_client_desc *desc) {
    orr_client_desc settings = *desc;
    settings.url = settings.world = settings.token = settings.guest = NULL;
    settings.args = ORR_NO_PAYLOAD;
    if (settings.silence_timeout_ms == 0) {
        settings.silence_timeout_ms = DEFAULT_SILENCE_TIMEOUT_MS;
    }
    if (settings.reconnect_timeout_ms == 0) {
        settings.reconnect_timeout_ms = DEFAULT_RECONNECT_TIMEOUT_MS;
    }
    return settings;
}

orr_client *orr_connect(const orr_client_desc *desc, orr_error *error) {
    orr_client *client = calloc(1, sizeof *client);
    if (!client) {
        (void)ORR_FAIL_MEMORY(error);
        return NULL;
    }
    client->desc = settings_of(desc);
    client->link.on_message = orr_handle_message;
    client->link.context = client;
    orr_init_pending(&client->pending);
    orr_init_acks(&client->acks);
    client->decoder = orr_create_client_decoder(client);
    if ((client->decoder || ORR_FAIL_MEMORY(error)) && prepare_hello(client, desc, error) &&
        find_server(client, desc->url ? desc->url : ORR_DEFAULT_URL, error)) {
        return client; // the first poll dials
    }
    orr_disconnect(client);
    return NULL;
}

void orr_disconnect(orr_client *client) {
    if (!client) {
        return;
    }
    if (client->link.state == ORR_LINK_OPEN) {
        send_short(client, "bye", false);
    }
    orr_close_link(&client->link);
    if (client->places) {
        freeaddrinfo(client->places);
    }
    orr_buffer_free(&client->hello_keys);
    orr_buffer_free(&client->session);
    orr_destroy_decoder(client->decoder);
    orr_free_pending(&client->pending);
    orr_free_acks(&client->acks);
    free(client);
}

// Looking at it

const orr_client_status *orr_client_get_status(const orr_client *client) {
    return &client->status;
}

orr_replica *orr_client_replica(const orr_client *client) {
    return orr_decoded_replica(client->decoder);
}

const orr_schema *orr_client_schema(const orr_client *client) {
    return orr_decoded_schema(client->decoder);
}

const orr_type *orr_client_command(const orr_client *client, size_t index) {
    const orr_schema *schema = orr_client_schema(client);
    return schema && index < schema->commands.count ? schema->commands.items[index] : NULL;
}

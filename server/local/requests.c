#include "cells.h"
#include "inputs.h"
#include "life.h"
#include "reading.h"
#include "ticks.h"

#include <stdlib.h>

static bool set_up_agents(local__request *request) {
    local__agents *agents = &request->local->agents;
    if (!local__describe_agents(agents, request->keys, request->error) ||
        !local__bind_agents(agents, request->local->sim, request->error)) {
        return false;
    }
    local__pack_spaces(agents, request->value);
    return true;
}

static const struct {
    const char *name;
    bool (*run)(local__request *request);
    bool needs_no_world;
} requests[] = {
    {"tick", local__tell_tick},
    {"input", local__send_input},
    {"command", local__send_command},
    {"array", local__read_array},
    {"get", local__read_component},
    {"count", local__count},
    {"cells", local__read_cells},
    {"set_cells", local__write_cells},
    {"edit", local__edit},
    {"admin_command", local__send_admin_command},
    {"join", local__join},
    {"leave", local__leave},
    {"player", local__read_player},
    {"watch", local__watch},
    {"events", local__read_events},
    {"measurements", local__read_measurements},
    {"hash", local__tell_hash},
    {"status", local__tell_status},
    {"schema", local__tell_schema},
    {"agents", set_up_agents},
    {"reset", local__reset},
    {"save", local__save},
    {"record", local__record},
    {"stop_recording", local__stop_recording},
    {"open", local__open, true},
    {"fork", local__fork, true},
    {"close", local__close, true},
};

static bool dispatch(local__request *request) {
    const msgpack_object *name = local__key(request, "do");
    for (size_t i = 0; i < ORR_COUNT_OF(requests); i++) {
        if (orr_is_text(name, requests[i].name)) {
            return (requests[i].needs_no_world ||
                    local__check_open(request->local, request->error)) &&
                   requests[i].run(request);
        }
    }
    return ORR_FAIL(request->error, ORR_BAD_VERSION,
                    "the library has no request %s: it is of another version than the package",
                    orr_describe_object(name).text);
}

// A recording could not be read back with a larger input than a client may send.
static bool carry_out(orr_local *local, orr_local *source, const uint8_t *bytes, size_t size,
                      orr_local_reply *reply) {
    orr_unpacked keys;
    size_t max_values = local->recording ? ORR_MAX_CLIENT_VALUES : SIZE_MAX;
    if (!orr_unpack(bytes, size, max_values, &keys, &reply->error)) {
        return false;
    }
    local__request request = {local,        source,    &keys.root,   &reply->value,
                              &reply->rows, keys.zone, &reply->error};
    bool done = dispatch(&request);
    orr_free_unpacked(&keys);
    return done && (!(reply->value.failed || reply->rows.failed) || ORR_FAIL_MEMORY(&reply->error));
}

static bool claim_and_carry_out(orr_local *local, orr_local *source, const uint8_t *bytes,
                                size_t size, orr_local_reply *reply) {
    if (!local__claim(local, &reply->error)) {
        return false;
    }
    bool done = carry_out(local, source, bytes, size, reply);
    local__release(local);
    return done;
}

bool orr_ask_local(orr_local *local, orr_local *source, const uint8_t *request, size_t size,
                   orr_local_reply *reply) {
    if (!source) {
        return claim_and_carry_out(local, NULL, request, size, reply);
    }
    if (!local__claim(source, &reply->error)) {
        return false;
    }
    bool done = local__check_open(source, &reply->error) &&
                claim_and_carry_out(local, source, request, size, reply);
    local__release(source);
    return done;
}

void orr_free_local_reply(orr_local_reply *reply) {
    orr_buffer_free(&reply->value);
    orr_buffer_free(&reply->rows);
}

orr_local *orr_create_local(void) {
    orr_local *local = calloc(1, sizeof *local);
    if (local) {
        local->mistakes.world = "main";
    }
    return local;
}

void orr_destroy_local(orr_local *local) {
    orr_error error;
    if (local && !local__close(&(local__request){local, .error = &error})) {
        orr_log_line(ORR_TEXT_LOG, "error", "%s", error.message);
    }
    free(local);
}

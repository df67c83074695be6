#include "inputs.h"
#include "ticks.h"

#include <protocol/pack.h>
#include <sim/admin.h>
#include <support/limits.h>

static bool check_args(const local__request *request, orr_signature signature) {
    const void *args = orr_read_fields(&(orr_value_reader){request->zone}, signature.type,
                                       local__key(request, "args"), NULL, request->error);
    return args && orr_check_limits(signature.type, signature.limits, args, request->error);
}

static bool apply(const local__request *request, const orr_input *input) {
    if (!local__apply(request->local, input, request->error)) {
        return false;
    }
    orr_pack_buffer(request->value, &request->local->result);
    return true;
}

static orr_bytes bytes_of(const local__request *request, const char *key) {
    const msgpack_object *bytes = local__key(request, key);
    return orr_is(bytes, MSGPACK_OBJECT_BIN)
               ? (orr_bytes){(const uint8_t *)bytes->via.bin.ptr, bytes->via.bin.size}
               : (orr_bytes){0};
}

bool local__join(local__request *request) {
    const orr_sim *sim = request->local->sim;
    orr_bytes identity = bytes_of(request, "identity");
    orr_input join = {ORR_INPUT_JOIN, .args = local__key(request, "args"),
                      .identity = identity.size == ORR_IDENTITY_BYTES ? identity.data : NULL,
                      .claims = bytes_of(request, "claims")};
    join.client = join.identity ? orr_remembered_client(sim, join.identity) : 0;
    join.client = join.client ? join.client : orr_last_client(sim) + 1;
    if (!check_args(request, (orr_signature){orr_join_type(sim), orr_join_limits(sim)}) ||
        !local__apply(request->local, &join, request->error)) {
        return false;
    }
    orr_pack_unsigned(request->value, join.client);
    return true;
}

// Returns 0 on failure.
static uint32_t present_client(const local__request *request) {
    uint32_t client = (uint32_t)local__number(request, "client", 0);
    if (!orr_is_present(request->local->sim, client)) {
        orr_set_error(request->error, ORR_FORBIDDEN, "player %u is not in this world", client);
        return 0;
    }
    return client;
}

bool local__leave(local__request *request) {
    uint32_t client = present_client(request);
    return client && apply(request, &(orr_input){ORR_INPUT_LEAVE, client});
}

static bool run_command(const local__request *request, uint32_t client) {
    orr_input input = {ORR_INPUT_COMMAND, client, local__key(request, "args"),
                       local__key(request, "name")};
    const orr_command *command =
        orr_find_command_of(request->local->sim, client, orr_as_string(input.name), request->error);
    return command && check_args(request, (orr_signature){command->args, command->limits}) &&
           apply(request, &input);
}

bool local__send_command(local__request *request) {
    uint32_t client = present_client(request);
    return client && run_command(request, client);
}

bool local__send_admin_command(local__request *request) {
    return run_command(request, ORR_ADMIN_CLIENT);
}

bool local__send_input(local__request *request) {
    const orr_sim *sim = request->local->sim;
    orr_signature signature = orr_input_signature(sim);
    if (!signature.type) {
        return ORR_FAIL(request->error, ORR_BAD_ARGS,
                        "this game has no input stream: send commands");
    }
    uint32_t client = present_client(request);
    return client && check_args(request, signature) &&
           apply(request, &(orr_input){ORR_INPUT_STREAM, client, local__key(request, "args"),
                                       .number = orr_input_number(sim, client) + 1});
}

bool local__edit(local__request *request) {
    return apply(request, &(orr_input){ORR_INPUT_EDIT, .args = local__key(request, "ops")});
}

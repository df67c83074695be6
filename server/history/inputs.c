#include "edit.h"

#include <history/inputs.h>
#include <protocol/fields.h>
#include <protocol/pack.h>
#include <support/errors.h>
#include <support/memory.h>
#include <support/text.h>

static const char *const kind_names[] = {"join", "leave", "cmd", "edit"};

static const orr_command *find_command(const orr_sim *sim, const msgpack_object *name,
                                       orr_error *error) {
    size_t count;
    const orr_command *commands = orr_sim_commands(sim, &count);
    for (size_t i = 0; i < count; i++) {
        if (orr_is_text(name, commands[i].args->name)) {
            return &commands[i];
        }
    }
    orr_suggestion suggestion = {.wanted = orr_as_string(name)};
    for (size_t i = 0; i < count; i++) {
        orr_consider(&suggestion, commands[i].args->name);
    }
    if (suggestion.wanted.text) {
        orr_set_error(error, ORR_UNKNOWN_COMMAND, "unknown command %s%s",
                      orr_describe_object(name).text, suggestion.hint);
    } else {
        orr_set_error(error, ORR_BAD_ARGS, "\"name\" must be a command's name, not %s",
                      orr_describe_object(name).text);
    }
    return NULL;
}

static void write_reply(void *context, const orr_type *type, const void *value) {
    orr_buffer_clear(context);
    orr_pack_fields(context, type, value, 0);
}

bool orr_apply_input(orr_sim *sim, const orr_input *input, msgpack_zone *zone, orr_buffer *result,
                     orr_error *error) {
    orr_value_reader reader = {.zone = zone};
    msgpack_zone_clear(zone);
    orr_buffer_clear(result);
    if (input->kind == ORR_INPUT_COMMAND) {
        const orr_command *command = find_command(sim, input->name, error);
        const void *args =
            command ? orr_read_fields(&reader, command->args, input->args, NULL, error) : NULL;
        return args && orr_run_command(sim, command, input->client, args,
                                       (orr_reply_writer){write_reply, result}, error);
    }
    if (input->kind == ORR_INPUT_JOIN) {
        // A game that declares no arguments has no use for what a client passes.
        const orr_type *type = orr_join_type(sim);
        const msgpack_object *given = type->field_count ? input->args : NULL;
        const void *args = orr_read_fields(&reader, type, given, NULL, error);
        return args && orr_join(sim, input->client, input->identity, args, error);
    }
    if (input->kind == ORR_INPUT_LEAVE) {
        orr_leave(sim, input->client);
        return true;
    }
    return history__apply_edit(sim, input->args, zone, result, error);
}

void orr_pack_input(orr_buffer *out, const orr_input *input) {
    orr_pack_array(out, 4);
    orr_pack_text(out, kind_names[input->kind]);
    orr_pack_unsigned(out, input->client);
    if (input->identity) {
        orr_pack_binary(out, input->identity, ORR_IDENTITY_BYTES);
    } else {
        orr_pack_object(out, input->name);
    }
    // As bytes, so that a message of the greatest depth does not make its record too deep.
    orr_buffer args = {0};
    orr_pack_object(&args, input->args);
    orr_pack_binary(out, args.data, args.size);
    out->failed |= args.failed;
    orr_buffer_free(&args);
}

bool orr_read_input(const msgpack_object *object, orr_input *input, orr_unpacked *args,
                    orr_error *error) {
    size_t kind = 0;
    while (kind < ORR_COUNT_OF(kind_names) &&
           !orr_is_text(orr_get_item(object, 0), kind_names[kind])) {
        kind++;
    }
    uint64_t client;
    const msgpack_object *detail = orr_get_item(object, 2);
    const msgpack_object *bytes = orr_get_item(object, 3);
    if (kind == ORR_COUNT_OF(kind_names) || !orr_as_unsigned(orr_get_item(object, 1), &client) ||
        !orr_is(bytes, MSGPACK_OBJECT_BIN)) {
        return ORR_FAIL(error, ORR_DAMAGED, "an input is not understood");
    }
    *input = (orr_input){(orr_input_kind)kind, (uint32_t)client, &args->root, detail};
    if (orr_is(detail, MSGPACK_OBJECT_BIN) && detail->via.bin.size == ORR_IDENTITY_BYTES) {
        input->identity = (const uint8_t *)detail->via.bin.ptr;
    }
    return orr_unpack((const uint8_t *)bytes->via.bin.ptr, bytes->via.bin.size,
                      ORR_MAX_CLIENT_VALUES, args, error);
}

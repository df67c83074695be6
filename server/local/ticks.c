#include "ticks.h"

#include <persistence/outputs.h>

#include <inttypes.h>

bool local__claim(orr_local *local, orr_error *error) {
    if (atomic_exchange(&local->is_in_use, true)) {
        return ORR_FAIL(error, ORR_MISUSE, "another thread is using this Sim");
    }
    local__heed_interrupts(&local->interrupt);
    return true;
}

void local__release(orr_local *local) {
    local__ignore_interrupts();
    atomic_store_explicit(&local->is_in_use, false, memory_order_release);
}

bool local__check_open(const orr_local *local, orr_error *error) {
    return local->live || ORR_FAIL(error, ORR_MISUSE, "this Sim is closed");
}

bool local__check_between_ticks(const orr_local *local, const char *action, orr_error *error) {
    return !local->in_tick || ORR_FAIL(error, ORR_MISUSE,
                                       "a join, a command or an input has begun tick %" PRIu64
                                       ", which has yet to run: step before you %s",
                                       orr_current_tick(local->world), action);
}

void local__on_game_error(const orr_error *error, void *context) {
    orr_local *local = context;
    if (local->interrupt.has_stopped_script) { // KeyboardInterrupt would hide an exception.
        orr_log_line(ORR_TEXT_LOG, "warning", "Ctrl-C has cut a script short: %s", error->message);
    }
    if (local->logs_errors) {
        orr_log_mistake(error, &local->mistakes);
    } else if (local->game_error.code == ORR_OK) {
        local->game_error = *error;
    }
}

// Fails with the game's first error since the last call, if there was one.
static bool check_game(orr_local *local, orr_error *error) {
    if (local->game_error.code == ORR_OK) {
        return true;
    }
    *error = local->game_error;
    local->game_error.code = ORR_OK;
    return false;
}

// A recording that cannot be written is given up, and is whole as far as it goes.
static bool record_frame(orr_local *local, orr_error *error) {
    bool recorded =
        !local->recording || ((orr_live_publish(local->live) || ORR_FAIL_MEMORY(error)) &&
                              orr_flush_recording(local->live, local->recording, error));
    orr_clear_events(orr_live_scene(local->live));
    if (!recorded) {
        orr_stop_recording(local->live);
        orr_close_file(local->recording);
        local->recording = NULL;
    }
    return recorded;
}

static void begin_tick(orr_local *local) {
    if (!local->in_tick) {
        orr_live_begin_tick(local->live);
        local->in_tick = true;
    }
}

bool local__can_tick(const orr_local *local) {
    return local->in_tick || !orr_is_finished(local->sim);
}

bool local__check_running(const orr_local *local, orr_error *error) {
    return local__can_tick(local) || ORR_FAIL(error, ORR_REJECTED, "the world has finished");
}

bool local__apply(orr_local *local, const orr_input *input, orr_error *error) {
    if (!local__check_running(local, error)) {
        return false;
    }
    if (input->kind != ORR_INPUT_EDIT) {
        begin_tick(local);
    }
    bool applied = orr_live_apply(local->live, input, &local->result, error);
    bool recorded = local->in_tick || record_frame(local, error);
    return check_game(local, error) && applied && recorded;
}

// A recording holds its inputs as msgpack.
static bool act_on_record(orr_local *local, orr_input input, const orr_type *type, const void *args,
                          orr_error *error) {
    orr_buffer packed = {0};
    orr_pack_fields(&packed, type, args, 0);
    orr_unpacked unpacked;
    bool applied = (!packed.failed || ORR_FAIL_MEMORY(error)) &&
                   orr_unpack(packed.data, packed.size, SIZE_MAX, &unpacked, error);
    if (applied) {
        input.args = &unpacked.root;
        applied = local__apply(local, &input, error);
        orr_free_unpacked(&unpacked);
    }
    orr_buffer_free(&packed);
    return applied;
}

static bool feed(orr_local *local, uint32_t client, const void *args, orr_error *error) {
    uint64_t number = orr_input_number(local->sim, client) + 1;
    if (local->recording) {
        return act_on_record(local, (orr_input){ORR_INPUT_STREAM, client, .number = number},
                             orr_input_signature(local->sim).type, args, error);
    }
    return orr_feed_input(local->sim, client, number, args, 0, error);
}

static bool run_command(orr_local *local, uint32_t client, const orr_command *command,
                        const void *args, orr_error *error) {
    if (local->recording) {
        orr_string text = orr_text(command->args->name);
        msgpack_object name = {MSGPACK_OBJECT_STR, .via.str = {text.size, text.text}};
        return act_on_record(local, (orr_input){ORR_INPUT_COMMAND, client, .name = &name},
                             command->args, args, error);
    }
    return orr_run_command(local->sim, command, client, args, 0, (orr_reply_writer){0}, error);
}

bool local__act(orr_local *local, uint32_t client, const orr_command *command, const void *args,
                orr_error *error) {
    begin_tick(local);
    bool applied = command ? run_command(local, client, command, args, error)
                           : feed(local, client, args, error);
    return check_game(local, error) && applied;
}

bool local__tick(orr_local *local, orr_error *error) {
    begin_tick(local);
    orr_live_finish_tick(local->live);
    local->in_tick = false;
    bool recorded = record_frame(local, error);
    if (!check_game(local, error)) {
        return ORR_FAIL_IN(error, "tick %" PRIu64, orr_current_tick(local->world));
    }
    return recorded;
}

bool local__end_recording(orr_local *local, orr_error *error) {
    bool ticked = !local->recording || !local->in_tick || local__tick(local, error);
    bool closed = !local->recording || orr_close_recording(local->live, local->recording, error);
    local->recording = NULL;
    return ticked && closed;
}

#include "hosting.h"
#include "inspection.h"

#include <host/forking.h>
#include <host/sim_options.h>
#include <protocol/pack.h>
#include <support/text.h>
#include <world/players.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    orr_host *host;
    orr_session *session;
    const orr_request *request;
    orr_error *error;
} control_call;

// Room for it was made before the control ran.
static bool begin_task(const control_call *call, host__task_kind kind, uint64_t number) {
    host__tasks *tasks = &call->host->tasks;
    ORR_ASSERT(!call->session->busy && tasks->running.count < tasks->running.capacity);
    call->session->busy = call->session->awaits_ack = true;
    tasks->running.items[tasks->running.count++] = (host__task){
        kind, number, host__tick(&call->host->source), call->session, call->request->seq};
    return true;
}

static bool fail_argument(const control_call *call, const char *key, const char *wanted) {
    return ORR_FAIL(call->error, ORR_BAD_ARGS, "\"%s\" must be %s, not %s", key, wanted,
                    orr_describe_object(orr_request_key(call->request, key)).text);
}

void orr_set_host_paused(orr_host *host, bool paused) {
    if (host->pace.paused) {
        host__restart_pace(&host->pace, host->clock.now_ns);
    }
    host->pace.paused = paused;
    host__note_pause(&host->commits, paused);
}

static bool pause_or_resume(const control_call *call) {
    orr_set_host_paused(call->host, orr_is_text(orr_request_key(call->request, "do"), "pause"));
    call->host->pace.step_until = 0;
    return true;
}

static bool step(const control_call *call) {
    orr_host *host = call->host;
    host__pace *pace = &host->pace;
    const msgpack_object *given = orr_request_key(call->request, "n");
    uint64_t count = 1;
    if (given && (!orr_as_unsigned(given, &count) || count < 1 || count > 1000000000)) {
        return fail_argument(call, "n", "a whole number from 1 to 1000000000");
    }
    if (!pace->paused) {
        orr_set_host_paused(host, true);
    }
    host__restart_pace(pace, host->clock.now_ns);
    orr_last_step *last = &call->session->step;
    uint64_t tick = host__tick(&host->source);
    if (last->seq == call->request->seq) { // It was sent again, after a recovery.
        count = ORR_MIN(count, last->last_tick - ORR_MIN(last->last_tick, tick));
    }
    pace->step_until = ORR_MAX(pace->step_until, pace->run_count) + count;
    *last = (orr_last_step){call->request->seq, tick + (pace->step_until - pace->run_count)};
    orr_note_step(&host->sessions.notes, call->session);
    return begin_task(call, STEPPING, pace->step_until);
}

static bool seek(const control_call *call) {
    const host__source *source = &call->host->source;
    uint64_t tick;
    if (!orr_as_unsigned(orr_request_key(call->request, "tick"), &tick) || tick == ORR_LAST_TICK) {
        return fail_argument(call, "tick", "a tick's number");
    }
    uint64_t reset_number = orr_reset_number(source->shown.scene->replica);
    bool found = orr_seek(source->playback, tick, call->error);
    if (reset_number != orr_reset_number(source->shown.scene->replica)) {
        host__publish(call->host);
    }
    return found;
}

static bool set_speed(const control_call *call) {
    orr_host *host = call->host;
    const msgpack_object *given = orr_request_key(call->request, "speed");
    double speed;
    if (!orr_as_double(given, &speed) || !(speed >= 0.001 && speed <= 10000)) {
        return fail_argument(call, "speed", "a number from 0.001 to 10000");
    }
    host->pace.interval_ns = 1e9 / (host->source.rate_hz * speed);
    host__restart_pace(&host->pace, host->clock.now_ns);
    return true;
}

static bool save(const control_call *call) {
    orr_host *host = call->host;
    host->commits.save_wanted = host->commits.desc.append != NULL; // The gate holds the ack.
    if (!host->desc.save) {
        return host->commits.save_wanted || ORR_FAIL(call->error, ORR_BAD_ARGS,
                                                     "this world has nowhere to be saved: start "
                                                     "the server with --save FILE or --data DIR");
    }
    orr_buffer file = {0};
    if (!orr_write_snapshot_file(host->source.live, &file, call->error) ||
        !(host->desc.save(host->desc.context, file) || ORR_FAIL_MEMORY(call->error))) {
        orr_buffer_free(&file);
        return false;
    }
    return begin_task(call, SAVING, ++host->tasks.begun_counts[SAVING]);
}

static bool reload(const control_call *call) {
    orr_host *host = call->host;
    bool lossy = false;
    if (!host->desc.reload) {
        return ORR_FAIL(call->error, ORR_FORBIDDEN,
                        "this world runs no code that could be reloaded");
    }
    return orr_read_switch(call->request, "lossy", &lossy, call->error) &&
           (host->desc.reload(host->desc.context, lossy) || ORR_FAIL_MEMORY(call->error)) &&
           begin_task(call, RELOADING, ++host->tasks.begun_counts[RELOADING]);
}

static bool may_replace_sim(const control_call *call) {
    return !call->host->replacement.next ||
           ORR_FAIL(call->error, ORR_REJECTED, "another `reset` or `set` is under way");
}

static bool set_params(const control_call *call) {
    if (!may_replace_sim(call)) {
        return false;
    }
    bool *lossy = &call->host->replacement.lossy;
    *lossy = false;
    return orr_read_switch(call->request, "lossy", lossy, call->error) &&
           host__prepare_set(call->host, call->request, call->error) &&
           begin_task(call, SETTING, 0);
}

static bool reset(const control_call *call) {
    return may_replace_sim(call) && host__prepare_reset(call->host, call->request, call->error) &&
           begin_task(call, RESETTING, 0);
}

static bool hash(const control_call *call) {
    char text[17];
    snprintf(text, sizeof text, "%016" PRIx64,
             orr_hash(orr_sim_world(call->host->source.shown.sim)));
    orr_pack_text(&call->host->result, text);
    return true;
}

static bool status(const control_call *call) {
    orr_host_status current = orr_status_of(call->host);
    orr_pack_status(&call->host->result, &current, NULL);
    return true;
}

static bool stats(const control_call *call) {
    host__pack_stats(&call->host->result, call->host);
    return true;
}

static bool profile(const control_call *call) {
    const msgpack_object *given = orr_request_key(call->request, "seconds");
    double seconds = 5;
    if (given && (!orr_as_double(given, &seconds) || !(seconds >= 0 && seconds <= 3600))) {
        return fail_argument(call, "seconds", "a number from 0 to 3600");
    }
    host__pack_profile(&call->host->result, call->host, seconds);
    return true;
}

// It stays 0 if the request has none.
static bool read_optional_number(const control_call *call, const char *key, uint64_t *number) {
    const msgpack_object *given = orr_request_key(call->request, key);
    *number = 0;
    return !given || orr_as_unsigned(given, number) || fail_argument(call, key, "a whole number");
}

static bool params(const control_call *call) {
    host__pack_params(&call->host->result, call->host->source.shown.sim);
    return true;
}

static bool measurements(const control_call *call) {
    uint64_t from_tick;
    if (!read_optional_number(call, "from", &from_tick)) {
        return false;
    }
    host__pack_series(&call->host->result, &call->host->series, from_tick);
    return true;
}

static bool disabled(const control_call *call) {
    orr_entity entity;
    if (!read_optional_number(call, "entity", &entity)) {
        return false;
    }
    host__pack_disabled(&call->host->result, orr_sim_world(call->host->source.shown.sim), entity);
    return true;
}

static bool players(const control_call *call) {
    const host__source *source = &call->host->source;
    orr_sim *sim = source->live ? source->shown.sim : orr_playback_sim(source->playback);
    if (!sim) {
        return ORR_FAIL(
            call->error, ORR_FORBIDDEN,
            "this replay has only what a spectator saw; that of a data folder has players");
    }
    return orr_list_players(&call->host->result, sim, &call->request->body.root, call->error);
}

static bool command(const control_call *call) {
    orr_suspect suspect = host__request_suspect(call->session, call->request->seq);
    return host__run_admin_command(call->host, call->request, suspect, call->error);
}

static bool keepers(const control_call *call) {
    const msgpack_object *account = orr_request_key(call->request, "account");
    if (!orr_has_accounts(call->host->source.shown.sim)) {
        return ORR_FAIL(call->error, ORR_BAD_ARGS, "this game declares no account");
    }
    if (account && !orr_is(account, MSGPACK_OBJECT_STR)) {
        return fail_argument(call, "account", "an account's name");
    }
    uint32_t count = account ? 1 : ORR_KEEPER_COUNT;
    orr_pack_array(&call->host->result, count);
    for (uint32_t i = 0; i < count; i++) {
        orr_keeper_name name = account ? orr_keeper_of(orr_as_string(account)) : orr_name_keeper(i);
        orr_pack_text(&call->host->result, name.text);
    }
    return true;
}

static bool pass_on(const control_call *call) {
    orr_host *host = call->host;
    orr_server_control control = {call->request, &host->result,
                                  ++host->tasks.begun_counts[PASSED_ON]};
    if (!host->desc.control) {
        return ORR_FAIL(call->error, ORR_FORBIDDEN, "this server has only one world");
    }
    bool succeeded = host->desc.control(host->desc.context, &control, call->error);
    if (control.is_pending) {
        begin_task(call, PASSED_ON, control.ticket);
    }
    return succeeded;
}

typedef struct {
    const char *name;
    bool (*run)(const control_call *call);
    bool read;               // It changes nothing.
    bool is_input;           // It changes the sim, and names its own suspect.
    bool live_only;          // A replay refuses it.
    bool needs_ticks;        // A keeper refuses it.
    const char *replay_only; // A live world refuses it, with this message.
} control;

static const control controls[] = {
    {"pause", pause_or_resume, .needs_ticks = true},
    {"resume", pause_or_resume, .needs_ticks = true},
    {"step", step, .needs_ticks = true},
    {"seek", seek, .replay_only = "only a replay can seek"},
    {"speed", set_speed, .replay_only = "only a replay has a speed"},
    {"save", save, .live_only = true},
    {"hash", hash, .read = true, .live_only = true},
    {"status", status, .read = true},
    {"worlds", pass_on, .read = true},
    {"errors", pass_on, .read = true},
    {"stats", stats, .read = true},
    {"profile", profile, .read = true, .live_only = true},
    {"why", pass_on, .read = true, .replay_only = "only a replay can say why: see `orrery replay`"},
    {"params", params, .read = true, .live_only = true},
    {"measurements", measurements, .read = true, .live_only = true},
    {"disabled", disabled, .read = true, .live_only = true},
    {"players", players, .read = true},
    {"command", command, .is_input = true, .live_only = true, .needs_ticks = true},
    {"keepers", keepers, .read = true, .live_only = true},
    {"create", pass_on},
    {"fork", pass_on, .needs_ticks = true},
    {"close", pass_on},
    {"reload", reload},
    {"reset", reset, .live_only = true, .needs_ticks = true},
    {"set", set_params, .live_only = true},
};

static const control *find_control(const orr_request *request, orr_error *error) {
    const msgpack_object *name = orr_request_key(request, "do");
    for (size_t i = 0; i < ORR_COUNT_OF(controls); i++) {
        if (orr_is_text(name, controls[i].name)) {
            return &controls[i];
        }
    }
    orr_suggestion suggestion = {.wanted = orr_as_string(name)};
    for (size_t i = 0; i < ORR_COUNT_OF(controls); i++) {
        orr_consider(&suggestion, controls[i].name);
    }
    orr_set_error(error, ORR_BAD_ARGS, "\"do\": unknown control %s%s",
                  orr_describe_object(name).text, suggestion.hint);
    return NULL;
}

bool host__is_read(const orr_request *request) {
    const control *found =
        request->type == ORR_CONTROL ? find_control(request, &(orr_error){0}) : NULL;
    return found ? found->read : request->type == ORR_QUERY;
}

bool host__is_input(const orr_request *request) {
    const control *found = find_control(request, &(orr_error){0});
    return found && found->is_input;
}

// A control is a suspect, because some declare the game anew, which runs its code.
bool host__run_control(orr_host *host, orr_session *session, const orr_request *request,
                       orr_error *error) {
    const control *found = find_control(request, error);
    orr_suspect suspect = host__request_suspect(session, request->seq);
    if (!found || !host__check_unblamed(&host->blame, suspect, error)) {
        return false;
    }
    if (host->source.live ? found->replay_only != NULL : found->live_only) {
        return ORR_FAIL(error, ORR_FORBIDDEN, "%s",
                        found->live_only ? "a replay has only what a spectator saw"
                                         : found->replay_only);
    }
    if (found->needs_ticks && host->source.live && orr_is_passive_name(host->name)) {
        return ORR_FAIL(error, ORR_FORBIDDEN, "this is a keeper of accounts, which has no ticks");
    }
    control_call call = {host, session, request, error};
    if (found->is_input) {
        return found->run(&call);
    }
    if (!ORR_RESERVE(NULL, &host->tasks.running, host->tasks.running.count + 1)) {
        return ORR_FAIL_MEMORY(error);
    }
    host__begin_suspect(&host->blame, suspect, false);
    bool succeeded = found->run(&call);
    host__end_suspect(&host->blame);
    return succeeded;
}

// Sends its ack, and takes it out. `result` may be NULL.
static void finish(orr_host *host, host__task *task, const orr_buffer *result,
                   const orr_error *error) {
    orr_ack_desc ack = {task->seq, task->kind == SAVING ? task->tick : host__tick(&host->source),
                        result ? result : &(orr_buffer){0}, error,
                        .unsent = !task->session->awaits_ack};
    task->session->busy = false;
    orr_acknowledge(&host->sessions, task->session, &ack);
    const host__task *last = &host->tasks.running.items[--host->tasks.running.count];
    memmove(task, task + 1, (size_t)(last - task) * sizeof *task);
}

static void finish_replacing(orr_host *host, host__task *task) {
    orr_buffer result = {0};
    orr_error error;
    host__begin_suspect(&host->blame, host__request_suspect(task->session, task->seq), false);
    bool done =
        task->kind == SETTING ? host__set(host, &result, &error) : host__reset(host, &error);
    host__end_suspect(&host->blame);
    finish(host, task, &result, done ? NULL : &error);
    orr_buffer_free(&result);
}

// Steps are also over when someone pauses or resumes, or a replay ends.
void host__finish_controls(orr_host *host) {
    const host__pace *pace = &host->pace;
    for (size_t i = 0; i < host->tasks.running.count;) {
        host__task *task = &host->tasks.running.items[i];
        if (task->kind == STEPPING && (pace->run_count >= task->number || pace->step_until == 0)) {
            finish(host, task, NULL, NULL);
        } else if ((task->kind == RESETTING && host__may_reset(host)) || task->kind == SETTING) {
            finish_replacing(host, task);
        } else {
            i++;
        }
    }
}

static void answer(orr_host *host, host__task_kind kind, uint64_t number, const orr_buffer *result,
                   const orr_error *error) {
    for (size_t i = 0; i < host->tasks.running.count; i++) {
        host__task *task = &host->tasks.running.items[i];
        if (task->kind == kind && task->number == number) {
            finish(host, task, result, error);
            return;
        }
    }
}

void orr_host_saved(orr_host *host, const orr_error *error) {
    answer(host, SAVING, ++host->tasks.answered_counts[SAVING], NULL, error);
}

void orr_host_reloaded(orr_host *host, const orr_buffer *result, const orr_error *error) {
    answer(host, RELOADING, ++host->tasks.answered_counts[RELOADING], result, error);
}

void orr_host_controlled(orr_host *host, uint64_t ticket, const orr_buffer *result,
                         const orr_error *error) {
    answer(host, PASSED_ON, ticket, result, error);
}

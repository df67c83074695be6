#include "state.h"

#include <protocol/pack.h>
#include <support/text.h>

#include <inttypes.h>
#include <stdio.h>

#define MAX_STEPS 1000000000

typedef struct {
    orr_host *host;
    host__session *session;
    const orr_request *request;
    orr_error *error;
} control;

static void begin_task(const control *call, host__task task) {
    task.seq = call->request->seq;
    task.wanted = true;
    call->session->task = task;
    TAILQ_INSERT_TAIL(&call->host->busy, call->session, busy_link);
}

static void set_paused(orr_host *host, bool paused) {
    if (host->paused) {
        host__restart_pacer(&host->pacer, host->now_ns);
    }
    host->paused = host->paused_by_admin = paused;
    host__note_pause(host);
}

static bool pause_world(const control *call) {
    set_paused(call->host, true);
    call->host->step_until = 0;
    return true;
}

static bool resume_world(const control *call) {
    set_paused(call->host, false);
    call->host->step_until = 0;
    return true;
}

static bool step(const control *call) {
    orr_host *host = call->host;
    const msgpack_object *given = orr_request_key(call->request, "n");
    uint64_t count = 1;
    if (given && (!orr_as_unsigned(given, &count) || count < 1 || count > MAX_STEPS)) {
        return ORR_FAIL(call->error, ORR_BAD_ARGS,
                        "\"n\" must be a whole number from 1 to %d, not %s", MAX_STEPS,
                        orr_describe_object(given).text);
    }
    if (!host->paused) {
        set_paused(host, true);
    }
    host__restart_pacer(&host->pacer, host->now_ns);
    host__session *session = call->session;
    uint64_t tick = host__tick(host);
    if (session->step_seq == call->request->seq) { // sent again, after a recovery
        count = ORR_MIN(count, session->step_tick - ORR_MIN(session->step_tick, tick));
    }
    host->step_until = ORR_MAX(host->step_until, host->ticks_run) + count;
    session->step_seq = call->request->seq;
    session->step_tick = tick + (host->step_until - host->ticks_run);
    host__note_step(host, session);
    begin_task(call, (host__task){STEPPING, .until = host->step_until});
    return true;
}

static bool seek(const control *call) {
    const msgpack_object *given = orr_request_key(call->request, "tick");
    uint64_t tick;
    if (!call->host->desc.playback) {
        return ORR_FAIL(call->error, ORR_FORBIDDEN, "only a replay can seek");
    }
    if (!orr_as_unsigned(given, &tick) || tick == ORR_LAST_TICK) {
        return ORR_FAIL(call->error, ORR_BAD_ARGS, "\"tick\" must be a tick's number, not %s",
                        orr_describe_object(given).text);
    }
    bool found = orr_seek(call->host->desc.playback, tick, call->error);
    if (call->host->sent_reset != orr_reset_number(call->host->scene->replica)) {
        host__publish(call->host);
    }
    return found;
}

static bool set_speed(const control *call) {
    orr_host *host = call->host;
    const msgpack_object *given = orr_request_key(call->request, "speed");
    double speed;
    if (!host->desc.playback) {
        return ORR_FAIL(call->error, ORR_FORBIDDEN, "only a replay has a speed");
    }
    if (!orr_as_double(given, &speed) || !(speed >= 0.001 && speed <= 10000)) {
        return ORR_FAIL(call->error, ORR_BAD_ARGS,
                        "\"speed\" must be a number from 0.001 to 10000, not %s",
                        orr_describe_object(given).text);
    }
    host->pacer.interval_ns = 1e9 / (host->rate_hz * speed);
    host__restart_pacer(&host->pacer, host->now_ns);
    return true;
}

static bool needs_live(const control *call) {
    return call->host->desc.live ||
           ORR_FAIL(call->error, ORR_FORBIDDEN, "a replay has only what a spectator saw");
}

static bool save(const control *call) {
    orr_host *host = call->host;
    if (!needs_live(call)) {
        return false;
    }
    host->journal.save_wanted = host->journal.desc.append != NULL; // the gate holds the ack
    if (!host->desc.save) {
        return host->journal.save_wanted || ORR_FAIL(call->error, ORR_BAD_ARGS,
                                                     "this world has nowhere to be saved: start "
                                                     "the server with --save FILE or --data DIR");
    }
    orr_buffer file = {0};
    if (!orr_write_snapshot_file(host->desc.live, &file, call->error) ||
        !(host->desc.save(host->desc.context, file) || ORR_FAIL_MEMORY(call->error))) {
        orr_buffer_free(&file);
        return false;
    }
    begin_task(call, (host__task){SAVING, .until = ++host->saves_begun, .tick = host__tick(host)});
    return true;
}

static bool read_lossy(const control *call, bool *lossy) {
    const msgpack_object *given = orr_request_key(call->request, "lossy");
    *lossy = orr_is_true(given);
    return !given || orr_is(given, MSGPACK_OBJECT_BOOLEAN) ||
           ORR_FAIL(call->error, ORR_BAD_ARGS, "\"lossy\" must be true or false, not %s",
                    orr_describe_object(given).text);
}

static bool reload(const control *call) {
    orr_host *host = call->host;
    bool lossy;
    if (!host->desc.reload) {
        return ORR_FAIL(call->error, ORR_FORBIDDEN,
                        "this world runs no code that could be reloaded");
    }
    if (!read_lossy(call, &lossy)) {
        return false;
    }
    if (!host->desc.reload(host->desc.context, lossy)) {
        return ORR_FAIL_MEMORY(call->error);
    }
    begin_task(call, (host__task){RELOADING, .until = ++host->reloads_begun});
    return true;
}

static bool may_replace_sim(const control *call) {
    return needs_live(call) &&
           (!call->host->next_sim ||
            ORR_FAIL(call->error, ORR_REJECTED, "another `reset` or `set` is under way"));
}

static bool set_params(const control *call) {
    bool lossy;
    if (!may_replace_sim(call) || !read_lossy(call, &lossy) ||
        !host__prepare_set(call->host, call->request, lossy, call->error)) {
        return false;
    }
    begin_task(call, (host__task){SETTING});
    return true;
}

static bool reset(const control *call) {
    if (!may_replace_sim(call) || !host__prepare_reset(call->host, call->request, call->error)) {
        return false;
    }
    begin_task(call, (host__task){RESETTING});
    return true;
}

static bool hash(const control *call) {
    if (!needs_live(call)) {
        return false;
    }
    char text[17];
    snprintf(text, sizeof text, "%016" PRIx64,
             orr_hash(orr_sim_world(orr_live_sim(call->host->desc.live))));
    orr_pack_text(&call->host->result, text);
    return true;
}

static bool status(const control *call) {
    orr_host_status current = orr_status_of(call->host);
    orr_pack_status(&call->host->result, &current, NULL);
    return true;
}

static bool stats(const control *call) {
    host__pack_stats(&call->host->result, call->host);
    return true;
}

static bool pass_on(const control *call) {
    orr_host *host = call->host;
    orr_far_control far = {call->request, &host->result, ++host->last_ticket};
    if (!host->desc.control) {
        return ORR_FAIL(call->error, ORR_FORBIDDEN, "this server has only one world");
    }
    bool succeeded = host->desc.control(host->desc.context, &far, call->error);
    if (far.is_pending) {
        begin_task(call, (host__task){PASSED_ON, .until = far.ticket});
    }
    return succeeded;
}

static const struct {
    const char *name;
    bool (*run)(const control *call);
    bool read;
} controls[] = {
    {"pause", pause_world}, {"resume", resume_world}, {"step", step},
    {"seek", seek},         {"speed", set_speed},     {"save", save},
    {"hash", hash, true},   {"status", status, true}, {"worlds", pass_on, true},
    {"stats", stats, true}, {"create", pass_on},      {"close", pass_on},
    {"reload", reload},     {"reset", reset},         {"set", set_params},
};

bool host__is_read(const orr_request *request) {
    for (size_t i = 0; request->type == ORR_CONTROL && i < ORR_COUNT_OF(controls); i++) {
        if (orr_is_text(orr_request_key(request, "do"), controls[i].name)) {
            return controls[i].read;
        }
    }
    return request->type == ORR_QUERY;
}

// Some of them declare the game anew, which runs its code.
static bool run_as_suspect(const control *call, bool (*run)(const control *call)) {
    if (!host__is_innocent(call->host, call->session, call->request->seq, call->error)) {
        return false;
    }
    host__suspect_control(call->host, call->session, call->request->seq);
    bool succeeded = run(call);
    host__end_suspect(call->host);
    return succeeded;
}

bool host__run_control(orr_host *host, host__session *session, const orr_request *request,
                       orr_error *error) {
    const msgpack_object *name = orr_request_key(request, "do");
    orr_suggestion suggestion = {.wanted = orr_as_string(name)};
    for (size_t i = 0; i < ORR_COUNT_OF(controls); i++) {
        if (orr_is_text(name, controls[i].name)) {
            return run_as_suspect(&(control){host, session, request, error}, controls[i].run);
        }
        orr_consider(&suggestion, controls[i].name);
    }
    return ORR_FAIL(error, ORR_BAD_ARGS, "\"do\": unknown control %s%s",
                    orr_describe_object(name).text, suggestion.hint);
}

static void finish_task(orr_host *host, host__session *session, uint64_t tick,
                        const orr_buffer *result, const orr_error *error) {
    host__task task = session->task;
    session->task.kind = NO_TASK;
    TAILQ_REMOVE(&host->busy, session, busy_link);
    orr_buffer_clear(&host->result);
    if (result) {
        orr_pack_buffer(&host->result, result);
    }
    host__send_answer(host, session, (host__answer){task.seq, tick, error, true, task.wanted});
}

static void finish_replacing(orr_host *host, host__session *session) {
    orr_buffer result = {0};
    orr_error error;
    host__suspect_control(host, session, session->task.seq);
    bool done = session->task.kind == SETTING ? host__set(host, &result, &error)
                                              : host__reset(host, &error);
    host__end_suspect(host);
    finish_task(host, session, host__tick(host), &result, done ? NULL : &error);
    orr_buffer_free(&result);
}

// Steps are also over when someone pauses or resumes, or a replay ends.
void host__finish_tasks(orr_host *host) {
    for (host__session *session = TAILQ_FIRST(&host->busy), *next; session; session = next) {
        next = TAILQ_NEXT(session, busy_link);
        if (session->task.kind == STEPPING &&
            (host->ticks_run >= session->task.until || host->step_until == 0)) {
            finish_task(host, session, host__tick(host), NULL, NULL);
        } else if (session->task.kind == RESETTING || session->task.kind == SETTING) {
            finish_replacing(host, session);
        }
    }
}

// NULL if its session has ended meanwhile.
static host__session *busy_with(const orr_host *host, host__task wanted) {
    host__session *session;
    TAILQ_FOREACH(session, &host->busy, busy_link) {
        if (session->task.kind == wanted.kind && session->task.until == wanted.until) {
            break;
        }
    }
    return session;
}

void orr_host_saved(orr_host *host, const orr_error *error) {
    host__session *session = busy_with(host, (host__task){SAVING, .until = ++host->saves_finished});
    if (session) {
        finish_task(host, session, session->task.tick, NULL, error);
    }
}

void orr_host_controlled(orr_host *host, uint64_t ticket, const orr_error *error) {
    host__session *session = busy_with(host, (host__task){PASSED_ON, .until = ticket});
    if (session) {
        finish_task(host, session, host__tick(host), NULL, error);
    }
}

void orr_host_reloaded(orr_host *host, const orr_buffer *result, const orr_error *error) {
    host__session *session =
        busy_with(host, (host__task){RELOADING, .until = ++host->reloads_finished});
    if (session) {
        finish_task(host, session, host__tick(host), result, error);
    }
}

#include "calls/calls.h"
#include "sandbox/library.h"

#include <sim/profile.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

static bool is_throttled(const script__callback *callback) {
    const script__state *script = callback->script;
    return orr_current_tick(script->world) < callback->throttle.until_tick &&
           orr_sim_budgets(script->sim) == ORR_BUDGETS_STRICT;
}

static double throttled_seconds(const script__callback *callback) {
    double seconds = callback->script->budget.seconds;
    return is_throttled(callback) ? seconds / callback->throttle.divisor : seconds;
}

static bool is_refused(const script__frame *frame) {
    const script__callback *callback = frame->callback;
    return frame->call && !callback->script->test && is_throttled(callback) &&
           script__refuses(&callback->throttle, orr_current_tick(callback->script->world),
                           frame->call->client);
}

// The key covers the game's version, so that changed code starts with no backoff.
static uint64_t backoff_key(script__callback *callback) {
    if (callback->backoff_key == 0) {
        const char *parts[] = {callback->script->game->version, callback->place, callback->label};
        for (size_t i = 0; i < ORR_COUNT_OF(parts); i++) {
            callback->backoff_key =
                XXH3_64bits_withSeed(parts[i], strlen(parts[i]), callback->backoff_key);
        }
    }
    return callback->backoff_key;
}

// What the call spawned is destroyed, or an endless loop could fill the world a budget at a time.
static void note_overrun(script__frame *frame) {
    script__callback *callback = frame->callback;
    script__state *script = callback->script;
    uint64_t tick = orr_current_tick(script->world);
    orr_note_discontinuity(script->sim);
    for (size_t i = 0; i < script->chains.spawned.count; i++) {
        orr_destroy(script->world, script->chains.spawned.items[i]);
    }
    callback->tick_after_overrun = tick + 1;
    script__tighten(&callback->throttle, tick, callback->per_player,
                    frame->call ? frame->call->client : 0);
    if (is_refused(frame)) {
        script__prolong(&callback->throttle);
    }
    bool backs_off = !callback->per_player && !callback->runs_once;
    uint64_t ticks =
        backs_off ? script__back_off(&script->backoffs, script->world, backoff_key(callback)) : 0;
    if (ticks > 0) {
        orr_set_error(&frame->error, frame->error.code, "%s; it sits out %" PRIu64 " more tick%s",
                      frame->error.message, ticks, ticks == 1 ? "" : "s");
    }
}

static void check_chain(script__frame *frame) {
    script__state *script = frame->callback->script;
    script__chain *chain = &frame->callback->chain;
    if (!chain->bit || script->chains.spawned.count == 0 ||
        script->budget.kind == ORR_BUDGETS_NONE) {
        return;
    }
    double seconds = script__extend_chain(&script->chains, chain, orr_current_tick(script->world),
                                          frame->entity, script__seconds_spent(&script->budget));
    if (seconds > throttled_seconds(frame->callback)) {
        frame->overran = true;
        script__set_error(frame, NULL,
                          "it ran out of time: does what it spawns or starts call it again, "
                          "without end? (see game.budget)");
        script__destroy_offspring(&script->chains, chain, script->world);
    }
}

static void report(script__frame *frame) {
    orr_sim *sim = frame->callback->script->sim;
    orr_error *diverted = orr_divert_errors(sim, NULL);
    if (frame->rejected) {
        orr_reject(&(orr_call){sim}, "%s", frame->error.message);
    } else {
        orr_fail(sim, "%s", frame->error.message);
    }
    orr_divert_errors(sim, diverted);
}

// A call that made a weak table is not undone, and what it did may have depended on the collector.
static bool check_unguarded(script__frame *frame) {
    const script__state *script = frame->callback->script;
    if (!script->has_unguarded || !script__strip_weak_modes(script->lua)) {
        return true;
    }
    orr_note_discontinuity(script->sim);
    script__set_error(frame, NULL, SCRIPT__NO_WEAK_TABLES);
    return false;
}

static bool run_body(script__frame *frame) {
    script__state *script = frame->callback->script;
    lua_State *lua = script->lua;
    frame->serial = ++script->last_serial;
    int top = lua_gettop(lua);
    int status = LUA_ERRERR;
    if (lua_checkstack(lua, 2)) {
        lua_pushcfunction(lua, script__describe_error);
        lua_pushcfunction(lua, frame->body);
        status = lua_pcall(lua, 0, 0, top + 1);
        lua_settop(lua, top);
    }
    if (status == LUA_ERRMEM) {
        script__note_no_memory(&script->budget);
        script__set_refusal_error(frame);
    } else if (status == LUA_ERRERR) {
        script__set_error(frame, NULL, "stack overflow");
    }
    return status == LUA_OK && !frame->rejected;
}

static bool run_in_frame(script__frame *frame, lua_CFunction body) {
    script__state *script = frame->callback->script;
    orr_error *diverted = orr_divert_errors(script->sim, &script->failure);
    frame->outer = script->frame;
    frame->body = body;
    script->frame = frame;
    bool finished = (frame->shortcut && frame->shortcut(frame)) || run_body(frame);
    script->frame = frame->outer;
    orr_divert_errors(script->sim, diverted);
    return finished;
}

static bool run_outermost(script__frame *frame, lua_CFunction body) {
    script__state *script = frame->callback->script;
    script->budget.kind = orr_sim_budgets(script->sim);
    script->budget.sampler = orr_sim_profile(script->sim) ? script__take_sample : NULL;
    // Under a test the budget is there to end an endless loop, and not to judge the machine.
    double seconds = frame->callback->runs_once || script->test
                         ? script->budget.seconds * SCRIPT__ONCE_BUDGETS
                         : throttled_seconds(frame->callback);
    if (!script__start_budget(&script->budget, ORR_MAX(seconds - frame->seconds_spent, 0))) {
        script__set_error(frame, NULL, "the system has no timer left for the script's time budget");
        orr_note_discontinuity(script->sim);
        return false;
    }
    script->chains.spawned.count = 0;
    bool finished = run_in_frame(frame, body);
    frame->overran = script->budget.overrun != SCRIPT__WITHIN_BUDGET;
    if (frame->overran && finished) { // The overrun was in a call within this one.
        script__set_overrun_error(frame, NULL);
    }
    script__stop_budget(&script->budget);
    if (script->budget.sample_count > 0) {
        script__charge_samples(script, frame->callback->place);
    }
    if (frame->takes_turns) {
        frame->seconds_spent += script__seconds_spent(&script->budget);
    }
    finished &= check_unguarded(frame);
    check_chain(frame);
    if (frame->overran) {
        note_overrun(frame);
    }
    if (!frame->worldless) { // A merge's backoff is saved by the next call.
        script__save_backoffs(&script->backoffs, script->sim);
    }
    return finished && !frame->overran;
}

static bool is_skipped(script__callback *callback) {
    const script__state *script = callback->script;
    if (callback->per_player) {
        return false;
    }
    if (callback->tick_after_overrun == orr_current_tick(script->world) + 1) {
        // An edit while paused can come after the tick's own discontinuity has been taken.
        orr_note_discontinuity(script->sim);
        return true;
    }
    return script__is_backing_off(&script->backoffs, script->world, backoff_key(callback));
}

bool script__call(script__frame *frame, lua_CFunction body) {
    script__state *script = frame->callback->script;
    ORR_ASSERT(frame != script->frame);
    bool nested = script->frame != NULL;
    if (nested ? script->budget.overrun != SCRIPT__WITHIN_BUDGET : is_skipped(frame->callback)) {
        frame->overran = true;
        return false;
    }
    if (!nested && is_refused(frame)) {
        orr_note_discontinuity(script->sim);
        orr_reject(frame->call, "this has run out of time too often: try again in a moment");
        return false;
    }
    bool finished = nested ? run_in_frame(frame, body) : run_outermost(frame, body);
    if (!finished && nested && script->budget.overrun) {
        frame->overran = true;
        frame->outer->overran = true; // The outer call is about to be stopped too, and reports it.
        frame->outer->error = frame->error;
    } else if (!finished && !frame->keeps_error) {
        report(frame);
    }
    return finished;
}

void script__update_dt(lua_State *lua) {
    script__state *script = script__of(lua);
    const script__frame *frame = script->frame;
    double dt = frame->dt != 0 ? frame->dt : 1 / orr_rate(script->world);
    if (dt != script->dt && !frame->outer) {
        script__push_kept(lua, SCRIPT__WORLD_MEMBERS);
        lua_pushnumber(lua, dt);
        lua_setfield(lua, -2, "dt");
        lua_pop(lua, 1);
        script->dt = dt;
    }
}

void script__push_callback(lua_State *lua) {
    script__update_dt(lua);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, script__of(lua)->frame->callback->function);
    script__push_kept(lua, SCRIPT__WORLD);
}

void script__bind(lua_State *lua, int index, script__callback *callback, const char *label, ...) {
    luaL_checktype(lua, index, LUA_TFUNCTION);
    lua_Debug about;
    lua_pushvalue(lua, index);
    lua_getinfo(lua, ">Su", &about);
    lua_pushvalue(lua, index);
    *callback =
        (script__callback){script__of(lua), luaL_ref(lua, LUA_REGISTRYINDEX), about.nparams};
    snprintf(callback->place, sizeof callback->place, "%s:%d", about.short_src, about.linedefined);

    va_list arguments;
    va_start(arguments, label);
    vsnprintf(callback->label, sizeof callback->label, label, arguments);
    va_end(arguments);
}

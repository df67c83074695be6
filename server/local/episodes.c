// Takes agents through their episodes: each is a new world, which they join in its first tick.
#include "batch.h"
#include "life.h"
#include "ticks.h"

#include <support/numbers.h>

#include <math.h>
#include <string.h>

// One world's part of the caller's arrays.
typedef struct {
    orr_local *local;
    const double *actions;
    float *observations;
    double *rewards;
    bool *terminated;
    bool *truncated;
} episode;

// Actions

static bool check_number(const local__action_number *number, double value, orr_error *error) {
    if (number->form->kind == ORR_KIND_FLOAT) {
        return !isnan(value) || ORR_FAIL(error, ORR_BAD_ARGS, "%s is NaN", number->field->name);
    }
    double last = number->high - number->low;
    return (value >= 0 && value <= last && value == (double)(uint32_t)value) ||
           ORR_FAIL(error, ORR_BAD_ARGS, "%s must be a whole number from 0 to %.0f, not %g",
                    number->field->name, last, value);
}

static bool check_sizes(const local__agents *agents, const orr_agent_step *step, orr_error *error) {
    return (agents->count == step->agent_count && agents->action.count == step->action_size &&
            agents->observation_size == step->observation_size) ||
           ORR_FAIL(error, ORR_BAD_ARGS,
                    "its actions now have %zu numbers and its observations %u, not %u and %u",
                    agents->action.count, agents->observation_size, step->action_size,
                    step->observation_size);
}

static bool check_actions(orr_local *local, uint32_t index, void *context, orr_error *error) {
    const orr_agent_step *step = context;
    const local__agents *agents = &local->agents;
    if (step->is_over[index]) {
        return true;
    }
    if (!agents->is_bound) {
        return ORR_FAIL(error, ORR_MISUSE, "no episode is under way: reset first");
    }
    if (!check_sizes(agents, step, error)) {
        return false;
    }
    const double *value = step->actions + (size_t)index * agents->count * agents->action.count;
    for (uint32_t agent = 0; agent < agents->count; agent++) {
        for (size_t i = 0; i < agents->action.count; i++) {
            if (!check_number(&agents->action.items[i], *value++, error)) {
                return ORR_FAIL_IN(error, "the action of agent %u", agent);
            }
        }
    }
    return true;
}

// Even a choice is clamped, since another thread may have written the array since it was checked.
static void store_number(const local__action_number *number, double value, char *args) {
    bool is_float = number->form->kind == ORR_KIND_FLOAT;
    value += is_float ? 0 : number->low;
    value = value > number->low ? ORR_MIN(value, number->high) : number->low;
    if (is_float) {
        orr_store_float(number->form, args + number->offset, value);
    } else {
        orr_store_integer(number->form, args + number->offset, (uint64_t)(int64_t)value);
    }
}

// An action has no effect if the game rejects it, or if its player has left.
static bool act(orr_local *local, uint32_t client, const double *values, orr_error *error) {
    const local__agents *agents = &local->agents;
    for (size_t i = 0; i < agents->action.count; i++) {
        store_number(&agents->action.items[i], values[i], agents->args);
    }
    return local__act(local, client, agents->command, agents->args, error) ||
           error->code == ORR_REJECTED ||
           (error->code == ORR_FORBIDDEN && !orr_is_present(local->sim, client));
}

// Observations

static const char *value_of(const episode *at, const local__probe *probe, uint32_t agent) {
    return local__probe_value(probe, at->local->sim, at->local->world, agent);
}

static double load(const orr_scalar_run *run, const char *value, uint32_t index) {
    return value ? orr_load_number(run->form, value + run->offset + (size_t)index * run->form->size)
                 : 0;
}

static void observe(const episode *at, uint32_t agent) {
    const local__agents *agents = &at->local->agents;
    float *number = at->observations + (size_t)agent * agents->observation_size;
    for (size_t i = 0; i < agents->observation.count; i++) {
        const local__probe *probe = &agents->observation.items[i];
        const char *value = value_of(at, probe, agent);
        for (size_t run = 0; run < probe->runs.count; run++) {
            for (uint32_t item = 0; item < probe->runs.items[run].count; item++) {
                *number++ = (float)load(&probe->runs.items[run], value, item);
            }
        }
    }
}

static bool is_done(const episode *at, uint32_t agent) {
    orr_sim *sim = at->local->sim;
    const local__probe *done = &at->local->agents.done;
    if (!orr_is_present(sim, agent + 1)) {
        return true;
    }
    if (done->size > 0) {
        return load(done->runs.items, value_of(at, done, agent), 0) != 0;
    }
    return done->component && local__find_holder(done, sim, agent);
}

// Returns how many agents play on after the tick that has just run.
static uint32_t score_tick(const episode *at) {
    const local__agents *agents = &at->local->agents;
    bool has_finished = orr_is_finished(at->local->sim);
    uint32_t playing_count = 0;
    for (uint32_t agent = 0; agent < agents->count; agent++) {
        if (at->terminated[agent]) {
            continue;
        }
        if (agents->reward.component) {
            at->rewards[agent] +=
                load(agents->reward.runs.items, value_of(at, &agents->reward, agent), 0);
        }
        at->terminated[agent] = has_finished || is_done(at, agent);
        playing_count += !at->terminated[agent];
    }
    return playing_count;
}

// Episodes

static bool check_observable(const episode *at, uint32_t agent, orr_error *error) {
    const local__agents *agents = &at->local->agents;
    for (size_t i = 0; i < agents->observation.count; i++) {
        const local__probe *probe = &agents->observation.items[i];
        if (!local__find_holder(probe, at->local->sim, agent)) {
            return ORR_FAIL(error, ORR_MISUSE,
                            "observation: after the first tick, agent %u has no %s: it must be on "
                            "the player, on an entity that it owns, or a singleton",
                            agent, orr_describe(at->local->world, probe->component)->type->name);
        }
    }
    return true;
}

static bool join_agents(const episode *at, orr_error *error) {
    const local__agents *agents = &at->local->agents;
    orr_input join = {ORR_INPUT_JOIN, .args = orr_get_key(&agents->description.root, "join")};
    for (join.client = 1; join.client <= agents->count; join.client++) {
        if (!local__apply(at->local, &join, error)) {
            return ORR_FAIL_IN(error, "agent %u cannot join", join.client - 1);
        }
    }
    bool joined = local__tick(at->local, error);
    for (uint32_t agent = 0; joined && agent < agents->count; agent++) {
        at->terminated[agent] = false;
        joined = check_observable(at, agent, error);
    }
    return joined;
}

// Later seeds follow a linear congruential generator, so that neighbouring seeds share no episode.
// They stay below 2^53, which any client can hold.
static bool begin(const episode *at, const orr_agent_step *step, uint64_t *seed, orr_error *error) {
    orr_local *local = at->local;
    local->agents.is_bound = local__restart(local, *seed, error) &&
                             local__bind_agents(&local->agents, local->sim, error) &&
                             check_sizes(&local->agents, step, error) && join_agents(at, error);
    *seed = (*seed * 6364136223846793005U + 1442695040888963407U) & ((UINT64_C(1) << 53) - 1);
    return local->agents.is_bound;
}

static bool play(const episode *at, bool *is_over, orr_error *error) {
    orr_local *local = at->local;
    local__agents *agents = &local->agents;
    for (uint32_t agent = 0; agent < agents->count && local__can_tick(local); agent++) {
        const double *action = at->actions + agent * agents->action.count;
        if (!at->terminated[agent] && !act(local, agent + 1, action, error)) {
            return false;
        }
    }
    for (uint64_t i = 0; i < agents->ticks_a_step && !*is_over; i++) {
        if (local__can_tick(local) && !local__tick(local, error)) {
            return false;
        }
        *is_over = score_tick(at) == 0;
    }
    *is_over |= ++agents->step_count == agents->max_steps;
    return true;
}

static bool step_world(orr_local *local, uint32_t index, void *context, orr_error *error) {
    const orr_agent_step *step = context;
    size_t first = (size_t)index * step->agent_count;
    episode at = {local,
                  step->actions + first * step->action_size,
                  step->observations + first * step->observation_size,
                  step->rewards + first,
                  step->terminated + first,
                  step->truncated + first};
    memset(at.rewards, 0, step->agent_count * sizeof *at.rewards);
    bool is_over = false;
    bool stepped = step->is_over[index] || !local->agents.is_bound
                       ? begin(&at, step, &step->seeds[index], error)
                       : check_sizes(&local->agents, step, error) && play(&at, &is_over, error);
    for (uint32_t agent = 0; stepped && agent < step->agent_count; agent++) {
        observe(&at, agent);
        at.truncated[agent] = is_over && !at.terminated[agent];
    }
    step->is_over[index] = is_over || !stepped;
    return stepped;
}

bool orr_step_agents(orr_agent_step *step) {
    orr_threads *threads = step->batch.threads;
    step->batch.threads = NULL; // The checks are too short to be worth sharing.
    bool valid = local__run_batch(&step->batch, check_actions, step);
    step->batch.threads = threads;
    return valid && local__run_batch(&step->batch, step_world, step);
}

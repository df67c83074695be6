#include "life.h"
#include "ticks.h"

#include <persistence/outputs.h>
#include <sim/fork.h>
#include <tools/saved.h>

#include <string.h>

// As in `orrery run`, which a local world must agree with.
#define DEFAULT_SEED 1
#define MAX_ENTITIES (1U << 27)

// A sim that is to become the local world, and what it has measured so far.
typedef struct {
    orr_sim *sim;
    local__collector collector;
} candidate;

static void free_world(orr_local *local) {
    orr_destroy_live(local->live);
    local__free_collector(&local->collector);
    local->live = NULL;
    local->sim = NULL;
    local->world = NULL;
    local->in_tick = false;
    local->agents.is_bound = false;
    local->game_error.code = ORR_OK;
}

static bool discard(orr_local *local, candidate *next) {
    orr_destroy_sim(next->sim);
    local__free_collector(&next->collector);
    local->game_error.code = ORR_OK;
    return false;
}

static bool keep_seats(orr_live *live, orr_error *error) {
    for (uint32_t client = 0;
         (client = orr_next_present_client(orr_live_sim(live), client)) != 0;) {
        if (!orr_keep_seat(live, client)) {
            return ORR_FAIL_MEMORY(error);
        }
    }
    return true;
}

// Takes over the candidate, whatever the outcome.
static bool adopt(orr_local *local, candidate *next, orr_error *error) {
    if (!local__collect_measurements(&next->collector, orr_sim_world(next->sim), error) ||
        !local__end_recording(local, error)) {
        return discard(local, next);
    }
    orr_live *live = orr_create_unwatched_live(next->sim, error);
    if (!live) {
        next->sim = NULL;
        return discard(local, next);
    }
    free_world(local);
    local->live = live;
    local->sim = next->sim;
    local->world = orr_sim_world(next->sim);
    local->collector = next->collector;
    return true;
}

static bool start(orr_local *local, const orr_sim_desc *desc, orr_error *error) {
    candidate next = {orr_create_sim(desc, error)};
    if (!next.sim ||
        !local__collect_measurements(&next.collector, orr_sim_world(next.sim), error)) {
        return discard(local, &next);
    }
    if (!orr_start_sim(next.sim, error)) {
        orr_prefix_error(error, "%s failed to start", desc->game->name);
        return discard(local, &next);
    }
    return adopt(local, &next, error);
}

// Adds the request's `params` after those that `desc` has, so that they win.
static bool add_params(const local__request *request, orr_sim_desc *desc) {
    const msgpack_object *given = local__key(request, "params");
    size_t count = orr_key_count(given);
    orr_param *params =
        orr_zone_allocate(request->zone, (desc->param_count + count + 1) * sizeof *params);
    if (!params) {
        return ORR_FAIL_MEMORY(request->error);
    }
    for (size_t i = 0; i < desc->param_count; i++) {
        params[i] = desc->params[i];
    }
    desc->params = params;
    for (size_t i = 0; i < count; i++) {
        const msgpack_object_kv *entry = &given->via.map.ptr[i];
        orr_param param = {local__text(request, &entry->key), local__text(request, &entry->val)};
        if (!param.name || !param.value) {
            return ORR_FAIL(request->error, ORR_BAD_ARGS, "a parameter's name and value are text");
        }
        params[desc->param_count++] = param;
    }
    return true;
}

// Describes a sim like the source's, but with the request's seed and parameters.
static bool describe_like(const local__request *request, const orr_sim *source,
                          orr_sim_desc *desc) {
    *desc = orr_describe_fork(source);
    desc->world.seed = local__number(request, "seed", desc->world.seed);
    desc->world.context = request->local;
    return add_params(request, desc);
}

static orr_sim_desc describe_new(const local__request *request) {
    orr_sim_desc desc = {
        .world = {.seed = local__number(request, "seed", DEFAULT_SEED),
                  .max_entities = (uint32_t)local__number(request, "max_entities", MAX_ENTITIES),
                  .on_error = local__on_game_error,
                  .context = request->local},
        .budgets = ORR_BUDGETS_NONE};
    orr_as_double(local__key(request, "rate"), &desc.world.rate_hz);
    return desc;
}

static void log_loss(const orr_difference *difference, void *context) {
    (void)context;
    if (difference->lost) {
        orr_log_line(ORR_TEXT_LOG, "warning", "%s", difference->message);
    }
}

static bool open_saved(const local__request *request, const char *path, orr_saved_world *saved) {
    return orr_open_saved(saved, path, request->error) &&
           orr_load_saved_game(saved, saved->common->game, request->error) &&
           (saved->code ||
            ORR_FAIL(request->error, ORR_BAD_ARGS,
                     "%.200s holds a world of %s, which is not built in: give that game's path too",
                     path, orr_newest_archive(saved->timeline)->game));
}

// They last as the request does, which is enough, since a local world's game is never reloaded.
static bool read_inputs(const local__request *request, orr_words *inputs) {
    const msgpack_object *given = local__key(request, "inputs");
    inputs->count = orr_item_count(given);
    inputs->items = orr_zone_allocate(request->zone, (inputs->count + 1) * sizeof *inputs->items);
    for (uint32_t i = 0; inputs->items && i < inputs->count; i++) {
        inputs->items[i] = local__text(request, orr_get_item(given, i));
        if (!inputs->items[i] || !strchr(inputs->items[i], '=')) {
            return ORR_FAIL(request->error, ORR_BAD_ARGS, "an input is NAME=PATH");
        }
    }
    return inputs->items || ORR_FAIL_MEMORY(request->error);
}

static bool load(const local__request *request, const char *path) {
    orr_local *local = request->local;
    orr_common_options common = {.game = local__text(request, local__key(request, "game")),
                                 .world = local__text(request, local__key(request, "world")),
                                 .interpret = orr_is_true(local__key(request, "interprets"))};
    orr_rerun_job job = {
        .world = describe_new(request).world,
        .tick = local__number(request, "tick", ORR_LAST_TICK),
        .load = {.lossy = orr_is_true(local__key(request, "lossy")), .on_difference = log_loss},
        .resumes = true};
    if (!read_inputs(request, &common.inputs)) {
        return false;
    }
    orr_saved_world saved = {&common};
    candidate next = {
        open_saved(request, path, &saved) ? orr_rerun_saved(&saved, &job, request->error) : NULL};
    orr_close_saved(&saved);
    if (!next.sim) {
        return discard(local, &next);
    }
    orr_set_budgets(next.sim, ORR_BUDGETS_NONE);
    return adopt(local, &next, request->error) &&
           (!orr_is_true(local__key(request, "keeps_players")) ||
            keep_seats(local->live, request->error));
}

static bool start_game(const local__request *request, const char *game) {
    orr_sim_desc desc = describe_new(request);
    orr_words inputs;
    if (!read_inputs(request, &inputs)) {
        return false;
    }
    orr_code *code = orr_load_code(game, NULL, (orr_printer){0},
                                   (orr_game_inputs){inputs.items, inputs.count}, request->error);
    if (code && orr_is_true(local__key(request, "interprets"))) {
        orr_interpret_code(code);
    }
    desc.game = code ? orr_code_game(code) : NULL;
    bool started =
        code && add_params(request, &desc) && start(request->local, &desc, request->error);
    orr_release_code(code);
    return started;
}

static bool start_like(const local__request *request, const orr_local *source) {
    orr_sim_desc desc;
    return describe_like(request, source->sim, &desc) &&
           start(request->local, &desc, request->error);
}

bool local__open(local__request *request) {
    const char *from = local__text(request, local__key(request, "from"));
    const char *game = local__text(request, local__key(request, "game"));
    request->local->logs_errors = orr_is_true(local__key(request, "logs_errors"));
    if (request->source) {
        return start_like(request, request->source);
    }
    return from ? load(request, from) : start_game(request, game ? game : "");
}

bool local__reset(local__request *request) {
    return start_like(request, request->local);
}

bool local__restart(orr_local *local, uint64_t seed, orr_error *error) {
    orr_sim_desc desc = orr_describe_sim(local->sim);
    desc.world.seed = seed;
    return start(local, &desc, error);
}

bool local__fork(local__request *request) {
    orr_local *local = request->local;
    const orr_local *source = request->source;
    orr_sim_desc desc;
    ORR_ASSERT(source);
    if (!local__check_between_ticks(source, "fork", request->error) ||
        !describe_like(request, source->sim, &desc)) {
        return false;
    }
    local->logs_errors = source->logs_errors;
    candidate next = {orr_create_sim(&desc, request->error)};
    orr_load_desc how = {.lossy = orr_is_true(local__key(request, "lossy")),
                         .on_difference = log_loss};
    if (!next.sim || !orr_fork_sim(next.sim, source->sim, &how, request->error)) {
        return discard(local, &next);
    }
    return adopt(local, &next, request->error) && keep_seats(local->live, request->error);
}

bool local__close(local__request *request) {
    orr_local *local = request->local;
    bool ended = local__end_recording(local, request->error);
    free_world(local);
    local__free_agents(&local->agents);
    orr_buffer_free(&local->result);
    return ended;
}

bool local__save(local__request *request) {
    const char *path = local__text(request, local__key(request, "path"));
    return (path || ORR_FAIL_MEMORY(request->error)) &&
           local__check_between_ticks(request->local, "save", request->error) &&
           orr_check_replaceable(path, request->error) &&
           orr_save_snapshot(request->local->live, path, request->error);
}

bool local__record(local__request *request) {
    orr_local *local = request->local;
    const char *path = local__text(request, local__key(request, "path"));
    if (!path) {
        return ORR_FAIL_MEMORY(request->error);
    }
    if (local->recording) {
        return ORR_FAIL(request->error, ORR_MISUSE, "this Sim is being recorded already");
    }
    if (local__check_between_ticks(local, "record", request->error) &&
        orr_check_replaceable(path, request->error)) {
        local->recording = orr_open_recording(local->live, path, request->error);
    }
    if (!local->recording) {
        orr_stop_recording(local->live);
    }
    return local->recording != NULL;
}

bool local__stop_recording(local__request *request) {
    return local__end_recording(request->local, request->error);
}

#include "state.h"

#include <support/engine.h>
#include <support/values.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// With the system or command that made it, unless it names that already.
static void report_mistake(orr_sim *sim, orr_error mistake) {
    orr_step step = sim->world ? orr_running_step(sim->world) : (orr_step){0};
    char place[ORR_MAX_NAME_BYTES + 16] = "";
    if (sim->command) {
        snprintf(place, sizeof place, "command \"%s\"", sim->command->args->name);
    } else if (step.kind == ORR_STEP_SYSTEM || step.kind == ORR_STEP_LIFECYCLE) {
        snprintf(place, sizeof place, "system \"%s\"", step.name);
    }
    if (!strstr(mistake.message, place)) {
        orr_prefix_error(&mistake, "%s", place);
    }
    sim->mistake_count++;
    if (sim->desc.on_error) {
        sim->desc.on_error(&mistake, sim->desc.context);
    }
}

static void on_error(const orr_error *error, void *context) {
    orr_sim *sim = context;
    if (sim->world && orr_refuse_if_lent(sim->world)) {
        return;
    }
    if (error->code == ORR_NO_MEMORY) {
        orr_note_shortage(sim);
    }
    if (sim->diverted) {
        *sim->diverted = *error;
    } else if (!sim->catching) {
        report_mistake(sim, *error);
    } else if (sim->caught.code == ORR_OK) {
        sim->caught = *error;
    }
}

orr_error *orr_divert_errors(orr_sim *sim, orr_error *into) {
    orr_error *previous = sim->diverted;
    sim->diverted = into;
    return previous;
}

uint64_t orr_mistake_count(const orr_sim *sim) {
    return sim->mistake_count;
}

orr_status sim__fail(orr_sim *sim, orr_status code, const char *format, ...) {
    orr_error error;
    va_list arguments;
    va_start(arguments, format);
    orr_set_error_list(&error, code, format, arguments);
    va_end(arguments);
    on_error(&error, sim);
    return code;
}

void orr_fail(orr_sim *sim, const char *format, ...) {
    orr_error error;
    va_list arguments;
    va_start(arguments, format);
    orr_set_error_list(&error, ORR_MISUSE, format, arguments);
    va_end(arguments);
    on_error(&error, sim);
}

static void start_catching(orr_sim *sim) {
    sim->catching = true;
    sim->caught.code = ORR_OK;
}

static bool stop_catching(orr_sim *sim, orr_error *error) {
    sim->catching = false;
    if (sim->caught.code != ORR_OK) {
        *error = sim->caught;
    }
    return sim->caught.code == ORR_OK;
}

static bool declare(orr_sim *sim, const orr_sim_desc *desc, orr_error *error) {
    start_catching(sim);
    sim->declaring = desc;
    sim__keep_given_params(sim);
    sim__define_players(sim);
    sim__define_view_rules(sim);
    sim__define_kicks(sim);
    sim__define_matches(sim);
    sim__define_inputs(sim);
    sim__define_past(sim);
    sim__define_claims(sim);
    orr_set_callbacks(sim, &(orr_callbacks){0});
    if (sim->game && sim->game->declare) {
        sim->game->declare(sim);
    }
    if (sim->game) {
        sim__check_params(sim);
    }
    sim->declaring = NULL;
    if (sim->param_error.code != ORR_OK) {
        sim->caught = sim->param_error;
    } else if (sim->caught.code == ORR_BAD_ARGS) {
        sim->caught.code = ORR_MISUSE;
    }
    return stop_catching(sim, error);
}

orr_sim *orr_create_sim(const orr_sim_desc *desc, orr_error *error) {
    orr_sim *sim = calloc(1, sizeof *sim);
    if (sim) {
        *sim = (orr_sim){.game = desc->game, .desc = desc->world};
        orr_world_desc world = desc->world;
        world.on_error = on_error;
        world.context = sim;
        sim->world = orr_create_world(&world);
    }
    if (!((sim && sim->world) || ORR_FAIL_MEMORY(error)) || !declare(sim, desc, error)) {
        orr_destroy_sim(sim);
        return NULL;
    }
    return sim;
}

void orr_destroy_sim(orr_sim *sim) {
    if (!sim) {
        return;
    }
    if (sim->world) {
        orr_destroy_world(sim->world);
        sim->world = NULL;
    }
    for (size_t i = sim->finishers.count; i-- > 0;) {
        sim->finishers.items[i].finish(sim->finishers.items[i].context);
    }
    for (size_t i = 0; i < sim->commands.count; i++) {
        orr_destroy_type(NULL, sim->commands.items[i].args);
        orr_destroy_type(NULL, sim->commands.items[i].result);
    }
    sim__free_past(&sim->past);
    sim__clear_claims(&sim->claims);
    for (size_t i = 0; i < sim->memory.count; i++) {
        free(sim->memory.items[i]);
    }
    orr_destroy_type(NULL, sim->join_type);
    ORR_FREE_ARRAY(NULL, &sim->commands);
    ORR_FREE_ARRAY(NULL, &sim->memory);
    ORR_FREE_ARRAY(NULL, &sim->finishers);
    ORR_FREE_ARRAY(NULL, &sim->kicks);
    ORR_FREE_ARRAY(NULL, &sim->given_params);
    ORR_FREE_ARRAY(NULL, &sim->params);
    ORR_FREE_ARRAY(NULL, &sim->param_kinds);
    ORR_FREE_ARRAY(NULL, &sim->offer);
    orr_map_free(NULL, &sim->players);
    orr_map_free(NULL, &sim->remembered);
    free(sim);
}

orr_call sim__call_for(orr_sim *sim, uint32_t client, orr_entity player) {
    return (orr_call){sim, sim->world, sim->callbacks.context, client, player};
}

static void call_back(orr_sim *sim, void (*callback)(orr_call *call)) {
    if (callback) {
        orr_call call = sim__call_for(sim, 0, 0);
        callback(&call);
    }
    orr_sync(sim->world);
}

bool orr_start_sim(orr_sim *sim, orr_error *error) {
    start_catching(sim);
    orr_sync(sim->world);
    call_back(sim, sim->callbacks.on_start);
    return stop_catching(sim, error);
}

bool orr_restore_sim(orr_sim *sim, const void *image, size_t size, const orr_load_desc *how,
                     orr_error *error) {
    start_catching(sim);
    orr_status status = orr_sync(sim->world);
    status = status == ORR_OK ? orr_load_with(sim->world, image, size, how) : status;
    if (status == ORR_OK && sim__index_players(sim) && sim__index_frames(sim)) {
        call_back(sim, sim->callbacks.on_restore);
    } else if (status == ORR_BAD_ARGS && how && how->changed_game && !how->lossy) {
        orr_error refusal = sim->caught;
        orr_set_error(&sim->caught, status, "%s; --lossy accepts the loss", refusal.message);
    }
    return stop_catching(sim, error);
}

bool sim__append(void *out, const void *bytes, size_t size) {
    sim__bytes *array = out;
    if (!ORR_RESERVE(NULL, array, array->count + size)) {
        return false;
    }
    if (size > 0) {
        memcpy(array->items + array->count, bytes, size);
    }
    array->count += size;
    return true;
}

bool orr_copy_sim(orr_sim *sim, orr_sim *source, const orr_load_desc *how, orr_error *error) {
    sim__bytes image = {0};
    bool saved = orr_save(source->world, sim__append, &image) == ORR_OK;
    if (!saved) {
        *error = *orr_last_error(source->world);
    }
    bool copied = saved && orr_restore_sim(sim, image.items, image.count, how, error);
    ORR_FREE_ARRAY(NULL, &image);
    return copied;
}

orr_sim_desc orr_sim_recipe(const orr_sim *sim) {
    const orr_params *given = &sim->given_params;
    return (orr_sim_desc){sim->game, sim->desc, given->items, given->count, given->count};
}

void orr_begin_sim_tick(orr_sim *sim) {
    orr_begin_tick(sim->world);
}

void orr_finish_sim_tick(orr_sim *sim) {
    sim__spread_inputs(sim);
    orr_finish_tick(sim->world);
    sim__carry_out_kicks(sim);
    sim__keep_frames(sim);
}

void orr_note_discontinuity(orr_sim *sim) {
    sim->discontinuous = true;
}

void orr_note_shortage(orr_sim *sim) {
    sim->discontinuous = true;
    sim->has_run_short = true;
}

bool orr_has_run_short(const orr_sim *sim) {
    return sim->has_run_short;
}

bool orr_take_discontinuity(orr_sim *sim) {
    bool noted = sim->discontinuous;
    sim->discontinuous = false;
    return noted;
}

bool orr_begin_edit(orr_sim *sim, orr_error *error) {
    start_catching(sim);
    return orr_begin(sim->world) == ORR_OK || stop_catching(sim, error);
}

bool orr_end_edit(orr_sim *sim, bool keep, orr_error *error) {
    if (!keep) {
        orr_rollback(sim->world);
        sim->catching = false;
        return false;
    }
    // The mistakes of hooks come after the edit has applied, and do not undo it.
    sim->catching = false;
    if (orr_commit(sim->world) != ORR_OK) {
        *error = *orr_last_error(sim->world);
        return false;
    }
    return true;
}

bool sim__end_call(orr_sim *sim, orr_error *error) {
    bool succeeded = stop_catching(sim, error);
    if (!succeeded && error->code != ORR_REJECTED) {
        report_mistake(sim, *error); // unlike a rejection, it is the operator's business too
    }
    sim->command = NULL;
    bool kept = orr_end_edit(sim, succeeded, error);
    if (!kept) {
        error->code = ORR_REJECTED;
    }
    return kept;
}

void *orr_sim_memory(orr_sim *sim, size_t size) {
    if (orr_refuse_if_lent(sim->world)) {
        return NULL;
    }
    void *block = calloc(1, ORR_MAX(size, 1));
    if (!block || !ORR_PUSH(NULL, &sim->memory, block)) {
        free(block);
        sim__fail(sim, ORR_NO_MEMORY, "out of memory");
        return NULL;
    }
    return block;
}

orr_status orr_on_sim_end(orr_sim *sim, void (*finish)(void *context), void *context) {
    return ORR_PUSH(NULL, &sim->finishers, (sim__finisher){finish, context})
               ? ORR_OK
               : sim__fail(sim, ORR_NO_MEMORY, "out of memory");
}

char *sim__text(orr_sim *sim, const char *text) {
    char *copy = orr_sim_memory(sim, strlen(text) + 1);
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

bool sim__is_declaring(orr_sim *sim, const char *what) {
    if (!sim->declaring) {
        sim__fail(sim, ORR_MISUSE, "%s can be declared only in the game's `declare`", what);
    }
    return sim->declaring != NULL;
}

orr_world *orr_sim_world(const orr_sim *sim) {
    return sim->world;
}

const orr_game *orr_sim_game(const orr_sim *sim) {
    return sim->game;
}

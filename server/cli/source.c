#include "source.h"
#include "data.h"

#include <store/files.h>

#include <inttypes.h>
#include <string.h>

bool cli__open_saved_file(saved_file *file, const char *path, orr_error *error) {
    file->path = path;
    if (!orr_map_file(path, &file->bytes, error)) {
        return false;
    }
    if (!orr_open_archive(&file->archive, file->bytes, error)) {
        orr_unmap_file(file->bytes);
        return ORR_FAIL_IN(error, "%.200s", path);
    }
    if (file->archive.cut_short) {
        orr_log_line("warning",
                     "%s is cut short, or still being written: it is whole up to tick %" PRIu64,
                     path, file->archive.last_tick);
    }
    return true;
}

void cli__close_saved_file(saved_file *file) {
    orr_close_archive(&file->archive);
    orr_unmap_file(file->bytes);
}

bool cli__load_code_for(const saved_file *file, const char *name, const settings *values,
                        orr_code **code, orr_error *error) {
    const char *wanted = file->archive.game;
    *code = NULL;
    if (!name && !orr_find_built_in(wanted, values->own_game)) {
        return true;
    }
    *code = orr_load_code(name ? name : wanted, values->own_game, error);
    if (!*code || strcmp(orr_code_game(*code)->name, wanted) == 0) {
        return *code != NULL;
    }
    orr_set_error(error, ORR_MISUSE, "%.200s: it holds a world of the game %s, not %s", file->path,
                  wanted, orr_code_game(*code)->name);
    // A script is named after its file or folder, so a copy of the same game has another name.
    if (orr_code_script(*code) && !orr_find_built_in(wanted, values->own_game)) {
        orr_log_line("warning", "%s; they are taken for the same", error->message);
        return true;
    }
    orr_release_code(*code);
    *code = NULL;
    return false;
}

orr_sim *cli__resimulate_file(const saved_file *file, const orr_code *code, orr_resimulation *job,
                              orr_error *error) {
    job->archive = &file->archive;
    job->game = code ? orr_code_game(code) : NULL;
    orr_sim *sim = orr_resimulate(job, error);
    if (!sim) {
        orr_prefix_error(error, "%.200s", file->path);
    } else if (job->changed_tick_count > 0 && !job->era) {
        orr_log_line("warning",
                     "%s was recorded with another version of %s, and this one has run its last "
                     "%" PRIu64 " ticks again",
                     file->path, job->game->name, job->changed_tick_count);
    }
    return sim;
}

orr_code *cli__load_chosen_code(const settings *values, orr_error *error) {
    const char *fallback = values->own_game ? values->own_game->name : "swarm";
    return orr_load_code(values->operand ? values->operand : fallback, values->own_game, error);
}

static exit_code restore(const settings *values, const saved_file *file, live_world *world,
                         orr_sim **sim, orr_error *error) {
    if (file->archive.recording && (orr_same_file(values->from, values->record) ||
                                    orr_same_file(values->from, values->save))) {
        orr_set_error(error, ORR_BAD_ARGS,
                      "%.200s: writing over the recording that --from names would lose its ticks; "
                      "choose another name",
                      values->from);
        return WRONG_USAGE;
    }
    if (!cli__load_code_for(file, values->operand, values, &world->code, error)) {
        return exit_code_of(error);
    }
    if (!world->code) {
        orr_set_error(
            error, ORR_BAD_ARGS,
            "%.200s holds a world of %s, which is not built in: give that game's path too",
            values->from, file->archive.game);
        return WRONG_USAGE;
    }
    orr_resimulation job = {
        .world = world->desc.world, .tick = values->tick, .load.lossy = values->lossy};
    *sim = cli__resimulate_file(file, world->code, &job, error);
    if (*sim && (cli__was_given(values, "seed") || cli__was_given(values, "set") ||
                 cli__was_given(values, "rate"))) {
        orr_log_line("warning", "the world of %s keeps its own seed, parameters and rate",
                     values->from);
    }
    return *sim ? FINE : FAILED;
}

static exit_code load(const settings *values, live_world *world, orr_sim **sim, orr_error *error) {
    saved_file file;
    if (!cli__open_saved_file(&file, values->from, error)) {
        return FAILED;
    }
    exit_code code = restore(values, &file, world, sim, error);
    cli__close_saved_file(&file);
    return code;
}

static exit_code start(const settings *values, live_world *world, orr_sim **sim, orr_error *error) {
    world->code = cli__load_chosen_code(values, error);
    world->desc.game = world->code ? orr_code_game(world->code) : NULL;
    *sim = world->code ? orr_create_sim(&world->desc, error) : NULL;
    if (!*sim) {
        return exit_code_of(error);
    }
    if (!orr_start_sim(*sim, error)) {
        orr_prefix_error(error, "%s failed to start", world->desc.game->name);
        orr_destroy_sim(*sim);
        return FAILED;
    }
    return FINE;
}

// Leaves `sim` NULL if the data folder has no main world.
static exit_code recover(const settings *values, live_world *world, orr_sim **sim,
                         orr_error *error) {
    if (!orr_is_folder(orr_make_path("%s/main", values->data).text)) {
        return FINE;
    }
    world->code = cli__load_chosen_code(values, error);
    if (!world->code) {
        return exit_code_of(error);
    }
    world->desc.game = orr_code_game(world->code);
    if (!orr_recover_world(&world->data, "main", &world->desc, &world->recovery, error)) {
        return FAILED;
    }
    *sim = world->recovery.sim;
    world->recovery.sim = NULL;
    if (!*sim) {
        orr_release_code(world->code);
        world->code = NULL;
    } else if (values->from) {
        orr_log_line("warning", "--from is not used, since %s has the world already", values->data);
    }
    return FINE;
}

static exit_code check_usage(const settings *values, orr_error *error) {
    if (cli__was_given(values, "tick") && !values->from) {
        orr_set_error(error, ORR_BAD_ARGS, "--tick goes with --from");
        return WRONG_USAGE;
    }
    if (orr_same_file(values->save, values->record)) {
        orr_set_error(error, ORR_BAD_ARGS, "--save and --record name the same file");
        return WRONG_USAGE;
    }
    return !values->save || orr_check_writable(values->save, error) ? FINE : FAILED;
}

exit_code cli__open_live_world(const settings *values, live_world *world, orr_error *error) {
    *world = (live_world){.mistakes.world = "main"};
    world->desc = (orr_sim_desc){
        .world = {.seed = values->seed,
                  .rate_hz = values->rate_hz,
                  .max_entities = (uint32_t)values->max_entities,
                  .on_error = orr_log_mistake,
                  .context = &world->mistakes},
        .params = values->params.items,
        .param_count = values->params.count,
    };
    orr_sim *sim = NULL;
    exit_code code = check_usage(values, error);
    if (code == FINE && !cli__open_data(values, &world->data, error)) {
        code = exit_code_of(error);
    }
    if (code == FINE && values->data) {
        code = recover(values, world, &sim, error);
    }
    if (code == FINE && !sim) {
        code = (values->from ? load : start)(values, world, &sim, error);
    }
    if (code != FINE) {
        return code;
    }
    world->desc.inherited_count = world->desc.param_count; // a reload may leave some behind
    world->live = orr_create_live(sim, error);
    return world->live ? FINE : FAILED;
}

exit_code cli__close_live_world(live_world *world, exit_code code, orr_error *error) {
    orr_error problem;
    bool stored = cli__close_data(&world->data, &problem);
    orr_close_recovery(&world->recovery);
    orr_destroy_live(world->live);
    orr_release_code(world->code);
    if (code == FINE && !stored) {
        *error = problem;
        return FAILED;
    }
    return code;
}

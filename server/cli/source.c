#include "source.h"

#include <loader/loader.h>
#include <store/files.h>

#include <inttypes.h>
#include <string.h>

bool open_saved_file(saved_file *file, const char *path, orr_error *error) {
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

void close_saved_file(saved_file *file) {
    orr_close_archive(&file->archive);
    orr_unmap_file(file->bytes);
}

orr_sim *resimulate_file(const saved_file *file, const char *name, orr_resimulation *job,
                         orr_error *error) {
    const orr_archive *archive = &file->archive;
    job->archive = archive;
    job->game = orr_find_game(name ? name : archive->game, error);
    orr_sim *sim = NULL;
    if (job->game && strcmp(job->game->name, archive->game) != 0) {
        orr_set_error(error, ORR_BAD_ARGS, "it holds a world of the game %s, not %s", archive->game,
                      job->game->name);
    } else if (job->game || !name) {
        sim = orr_resimulate(job, error);
    }
    if (!sim) {
        orr_prefix_error(error, "%.200s", file->path);
    }
    return sim;
}

static orr_sim *load(const settings *values, orr_sim_desc *desc, orr_error *error) {
    saved_file file;
    if (!open_saved_file(&file, values->from, error)) {
        return NULL;
    }
    if (file.archive.recording && (orr_same_file(values->from, values->record) ||
                                   orr_same_file(values->from, values->save))) {
        orr_set_error(error, ORR_MISUSE,
                      "%.200s: writing over the recording that --from names would lose its ticks; "
                      "choose another name",
                      values->from);
        close_saved_file(&file);
        return NULL;
    }
    orr_resimulation job = {.world = desc->world, .tick = values->tick};
    orr_sim *sim =
        resimulate_file(&file, values->operand ? values->operand : file.archive.game, &job, error);
    desc->game = job.game;
    close_saved_file(&file);
    if (sim &&
        (was_given(values, "seed") || was_given(values, "set") || was_given(values, "rate"))) {
        orr_log_line("warning", "the world of %s keeps its own seed, parameters and rate",
                     values->from);
    }
    return sim;
}

static exit_code check_usage(const settings *values, orr_sim_desc *desc, orr_error *error) {
    if (was_given(values, "tick") && !values->from) {
        orr_set_error(error, ORR_BAD_ARGS, "--tick goes with --from");
        return WRONG_USAGE;
    }
    if (orr_same_file(values->save, values->record)) {
        orr_set_error(error, ORR_BAD_ARGS, "--save and --record name the same file");
        return WRONG_USAGE;
    }
    desc->game = orr_find_game(values->operand ? values->operand : "swarm", error);
    if (!desc->game) {
        return WRONG_USAGE;
    }
    return !values->save || orr_check_writable(values->save, error) ? FINE : FAILED;
}

exit_code open_live_world(const settings *values, live_world *world, orr_error *error) {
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
    exit_code code = check_usage(values, &world->desc, error);
    if (code != FINE) {
        return code;
    }
    orr_sim *sim =
        values->from ? load(values, &world->desc, error) : orr_create_sim(&world->desc, error);
    if (!sim) {
        return error->code == (values->from ? ORR_MISUSE : ORR_BAD_ARGS) ? WRONG_USAGE : FAILED;
    }
    if (!values->from && !orr_start_sim(sim, error)) {
        orr_prefix_error(error, "%s failed to start", world->desc.game->name);
        orr_destroy_sim(sim);
        return FAILED;
    }
    world->live = orr_create_live(sim, error);
    return world->live ? FINE : FAILED;
}

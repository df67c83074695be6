// A world's first act: declaring its game, and starting it or bringing it back from the
// store. Either may take long, so a world is made with a stand-in, and does this in its own job.
#include "state.h"

// Takes over the sim.
static bool replace_stand_in(daemon__world *world, orr_sim *sim, orr_error *error) {
    bool replaced = orr_replace_hosted_sim(world->host, sim, error);
    if (!replaced) {
        orr_destroy_sim(sim);
    }
    return replaced;
}

// A world whose files have gone is not made anew under its name, as they may yet come back.
static bool check_present(const orr_data *data, const char *name, orr_error *error) {
    orr_segment_numbers numbers = {0};
    bool present =
        !data->path ||
        (orr_list_journal(data->store, name, &numbers, error) &&
         (numbers.count > 0 || ORR_FAIL(error, ORR_IO_FAILED,
                                        "%.200s/%s has gone, or has no segment: put it back, "
                                        "or close the world",
                                        data->path, name)));
    ORR_FREE_ARRAY(NULL, &numbers);
    return present;
}

static bool find_sim(daemon__world *world, orr_recovery *recovery, orr_error *error) {
    orr_code *code = daemon__retain_code(world->daemon);
    orr_sim_desc recipe = orr_sim_recipe(orr_live_sim(world->own_live));
    recipe.game = orr_code_game(code);
    recipe.inherited_count = world->is_ordered ? world->inherited_count : recipe.inherited_count;
    const orr_data *data = &world->daemon->desc->data;
    bool found = !world->stored || (check_present(data, world->name, error) &&
                                    orr_recover_world(data, world->name, &recipe, recovery, error));
    orr_sim *sim = found ? recovery->sim : NULL;
    bool is_new = found && !sim;
    recovery->sim = found ? NULL : recovery->sim;
    sim = is_new ? orr_create_sim(&recipe, error) : sim;
    orr_release_code(code);
    return sim && replace_stand_in(world, sim, error) && (!is_new || orr_start_sim(sim, error));
}

static bool start(daemon__world *world, orr_error *error) {
    if (!world->own_live) {
        return daemon__start_journal(world, world->daemon->desc->recovery, error);
    }
    orr_recovery recovery = {0};
    bool started =
        find_sim(world, &recovery, error) && daemon__start_journal(world, &recovery, error);
    orr_close_recovery(&recovery);
    return started;
}

bool daemon__start_world(daemon__world *world, orr_error *error) {
    world->started = true;
    if (!start(world, error)) {
        return false;
    }
    daemon__note_up(world);
    daemon__start_recording(world);
    orr_host_status status = orr_status_of(world->host);
    daemon__publish(world, &status);
    return true;
}

// Its game refused to be declared, so whoever asked for it gave a wrong value.
static bool has_wrong_params(const daemon__world *world, const orr_error *error) {
    return !world->stored && error->code == ORR_BAD_ARGS &&
           orr_sim_game(orr_live_sim(world->own_live)) == &world->stand_in;
}

// What those who asked for the world are told. A client tries again after `shutting_down`.
static orr_status status_for(const daemon__world *world, const orr_error *error) {
    if (has_wrong_params(world, error)) {
        return ORR_BAD_ARGS;
    }
    if (world->stored && world->daemon->cluster && error->code == ORR_IO_FAILED) {
        return ORR_SHUTTING_DOWN;
    }
    return error->code == ORR_NO_MEMORY ? ORR_FULL : ORR_REJECTED;
}

static void give_up(daemon__world *world, const orr_error *error) {
    daemon__state *daemon = world->daemon;
    world->start_error = *error;
    world->start_error.code = status_for(world, error);
    if (world->stored) {
        daemon__take_world_down(daemon, world, error);
        return;
    }
    if (!(has_wrong_params(world, error) && (world->is_match || world->is_ordered))) {
        orr_log_line(daemon->desc->log, "error", "world %s failed to start: %s", world->name,
                     error->message);
    }
    world->failed_to_start = true;
    daemon__close_world(daemon, world, "the world's game failed to start");
}

// Its maker set this under the daemon's lock, which starting has taken since.
static void send_report(daemon__world *world, const orr_error *error) {
    if (world->report) {
        daemon__send_report(world->report, error);
        world->report = NULL;
    }
}

void daemon__start_or_close(daemon__world *world) {
    orr_error error;
    if (!daemon__start_world(world, &error)) {
        give_up(world, &error);
        send_report(world, &world->start_error);
    }
}

void daemon__report_start(daemon__world *world) {
    if (world->report && daemon__has_stored_any(world)) {
        send_report(world, NULL);
    } else if (world->stopped) {
        send_report(world, &(orr_error){ORR_SHUTTING_DOWN, "the world ended before it was stored"});
    }
}

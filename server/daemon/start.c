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

static bool find_sim(daemon__world *world, orr_recovery *recovery, orr_error *error) {
    orr_code *code = daemon__retain_code(world->daemon);
    orr_sim_desc recipe = orr_sim_recipe(orr_live_sim(world->own_live));
    recipe.game = orr_code_game(code);
    recipe.inherited_count = world->is_ordered ? world->inherited_count : recipe.inherited_count;
    bool found = !world->stored || orr_recover_world(&world->daemon->desc->data, world->name,
                                                     &recipe, recovery, error);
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

// The journal of one that cannot come back stays as it is, for a later try. A cluster makes that by
// itself if it was NATS that failed.
static void give_up(daemon__world *world, const orr_error *error) {
    daemon__state *daemon = world->daemon;
    bool is_askers_fault = has_wrong_params(world, error);
    bool may_pass = world->stored && daemon->cluster && error->code == ORR_IO_FAILED;
    orr_status code = may_pass ? ORR_SHUTTING_DOWN : ORR_REJECTED;
    world->start_error = *error;
    world->start_error.code = is_askers_fault ? ORR_BAD_ARGS : code;
    if (!(is_askers_fault && (world->is_match || world->is_ordered))) {
        orr_log_line(daemon->desc->log, "error", "world %s failed to start: %s", world->name,
                     error->message);
    }
    if (world->stored) {
        daemon__shelve_world(daemon, world, may_pass ? ORR_WORLD_STOPPED : ORR_WORLD_UNLOADED,
                             "the world cannot be loaded: the server's log says why");
    } else {
        world->failed_to_start = true;
        daemon__close_world(daemon, world, "the world's game failed to start");
    }
}

void daemon__start_or_close(daemon__world *world) {
    orr_error error;
    bool started = daemon__start_world(world, &error);
    if (!started) {
        give_up(world, &error);
    }
    // Its maker set this under the daemon's lock, which starting has taken since.
    if (world->report) {
        daemon__send_report(world->report, started ? NULL : &world->start_error);
    }
}

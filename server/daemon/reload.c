// Moving the worlds to new code, one at a time, so that only one is ever kept from ticking.
//
// A world is saved, and restored under the new code, which then takes its place. If there are
// several, each is first tried on a copy, so that one which refuses leaves all as they were.
#include "state.h"

#include <protocol/pack.h>

enum {
    MAX_REPORTED_CHANGES = 64
};

typedef struct {
    daemon__state *daemon;
    const orr_game *game;
    bool lossy;
    const daemon__world *world; // the one that is being moved
    uint32_t moved_count;
    orr_buffer changes;
    uint32_t change_count;
} reload;

static void report_change(const orr_difference *difference, void *context) {
    reload *job = context;
    if (job->change_count < MAX_REPORTED_CHANGES) {
        orr_error line;
        orr_set_error(&line, ORR_OK, "world %s: %s", job->world->name, difference->message);
        orr_log_line(job->world->daemon->desc->log, difference->lost ? "warning" : "info", "%s",
                     line.message);
        orr_pack_text(&job->changes, line.message);
        job->change_count++;
    }
}

// Takes over `next`.
static bool move_held(reload *job, daemon__world *world, orr_sim *next, bool for_real,
                      orr_error *error) {
    orr_load_desc how = {.changed_game = true,
                         .lossy = job->lossy,
                         .on_difference = for_real ? report_change : NULL,
                         .context = job,
                         .set_aside = !job->lossy};
    job->world = world;
    orr_sim *old = orr_live_sim(daemon__live_of(world));
    bool copied = !world->stopping && orr_copy_sim(next, old, &how, error);
    if (copied) {
        size_t param_count;
        const orr_param *params = orr_sim_params(old, &param_count);
        orr_tell_of_params(next, params, param_count, &how);
    }
    if (copied && for_real && orr_replace_hosted_sim(world->host, next, error)) {
        world->mistakes = world->differences =
            (orr_mistakes){world->daemon->desc->log, world->name};
        job->moved_count++;
        return true;
    }
    orr_destroy_sim(next);
    return world->stopping || (copied && !for_real);
}

// The world is held while its game is declared, since a reset could change its recipe meanwhile.
static bool declare_and_move(reload *job, daemon__world *world, bool for_real, orr_error *error) {
    if (daemon__is_stuck(world, daemon__now_ns()) || !daemon__hold_world(world)) {
        return ORR_FAIL(error, ORR_REJECTED, "it is stuck in a tick");
    }
    orr_sim_desc recipe = orr_sim_recipe(orr_live_sim(daemon__live_of(world)));
    bool moved = world->start_error.code != ORR_OK || recipe.game == job->game;
    if (!moved) {
        recipe.game = job->game;
        recipe.world.context = &world->mistakes;
        orr_sim *next = orr_create_sim(&recipe, error);
        moved = next && move_held(job, world, next, for_real, error);
    }
    daemon__let_world_go(world);
    return moved;
}

static bool move(reload *job, daemon__world *world, bool for_real, orr_error *error) {
    return declare_and_move(job, world, for_real, error) ||
           ORR_FAIL_IN(error, "world %s", world->name);
}

// Tries them all, and moves the first, which is the main one. A node may have none. Another world
// that is stuck does not keep the rest from the new code.
static bool begin(reload *job, orr_error *error) {
    daemon__world_list worlds = {0};
    bool begun = daemon__list_worlds(job->daemon, &worlds, error) &&
                 (worlds.count > 0 || job->daemon->cluster ||
                  ORR_FAIL(error, ORR_SHUTTING_DOWN, "the server is stopping"));
    for (size_t i = worlds.count; begun && i-- > 0;) {
        daemon__world *world = worlds.items[i];
        if (world->is_main || !daemon__is_stuck(world, daemon__now_ns())) {
            begun = move(job, world, i == 0, error);
        }
    }
    daemon__release_worlds(&worlds);
    return begun;
}

// One can still refuse, if it has changed since it was tried. The others go on.
static bool finish(reload *job, orr_error *error) {
    daemon__world_list worlds = {0};
    bool finished = daemon__list_worlds(job->daemon, &worlds, error);
    for (size_t i = 0; i < worlds.count; i++) {
        finished &= move(job, worlds.items[i], true, error);
    }
    daemon__release_worlds(&worlds);
    return finished;
}

static void pack_result(const reload *job, orr_buffer *result) {
    orr_pack_map(result, 4);
    orr_put_text(result, "game", job->game->name);
    orr_put_text(result, "fingerprint", job->game->version ? job->game->version : "");
    orr_put_unsigned(result, "worlds", job->moved_count);
    orr_pack_text(result, "changes");
    orr_pack_array(result, job->change_count);
    orr_pack_buffer(result, &job->changes);
}

bool daemon__reload_worlds(daemon__state *daemon, orr_code *code, bool lossy, orr_buffer *result,
                           orr_error *error) {
    reload job = {daemon, orr_code_game(code), lossy};
    const char *name = orr_code_game(daemon->code)->name;
    bool reloaded = (strcmp(job.game->name, name) == 0 ||
                     ORR_FAIL(error, ORR_REJECTED, "the game was called %s, and is now %s", name,
                              job.game->name)) &&
                    begin(&job, error) && daemon__use_code(daemon, code, error);
    if (reloaded) {
        reloaded = finish(&job, error) ||
                   ORR_FAIL_IN(error, "%u worlds run the new code, but not all", job.moved_count);
        daemon__retry_down_worlds(daemon);
    }
    pack_result(&job, result);
    orr_buffer_free(&job.changes);
    return reloaded;
}

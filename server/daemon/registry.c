// The worlds by name.
#include "registry.h"

#include <sim/matches.h>
#include <support/text.h>

#include <stdio.h>
#include <stdlib.h>

#define EVERYONE_HAS_LEFT "everyone has left the world"

daemon__world_name daemon__name_of(orr_string checked) {
    daemon__world_name name;
    snprintf(name.text, sizeof name.text, "%.*s", ORR_QUOTED(checked));
    return name;
}

// The functions down to daemon__open_main_world are called under the daemon's lock.

bool daemon__is_stored(const daemon__state *daemon, orr_string name) {
    return daemon__has_name(&daemon->stored, daemon__name_of(name).text);
}

daemon__world *daemon__listed_world(const daemon__state *daemon, orr_string name) {
    daemon__world *world;
    TAILQ_FOREACH(world, &daemon->worlds, link) {
        if (orr_string_is(name, world->name)) {
            break;
        }
    }
    return world;
}

// Only the log names the path, since the client may be anyone.
static bool has_usable_folder(const daemon__state *daemon, orr_string name, orr_error *error) {
    orr_path folder = orr_make_path("%s/%s", daemon->desc->data.path, daemon__name_of(name).text);
    if (orr_check_world_folder(folder.text, error)) {
        return true;
    }
    orr_log_line(daemon->desc->log, "error", "%s", error->message);
    return ORR_FAIL(error, ORR_IO_FAILED, "the data folder cannot hold a world called \"%.*s\"",
                    ORR_QUOTED(name));
}

bool daemon__has_room(const daemon__state *daemon, orr_string name, orr_error *error) {
    const orr_daemon_desc *desc = daemon->desc;
    if (daemon->stopping) {
        return ORR_FAIL(error, ORR_SHUTTING_DOWN, "the server is stopping");
    }
    if (desc->data.path && !daemon__is_stored(daemon, name) &&
        !has_usable_folder(daemon, name, error)) {
        return false;
    }
    if (!orr_string_is(name, "main") &&
        !daemon__check_descriptors(daemon, daemon->running_count + 1, error)) {
        return false;
    }
    if (daemon->starting) {
        return true; // the limits may have been lowered, but nothing is left behind for that
    }
    if (daemon->world_count >= desc->max_worlds) {
        return ORR_FAIL(error, ORR_FULL, "the server has its limit of %u worlds (--max-worlds)",
                        daemon->world_count);
    }
    return !desc->data.path || daemon__is_stored(daemon, name) ||
           daemon->stored.count < desc->data.max_stored_worlds ||
           ORR_FAIL(error, ORR_FULL,
                    "the data folder has its limit of %u worlds (--max-stored-worlds)",
                    daemon->stored.count);
}

// With no store, such a world has nothing to wait for but its time.
static bool is_abandoned(daemon__world *world) {
    orr_host_status status = daemon__world_status(world);
    return !world->is_main && !world->is_ordered && world->references == 1 &&
           daemon__is_empty(&status);
}

static void make_room(daemon__state *daemon) {
    if (daemon->desc->data.store || daemon->world_count < daemon->desc->max_worlds) {
        return;
    }
    daemon__world *world;
    TAILQ_FOREACH(world, &daemon->worlds, link) {
        if (is_abandoned(world)) {
            daemon__close_for_good(daemon, world, EVERYONE_HAS_LEFT);
            return;
        }
    }
}

daemon__world *daemon__add_world(daemon__state *daemon, orr_string name,
                                 const orr_sim_desc *sim_desc, daemon__card *card,
                                 orr_error *error) {
    make_room(daemon);
    if (!daemon__has_room(daemon, name, error)) {
        return NULL;
    }
    daemon__world *world =
        daemon__create_world(daemon, daemon__name_of(name).text, sim_desc, card, error);
    if (!world) {
        error->code = error->code == ORR_NO_MEMORY ? ORR_FULL : error->code;
        return NULL;
    }
    if (!world->is_main) {
        TAILQ_INSERT_TAIL(&daemon->worlds, world, link);
    } else {
        TAILQ_INSERT_HEAD(&daemon->worlds, world, link);
    }
    world->listed = true;
    daemon->world_count++;
    TAILQ_INSERT_TAIL(&daemon->running, world, running_link);
    daemon->running_count++;
    if (daemon->desc->data.store) {
        daemon__add_name(&daemon->stored, world->name); // if that fails, it is never unloaded
    }
    return world;
}

bool daemon__names_a_match(orr_string name) {
    return strncmp(daemon__name_of(name).text, MATCH_PREFIX, strlen(MATCH_PREFIX)) == 0;
}

bool daemon__joins_create(const daemon__state *daemon, orr_string name) {
    return daemon->desc->create_on_join && !daemon__names_a_match(name);
}

static void unlist(daemon__state *daemon, daemon__world *world, const char *reason) {
    if (world->listed) {
        TAILQ_REMOVE(&daemon->worlds, world, link);
        world->listed = false;
        daemon->world_count--;
        daemon->card_revision++;
        if (daemon->cluster) {
            daemon__remove_name(&daemon->stored, world->name);
        }
        daemon__stop_world(world, reason);
    }
}

void daemon__close_for_good(daemon__state *daemon, daemon__world *world, const char *reason) {
    if (world->listed) {
        daemon__retire_journal(world);
        daemon__forget_down(daemon, world->name);
        daemon__remove_name(&daemon->stored, world->name);
        unlist(daemon, world, reason);
    }
}

static void shelve(daemon__state *daemon, daemon__world *world, orr_journal_ending ending,
                   const char *reason) {
    if (world->listed) {
        daemon__close_journal(world, ending);
        unlist(daemon, world, reason);
    }
}

bool daemon__fail_unknown(const daemon__state *daemon, orr_string name, orr_error *error) {
    if (daemon->stopping) {
        return ORR_FAIL(error, ORR_SHUTTING_DOWN, "the server is stopping");
    }
    return ORR_FAIL(error, ORR_UNKNOWN_WORLD, "there is no world \"%.*s\"", ORR_QUOTED(name));
}

bool daemon__open_main_world(daemon__state *daemon, orr_error *error) {
    pthread_mutex_lock(&daemon->lock);
    daemon__world *world = daemon__add_world(daemon, orr_text("main"), NULL, NULL, error);
    pthread_mutex_unlock(&daemon->lock);
    return world && daemon__start_world(world, error);
}

// No world but "main" keeps the server from starting.
static bool open_stored(void *context, orr_stored_world stored, orr_error *error) {
    daemon__state *daemon = context;
    orr_string name = orr_text(stored.name);
    if (!orr_check_world_name(name, ORR_BAD_ARGS, error) || orr_string_is(name, "main")) {
        return true;
    }
    pthread_mutex_lock(&daemon->lock);
    bool is_known = daemon__add_name(&daemon->stored, stored.name) || ORR_FAIL_MEMORY(error);
    bool is_wanted = is_known && !stored.unloaded;
    daemon__world *world =
        is_wanted ? daemon__add_world(daemon, name, &daemon->desc->new_worlds, NULL, error) : NULL;
    pthread_mutex_unlock(&daemon->lock);
    if (world) {
        daemon__start_or_close(world);
    } else if (is_wanted) {
        orr_log_line(daemon->desc->log, "warning", "world %s: unloaded until its next join: %s",
                     stored.name, error->message);
    }
    return is_known;
}

bool daemon__open_stored_worlds(daemon__state *daemon, orr_error *error) {
    const orr_data *data = &daemon->desc->data;
    return !data->path || orr_each_stored_world(data->path, open_stored, daemon, error);
}

void daemon__let_worlds_run(daemon__state *daemon, bool journaled) {
    pthread_mutex_lock(&daemon->lock);
    daemon__world *world;
    TAILQ_FOREACH(world, &daemon->worlds, link) {
        if (!journaled) {
            daemon__close_journal(world, ORR_WORLD_STOPPED);
        }
    }
    daemon->starting = false;
    TAILQ_FOREACH(world, &daemon->running, running_link) {
        daemon__wake_job(daemon->pool, &world->job);
    }
    pthread_mutex_unlock(&daemon->lock);
}

daemon__world *daemon__find_world(daemon__state *daemon, orr_string name, bool may_create,
                                  orr_error *error) {
    pthread_mutex_lock(&daemon->lock);
    daemon__world *world = daemon__listed_world(daemon, name);
    if (!world &&
        (daemon__is_stored(daemon, name) || (may_create && daemon__joins_create(daemon, name)))) {
        world = daemon__add_world(daemon, name, &daemon->desc->new_worlds, NULL, error);
    } else if (!world) {
        daemon__fail_unknown(daemon, name, error);
    }
    if (world) {
        daemon__retain_world(world);
    }
    pthread_mutex_unlock(&daemon->lock);
    return world;
}

void daemon__close_world(daemon__state *daemon, daemon__world *world, const char *reason) {
    pthread_mutex_lock(&daemon->lock);
    daemon__close_for_good(daemon, world, reason);
    pthread_mutex_unlock(&daemon->lock);
}

void daemon__close_unheld_world(daemon__state *daemon, daemon__world *world) {
    pthread_mutex_lock(&daemon->lock);
    if (world->references == 1) {
        daemon__close_for_good(daemon, world, EVERYONE_HAS_LEFT);
    }
    pthread_mutex_unlock(&daemon->lock);
}

void daemon__shelve_world(daemon__state *daemon, daemon__world *world, orr_journal_ending ending,
                          const char *reason) {
    pthread_mutex_lock(&daemon->lock);
    shelve(daemon, world, ending, reason);
    pthread_mutex_unlock(&daemon->lock);
}

// A folder's files stay as they are, so the next start tries it again. A cluster would try it for
// ever, so there it waits for a join, unless it was NATS that failed.
void daemon__take_world_down(daemon__state *daemon, daemon__world *world, const orr_error *reason) {
    bool awaits_join = daemon->cluster && reason->code != ORR_IO_FAILED;
    pthread_mutex_lock(&daemon->lock);
    if (world->listed) {
        daemon__note_down(daemon, world->name, reason);
        shelve(daemon, world, awaits_join ? ORR_WORLD_UNLOADED : ORR_WORLD_STOPPED,
               "the world cannot be loaded: the server's log says why");
    }
    pthread_mutex_unlock(&daemon->lock);
}

void daemon__unload_world(daemon__state *daemon, daemon__world *world) {
    pthread_mutex_lock(&daemon->lock);
    if (world->listed && world->references == 1 && daemon__has_name(&daemon->stored, world->name)) {
        shelve(daemon, world, ORR_WORLD_UNLOADED, "the world has been unloaded");
        orr_log_line(daemon->desc->log, "info", "world %s: unloaded until its next join",
                     world->name);
    }
    pthread_mutex_unlock(&daemon->lock);
}

bool daemon__list_worlds(daemon__state *daemon, daemon__world_list *worlds, orr_error *error) {
    pthread_mutex_lock(&daemon->lock);
    bool listed = ORR_RESERVE(NULL, worlds, daemon->world_count) || ORR_FAIL_MEMORY(error);
    for (daemon__world *world = TAILQ_FIRST(&daemon->worlds); listed && world;
         world = TAILQ_NEXT(world, link)) {
        daemon__retain_world(world);
        worlds->items[worlds->count++] = world;
    }
    pthread_mutex_unlock(&daemon->lock);
    return listed;
}

void daemon__release_worlds(daemon__world_list *worlds) {
    for (size_t i = 0; i < worlds->count; i++) {
        daemon__release_world(worlds->items[i]);
    }
    ORR_FREE_ARRAY(NULL, worlds);
}

// A node may have no world of which to ask that.
static orr_datum *find_offer(const daemon__state *daemon, orr_code *code, orr_error *error) {
    orr_sim_desc desc = daemon->desc->new_worlds;
    desc.game = orr_code_game(code);
    orr_sim *sim = orr_create_sim(&desc, error);
    orr_datum *offer = sim ? orr_copy_offer(sim) : NULL;
    if (sim && !offer) {
        (void)ORR_FAIL_MEMORY(error);
    }
    orr_destroy_sim(sim);
    return offer;
}

bool daemon__use_code(daemon__state *daemon, orr_code *code, orr_error *error) {
    orr_datum *offer = daemon->desc->data.cluster ? find_offer(daemon, code, error) : NULL;
    if (daemon->desc->data.cluster && !offer) {
        return false;
    }
    pthread_mutex_lock(&daemon->lock);
    orr_code *old = daemon->code;
    daemon->code = orr_retain_code(code);
    free(daemon->offer);
    daemon->offer = offer;
    pthread_mutex_unlock(&daemon->lock);
    orr_release_code(old);
    return true;
}

orr_code *daemon__retain_code(daemon__state *daemon) {
    pthread_mutex_lock(&daemon->lock);
    orr_code *code = orr_retain_code(daemon->code);
    pthread_mutex_unlock(&daemon->lock);
    return code;
}

// The loops go on until every world has told its clients.
static void stop_loops_if_done(daemon__state *daemon) {
    for (uint32_t i = 0; daemon->stopping && !daemon->running_count && i < daemon->loop_count;
         i++) {
        daemon__stop_loop(&daemon->loops[i]);
    }
}

void daemon__stop_worlds(daemon__state *daemon) {
    pthread_mutex_lock(&daemon->lock);
    daemon->stopping = true;
    while (!TAILQ_EMPTY(&daemon->worlds)) {
        unlist(daemon, TAILQ_FIRST(&daemon->worlds), "the server is stopping");
    }
    stop_loops_if_done(daemon);
    pthread_mutex_unlock(&daemon->lock);
}

void daemon__world_has_stopped(daemon__state *daemon, daemon__world *world) {
    pthread_mutex_lock(&daemon->lock);
    TAILQ_REMOVE(&daemon->running, world, running_link);
    daemon->running_count--;
    stop_loops_if_done(daemon);
    pthread_mutex_unlock(&daemon->lock);
}

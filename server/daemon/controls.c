// An admin's controls that reach past its own world: `worlds`, `create` and `close`. All but the
// last function are called under the daemon's lock.
#include "cluster.h"
#include "registry.h"

#include <host/recipe.h>
#include <protocol/pack.h>
#include <sim/matches.h>
#include <support/text.h>

#include <stdlib.h>

// One that is being tried again is still listed as down.
static uint32_t pack_loaded_worlds(const daemon__state *daemon, const char *node, orr_buffer *out) {
    uint32_t count = 0;
    daemon__world *world;
    TAILQ_FOREACH(world, &daemon->worlds, link) {
        if (!daemon__is_noted_down(daemon, world->name)) {
            orr_error fault;
            orr_host_status status = daemon__world_status(world);
            status.down = daemon__check_files(world, &fault) ? NULL : fault.message;
            orr_pack_status(out, &status, node);
            count++;
        }
    }
    return count;
}

static void list(daemon__state *daemon, orr_buffer *result) {
    const char *node = daemon->cluster ? daemon__own_url(daemon->cluster) : NULL;
    orr_buffer statuses = {0};
    uint32_t count = pack_loaded_worlds(daemon, node, &statuses);
    count += daemon__pack_down_worlds(daemon, node, &statuses);
    count += daemon->cluster ? daemon__pack_far_worlds(daemon->cluster, &statuses) : 0;
    orr_pack_array(result, count);
    orr_pack_buffer(result, &statuses);
    orr_buffer_free(&statuses);
}

static bool create(daemon__state *daemon, orr_string name, const orr_request *request,
                   daemon__report *report, orr_error *error) {
    orr_sim_desc order = daemon->desc->new_worlds;
    if (!orr_read_recipe(request, &order, error)) {
        return false;
    }
    if (daemon__listed_world(daemon, name) || daemon__is_stored(daemon, name)) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "there is a world \"%.*s\" already", ORR_QUOTED(name));
    }
    daemon__world *world = daemon__add_world(daemon, name, &order, NULL, error);
    if (world) {
        world->report = report;
        world->is_ordered = true;
        world->inherited_count = order.inherited_count;
    }
    return world != NULL;
}

// Of a control that is answered with a report.
static bool start(daemon__world *asker, orr_string name, orr_far_control *control,
                  orr_error *error) {
    daemon__state *daemon = asker->daemon;
    daemon__report *report = malloc(sizeof *report);
    if (!report) {
        return ORR_FAIL_MEMORY(error);
    }
    *report =
        (daemon__report){.letter.kind = CONTROLLED, .world = asker, .ticket = control->ticket};
    daemon__retain_world(asker);
    control->is_pending = daemon->cluster ? daemon__start_control(daemon->cluster, name,
                                                                  control->request, report, error)
                                          : create(daemon, name, control->request, report, error);
    if (!control->is_pending) {
        daemon__release_world(asker);
        free(report);
    }
    return control->is_pending;
}

static bool close_here(daemon__state *daemon, orr_string name, orr_error *error) {
    daemon__world *world = daemon__listed_world(daemon, name);
    if (world) {
        daemon__close_for_good(daemon, world, CLOSED_BY_ADMIN);
        return true;
    }
    if (!daemon__is_stored(daemon, name) || daemon->stopping) {
        return daemon__fail_unknown(daemon, name, error);
    }
    bool retired = daemon__retire_unloaded(daemon, daemon__name_of(name).text, error);
    if (retired) {
        daemon__forget_down(daemon, daemon__name_of(name).text);
        daemon__remove_name(&daemon->stored, daemon__name_of(name).text);
    }
    return retired;
}

// Its ack waits for the asker's journal. That comes after the closing if it is in the same folder,
// or is the journal that is closed.
static bool close_named(daemon__world *asker, orr_string name, orr_far_control *control,
                        orr_error *error) {
    if (orr_string_is(name, "main")) {
        return ORR_FAIL(error, ORR_FORBIDDEN, "the world \"main\" lasts as long as the server");
    }
    return asker->daemon->cluster && !orr_string_is(name, asker->name)
               ? start(asker, name, control, error)
               : close_here(asker->daemon, name, error);
}

static bool run(daemon__world *asker, orr_far_control *control, orr_error *error) {
    daemon__state *daemon = asker->daemon;
    const msgpack_object *action = orr_request_key(control->request, "do");
    orr_string name = orr_as_string(orr_request_key(control->request, "world"));
    if (orr_is_text(action, "worlds")) {
        list(daemon, control->result);
        return true;
    }
    if (!daemon->code) {
        return ORR_FAIL(error, ORR_FORBIDDEN, "a replay has only one world");
    }
    if (!orr_check_world_name(name, ORR_BAD_ARGS, error)) {
        return false;
    }
    if (orr_is_text(action, "close")) {
        return close_named(asker, name, control, error);
    }
    if (daemon__names_a_match(name)) {
        return ORR_FAIL(error, ORR_BAD_ARGS,
                        "names that start with \"" MATCH_PREFIX
                        "\" are for the worlds that hello.match makes");
    }
    return start(asker, name, control, error);
}

bool daemon__control_worlds(daemon__world *asker, orr_far_control *control, orr_error *error) {
    pthread_mutex_lock(&asker->daemon->lock);
    bool succeeded = run(asker, control, error);
    pthread_mutex_unlock(&asker->daemon->lock);
    return succeeded;
}

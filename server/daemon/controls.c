// An admin's controls that reach past its own world: `worlds`, `create` and `close`.
#include "registry.h"

#include <host/recipe.h>
#include <protocol/pack.h>
#include <sim/matches.h>
#include <support/text.h>

#include <stdlib.h>

static bool close_unloaded(daemon__state *daemon, const char *name, orr_error *error) {
    orr_journal *journal = orr_open_journal(daemon->desc->data.store, name, NULL, NULL);
    if (!journal) {
        return ORR_FAIL_MEMORY(error);
    }
    orr_retire_journal(journal, true);
    orr_close_journal(journal, ORR_WORLD_STOPPED);
    daemon__remove_name(&daemon->stored, name);
    return true;
}

static void list(const daemon__state *daemon, orr_buffer *result) {
    orr_pack_array(result, daemon->world_count);
    daemon__world *world;
    TAILQ_FOREACH(world, &daemon->worlds, link) {
        orr_host_status status = daemon__world_status(world);
        orr_pack_status(result, &status);
    }
}

static bool create(daemon__world *asker, orr_string name, const orr_request *request,
                   uint64_t ticket, orr_error *error) {
    daemon__state *daemon = asker->daemon;
    orr_sim_desc desc = daemon->desc->new_worlds;
    if (daemon__names_a_match(name)) {
        return ORR_FAIL(error, ORR_BAD_ARGS,
                        "names that start with \"" MATCH_PREFIX
                        "\" are for the worlds that hello.match makes");
    }
    if (!orr_read_recipe(request, &desc, error)) {
        return false;
    }
    if (daemon__listed_world(daemon, name) || daemon__is_stored(daemon, name)) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "there is a world \"%.*s\" already", ORR_QUOTED(name));
    }
    daemon__report *report = malloc(sizeof *report);
    daemon__world *world = report || ORR_FAIL_MEMORY(error)
                               ? daemon__add_world(daemon, name, &desc, NULL, error)
                               : NULL;
    if (!world) {
        free(report);
        return false;
    }
    *report = (daemon__report){.letter.kind = CREATED, .world = asker, .ticket = ticket};
    daemon__retain_world(asker);
    world->report = report;
    world->inherited_count = desc.inherited_count;
    return true;
}

static bool close_named(daemon__state *daemon, orr_string name, orr_error *error) {
    daemon__world *world = daemon__listed_world(daemon, name);
    if (!world) {
        return daemon__is_stored(daemon, name) && !daemon->stopping
                   ? close_unloaded(daemon, daemon__name_of(name).text, error)
                   : daemon__fail_unknown(daemon, name, error);
    }
    if (!world->own_live) {
        return ORR_FAIL(error, ORR_FORBIDDEN, "the world \"main\" lasts as long as the server");
    }
    daemon__close_for_good(daemon, world, "an admin has closed this world");
    return true;
}

static bool control(daemon__world *asker, const orr_request *request, uint64_t ticket,
                    orr_buffer *result, orr_error *error) {
    daemon__state *daemon = asker->daemon;
    const msgpack_object *action = orr_request_key(request, "do");
    orr_string name = orr_as_string(orr_request_key(request, "world"));
    if (orr_is_text(action, "worlds")) {
        list(daemon, result);
        return true;
    }
    if (!daemon->code) {
        return ORR_FAIL(error, ORR_FORBIDDEN, "a replay has only one world");
    }
    return orr_check_world_name(name, ORR_BAD_ARGS, error) &&
           (orr_is_text(action, "create") ? create(asker, name, request, ticket, error)
                                          : close_named(daemon, name, error));
}

bool daemon__control_worlds(daemon__world *asker, const orr_request *request, uint64_t ticket,
                            orr_buffer *result, orr_error *error) {
    pthread_mutex_lock(&asker->daemon->lock);
    bool succeeded = control(asker, request, ticket, result, error);
    pthread_mutex_unlock(&asker->daemon->lock);
    return succeeded;
}

// Deciding where a world runs, and bringing it here. On a steward's thread, which has the name to
// itself on this node; another node may still be first, and then it looks again.
#include "node.h"
#include "registry.h"

#include <host/recipe.h>

enum {
    MAX_ATTEMPTS = 3
};

// Retained, or NULL.
static daemon__world *find_here(daemon__state *daemon, const char *name) {
    pthread_mutex_lock(&daemon->lock);
    daemon__world *world = daemon__listed_world(daemon, orr_text(name));
    if (world) {
        daemon__retain_world(world);
    }
    pthread_mutex_unlock(&daemon->lock);
    return world;
}

// A world that is down here may have been closed through another node.
static bool find_world(daemon__cluster *cluster, const char *name, orr_whereabouts *found,
                       orr_error *error) {
    daemon__state *daemon = cluster->daemon;
    bool known = orr_find_world(cluster->store, name, found, error);
    pthread_mutex_lock(&daemon->lock);
    if (known && found->kind == ORR_NOWHERE) {
        daemon__forget_down(daemon, name);
    } else if (!known && error->code == ORR_DAMAGED) {
        daemon__note_down(daemon, name, error);
    }
    pthread_mutex_unlock(&daemon->lock);
    return known;
}

static bool look_up(daemon__cluster *cluster, const char *name, orr_whereabouts *found,
                    orr_error *error) {
    daemon__phase phase = cluster->daemon->phase;
    return (phase == DRAINING || daemon__check_phase(cluster->daemon, error)) &&
           orr_check_lease(cluster->store, error) && find_world(cluster, name, found, error);
}

static bool may_add(daemon__cluster *cluster, const char *name, const orr_whereabouts *found,
                    orr_error *error) {
    daemon__state *daemon = cluster->daemon;
    pthread_mutex_lock(&daemon->lock);
    bool has_room = daemon__has_room(daemon, orr_text(name), error);
    pthread_mutex_unlock(&daemon->lock);
    if (!has_room || !daemon__check_phase(daemon, error)) {
        return false;
    }
    uint32_t most = daemon->desc->data.max_stored_worlds;
    return found->revision > 0 || orr_count_worlds(cluster->store) < most ||
           ORR_FAIL(error, ORR_FULL, "the cluster has its limit of %u worlds (--max-stored-worlds)",
                    most);
}

static daemon__world *add(daemon__state *daemon, const char *name, bool is_stored,
                          const orr_sim_desc *order, orr_error *error) {
    pthread_mutex_lock(&daemon->lock);
    daemon__world *world = NULL;
    if (!is_stored || daemon__add_name(&daemon->stored, name) || ORR_FAIL_MEMORY(error)) {
        world = daemon__add_world(daemon, orr_text(name), order ? order : &daemon->desc->new_worlds,
                                  NULL, error);
    }
    if (world) {
        world->is_ordered = order != NULL;
        world->inherited_count = order ? order->inherited_count : 0;
        daemon__retain_world(world);
    } else {
        daemon__remove_name(&daemon->stored, name);
    }
    pthread_mutex_unlock(&daemon->lock);
    return world;
}

// It has tried to start, and is retained. `order` is an admin's, or NULL.
static daemon__world *bring_here(daemon__cluster *cluster, const char *name,
                                 const orr_whereabouts *found, const orr_sim_desc *order,
                                 orr_error *error) {
    if (!may_add(cluster, name, found, error) ||
        !orr_claim_world(cluster->store, name, found, error)) {
        return NULL;
    }
    daemon__world *world = add(cluster->daemon, name, found->kind != ORR_NOWHERE, order, error);
    if (!world) {
        orr_give_up_claim(cluster->store, name,
                          found->kind == ORR_AT_REST ? ORR_WORLD_UNLOADED : ORR_WORLD_STOPPED);
        return NULL;
    }
    if (daemon__hold_world(world)) {
        *error = world->start_error;
        daemon__let_world_go(world);
    } else {
        orr_set_error(error, ORR_REJECTED, "the world is stuck as it starts");
    }
    return world;
}

// With a ticket, the owner does not go by old news that would send the client back.
static bool send_to_owner(daemon__cluster *cluster, const orr_whereabouts *found,
                          daemon__search *search) {
    if (strcmp(found->url, cluster->url.text) == 0) {
        return ORR_FAIL(&search->error, ORR_SHUTTING_DOWN,
                        "the world is with an earlier node at this address, until its lease ends");
    }
    memcpy(search->move.url.text, found->url, sizeof found->url);
    search->move.has_ticket = daemon__is_said_to_be_here(cluster, search->name.text);
    return true;
}

static bool try_search(daemon__cluster *cluster, daemon__search *search) {
    const char *name = search->name.text;
    orr_error *error = &search->error;
    orr_whereabouts found;
    search->world = find_here(cluster->daemon, name);
    if (search->world || !look_up(cluster, name, &found, error)) {
        return search->world != NULL;
    }
    if (found.kind == ORR_ELSEWHERE) {
        return send_to_owner(cluster, &found, search);
    }
    if (found.kind == ORR_NOWHERE && !search->may_create) {
        return ORR_FAIL(error, ORR_UNKNOWN_WORLD, "there is no world \"%s\"", name);
    }
    daemon__choice best = found.kind == ORR_ADRIFT ? daemon__choose_heir(cluster, name)
                                                   : daemon__choose_lightest(cluster);
    if (!search->has_ticket && best.id != orr_own_node(cluster->store)) {
        search->move = (daemon__move){best.url, .has_ticket = true};
        return true;
    }
    search->world = bring_here(cluster, name, &found, NULL, error);
    return search->world != NULL;
}

// A client tries again after `shutting_down`.
void daemon__search_for_world(daemon__cluster *cluster, daemon__search *search) {
    orr_status *code = &search->error.code;
    for (int attempt = 0; attempt == 0 || (attempt < MAX_ATTEMPTS && *code == ORR_REPLACED);
         attempt++) {
        if (try_search(cluster, search)) {
            *code = ORR_OK;
        }
    }
    if (*code == ORR_REPLACED || *code == ORR_IO_FAILED) {
        *code = ORR_SHUTTING_DOWN;
    } else if (*code == ORR_DAMAGED) {
        *code = ORR_REJECTED;
    }
}

// Returns whether the seat has no more use. What fails is left for the next sweep.
static bool try_adoption(daemon__cluster *cluster, const char *name, orr_node seated) {
    orr_error error;
    orr_whereabouts found;
    daemon__world *world = find_here(cluster->daemon, name);
    if (!world && !look_up(cluster, name, &found, &error)) {
        return error.code == ORR_DAMAGED;
    }
    if (!world && found.kind != ORR_ADRIFT &&
        !(found.kind == ORR_NOWHERE && strcmp(name, "main") == 0)) {
        return found.kind != ORR_ELSEWHERE || found.node != seated;
    }
    world = world ? world : bring_here(cluster, name, &found, NULL, &error);
    if (world) {
        daemon__release_world(world);
    }
    return world && seated != orr_own_node(cluster->store);
}

void daemon__adopt_world(daemon__cluster *cluster, const char *name, orr_node seated) {
    if (try_adoption(cluster, name, seated) && seated) {
        orr_drop_seat(cluster->store, seated, name);
    }
}

static bool is_unused(daemon__cluster *cluster, const char *name, orr_whereabouts *found,
                      orr_error *error) {
    daemon__world *world = find_here(cluster->daemon, name);
    if (world) {
        daemon__release_world(world);
    } else if (!look_up(cluster, name, found, error)) {
        return false;
    }
    return (!world && found->kind == ORR_NOWHERE && strcmp(name, "main") != 0) ||
           ORR_FAIL(error, ORR_BAD_ARGS, "there is a world \"%s\" already", name);
}

bool daemon__create_in_cluster(daemon__cluster *cluster, daemon__errand *errand) {
    const char *name = errand->world.text;
    orr_error *error = &errand->error;
    orr_sim_desc order = cluster->daemon->desc->new_worlds;
    orr_whereabouts found;
    if (!orr_read_recipe(errand->control, &order, error) ||
        !is_unused(cluster, name, &found, error)) {
        return false;
    }
    orr_node lightest = daemon__choose_lightest(cluster).id;
    if (errand->report && lightest != orr_own_node(cluster->store)) {
        errand->delegate = lightest;
        return true;
    }
    daemon__world *world = bring_here(cluster, name, &found, &order, error);
    if (world) {
        daemon__release_world(world);
    }
    if (world && error->code == ORR_OK) {
        orr_await_world(cluster->store, name, error);
    }
    if (error->code == ORR_REPLACED) {
        orr_set_error(error, ORR_BAD_ARGS, "there is a world \"%s\" already", name);
    }
    return error->code == ORR_OK;
}

static bool close_unloaded(daemon__cluster *cluster, const char *name, const orr_whereabouts *found,
                           orr_error *error) {
    if (!orr_claim_world(cluster->store, name, found, error)) {
        return false;
    }
    pthread_mutex_lock(&cluster->daemon->lock);
    daemon__forget_down(cluster->daemon, name);
    pthread_mutex_unlock(&cluster->daemon->lock);
    return daemon__retire_unloaded(cluster->daemon, name, error);
}

static bool try_closing(daemon__cluster *cluster, daemon__errand *errand) {
    const char *name = errand->world.text;
    orr_whereabouts found;
    daemon__world *world = find_here(cluster->daemon, name);
    if (world) {
        daemon__close_world(cluster->daemon, world, CLOSED_BY_ADMIN);
        daemon__release_world(world);
        return true;
    }
    if (!look_up(cluster, name, &found, &errand->error)) {
        return errand->error.code == ORR_DAMAGED &&
               close_unloaded(cluster, name, &found, &errand->error);
    }
    if (found.kind == ORR_NOWHERE) {
        return ORR_FAIL(&errand->error, ORR_UNKNOWN_WORLD, "there is no world \"%s\"", name);
    }
    if (found.kind != ORR_ELSEWHERE) {
        return close_unloaded(cluster, name, &found, &errand->error);
    }
    errand->delegate = errand->report ? found.node : 0;
    return errand->delegate || ORR_FAIL(&errand->error, ORR_REPLACED, "the world has moved");
}

bool daemon__close_in_cluster(daemon__cluster *cluster, daemon__errand *errand) {
    orr_error *error = &errand->error;
    if (try_closing(cluster, errand) &&
        orr_await_world(cluster->store, errand->world.text, error)) {
        return true;
    }
    return error->code == ORR_REPLACED &&
           ORR_FAIL(error, ORR_REJECTED, "the world is moving between nodes: try again");
}

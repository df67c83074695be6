#include "placing.h"

#include <host/sim_options.h>

#define CLOSING_POLL_NS 10000000

enum {
    MAX_ATTEMPTS = 3
};

static bool is_main(const char *name) {
    return strcmp(name, ORR_MAIN_WORLD) == 0;
}

// A world that is down here may have been closed through another node.
bool cluster__look_up(const cluster__placer *placer, const char *name, orr_world_location *found,
                      orr_error *error) {
    orr_registry *registry = placer->registry;
    if (!(orr_phase_of(registry) == ORR_DRAINING || orr_check_serving(registry, error)) ||
        !orr_check_lease(placer->store, error)) {
        return false;
    }
    bool known = orr_find_world(placer->store, name, found, error);
    if (known && found->kind == ORR_NOWHERE) {
        orr_forget_down(orr_down_worlds_of(registry), name);
    } else if (!known && error->code == ORR_DAMAGED) {
        orr_note_down(orr_down_worlds_of(registry), name, error);
    }
    return known;
}

static bool check_cluster_room(const cluster__placer *placer, const orr_world_location *found,
                               orr_error *error) {
    uint32_t most = placer->desc->data.max_stored_worlds;
    return found->revision > 0 || orr_count_worlds(placer->store) < most ||
           ORR_FAIL(error, ORR_FULL, "the cluster has its limit of %u worlds (--max-stored-worlds)",
                    most);
}

static orr_hosted_world *claim_and_load(const cluster__placer *placer, orr_world_options *options,
                                        const orr_world_location *found, orr_error *error) {
    const char *name = options->name.text;
    if (!orr_check_room(placer->registry, options, error) ||
        !orr_check_serving(placer->registry, error) ||
        !(orr_is_passive_name(name) || check_cluster_room(placer, found, error))) {
        return NULL;
    }
    if (!orr_claim_world(placer->store, name, found, error)) {
        if (error->code == ORR_DAMAGED) {
            orr_note_down(orr_down_worlds_of(placer->registry), name, error);
        }
        return NULL;
    }
    orr_hosted_world *world = orr_load_world(placer->registry, options, error);
    if (!world) {
        orr_give_up_claim(placer->store, name,
                          found->kind == ORR_AT_REST ? ORR_WORLD_UNLOADED : ORR_WORLD_STOPPED);
    }
    return world;
}

orr_hosted_world *cluster__bring_here(const cluster__placer *placer, const char *name,
                                      const orr_world_location *found, const orr_sim_desc *order,
                                      orr_error *error) {
    orr_world_options options = {
        .name = orr_copy_world_name(orr_text(name)),
        .sim = order,
        .is_stored = found->kind != ORR_NOWHERE,
        .is_permanent = is_main(name),
        .is_ordered = order != NULL,
    };
    return claim_and_load(placer, &options, found, error);
}

// With a ticket, the owner does not go by an old report that would send the client back.
static bool send_to_owner(const cluster__placer *placer, const orr_world_location *found,
                          orr_search *search) {
    if (strcmp(found->url, placer->peers->own_url.text) == 0) {
        return ORR_FAIL(&search->error, ORR_SHUTTING_DOWN,
                        "the world is with an earlier node at this address, until its lease ends");
    }
    search->redirect = (orr_node_redirect){
        cluster__fit_url(found->url, search->is_websocket),
        cluster__is_reported_here(placer->peers, search->name.text), found->node};
    return true;
}

static bool try_search(const cluster__placer *placer, orr_search *search) {
    const char *name = search->name.text;
    orr_error *error = &search->error;
    orr_world_location found;
    search->world = orr_find_world_here(placer->registry, search->name, false, error);
    if (search->world || !cluster__look_up(placer, name, &found, error)) {
        return search->world != NULL;
    }
    if (found.kind == ORR_ELSEWHERE) {
        return send_to_owner(placer, &found, search);
    }
    if (found.kind == ORR_NOWHERE && !search->may_create && !is_main(name)) {
        return ORR_FAIL(error, ORR_UNKNOWN_WORLD, "there is no world \"%s\"", name);
    }
    cluster__choice best = cluster__choose_node(placer->peers, name, found.kind == ORR_ORPHANED);
    if (!search->has_ticket && !best.is_here) {
        search->redirect = (orr_node_redirect){
            cluster__fit_url(best.url.text, search->is_websocket), .has_ticket = true};
        return true;
    }
    search->world = cluster__bring_here(placer, name, &found, NULL, error);
    return search->world != NULL;
}

// A client tries again after `shutting_down`.
void cluster__search(const cluster__placer *placer, orr_search *search) {
    orr_status *code = &search->error.code;
    for (int attempt = 0; attempt == 0 || (attempt < MAX_ATTEMPTS && *code == ORR_REPLACED);
         attempt++) {
        if (try_search(placer, search)) {
            *code = ORR_OK;
        }
    }
    if (*code == ORR_REPLACED || *code == ORR_IO_FAILED) {
        *code = ORR_SHUTTING_DOWN;
    } else if (*code == ORR_DAMAGED) {
        *code = ORR_REJECTED;
    }
}

// Returns whether the assignment has no more use. What fails is left for the next sweep.
static bool try_adoption(const cluster__placer *placer, const char *name, orr_node assignee) {
    bool was_elsewhere = assignee != orr_own_node(placer->store);
    if (orr_is_world_loaded(placer->registry, name)) {
        return was_elsewhere;
    }
    orr_error error;
    orr_world_location found;
    if (!cluster__look_up(placer, name, &found, &error)) {
        return error.code == ORR_DAMAGED;
    }
    if (found.kind != ORR_ORPHANED && !(found.kind == ORR_NOWHERE && is_main(name))) {
        return found.kind != ORR_ELSEWHERE || found.node != assignee;
    }
    orr_hosted_world *world = cluster__bring_here(placer, name, &found, NULL, &error);
    if (!world) {
        return false;
    }
    orr_release_world(world);
    return was_elsewhere;
}

void cluster__adopt(const cluster__placer *placer, const char *name, orr_node assignee) {
    if (try_adoption(placer, name, assignee) && assignee) {
        orr_drop_assignment(placer->store, assignee, name);
    }
}

static bool fail_in_use(const char *name, orr_error *error) {
    return ORR_FAIL(error, ORR_BAD_ARGS, "there is a world \"%s\" already", name);
}

static bool check_unused(const cluster__placer *placer, const char *name, orr_world_location *found,
                         orr_error *error) {
    if (is_main(name) || orr_is_world_loaded(placer->registry, name)) {
        return fail_in_use(name, error);
    }
    return cluster__look_up(placer, name, found, error) &&
           (found->kind == ORR_NOWHERE || fail_in_use(name, error));
}

// A world that has been made sends the answer itself, once it is stored.
void cluster__place_fork(const cluster__placer *placer, orr_world_options *fork) {
    orr_error error;
    orr_world_location found;
    orr_hosted_world *world = check_unused(placer, fork->name.text, &found, &error)
                                  ? claim_and_load(placer, fork, &found, &error)
                                  : NULL;
    if (world) {
        orr_release_world(world);
        cluster__send_report(placer);
        return;
    }
    if (error.code == ORR_REPLACED) {
        fail_in_use(fork->name.text, &error);
    }
    orr_destroy_live(fork->live);
    orr_send_answer(fork->answer, &error);
}

static bool create(const cluster__placer *placer, const char *name, const orr_request *control,
                   orr_node *delegate, orr_error *error) {
    orr_sim_desc order = placer->desc->new_worlds;
    orr_world_location found;
    if (!orr_read_sim_options(control, &order, error) ||
        !check_unused(placer, name, &found, error)) {
        return false;
    }
    cluster__choice lightest = cluster__choose_node(placer->peers, NULL, false);
    if (delegate && !lightest.is_here) {
        *delegate = lightest.id;
        return true;
    }
    orr_hosted_world *world = cluster__bring_here(placer, name, &found, &order, error);
    if (world) {
        orr_release_world(world);
    }
    return (world && error->code == ORR_OK && orr_await_world(placer->store, name, error)) ||
           (error->code == ORR_REPLACED && fail_in_use(name, error));
}

// The name is this task's, so no other world can take it meanwhile. The world may also have been
// lost to another node, which the look-up shows.
static bool await_closing(const cluster__placer *placer, const char *name, orr_error *error) {
    uint64_t deadline_ns = orr_monotonic_ns() + ORR_CLOSING_WAIT_NS;
    while (orr_is_world_loaded(placer->registry, name)) {
        if (orr_monotonic_ns() >= deadline_ns) {
            *error = orr_explain_slow_closing(name);
            return false;
        }
        nanosleep(&(struct timespec){.tv_nsec = CLOSING_POLL_NS}, NULL);
    }
    orr_world_location found;
    return cluster__look_up(placer, name, &found, error) &&
           (found.kind == ORR_NOWHERE || ORR_FAIL(error, ORR_REPLACED, "the world has moved"));
}

// A world whose journal is damaged can be closed too, which frees its name.
static bool try_closing(const cluster__placer *placer, const char *name, orr_node *delegate,
                        orr_error *error) {
    if (orr_begin_closing(placer->registry, name, NULL)) {
        return await_closing(placer, name, error);
    }
    if (orr_close_named_world(placer->registry, name, false, error)) {
        return true;
    }
    orr_world_location found;
    bool known = cluster__look_up(placer, name, &found, error);
    if (known && found.kind == ORR_NOWHERE) {
        return ORR_FAIL(error, ORR_UNKNOWN_WORLD, "there is no world \"%s\"", name);
    }
    if (known && found.kind == ORR_ELSEWHERE) {
        if (!delegate) {
            return ORR_FAIL(error, ORR_REPLACED, "the world has moved");
        }
        *delegate = found.node;
        return true;
    }
    bool is_claimed = known && orr_claim_world(placer->store, name, &found, error);
    if (!is_claimed && error->code == ORR_DAMAGED) {
        found.kind = ORR_NOWHERE;
        is_claimed = orr_claim_world(placer->store, name, &found, error);
    }
    return is_claimed && orr_close_named_world(placer->registry, name, true, error);
}

bool cluster__run_control(const cluster__placer *placer, const char *name,
                          const orr_request *control, orr_node *delegate, orr_error *error) {
    if (orr_is_text(orr_request_key(control, "do"), "create")) {
        return create(placer, name, control, delegate, error);
    }
    if (try_closing(placer, name, delegate, error) && orr_await_world(placer->store, name, error)) {
        return true;
    }
    return error->code == ORR_REPLACED &&
           ORR_FAIL(error, ORR_REJECTED, "the world is moving between nodes: try again");
}

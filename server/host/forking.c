#include "hosting.h"

#include <host/forking.h>
#include <host/sim_options.h>
#include <sim/fork.h>

static orr_sim *fork_sim(orr_sim *source, const orr_request *request, const char *name,
                         orr_error *error) {
    orr_sim_desc desc = orr_describe_fork(source);
    orr_load_desc how = {0};
    desc.budgets = ORR_BUDGETS_STRICT;
    if (orr_is_finished(source)) {
        orr_set_error(error, ORR_REJECTED, "the world has finished, and so would its fork");
        return NULL;
    }
    if (!orr_read_switch(request, "lossy", &how.lossy, error) ||
        !orr_read_sim_options(request, &desc, error)) {
        return NULL;
    }
    orr_sim *sim = orr_create_sim(&desc, error);
    if (sim) {
        orr_offer_surroundings(sim, &(orr_surroundings){name, .is_isolated = true});
    }
    if (!sim || !orr_fork_sim(sim, source, &how, error)) {
        orr_destroy_sim(sim);
        host__fail_as_game(error);
        return NULL;
    }
    return sim;
}

static orr_sim *fork_playback(orr_playback *playback, const orr_request *request, const char *name,
                              orr_error *error) {
    const msgpack_object *given = orr_request_key(request, "tick");
    uint64_t tick = orr_playback_tick(playback);
    if (given && !orr_as_unsigned(given, &tick)) {
        orr_set_error(error, ORR_BAD_ARGS, "\"tick\" must be a tick's number, not %s",
                      orr_describe_object(given).text);
        return NULL;
    }
    orr_sim *saved = orr_resume_playback(playback, tick, error);
    orr_sim *sim = saved ? fork_sim(saved, request, name, error) : NULL;
    orr_destroy_sim(saved);
    return sim;
}

bool orr_fork_host(orr_host *host, const orr_request *request, const char *name, orr_fork *fork,
                   orr_error *error) {
    const host__source *source = &host->source;
    *fork = (orr_fork){.is_paused = host->pace.paused};
    if (source->live && orr_request_key(request, "tick")) {
        return ORR_FAIL(error, ORR_BAD_ARGS,
                        "a live world is forked as it is now; for an earlier tick, open its "
                        "recording or its data folder with `orrery replay`, and fork that");
    }
    if (!orr_read_switch(request, "paused", &fork->is_paused, error)) {
        return false;
    }
    orr_sim *sim = source->live ? fork_sim(source->shown.sim, request, name, error)
                                : fork_playback(source->playback, request, name, error);
    if (!sim) {
        return false;
    }
    fork->tick = orr_current_tick(orr_sim_world(sim));
    fork->live = orr_create_live(sim, error);
    return fork->live != NULL;
}

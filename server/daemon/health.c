// How the server is doing, as any loop can tell without waiting for a world.
#include "registry.h"

static double seconds_since(uint64_t start_ns, uint64_t now_ns) {
    return start_ns && now_ns > start_ns ? (double)(now_ns - start_ns) / 1e9 : 0;
}

bool daemon__is_stuck(const daemon__world *world, uint64_t now_ns) {
    return seconds_since(world->running_since_ns, now_ns) > world->daemon->desc->stuck_seconds;
}

static void count_world(daemon__census *census, daemon__world *world, uint64_t now_ns) {
    orr_host_status status = daemon__world_status(world);
    census->match_count += world->is_match;
    census->named_count += !world->is_match;
    census->entity_count += status.entity_count;
    census->player_count += status.player_count;
    census->spectator_count += status.spectator_count;
    census->admin_count += status.admin_count;
    census->unconfirmed_count += status.unconfirmed_count;
    double lag_seconds =
        status.unconfirmed_count ? seconds_since(status.unconfirmed_since_ns, now_ns) : 0;
    census->journal_lag_seconds = ORR_MAX(census->journal_lag_seconds, lag_seconds);
    census->failing_count += !daemon__check_files(world, &(orr_error){0});
    if (daemon__is_stuck(world, now_ns)) {
        memcpy(census->stuck_world, world->name, sizeof census->stuck_world);
        census->stuck_count++;
    }
}

bool daemon__take_census(daemon__state *daemon, daemon__census *census) {
    *census = (daemon__census){0};
    daemon__world_list worlds = {0};
    bool listed = daemon->phase == LOADING || daemon__list_worlds(daemon, &worlds, &(orr_error){0});
    uint64_t now_ns = daemon__now_ns();
    for (size_t i = 0; i < worlds.count; i++) {
        count_world(census, worlds.items[i], now_ns);
    }
    daemon__release_worlds(&worlds);
    pthread_mutex_lock(&daemon->lock);
    census->unloadable_count = daemon->phase == LOADING ? 0 : daemon__count_down_worlds(daemon);
    pthread_mutex_unlock(&daemon->lock);
    return listed;
}

bool daemon__check_health(daemon__state *daemon, orr_error *trouble) {
    daemon__census census;
    if (!daemon__take_census(daemon, &census)) {
        return ORR_FAIL_MEMORY(trouble);
    }
    return census.stuck_count == 0 ||
           ORR_FAIL(trouble, ORR_TOO_SLOW, "stuck: world %s has been in one tick for over %g s",
                    census.stuck_world, daemon->desc->stuck_seconds);
}

bool daemon__check_phase(const daemon__state *daemon, orr_error *trouble) {
    static const char *const reasons[] = {
        [LOADING] = "the server is still loading its worlds",
        [DRAINING] = "the server is draining, and takes no one new",
        [STOPPING] = "the server is stopping",
    };
    daemon__phase phase = daemon->phase; // as a subscript, gcc 12 would not read it atomically
    const char *reason = reasons[phase];
    return !reason || ORR_FAIL(trouble, ORR_SHUTTING_DOWN, "%s", reason);
}

bool daemon__check_readiness(const daemon__state *daemon, orr_error *trouble) {
    if (!daemon__check_phase(daemon, trouble)) {
        return false;
    }
    const orr_data *data = &daemon->desc->data;
    if (!data->store || orr_check_store(data->store, trouble)) {
        return true;
    }
    // A folder's own reason names its path.
    return data->cluster ? ORR_FAIL_IN(trouble, "stalled")
                         : ORR_FAIL(trouble, ORR_IO_FAILED,
                                    "stalled: the data folder's disk is full, failing or slow, or "
                                    "its files were moved; the log says which");
}

// A world goes away by itself once it has finished, or if it is a match that everyone has left.
#include "state.h"

#include <sim/matches.h>

#include <inttypes.h>
#include <stdlib.h>

#define RETRY_NS 50000000U

static void log_result(const daemon__world *world) {
    orr_datum *result = orr_copy_result(orr_live_sim(daemon__live_of(world)));
    json_t *json = result ? daemon__json_of(result) : NULL;
    char *text = json_dumps(json, JSON_ENCODE_ANY | JSON_COMPACT);
    orr_log_line(world->daemon->desc->log, "info", "world %s finished at tick %" PRIu64 ": %s",
                 world->name, world->status.tick, text ? text : "out of memory for its result");
    free(text);
    json_decref(json);
    free(result);
}

// A finish counts once the journal has it.
static void note_finish(daemon__world *world, uint64_t now_ns) {
    if (!world->status.finished) {
        world->closing_ns = ORR_NEVER;
    } else if (world->closing_ns == ORR_NEVER && orr_is_all_confirmed(world->host)) {
        world->closing_ns = now_ns + (uint64_t)(world->daemon->desc->limits.grace_seconds * 1e9);
        log_result(world);
    }
}

bool daemon__is_empty(const orr_host_status *status) {
    return status->player_count + status->connection_count == 0;
}

// A finished one lingers, so that a player who has dropped can come back for the result.
uint64_t daemon__close_if_done(daemon__world *world, uint64_t now_ns) {
    note_finish(world, now_ns);
    if (world->is_main || world->stopping) {
        return ORR_NEVER;
    }
    if (now_ns >= world->closing_ns) {
        daemon__close_world(world->daemon, world, "the world has finished");
        return ORR_NEVER;
    }
    if (daemon__is_empty(&world->status) &&
        (world->status.finished ? world->closing_ns != ORR_NEVER : world->is_match)) {
        daemon__close_unheld_world(world->daemon, world);
        return now_ns + RETRY_NS;
    }
    return world->closing_ns;
}

// Putting another sim in place of a live world's: for a reset, for a `set`, and for a reload.
#include "hosting.h"

#include <host/sim_options.h>
#include <protocol/pack.h>
#include <world/journal.h>

// For inputs that were sent before their client had the new schema.
#define LENIENCE_NS 5000000000U

enum {
    MAX_REPORTED_CHANGES = 64
};

static bool swap_sim(orr_host *host, orr_sim *next, orr_error *error) {
    host__publish_if_stale(host); // The old code's last events go under the old schema.
    if (orr_has_open_segment(host->source.live)) {
        host__commit(&host->commits); // The edits of this run belong to the old sim's segment.
    }
    if (!orr_replace_sim(host->source.live, next, error)) {
        return false;
    }
    host__refresh_source(&host->source);
    orr_change_fanout_source(host->fanout, host->source.shown);
    host__adopt_sim(host);
    host->replacement.lenient_until_ns =
        host->sessions.peer_count > 0 ? host->clock.now_ns + LENIENCE_NS : 0;
    return true;
}

bool orr_replace_hosted_sim(orr_host *host, orr_sim *next, orr_error *error) {
    if (!swap_sim(host, next, error)) {
        return false;
    }
    host__publish(host);
    return true;
}

bool orr_move_host(orr_host *host, orr_sim *next, const orr_move_desc *desc, orr_error *error) {
    orr_sim *old = host->source.shown.sim;
    orr_load_desc how = {.changed_game = true,
                         .lossy = desc->lossy,
                         .on_difference = desc->on_difference,
                         .context = desc->context,
                         .set_aside = !desc->lossy};
    bool copied = orr_copy_sim(next, old, &how, error);
    if (copied && !desc->new_params) {
        size_t param_count;
        const orr_param *params = orr_sim_params(old, &param_count);
        orr_report_changed_params(next, params, param_count, &how);
    }
    if (copied && !desc->dry_run && orr_replace_hosted_sim(host, next, error)) {
        return true;
    }
    orr_destroy_sim(next);
    return copied && desc->dry_run;
}

bool host__prepare_reset(orr_host *host, const orr_request *request, orr_error *error) {
    if (orr_is_recording(host->source.live)) {
        return ORR_FAIL(error, ORR_FORBIDDEN,
                        "this world is being recorded, and a recording cannot go back to tick 0");
    }
    if (host->exchange.sending.waiting_count > 0) {
        return ORR_FAIL(error, ORR_REJECTED,
                        "a reset would lose the %u entries that wait in this world's outbox: pause "
                        "it, and try again once they have gone",
                        host->exchange.sending.waiting_count);
    }
    const orr_sim *old = host->source.shown.sim;
    orr_sim_desc desc = orr_describe_sim(old);
    desc.world.seed = orr_seed(orr_sim_world(old));
    desc.world.rate_hz = host->source.rate_hz;
    orr_sim *sim =
        orr_read_sim_options(request, &desc, error) ? orr_create_sim(&desc, error) : NULL;
    if (!sim) {
        return host__fail_as_game(error);
    }
    int64_t now = host->desc.read_time ? host->desc.read_time(host->desc.context) : 0;
    bool is_fork = orr_peek_surroundings(old).is_isolated;
    orr_offer_surroundings(
        sim, &(orr_surroundings){host->name, now, host__draw(host), .is_isolated = is_fork});
    if (!orr_start_sim(sim, error)) {
        orr_destroy_sim(sim);
        error->code = ORR_REJECTED;
        return false;
    }
    host->replacement.next = sim;
    host->replacement.is_reset = true;
    return true;
}

bool host__may_reset(const orr_host *host) {
    const orr_sim *sim = host->source.shown.sim;
    return !host__has_keepers(host) ||
           (orr_count_accounts(sim) == 0 && orr_count_outbox(sim).count == 0);
}

// The players keep their sessions and their ids, and join the new world at its first tick.
bool host__reset(orr_host *host, orr_error *error) {
    orr_sessions *sessions = &host->sessions;
    orr_sim *next = host->replacement.next;
    host->replacement.next = NULL;
    host->replacement.is_reset = false;
    size_t entry_count = sessions->queue.entries.count + sessions->roster.counts[ORR_PLAYER];
    if (!(ORR_RESERVE(NULL, &sessions->queue.entries, entry_count) || ORR_FAIL_MEMORY(error)) ||
        !swap_sim(host, next, error)) {
        orr_destroy_sim(next);
        return false;
    }
    orr_rejoin_players(sessions);
    host->replacement.just_reset = true;
    host__publish(host);
    return true;
}

// A game reads its parameters as it is declared, so it is declared anew, as in a reload.
bool host__prepare_set(orr_host *host, const orr_request *request, orr_error *error) {
    orr_sim_desc desc = orr_describe_sim(host->source.shown.sim);
    if (!host__check_unfinished(&host->source, error) ||
        !orr_read_params(request, "params", &desc, error)) {
        return false;
    }
    if (orr_key_count(orr_request_key(request, "params")) == 0) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "\"params\" must name at least one parameter");
    }
    host->replacement.next = orr_create_sim(&desc, error);
    return host->replacement.next || host__fail_as_game(error);
}

typedef struct {
    orr_buffer lines;
    uint32_t count;
} changes;

static void keep_change(const orr_difference *difference, void *context) {
    changes *kept = context;
    if (kept->count < MAX_REPORTED_CHANGES) {
        orr_pack_text(&kept->lines, difference->message);
        kept->count++;
    }
}

bool host__set(orr_host *host, orr_buffer *result, orr_error *error) {
    changes kept = {0};
    orr_move_desc desc = {host->replacement.lossy, .on_difference = keep_change, .context = &kept,
                          .new_params = true};
    bool moved = orr_move_host(host, host->replacement.next, &desc, error);
    host->replacement.next = NULL;
    orr_pack_map(result, 1);
    orr_pack_text(result, "changes");
    orr_pack_array(result, kept.count);
    orr_pack_buffer(result, &kept.lines);
    orr_buffer_free(&kept.lines);
    return moved || host__fail_as_game(error);
}

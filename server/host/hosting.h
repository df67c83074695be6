// The parts that a host is made of, and the calls that its files make to each other.
#pragma once

#include "blame.h"
#include "commits.h"
#include "controls.h"
#include "exchange.h"
#include "kicks.h"
#include "series.h"
#include "source.h"
#include "timing.h"

#include <sim/accounts.h>
#include <sim/outbox.h>
#include <support/errors.h>

#define HOST__RETRY_NS 10000000U // For what nothing will say when to try again.

// When ticks are due. Each is reckoned from one origin, so no error adds up.
typedef struct {
    double interval_ns;
    bool started; // It has an origin.
    uint64_t origin_ns;
    uint64_t count; // The ticks since the origin, run or dropped.
    uint64_t dropped_count;

    bool paused;
    uint64_t run_count;  // All the ticks that have run.
    uint64_t step_until; // Even while paused, ticks run until `run_count` has reached this.
} host__pace;

static inline void host__restart_pace(host__pace *pace, uint64_t now_ns) {
    pace->origin_ns = now_ns;
    pace->count = 0;
}

// The replacement of the sim by a reset, a `set` or a reload.
typedef struct {
    orr_sim *next; // It waits here until the pass over the queue has ended.
    bool lossy;
    bool is_reset;   // It then waits, with no ticks, until the world's accounts have gone back.
    bool just_reset; // No tick has run since the last reset.
    uint64_t lenient_until_ns; // Until then, inputs that do not fit the schema are only ignored.
} host__replacement;

struct orr_host {
    orr_host_desc desc;
    char name[ORR_MAX_WORLD_NAME_BYTES + 1];
    orr_clock clock;
    host__source source;
    host__pace pace;
    orr_fanout *fanout;
    orr_sessions sessions;
    host__commits commits;
    host__blame blame;
    host__tasks tasks;
    host__timing timing;
    host__series series;
    host__replacement replacement;
    host__exchange exchange;

    bool is_winding_down;
    orr_error closing;   // Why it is closing; its code is ORR_OK until then.
    orr_error stop;      // Why it has stopped; its code is ORR_OK until then.
    bool just_recovered; // The grace of its sessions starts with its first run.
    bool throttled;      // In this run, a query waits only because of a budget.
    orr_buffer result;   // For the ack of the request that is being carried out.
};

// Whether the world ticks no more, though it has not finished.
static inline bool host__is_dormant(const orr_host *host) {
    return orr_is_passive_name(host->name) ||
           (host->is_winding_down && host->sessions.roster.counts[ORR_PLAYER] == 0);
}

// Whether no tick is coming by the clock.
static inline bool host__is_resting(const orr_host *host) {
    return host->pace.paused || host->desc.lockstep || host__is_finished(&host->source) ||
           host__is_dormant(host) || host->replacement.is_reset;
}

// A fork has none: its players' components last only for their stay.
static inline bool host__has_keepers(const orr_host *host) {
    return host->sessions.has_accounts && host->desc.send &&
           !orr_peek_surroundings(host->source.shown.sim).is_isolated;
}

// Sets the parts up for the sim that the source has now.
void host__adopt_sim(orr_host *host);

// Gives the live world an input, with the suspect to blame if that crashes the process.
bool host__apply(orr_host *host, const orr_input *input, orr_suspect suspect, bool lasts,
                 orr_error *error);
void host__apply_streamed(orr_host *host, orr_session *session, const orr_request *request);

// Captures the scene, and sends it as one frame.
void host__publish(orr_host *host);
void host__publish_if_stale(orr_host *host);

// Tells each client that has the last state of a finished world what it finished with.
void host__tell_of_finish(orr_host *host);

orr_gate host__gate(const orr_host *host);

// One pass over the queue, inside a tick or between two. It carries out what it can; once an entry
// has to wait, so do the later ones of its session. Returns whether it did anything.
bool host__carry_out_queue(orr_host *host, bool in_tick);

// Whether the session's join waits for its keeper, as no tick can help it.
bool host__awaits_account(const orr_host *host, const orr_session *session);

// Between ticks: gives back the accounts that no tick will come for.
void host__return_accounts(orr_host *host);

// One tick, from its inputs to its send.
void host__tick_live(orr_host *host);
void host__tick_playback(orr_host *host);

// Connects one of the players who wait for a match, or returns false.
bool host__admit_waiting(const orr_host *host);

// Leaves the result in the host.
bool host__run_admin_command(orr_host *host, const orr_request *request, orr_suspect suspect,
                             orr_error *error);

// The answer to the `stats` control. Asking has the ticks timed for a while.
void host__pack_stats(orr_buffer *out, orr_host *host);

// The answer to the `profile` control, which goes on for so much longer.
void host__pack_profile(orr_buffer *out, orr_host *host, double seconds);

// For a sim that could not be made: only a wrong parameter is the admin's mistake.
static inline bool host__fail_as_game(orr_error *error) {
    error->code = error->code == ORR_MISUSE ? ORR_REJECTED : error->code;
    return false;
}

// Each makes the next sim, and leaves it waiting in the host.
bool host__prepare_reset(orr_host *host, const orr_request *request, orr_error *error);
bool host__prepare_set(orr_host *host, const orr_request *request, orr_error *error);

// Whether a reset would lose nothing of any account.
bool host__may_reset(const orr_host *host);

// Each goes on with the sim that waits, or destroys it. No pass over the queue may be under way.
bool host__reset(orr_host *host, orr_error *error);
bool host__set(orr_host *host, orr_buffer *result, orr_error *error);

// A host's journal as its owner sees it: confirmations, the suspects of a crash, and the recovery.
#include "hosting.h"

#include <world/journal.h>

#include <inttypes.h>
#include <string.h>

void orr_start_journal(orr_host *host, const orr_host_journal *desc) {
    host->commits.desc = *desc;
    host->sessions.notes.enabled = host->blame.enabled = desc->append != NULL;
}

void orr_host_confirm(orr_host *host, uint64_t position, uint64_t now_ns) {
    if (position > host->commits.confirmed) {
        host->commits.confirmed = position;
        host->commits.progress_ns = now_ns;
    }
}

bool orr_is_all_confirmed(const orr_host *host) {
    return host__unconfirmed_count(&host->commits) == 0;
}

void orr_take_last_snapshot(orr_host *host) {
    host__commit_with_snapshot(&host->commits);
}

void orr_abandon_journal(orr_host *host) {
    orr_gate gate = host__gate(host);
    orr_peer *peer;
    TAILQ_FOREACH(peer, &host->sessions.peers, link) {
        orr_abandon_gate(peer, &gate, &host->stop);
    }
    host__free_answers(&host->commits.answers);
    host->commits = (host__commits){.sessions = &host->sessions, .clock = &host->clock};
    host->sessions.notes.enabled = host->blame.enabled = false;
}

orr_list orr_host_suspects(const orr_host *host) {
    const host__blame *blame = &host->blame;
    return blame->is_running ? (orr_list){&blame->running, 1}
                             : (orr_list){blame->suspects.items, (uint32_t)blame->suspects.count};
}

void orr_copy_suspects(orr_host *host, orr_buffer *out) {
    pthread_mutex_lock(&host->blame.lock);
    orr_list suspects = orr_host_suspects(host);
    orr_buffer_append(out, suspects.items, suspects.count * sizeof(orr_suspect));
    pthread_mutex_unlock(&host->blame.lock);
}

typedef struct {
    host__commits *commits;
    orr_noted_sessions noted;
} recovery;

static bool read_note(void *context, const msgpack_object *note, orr_error *error) {
    recovery *job = context;
    if (host__is_answer_note(note)) {
        return host__read_answer_note(&job->commits->answers, note, error);
    }
    return host__read_own_note(job->commits, note) ||
           orr_read_session_note(&job->noted, note, error);
}

// A player may lack its account if a reset was cut short, or if the game has only now come to have
// accounts. It then has to join anew.
static bool can_play_on(const orr_host *host, const orr_session *session) {
    const orr_sim *sim = host->source.shown.sim;
    bool needs_account =
        session->login.identified && host__has_keepers(host) && !orr_is_finished(sim);
    return orr_is_present(sim, session->client) &&
           (!needs_account || orr_account_name(sim, session->client));
}

// Takes the session, as if its connection had just dropped, unless a changed game has let go of its
// player. False when out of memory.
static bool revive(orr_host *host, orr_session **noted) {
    const orr_sim *sim = host->source.shown.sim;
    orr_session *session = *noted;
    if (session->dismissal.message) {
        orr_restore_dismissed(&host->sessions.roster, session);
        *noted = NULL;
        return true;
    }
    bool is_playing = session->role == ORR_PLAYER && session->joined;
    if (is_playing && !can_play_on(host, session)) {
        return true;
    }
    if ((is_playing && !orr_keep_seat(host->source.live, session->client)) ||
        !orr_add_session(&host->sessions, session)) {
        return false;
    }
    session->inputs.received = session->inputs.applied =
        is_playing ? orr_input_number(sim, session->client) : 0;
    orr_start_grace(&host->sessions.roster, session);
    session->presence.expires_ns = ORR_NEVER; // The host's first run starts its grace.
    *noted = NULL;
    return true;
}

// The player stays until the first tick evicts it, and is kept from leaving in the usual way.
static bool keep_leaver(orr_host *host, uint32_t client) {
    orr_session *session = orr_session_of_client(&host->sessions.roster, client);
    if (session && session->joined) {
        orr_end_session(&host->sessions, session);
    }
    return orr_keep_seat(host->source.live, client);
}

// A client may come back for ever, so a leave that has been dealt with is known by its index.
static bool keep_blamed(orr_host *host, orr_list crash_suspects) {
    const orr_suspect *suspects = crash_suspects.items;
    host->blame.crash_suspect_count = crash_suspects.count;
    host->commits.evicted_count = ORR_MIN(host->commits.evicted_count, crash_suspects.count);
    bool kept = true;
    for (uint32_t i = 0; kept && i < crash_suspects.count; i++) {
        uint32_t leaver = i >= host->commits.evicted_count ? host__leaver_of(&suspects[i]) : 0;
        if (leaver || host__could_recur(&suspects[i], &host->sessions.roster)) {
            kept = (!leaver || keep_leaver(host, leaver)) &&
                   ORR_PUSH(NULL, &host->blame.blamed, suspects[i]);
        }
    }
    return kept;
}

bool orr_recover_sessions(orr_host *host, const orr_archive *segment, orr_list crash_suspects,
                          orr_error *error) {
    recovery job = {&host->commits, .noted.last_client = host->sessions.roster.last_client};
    bool recovered = orr_each_note(segment, read_note, &job, error);
    host->just_recovered = true;
    host->pace.paused |= host->commits.paused;
    host->sessions.roster.last_client = job.noted.last_client;
    for (size_t i = 0; recovered && i < job.noted.sessions.count; i++) {
        orr_session **noted = &job.noted.sessions.items[i];
        recovered = !*noted || revive(host, noted) || ORR_FAIL_MEMORY(error);
    }
    orr_free_noted_sessions(&job.noted);
    return recovered && (keep_blamed(host, crash_suspects) || ORR_FAIL_MEMORY(error));
}

// No tick has been stored since the last crash, if that has yet to be dealt with.
bool orr_check_crashes(const orr_host *host, orr_list crash_suspects, orr_error *error) {
    if (crash_suspects.count < 2 || host->commits.evicted_count >= crash_suspects.count) {
        return true;
    }
    const orr_suspect *last = (const orr_suspect *)crash_suspects.items + crash_suspects.count - 1;
    uint64_t tick;
    memcpy(&tick, last->secret_hash, sizeof tick);
    orr_suspect same = host__tick_suspect(host->source.shown.sim, tick);
    return memcmp(last, &same, sizeof same) != 0 || memcmp(last - 1, &same, sizeof same) != 0 ||
           ORR_FAIL(error, ORR_REJECTED,
                    "its game has crashed or hung the server twice in tick %" PRIu64
                    "; it is tried again under other code, or with --accept-changes",
                    tick);
}

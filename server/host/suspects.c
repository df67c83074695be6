// What to blame if game code crashes the process, or keeps it from stopping. It would all come
// again after the restart, and must not do the same a second time:
//
//     a request, or a join      is rejected when its client sends it again
//     a streamed input          is refused when its session sends the same values again
//     on_drop or on_return      is not called for that session again
//     on_leave                  is skipped, and its player leaves at the first tick
//     a tick with no request    is tried once more, and then the world waits for other code
#include "state.h"

#include <protocol/pack.h>

#include <inttypes.h>
#include <xxhash.h>

// A suspect's `seq` for what is not a request. An input's has a hash of its values in the low half.
#define INPUT_SEQ 0xFFFFFFFE00000000U
#define RECOVERY_SEQ (UINT64_MAX - 4)
#define TICK_SEQ (UINT64_MAX - 3)
#define RETURN_SEQ (UINT64_MAX - 2)
#define DROP_SEQ (UINT64_MAX - 1)
#define LEAVE_SEQ UINT64_MAX

static orr_suspect suspect_in(const host__session *session, uint64_t seq) {
    orr_suspect suspect = {.seq = seq};
    memcpy(suspect.secret_hash, session->secret_hash, sizeof suspect.secret_hash);
    return suspect;
}

// A player may leave with no session, so its client id stands in for a secret.
static orr_suspect leave_of(uint32_t client) {
    orr_suspect suspect = {.seq = LEAVE_SEQ};
    memcpy(suspect.secret_hash, &client, sizeof client);
    return suspect;
}

// 0 if the suspect is not a leave.
static uint32_t leaver_of(const orr_suspect *suspect) {
    uint32_t client;
    memcpy(&client, suspect->secret_hash, sizeof client);
    orr_suspect leave = leave_of(client);
    return memcmp(suspect, &leave, sizeof leave) == 0 ? client : 0;
}

// A number and the game's version stand in for a secret.
static orr_suspect suspect_in_game(const orr_game *game, uint64_t number, uint64_t seq) {
    orr_string version = orr_text(game && game->version ? game->version : "");
    uint64_t words[] = {number, XXH3_64bits(version.text, version.size)};
    orr_suspect suspect = {.seq = seq};
    memcpy(suspect.secret_hash, words, sizeof words);
    return suspect;
}

static orr_suspect tick_of(const orr_host *host, uint64_t tick) {
    return suspect_in_game(orr_sim_game(orr_live_sim(host->desc.live)), tick, TICK_SEQ);
}

orr_suspect orr_recovery_suspect(const orr_game *game, uint64_t segment_number) {
    return suspect_in_game(game, segment_number, RECOVERY_SEQ);
}

static uint64_t input_seq(orr_host *host, const msgpack_object *args) {
    orr_pack_object(&host->out, args);
    uint32_t hash = (uint32_t)XXH3_64bits(host->out.data, host->out.size);
    orr_buffer_clear(&host->out);
    return INPUT_SEQ | hash;
}

// One that lasts is also blamed for a crash later in this run, as in a system.
static void begin_suspect(orr_host *host, orr_suspect suspect, bool lasts) {
    host__journal *journal = &host->journal;
    if (!journal->desc.append) {
        return;
    }
    pthread_mutex_lock(&host->suspects_lock);
    journal->running = suspect;
    journal->is_running = true;
    if (lasts) {
        (void)ORR_PUSH(NULL, &journal->suspects, suspect); // or it only escapes the blame
    }
    pthread_mutex_unlock(&host->suspects_lock);
}

void host__suspect_request(orr_host *host, const host__session *session, uint64_t seq) {
    begin_suspect(host, suspect_in(session, seq), true);
}

void host__suspect_control(orr_host *host, const host__session *session, uint64_t seq) {
    begin_suspect(host, suspect_in(session, seq), false);
}

void host__suspect_input(orr_host *host, const host__session *session, const msgpack_object *args) {
    if (host->journal.desc.append) {
        begin_suspect(host, suspect_in(session, input_seq(host, args)), false);
    }
}

void host__suspect_presence(orr_host *host, const host__session *session, bool connected) {
    begin_suspect(host, suspect_in(session, connected ? RETURN_SEQ : DROP_SEQ), false);
}

void host__suspect_systems(orr_host *host) {
    if (host->journal.desc.append && host->journal.suspects.count == 0) {
        begin_suspect(host, tick_of(host, host__tick(host)), true);
        host__end_suspect(host);
    }
}

void host__end_suspect(orr_host *host) {
    if (host->journal.is_running) {
        pthread_mutex_lock(&host->suspects_lock);
        host->journal.is_running = false;
        pthread_mutex_unlock(&host->suspects_lock);
    }
}

void host__clear_suspects(orr_host *host) {
    if (host->journal.suspects.count > 0) {
        pthread_mutex_lock(&host->suspects_lock);
        host->journal.suspects.count = 0;
        pthread_mutex_unlock(&host->suspects_lock);
    }
}

void host__suspect_leave(void *host, uint32_t client) {
    if (client) {
        begin_suspect(host, leave_of(client), false);
    } else {
        host__end_suspect(host);
    }
}

orr_list orr_host_suspects(const orr_host *host) {
    const host__journal *journal = &host->journal;
    if (journal->is_running) {
        return (orr_list){&journal->running, 1};
    }
    return (orr_list){journal->suspects.items, (uint32_t)journal->suspects.count};
}

void orr_copy_suspects(orr_host *host, orr_buffer *out) {
    pthread_mutex_lock(&host->suspects_lock);
    orr_list suspects = orr_host_suspects(host);
    orr_buffer_append(out, suspects.items, suspects.count * sizeof(orr_suspect));
    pthread_mutex_unlock(&host->suspects_lock);
}

static bool is_pending(const orr_host *host, const orr_suspect *culprit) {
    const host__session *session = host__session_with(host, culprit->secret_hash);
    if (!session) {
        return false;
    }
    return culprit->seq ? culprit->seq > session->last_seq || culprit->seq >= INPUT_SEQ
                        : !session->joined;
}

// The player stays until host__evict_culprits, and is kept from leaving in the usual way.
static bool keep_leaver(orr_host *host, uint32_t client) {
    host__session *session = host__session_of(host, client);
    if (session && session->joined) {
        host__end_session(host, session);
        host__free_if_done(host, session);
    }
    return orr_keep_seated(host->desc.live, client) &&
           ORR_PUSH(NULL, &host->journal.culprits, leave_of(client));
}

// A client may come back for ever, so a leave that has been dealt with is known by its place.
bool host__keep_culprits(orr_host *host, orr_list culprits) {
    host__journal *journal = &host->journal;
    const orr_suspect *items = culprits.items;
    journal->blamed_count = culprits.count;
    journal->evicted_count = ORR_MIN(journal->evicted_count, culprits.count);
    bool kept = true;
    for (uint32_t i = 0; kept && i < culprits.count; i++) {
        if (leaver_of(&items[i]) && i >= journal->evicted_count) {
            kept = keep_leaver(host, leaver_of(&items[i]));
        } else if (is_pending(host, &items[i])) {
            kept = ORR_PUSH(NULL, &journal->culprits, items[i]);
        }
    }
    return kept;
}

// No tick has been stored since the last crash, if that has yet to be dealt with.
bool orr_check_crashes(const orr_host *host, orr_list culprits, orr_error *error) {
    if (culprits.count < 2 || host->journal.evicted_count >= culprits.count) {
        return true;
    }
    const orr_suspect *last = (const orr_suspect *)culprits.items + culprits.count - 1;
    uint64_t tick;
    memcpy(&tick, last->secret_hash, sizeof tick);
    orr_suspect same = tick_of(host, tick);
    return memcmp(last, &same, sizeof same) != 0 || memcmp(last - 1, &same, sizeof same) != 0 ||
           ORR_FAIL(error, ORR_REJECTED,
                    "its game has crashed or hung the server twice in tick %" PRIu64
                    "; it is tried again under other code, or with --accept-changes",
                    tick);
}

void host__evict_culprits(orr_host *host) {
    host__journal *journal = &host->journal;
    if (journal->evicted_count == journal->blamed_count) {
        return;
    }
    for (size_t i = 0; i < journal->culprits.count; i++) {
        orr_input leave = {ORR_INPUT_LEAVE, leaver_of(&journal->culprits.items[i]), .muted = true};
        if (leave.client) {
            orr_live_apply(host->desc.live, &leave, &host->result, &(orr_error){0});
        }
    }
    journal->evicted_count = journal->blamed_count;
    host__note_evictions(host);
}

static bool is_culprit(const orr_host *host, const host__session *session, uint64_t seq) {
    for (size_t i = 0; i < host->journal.culprits.count; i++) {
        const orr_suspect *culprit = &host->journal.culprits.items[i];
        if (culprit->seq == seq &&
            memcmp(culprit->secret_hash, session->secret_hash, ORR_IDENTITY_BYTES) == 0) {
            return true;
        }
    }
    return false;
}

bool host__is_innocent(const orr_host *host, const host__session *session, uint64_t seq,
                       orr_error *error) {
    return !is_culprit(host, session, seq) ||
           ORR_FAIL(error, ORR_REJECTED,
                    "the server crashed or hung while it carried this out, so it is not tried "
                    "again");
}

bool host__is_innocent_input(orr_host *host, const host__session *session,
                             const msgpack_object *args, orr_error *error) {
    return host->journal.culprits.count == 0 ||
           host__is_innocent(host, session, input_seq(host, args), error);
}

bool host__is_innocent_presence(const orr_host *host, const host__session *session,
                                bool connected) {
    return !is_culprit(host, session, connected ? RETURN_SEQ : DROP_SEQ);
}

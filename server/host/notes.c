// Sessions in the journal. Each commit has notes of what has happened to them, and a segment's
// first has enough to rebuild them all:
//
//     ["clients", highest id given out]
//     ["paused", 1 or 0]
//     ["evicted", how many of the suspects of crashes have been dealt with]
//     ["begin", number, hash of its secret, client or 0, identity or nil, args or nil,
//      claims or nil, whether it is a spectator's]
//     ["joined", number]
//     ["ack", number, seq, frame or nil]
//     ["step", number, seq, the tick at which it ends]
//     ["end", number]
//
// A session is left out until the game has let it join if its arguments are large or wrong, or if
// its origin joins too often.
#include "state.h"

#include <protocol/pack.h>

static orr_buffer *begin_note(orr_notes *notes, const char *kind, uint64_t number, size_t more) {
    notes->count++;
    orr_pack_array(&notes->values, 2 + more);
    orr_pack_text(&notes->values, kind);
    orr_pack_unsigned(&notes->values, number);
    return &notes->values;
}

static void pack_optional(orr_buffer *out, const void *bytes, size_t size) {
    if (bytes) {
        orr_pack_binary(out, bytes, size);
    } else {
        orr_pack_nil(out);
    }
}

static void pack_shared(orr_buffer *out, const orr_shared *bytes) {
    pack_optional(out, bytes ? bytes->data : NULL, bytes ? bytes->size : 0);
}

static void note_begin(orr_notes *notes, const host__session *session) {
    orr_buffer *out = begin_note(notes, "begin", session->number, 6);
    orr_pack_binary(out, session->secret_hash, ORR_IDENTITY_BYTES);
    orr_pack_unsigned(out, session->client);
    pack_optional(out, session->identified ? session->identity : NULL, ORR_IDENTITY_BYTES);
    pack_shared(out, session->args);
    pack_shared(out, session->claims);
    orr_pack_bool(out, session->role == SPECTATOR);
}

static void note_ack(orr_notes *notes, const host__session *session, host__kept_ack ack) {
    orr_buffer *out = begin_note(notes, "ack", session->number, 2);
    orr_pack_unsigned(out, ack.seq);
    pack_shared(out, ack.frame);
}

static void note_step(orr_notes *notes, const host__session *session) {
    orr_buffer *out = begin_note(notes, "step", session->number, 2);
    orr_pack_unsigned(out, session->step_seq);
    orr_pack_unsigned(out, session->step_tick);
}

static bool is_noted(const orr_host *host, const host__session *session) {
    return host->journal.desc.append && !session->leaving && !session->unnoted;
}

void host__note_begin(orr_host *host, const host__session *session) {
    if (is_noted(host, session)) {
        note_begin(&host->journal.notes, session);
    }
}

void host__note_ack(orr_host *host, const host__session *session, host__kept_ack ack) {
    if (is_noted(host, session)) {
        note_ack(&host->journal.notes, session, ack);
    }
}

void host__note_step(orr_host *host, const host__session *session) {
    if (is_noted(host, session)) {
        note_step(&host->journal.notes, session);
    }
}

void host__note_pause(orr_host *host) {
    if (host->journal.desc.append) {
        begin_note(&host->journal.notes, "paused", host->paused_by_admin, 0);
    }
}

static void note_evictions(const orr_host *host, orr_notes *notes) {
    if (host->journal.evicted_count > 0) {
        begin_note(notes, "evicted", host->journal.evicted_count, 0);
    }
}

void host__note_evictions(orr_host *host) {
    if (host->journal.desc.append) {
        note_evictions(host, &host->journal.notes);
    }
}

void host__note_end(orr_host *host, const host__session *session) {
    if (is_noted(host, session)) {
        begin_note(&host->journal.notes, "end", session->number, 0);
    }
}

static void note_acks(orr_notes *notes, const host__session *session) {
    for (size_t i = 0; i < session->acks.count; i++) {
        note_ack(notes, session,
                 session->acks.items[(session->next_ack + i) % session->acks.count]);
    }
    note_ack(notes, session, (host__kept_ack){session->last_seq});
}

static void note_session(orr_notes *notes, const host__session *session) {
    note_begin(notes, session);
    if (session->joined) {
        begin_note(notes, "joined", session->number, 0);
    }
    if (session->step_seq > session->last_seq) {
        note_step(notes, session);
    }
    note_acks(notes, session);
}

void host__note_joined(orr_host *host, host__session *session) {
    bool is_new = session->unnoted;
    session->unnoted = false;
    if (is_noted(host, session) && is_new) {
        note_session(&host->journal.notes, session);
    } else if (is_noted(host, session)) {
        begin_note(&host->journal.notes, "joined", session->number, 0);
    }
}

void host__note_all_sessions(const orr_host *host, orr_notes *notes) {
    begin_note(notes, "clients", host->last_client, 0);
    begin_note(notes, "paused", host->paused_by_admin, 0);
    note_evictions(host, notes);
    const host__session *session;
    TAILQ_FOREACH(session, &host->sessions, link) {
        if (!session->leaving && !session->unnoted) {
            note_session(notes, session);
        }
    }
}

// Sessions in the journal. Each commit has notes of what has happened to them, and a segment's
// first has enough to rebuild them all:
//
//     ["clients", highest id given out]
//     ["begin", number, hash of its secret, client or 0, identity or nil, hello or nil]
//     ["joined", number]
//     ["ack", number, seq, frame or nil]
//     ["end", number]
//
// `hello` is kept until the join, and has nothing but `args`.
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

static void note_begin(orr_notes *notes, const host__session *session, const orr_request *hello) {
    orr_buffer *out = begin_note(notes, "begin", session->number, 4);
    orr_pack_binary(out, session->secret_hash, ORR_IDENTITY_BYTES);
    orr_pack_unsigned(out, session->client);
    pack_optional(out, session->identified ? session->identity : NULL, ORR_IDENTITY_BYTES);
    orr_buffer bare = {0};
    if (hello) {
        orr_pack_map(&bare, 2);
        orr_put_text(&bare, "t", "hello");
        orr_pack_text(&bare, "args");
        orr_pack_object(&bare, orr_request_key(hello, "args"));
    }
    pack_optional(out, bare.data, bare.size);
    out->failed |= bare.failed;
    orr_buffer_free(&bare);
}

static void note_ack(orr_notes *notes, const host__session *session, host__kept_ack ack) {
    orr_buffer *out = begin_note(notes, "ack", session->number, 2);
    orr_pack_unsigned(out, ack.seq);
    pack_optional(out, ack.frame ? ack.frame->data : NULL, ack.frame ? ack.frame->size : 0);
}

static bool is_noted(const orr_host *host, const host__session *session) {
    return host->journal.desc.append && !session->leaving;
}

void host__note_begin(orr_host *host, const host__session *session, const orr_request *hello) {
    if (is_noted(host, session)) {
        note_begin(&host->journal.notes, session, hello);
    }
}

void host__note_joined(orr_host *host, const host__session *session) {
    if (is_noted(host, session)) {
        begin_note(&host->journal.notes, "joined", session->number, 0);
    }
}

void host__note_ack(orr_host *host, const host__session *session, host__kept_ack ack) {
    if (is_noted(host, session)) {
        note_ack(&host->journal.notes, session, ack);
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

void host__note_all_sessions(const orr_host *host, orr_notes *notes) {
    begin_note(notes, "clients", host->last_client, 0);
    const host__session *session;
    TAILQ_FOREACH(session, &host->sessions, link) {
        if (session->joined && !session->leaving) {
            note_begin(notes, session, NULL);
            note_acks(notes, session);
        }
    }
    for (size_t i = 0; i < host->queue.count; i++) {
        const host__entry *entry = &host->queue.items[i];
        if (entry->kind == JOIN && !entry->session->leaving) {
            note_begin(notes, entry->session, entry->request);
            note_acks(notes, entry->session);
        }
    }
}

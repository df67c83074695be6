// Rebuilds the sessions from a segment's notes; notes.c has their form. Each comes back as if its
// connection had just dropped.
#include "state.h"

#include <stdlib.h>

// A session as the notes so far leave it.
typedef struct {
    host__session *session; // NULL once it has ended
    orr_request *hello;     // NULL once it has joined
} survivor;

typedef struct {
    orr_host *host;
    ORR_ARRAY_OF(survivor) survivors;
    orr_map places; // a session's number -> its place + 1
} recovery;

static bool fail_note(orr_error *error) {
    return ORR_FAIL(error, ORR_DAMAGED, "a note about a session is not understood");
}

static orr_buffer bytes_at(const msgpack_object *note, uint32_t index) {
    const msgpack_object *item = orr_get_item(note, index);
    return orr_is(item, MSGPACK_OBJECT_BIN)
               ? (orr_buffer){(uint8_t *)item->via.bin.ptr, item->via.bin.size}
               : (orr_buffer){0};
}

static bool read_begin(recovery *job, uint64_t number, const msgpack_object *note,
                       orr_error *error) {
    orr_buffer secret_hash = bytes_at(note, 2);
    orr_buffer identity = bytes_at(note, 4);
    orr_buffer hello = bytes_at(note, 5);
    uint64_t client;
    if (!number || secret_hash.size != ORR_IDENTITY_BYTES ||
        !orr_as_unsigned(orr_get_item(note, 3), &client) || client > UINT32_MAX) {
        return fail_note(error);
    }
    host__session *session = calloc(1, sizeof *session);
    if (!session || !ORR_PUSH(NULL, &job->survivors, (survivor){session})) {
        free(session);
        return ORR_FAIL_MEMORY(error);
    }
    session->role = client ? PLAYER : ADMIN;
    session->client = (uint32_t)client;
    session->identified = identity.size == ORR_IDENTITY_BYTES;
    memcpy(session->secret_hash, secret_hash.data, ORR_IDENTITY_BYTES);
    if (session->identified) {
        memcpy(session->identity, identity.data, ORR_IDENTITY_BYTES);
    }
    job->host->last_client = ORR_MAX(job->host->last_client, session->client);
    survivor *made = &job->survivors.items[job->survivors.count - 1];
    made->hello = hello.size ? orr_read_request(hello.data, hello.size, error) : NULL;
    return (made->hello || !hello.size) &&
           (orr_map_put(NULL, &job->places, number, job->survivors.count) ||
            ORR_FAIL_MEMORY(error));
}

static bool read_ack(host__session *session, const msgpack_object *note, orr_error *error) {
    uint64_t seq;
    if (!orr_as_unsigned(orr_get_item(note, 2), &seq)) {
        return fail_note(error);
    }
    session->last_seq = ORR_MAX(session->last_seq, seq);
    orr_buffer bytes = bytes_at(note, 3);
    orr_shared *frame = bytes.size ? orr_share(&bytes) : NULL;
    host__keep_ack(session, seq, frame);
    orr_shared_release(frame);
    return frame || !bytes.size || ORR_FAIL_MEMORY(error);
}

static void forget(survivor *ended) {
    host__destroy_session(ended->session);
    orr_destroy_request(ended->hello);
    *ended = (survivor){0};
}

static bool read_note(void *context, const msgpack_object *note, orr_error *error) {
    recovery *job = context;
    const msgpack_object *kind = orr_get_item(note, 0);
    uint64_t number;
    if (!orr_as_unsigned(orr_get_item(note, 1), &number)) {
        return fail_note(error);
    }
    if (orr_is_text(kind, "clients")) {
        job->host->last_client = ORR_MAX(job->host->last_client, (uint32_t)number);
        return true;
    }
    if (orr_is_text(kind, "begin")) {
        return read_begin(job, number, note, error);
    }
    uint64_t place = number ? orr_map_get(&job->places, number) : 0;
    survivor *known = place ? &job->survivors.items[place - 1] : NULL;
    if (!known || !known->session) {
        return fail_note(error);
    }
    if (orr_is_text(kind, "joined")) {
        orr_destroy_request(known->hello);
        known->hello = NULL;
    } else if (orr_is_text(kind, "end")) {
        forget(known);
    }
    return !orr_is_text(kind, "ack") || read_ack(known->session, note, error);
}

// A changed game may have let go of a player whom the old one kept.
static bool revive(orr_host *host, survivor *found) {
    host__session *session = found->session;
    bool seated = session->role == PLAYER && !found->hello;
    if (seated && !orr_is_present(orr_live_sim(host->desc.live), session->client)) {
        return true;
    }
    if ((seated && !orr_keep_seated(host->desc.live, session->client)) ||
        !host__add_session(host, session, found->hello)) {
        return false;
    }
    host__start_grace(host, session);
    session->expires_ns = ORR_NEVER; // until the host's first run
    *found = (survivor){0};
    return true;
}

bool orr_recover_sessions(orr_host *host, const orr_archive *segment, orr_list culprits,
                          orr_error *error) {
    recovery job = {host};
    bool recovered = orr_each_note(segment, read_note, &job, error);
    for (size_t i = 0; i < job.survivors.count; i++) {
        survivor *found = &job.survivors.items[i];
        recovered = recovered && (!found->session || revive(host, found) || ORR_FAIL_MEMORY(error));
        forget(found);
    }
    ORR_FREE_ARRAY(NULL, &job.survivors);
    orr_map_free(NULL, &job.places);
    return recovered && (host__keep_culprits(host, culprits) || ORR_FAIL_MEMORY(error));
}

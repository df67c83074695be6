// Rebuilds the sessions from a segment's notes; notes.c has their form. Each comes back as if its
// connection had just dropped.
#include "state.h"

#include <stdlib.h>

typedef struct {
    orr_host *host;
    ORR_ARRAY_OF(host__session *) sessions; // NULL where one has ended
    orr_map places;                         // a session's number -> its place + 1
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
    orr_buffer args = bytes_at(note, 5);
    orr_buffer claims = bytes_at(note, 6);
    uint64_t client;
    if (!number || secret_hash.size != ORR_IDENTITY_BYTES ||
        !orr_as_unsigned(orr_get_item(note, 3), &client) || client > UINT32_MAX) {
        return fail_note(error);
    }
    host__session *session = calloc(1, sizeof *session);
    if (!session || !ORR_PUSH(NULL, &job->sessions, session)) {
        free(session);
        return ORR_FAIL_MEMORY(error);
    }
    session->role = client ? PLAYER : orr_is_true(orr_get_item(note, 7)) ? SPECTATOR : ADMIN;
    session->joined = !client;
    session->client = (uint32_t)client;
    session->identified = identity.size == ORR_IDENTITY_BYTES;
    memcpy(session->secret_hash, secret_hash.data, ORR_IDENTITY_BYTES);
    if (session->identified) {
        memcpy(session->identity, identity.data, ORR_IDENTITY_BYTES);
    }
    job->host->last_client = ORR_MAX(job->host->last_client, session->client);
    session->args = args.size ? orr_share(&args) : NULL;
    session->claims = claims.size ? orr_share(&claims) : NULL;
    return ((session->args || !args.size) && (session->claims || !claims.size) &&
            orr_map_put(NULL, &job->places, number, job->sessions.count)) ||
           ORR_FAIL_MEMORY(error);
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
    if (orr_is_text(kind, "paused")) {
        job->host->paused_by_admin = number != 0;
        job->host->paused = number != 0 || job->host->desc.paused;
        return true;
    }
    if (orr_is_text(kind, "evicted")) {
        job->host->journal.evicted_count = number;
        return true;
    }
    if (orr_is_text(kind, "begin")) {
        return read_begin(job, number, note, error);
    }
    uint64_t place = number ? orr_map_get(&job->places, number) : 0;
    host__session *session = place ? job->sessions.items[place - 1] : NULL;
    if (!session) {
        return fail_note(error);
    }
    if (orr_is_text(kind, "end")) {
        host__destroy_session(session);
        job->sessions.items[place - 1] = NULL;
        return true;
    }
    if (orr_is_text(kind, "step")) {
        return (orr_as_unsigned(orr_get_item(note, 2), &session->step_seq) &&
                orr_as_unsigned(orr_get_item(note, 3), &session->step_tick)) ||
               fail_note(error);
    }
    session->joined |= orr_is_text(kind, "joined");
    return !orr_is_text(kind, "ack") || read_ack(session, note, error);
}

// Takes the session if it can go on: a changed game may have let go of a player whom the old one
// kept. False when out of memory.
static bool revive(orr_host *host, host__session **found) {
    host__session *session = *found;
    bool seated = session->role == PLAYER && session->joined;
    if (seated && !orr_is_present(orr_live_sim(host->desc.live), session->client)) {
        return true;
    }
    if ((seated && !orr_keep_seated(host->desc.live, session->client)) ||
        !host__add_session(host, session)) {
        return false;
    }
    session->received_input = session->applied_input =
        seated ? orr_input_number(orr_live_sim(host->desc.live), session->client) : 0;
    host__start_grace(host, session);
    session->expires_ns = ORR_NEVER; // until the host's first run
    *found = NULL;
    return true;
}

bool orr_recover_sessions(orr_host *host, const orr_archive *segment, orr_list culprits,
                          orr_error *error) {
    recovery job = {host};
    host->just_recovered = true;
    bool recovered = orr_each_note(segment, read_note, &job, error);
    for (size_t i = 0; i < job.sessions.count; i++) {
        host__session **found = &job.sessions.items[i];
        recovered = recovered && (!*found || revive(host, found) || ORR_FAIL_MEMORY(error));
        host__destroy_session(*found);
    }
    ORR_FREE_ARRAY(NULL, &job.sessions);
    orr_map_free(NULL, &job.places);
    return recovered && (host__keep_culprits(host, culprits) || ORR_FAIL_MEMORY(error));
}

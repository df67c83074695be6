#include <protocol/pack.h>
#include <sessions/notes.h>
#include <support/errors.h>

static orr_buffer *begin_note(orr_session_notes *notes, const char *kind, uint64_t number,
                              size_t more_count) {
    notes->count++;
    orr_pack_array(&notes->values, 2 + more_count);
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

static bool is_noted(const orr_session_notes *notes, const orr_session *session) {
    return notes->enabled && !session->provisional &&
           (!session->leaving || session->dismissal.message);
}

void orr_note_number(orr_session_notes *notes, const char *kind, uint64_t number) {
    if (notes->enabled) {
        begin_note(notes, kind, number, 0);
    }
}

void orr_note_begin(orr_session_notes *notes, const orr_session *session) {
    if (is_noted(notes, session)) {
        const orr_login *login = &session->login;
        orr_buffer *out = begin_note(notes, "begin", session->number, 6);
        orr_pack_binary(out, login->secret_hash, ORR_IDENTITY_BYTES);
        orr_pack_unsigned(out, session->client);
        pack_optional(out, login->identified ? login->identity : NULL, ORR_IDENTITY_BYTES);
        pack_shared(out, login->args);
        pack_shared(out, login->claims);
        orr_pack_bool(out, session->role == ORR_SPECTATOR);
    }
}

void orr_note_ack(orr_session_notes *notes, const orr_session *session, orr_kept_ack ack) {
    if (is_noted(notes, session)) {
        orr_buffer *out = begin_note(notes, "ack", session->number, 2);
        orr_pack_unsigned(out, ack.seq);
        pack_shared(out, ack.frame);
    }
}

void orr_note_step(orr_session_notes *notes, const orr_session *session) {
    if (is_noted(notes, session)) {
        orr_buffer *out = begin_note(notes, "step", session->number, 2);
        orr_pack_unsigned(out, session->step.seq);
        orr_pack_unsigned(out, session->step.last_tick);
    }
}

void orr_note_dismissal(orr_session_notes *notes, const orr_session *session) {
    if (is_noted(notes, session)) {
        orr_buffer *out = begin_note(notes, "dismissed", session->number, 2);
        pack_shared(out, session->dismissal.message);
        orr_pack_unsigned(out, session->dismissal.entry_number);
    }
}

void orr_note_end(orr_session_notes *notes, const orr_session *session) {
    if (is_noted(notes, session)) {
        orr_note_number(notes, "end", session->number);
    }
}

void orr_note_session(orr_session_notes *notes, const orr_session *session) {
    const orr_kept_acks *acks = &session->acks;
    orr_note_begin(notes, session);
    if (session->joined && is_noted(notes, session)) {
        orr_note_number(notes, "joined", session->number);
    }
    if (session->step.seq > acks->last_seq) {
        orr_note_step(notes, session);
    }
    for (size_t i = 0; i < acks->ring.count; i++) {
        orr_note_ack(notes, session, acks->ring.items[(acks->next + i) % acks->ring.count]);
    }
    orr_note_ack(notes, session, (orr_kept_ack){acks->last_seq});
    if (session->dismissal.message) {
        orr_note_dismissal(notes, session);
    }
}

void orr_note_joined(orr_session_notes *notes, orr_session *session) {
    if (session->provisional) {
        session->provisional = false;
        orr_note_session(notes, session);
    } else if (is_noted(notes, session)) {
        orr_note_number(notes, "joined", session->number);
    }
}

static bool fail_note(orr_error *error) {
    return ORR_FAIL(error, ORR_DAMAGED, "a note about a session is not understood");
}

// Empty unless the item is binary.
static orr_buffer bytes_at(const msgpack_object *note, uint32_t index) {
    const msgpack_object *item = orr_get_item(note, index);
    return orr_is(item, MSGPACK_OBJECT_BIN)
               ? (orr_buffer){(uint8_t *)item->via.bin.ptr, item->via.bin.size}
               : (orr_buffer){0};
}

// Gives NULL for an item that is empty. False when out of memory.
static bool share_item(const msgpack_object *note, uint32_t index, orr_shared **shared) {
    orr_buffer bytes = bytes_at(note, index);
    *shared = bytes.size > 0 ? orr_share(&bytes) : NULL;
    return *shared || bytes.size == 0;
}

static bool read_begin(orr_noted_sessions *noted, uint64_t number, const msgpack_object *note,
                       orr_error *error) {
    orr_buffer secret_hash = bytes_at(note, 2);
    orr_buffer identity = bytes_at(note, 4);
    uint64_t client;
    if (!number || secret_hash.size != ORR_IDENTITY_BYTES ||
        !orr_as_unsigned(orr_get_item(note, 3), &client) || client > UINT32_MAX) {
        return fail_note(error);
    }
    orr_role other_role = orr_is_true(orr_get_item(note, 7)) ? ORR_SPECTATOR : ORR_ADMIN;
    orr_session *session = orr_create_session(
        client ? ORR_PLAYER : other_role, (uint32_t)client,
        identity.size == ORR_IDENTITY_BYTES ? identity.data : NULL, secret_hash.data);
    if (!session || !ORR_PUSH(NULL, &noted->sessions, session)) {
        orr_destroy_session(session);
        return ORR_FAIL_MEMORY(error);
    }
    noted->last_client = ORR_MAX(noted->last_client, session->client);
    return (share_item(note, 5, &session->login.args) &&
            share_item(note, 6, &session->login.claims) &&
            orr_map_put(NULL, &noted->places, number, noted->sessions.count)) ||
           ORR_FAIL_MEMORY(error);
}

static bool read_ack(orr_session *session, const msgpack_object *note, orr_error *error) {
    orr_kept_ack ack;
    if (!orr_as_unsigned(orr_get_item(note, 2), &ack.seq)) {
        return fail_note(error);
    }
    bool shared = share_item(note, 3, &ack.frame);
    orr_keep_ack(session, ack);
    orr_shared_release(ack.frame);
    return shared || ORR_FAIL_MEMORY(error);
}

static bool read_dismissal(orr_dismissal *dismissal, const msgpack_object *note, orr_error *error) {
    if (bytes_at(note, 2).size == 0 ||
        !orr_as_unsigned(orr_get_item(note, 3), &dismissal->entry_number)) {
        return fail_note(error);
    }
    orr_shared_release(dismissal->message);
    return share_item(note, 2, &dismissal->message) || ORR_FAIL_MEMORY(error);
}

bool orr_read_session_note(orr_noted_sessions *noted, const msgpack_object *note,
                           orr_error *error) {
    const msgpack_object *kind = orr_get_item(note, 0);
    uint64_t number;
    if (!orr_as_unsigned(orr_get_item(note, 1), &number)) {
        return fail_note(error);
    }
    if (orr_is_text(kind, "clients")) {
        noted->last_client = ORR_MAX(noted->last_client, (uint32_t)number);
        return true;
    }
    if (orr_is_text(kind, "begin")) {
        return read_begin(noted, number, note, error);
    }
    uint64_t place = number ? orr_map_get(&noted->places, number) : 0;
    orr_session *session = place ? noted->sessions.items[place - 1] : NULL;
    if (!session) {
        return fail_note(error);
    }
    if (orr_is_text(kind, "end")) {
        orr_destroy_session(session);
        noted->sessions.items[place - 1] = NULL;
        return true;
    }
    if (orr_is_text(kind, "step")) {
        return (orr_as_unsigned(orr_get_item(note, 2), &session->step.seq) &&
                orr_as_unsigned(orr_get_item(note, 3), &session->step.last_tick)) ||
               fail_note(error);
    }
    if (orr_is_text(kind, "dismissed")) {
        return read_dismissal(&session->dismissal, note, error);
    }
    session->joined |= orr_is_text(kind, "joined");
    return !orr_is_text(kind, "ack") || read_ack(session, note, error);
}

void orr_free_noted_sessions(orr_noted_sessions *noted) {
    for (size_t i = 0; i < noted->sessions.count; i++) {
        orr_destroy_session(noted->sessions.items[i]);
    }
    ORR_FREE_ARRAY(NULL, &noted->sessions);
    orr_map_free(NULL, &noted->places);
}

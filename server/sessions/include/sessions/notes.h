// Sessions in the journal. Each commit has notes of what has happened to them, and a segment's
// first commit has enough to rebuild them all. A note is a kind, a number and perhaps more:
//
//     ["clients", highest id given out]
//     ["begin", number, hash of its secret, client or 0, identity or nil, args or nil,
//      claims or nil, whether it is a spectator's]
//     ["joined", number]
//     ["ack", number, seq, frame or nil]
//     ["step", number, seq, the tick at which it ends]
//     ["dismissed", number, frame of the last message, the entry that it waits for or 0]
//     ["end", number]
//
// A session is left out until the game has let it join if its arguments are large or wrong, or if
// its origin joins too often.
#pragma once

#include <sessions/session.h>

// Zeroed, it takes no notes.
typedef struct {
    bool enabled;
    orr_buffer values; // The notes as msgpack, one after another.
    size_t count;
} orr_session_notes;

// Adds a note that has only a kind and a number. The host adds kinds of its own.
void orr_note_number(orr_session_notes *notes, const char *kind, uint64_t number);

void orr_note_begin(orr_session_notes *notes, const orr_session *session);
void orr_note_joined(orr_session_notes *notes, orr_session *session);
void orr_note_ack(orr_session_notes *notes, const orr_session *session, orr_kept_ack ack);
void orr_note_step(orr_session_notes *notes, const orr_session *session);
void orr_note_dismissal(orr_session_notes *notes, const orr_session *session);
void orr_note_end(orr_session_notes *notes, const orr_session *session);

// All that it takes to rebuild the session.
void orr_note_session(orr_session_notes *notes, const orr_session *session);

// The sessions that notes have told of so far. Empty when zeroed.
typedef struct {
    ORR_ARRAY_OF(orr_session *) sessions; // NULL where one has ended, or has been taken.
    orr_map places;                       // By a session's number: its index, plus 1.
    uint32_t last_client;
} orr_noted_sessions;

bool orr_read_session_note(orr_noted_sessions *noted, const msgpack_object *note, orr_error *error);
void orr_free_noted_sessions(orr_noted_sessions *noted);

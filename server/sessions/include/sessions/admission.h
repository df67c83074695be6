// Gives a new connection its session: a new one, or the one that it resumes.
#pragma once

#include <sessions/sessions.h>

enum {
    ORR_SECRET_BYTES = 32
};

// A `hello` whose credentials have been checked.
typedef struct {
    void *owner;
    orr_request *hello;
    orr_encoding encoding;
    bool admin;
    bool resuming;
    bool identified;
    uint8_t identity[ORR_IDENTITY_BYTES];
    char secret[ORR_SECRET_BYTES + 1]; // A new session's, or that of the session to resume.
    uint8_t secret_hash[ORR_IDENTITY_BYTES];
    bool spectator;
    orr_bytes claims; // The token's claims as msgpack. They last as long as `hello`.
    uint64_t address; // It is the same for all who count as coming from one address.
    orr_features features;
} orr_arrival;

// What the world has to say about one arrival.
typedef struct {
    uint32_t max_players;
    uint32_t max_spectators;
    uint32_t remembered_client; // The id under which the game remembers this player, or 0.
    const orr_type *join_type;  // The type of a join's arguments; NULL if nobody joins.
} orr_admission_terms;

// Attaches a session to the peer, which has none yet.
bool orr_admit(orr_sessions *sessions, orr_peer *peer, const orr_arrival *arrival,
               const orr_admission_terms *terms, orr_error *error);

// The session that this player would replace, or NULL.
orr_session *orr_older_session(const orr_sessions *sessions, const orr_arrival *arrival,
                               uint32_t remembered_client);

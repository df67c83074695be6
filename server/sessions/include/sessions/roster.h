// A world's sessions: the ways to find one, how long one that has dropped is kept, and whose drop
// or return the game has yet to hear of. One that drops and resumes between two ticks was never
// away.
#pragma once

#include <sessions/session.h>
#include <support/map.h>

typedef struct {
    const orr_clock *clock;
    double grace_seconds;
    uint32_t max_dropped_per_address; // The next to drop from there gets no grace; 0 is no limit.

    TAILQ_HEAD(, orr_session) all;       // In order of beginning, until they are freed.
    TAILQ_HEAD(, orr_session) dropped;   // In order of expiry.
    TAILQ_HEAD(, orr_session) changed;   // The players of whose presence the game is to be told.
    TAILQ_HEAD(, orr_session) dismissed; // The oldest comes first.
    uint32_t dismissed_count;
    orr_map dropped_counts; // By address.
    orr_map by_secret;
    orr_map by_client;
    orr_map by_identity;                // It has the newest player of each identity.
    uint32_t counts[ORR_SPECTATOR + 1]; // By role.
    uint32_t last_client;
    uint64_t last_number;

    // A player with this identity now has a session, or no longer has one. May be NULL.
    void (*on_identity)(void *context, const uint8_t *identity, bool has_session);
    void *context;
} orr_roster;

// Gives the session its number. False when out of memory.
bool orr_add_to_roster(orr_roster *roster, orr_session *session);

// A session that is leaving cannot be resumed, and one that has ended cannot be found at all.
void orr_mark_leaving(orr_roster *roster, orr_session *session);
void orr_mark_ended(orr_roster *roster, orr_session *session);

// Lets a session that has ended be found by its secret again, until it is taken off the list.
void orr_list_dismissed(orr_roster *roster, orr_session *session);
void orr_unlist_dismissed(orr_roster *roster, orr_session *session);

// Takes over a dismissed session from the journal.
void orr_restore_dismissed(orr_roster *roster, orr_session *session);

void orr_start_grace(orr_roster *roster, orr_session *session);
void orr_stop_grace(orr_roster *roster, orr_session *session);

// Gives all who have dropped or were dismissed their whole grace period again.
void orr_restart_grace(orr_roster *roster);

// Puts a player into `changed`, or takes it out.
void orr_set_presence_changed(orr_roster *roster, orr_session *session, bool changed);

// Destroys its sessions.
void orr_free_roster(orr_roster *roster);

// Each is NULL if there is none.
orr_session *orr_session_of_client(const orr_roster *roster, uint32_t client);
orr_session *orr_session_with_secret(const orr_roster *roster, const uint8_t *secret_hash);
orr_session *orr_session_with_identity(const orr_roster *roster, const uint8_t *identity);

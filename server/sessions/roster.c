#include <sessions/roster.h>
#include <sim/hash_key.h>
#include <support/errors.h>

#include <string.h>

static orr_session *session_at(const orr_map *map, uint64_t key) {
    return (orr_session *)(uintptr_t)orr_map_get(map, key); // NOLINT(performance-no-int-to-ptr)
}

orr_session *orr_session_of_client(const orr_roster *roster, uint32_t client) {
    return session_at(&roster->by_client, client);
}

orr_session *orr_session_with_secret(const orr_roster *roster, const uint8_t *secret_hash) {
    orr_session *found = session_at(&roster->by_secret, orr_key_of_hash(secret_hash));
    bool same = found && memcmp(found->login.secret_hash, secret_hash, ORR_IDENTITY_BYTES) == 0;
    return same ? found : NULL;
}

orr_session *orr_session_with_identity(const orr_roster *roster, const uint8_t *identity) {
    orr_session *found = session_at(&roster->by_identity, orr_key_of_hash(identity));
    return found && memcmp(found->login.identity, identity, ORR_IDENTITY_BYTES) == 0 ? found : NULL;
}

static void tell_of_identity(const orr_roster *roster, const orr_login *login, bool has_session) {
    if (roster->on_identity) {
        roster->on_identity(roster->context, login->identity, has_session);
    }
}

bool orr_add_to_roster(orr_roster *roster, orr_session *session) {
    const orr_login *login = &session->login;
    if (!orr_map_reserve(NULL, &roster->by_secret, roster->by_secret.count + 1) ||
        !orr_map_reserve(NULL, &roster->by_client, roster->by_client.count + 1) ||
        !orr_map_reserve(NULL, &roster->by_identity, roster->by_identity.count + 1)) {
        return false;
    }
    session->number = ++roster->last_number;
    roster->counts[session->role]++;
    TAILQ_INSERT_TAIL(&roster->all, session, link);
    uintptr_t value = (uintptr_t)session;
    orr_map_put(NULL, &roster->by_secret, orr_key_of_hash(login->secret_hash), value);
    if (session->role == ORR_PLAYER) {
        orr_map_put(NULL, &roster->by_client, session->client, value);
    }
    if (session->role == ORR_PLAYER && login->identified) {
        orr_map_put(NULL, &roster->by_identity, orr_key_of_hash(login->identity), value);
        tell_of_identity(roster, login, true);
    }
    return true;
}

static uint64_t end_of_grace_ns(const orr_roster *roster) {
    return roster->clock->now_ns + (uint64_t)(roster->grace_seconds * 1e9) + 1;
}

// Returns the new count. Out of memory, the stored one is too low, which only gives more grace.
static uint64_t count_drop(orr_roster *roster, uint64_t address, bool dropped) {
    uint64_t count = address ? orr_map_get(&roster->dropped_counts, address) : 0;
    count = dropped ? count + 1 : ORR_MAX(count, 1) - 1;
    if (address && count > 0) {
        orr_map_put(NULL, &roster->dropped_counts, address, count);
    } else if (address) {
        orr_map_remove(&roster->dropped_counts, address);
    }
    return count;
}

// One address can hold only so many sessions with no connection, or it could fill any world.
void orr_start_grace(orr_roster *roster, orr_session *session) {
    uint64_t count = count_drop(roster, session->presence.address, true);
    if (roster->max_dropped_per_address && count > roster->max_dropped_per_address) {
        session->presence.expires_ns = 1;
        TAILQ_INSERT_HEAD(&roster->dropped, session, presence.dropped_link);
    } else {
        session->presence.expires_ns = end_of_grace_ns(roster);
        TAILQ_INSERT_TAIL(&roster->dropped, session, presence.dropped_link);
    }
    orr_set_presence_changed(roster, session, true);
}

void orr_stop_grace(orr_roster *roster, orr_session *session) {
    if (session->presence.expires_ns) {
        session->presence.expires_ns = 0;
        TAILQ_REMOVE(&roster->dropped, session, presence.dropped_link);
        count_drop(roster, session->presence.address, false);
    }
}

void orr_restart_grace(orr_roster *roster) {
    orr_session *session;
    TAILQ_FOREACH(session, &roster->dropped, presence.dropped_link) {
        session->presence.expires_ns = end_of_grace_ns(roster);
    }
    TAILQ_FOREACH(session, &roster->dismissed, dismissal.link) {
        session->dismissal.deadline_ns = 0;
    }
}

void orr_set_presence_changed(orr_roster *roster, orr_session *session, bool changed) {
    changed = changed && session->role == ORR_PLAYER && !session->leaving;
    if (changed && !session->presence.changed) {
        TAILQ_INSERT_TAIL(&roster->changed, session, presence.changed_link);
    } else if (!changed && session->presence.changed) {
        TAILQ_REMOVE(&roster->changed, session, presence.changed_link);
    }
    session->presence.changed = changed;
}

void orr_mark_leaving(orr_roster *roster, orr_session *session) {
    session->leaving = true;
    orr_set_presence_changed(roster, session, false);
    orr_stop_grace(roster, session);
    orr_map_remove(&roster->by_secret, orr_key_of_hash(session->login.secret_hash));
}

// A newer session may have taken its client id or its identity already.
void orr_mark_ended(orr_roster *roster, orr_session *session) {
    ORR_ASSERT(session->leaving && roster->counts[session->role] > 0);
    session->ended = true;
    roster->counts[session->role]--;
    if (orr_session_of_client(roster, session->client) == session) {
        orr_map_remove(&roster->by_client, session->client);
    }
    if (orr_session_with_identity(roster, session->login.identity) == session) {
        orr_map_remove(&roster->by_identity, orr_key_of_hash(session->login.identity));
        tell_of_identity(roster, &session->login, false);
    }
}

// Out of memory, a resume finds no session.
void orr_list_dismissed(orr_roster *roster, orr_session *session) {
    TAILQ_INSERT_TAIL(&roster->dismissed, session, dismissal.link);
    roster->dismissed_count++;
    orr_map_put(NULL, &roster->by_secret, orr_key_of_hash(session->login.secret_hash),
                (uintptr_t)session);
}

void orr_unlist_dismissed(orr_roster *roster, orr_session *session) {
    TAILQ_REMOVE(&roster->dismissed, session, dismissal.link);
    roster->dismissed_count--;
    orr_map_remove(&roster->by_secret, orr_key_of_hash(session->login.secret_hash));
}

void orr_restore_dismissed(orr_roster *roster, orr_session *session) {
    session->number = ++roster->last_number;
    session->leaving = session->ended = true;
    TAILQ_INSERT_TAIL(&roster->all, session, link);
    orr_list_dismissed(roster, session);
}

void orr_free_roster(orr_roster *roster) {
    for (orr_session *session = TAILQ_FIRST(&roster->all), *next; session; session = next) {
        next = TAILQ_NEXT(session, link);
        orr_destroy_session(session);
    }
    orr_map_free(NULL, &roster->dropped_counts);
    orr_map_free(NULL, &roster->by_secret);
    orr_map_free(NULL, &roster->by_client);
    orr_map_free(NULL, &roster->by_identity);
}

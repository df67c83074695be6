#include "journal.h"
#include "publishing.h"

#include <protocol/json.h>
#include <protocol/pack.h>
#include <sim/hash_key.h>
#include <sim/matches.h>
#include <sim/surroundings.h>
#include <threads/clock.h>

#include <stdlib.h>

bool worlds__names_a_match(const char *name) {
    return strncmp(name, MATCH_PREFIX, strlen(MATCH_PREFIX)) == 0;
}

// Returns whether the world is shown. A match that does not list itself is shown, and is open.
// A fork is neither, whatever its original said, so that no player is matched into it.
static bool read_listing(const char *name, const orr_live *live, orr_listing *listing) {
    bool is_listed = orr_read_listing(orr_live_sim(live), listing);
    if (orr_peek_surroundings(orr_live_sim(live)).is_isolated) {
        listing->open = false;
        return false;
    }
    bool is_unlisted_match = !is_listed && worlds__names_a_match(name);
    listing->open |= is_unlisted_match;
    return is_listed || is_unlisted_match;
}

bool worlds__is_open(const char *name, const orr_live *live) {
    orr_listing listing;
    return read_listing(name, live, &listing) && listing.open;
}

static void free_listing(const orr_world_listing *listing) {
    free(listing->params);
    free(listing->meta);
}

// Out of memory, the listing is blank, and is made again the next time.
static orr_world_listing make_listing(const orr_world_listing *old, const orr_host_status *status,
                                      const orr_live *live) {
    orr_listing own;
    orr_world_listing listing = {
        .revision = status->listing_revision,
        .is_shown = read_listing(status->world, live, &own),
        .max_players = status->max_players,
        .first_max_players = old->first_max_players ? old->first_max_players : status->max_players,
        .params = orr_copy_offer(orr_live_sim(live)),
        .meta = orr_copy_meta(orr_live_sim(live)),
    };
    listing.is_open = own.open;
    listing.is_match = worlds__names_a_match(status->world) || old->is_match || own.open;
    if (!listing.params || !listing.meta) {
        free_listing(&listing);
        return (orr_world_listing){0};
    }
    return listing;
}

bool worlds__publish(orr_world_summary *summary, const orr_host_status *status,
                     const orr_live *live, uint32_t admitted_count) {
    orr_world_listing old = summary->listing;
    bool has_changed = status->listing_revision != old.revision;
    orr_world_listing listing = has_changed ? make_listing(&old, status, live) : old;
    pthread_mutex_lock(&summary->lock);
    ORR_ASSERT(admitted_count <= summary->expected_count);
    summary->status = *status;
    summary->listing = listing;
    summary->expected_count -= admitted_count;
    pthread_mutex_unlock(&summary->lock);
    if (has_changed) {
        free_listing(&old);
    }
    return has_changed;
}

void worlds__free_summary(orr_world_summary *summary) {
    free_listing(&summary->listing);
    ORR_FREE_ARRAY(NULL, &summary->identity_keys);
}

// Returns where the key is, or would be.
static size_t place_of(const orr_world_summary *summary, uint64_t key) {
    size_t low = 0;
    size_t high = summary->identity_keys.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (summary->identity_keys.items[middle] < key) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

bool worlds__has_identity(const orr_world_summary *summary, uint64_t key) {
    size_t place = place_of(summary, key);
    return place < summary->identity_keys.count && summary->identity_keys.items[place] == key;
}

// Out of memory, the player is matched as if it had no seat.
void worlds__note_identity(orr_world_summary *summary, const uint8_t *identity, bool has_session) {
    uint64_t key = orr_key_of_hash(identity);
    ORR_LOCK_SCOPE(&summary->lock);
    size_t place = place_of(summary, key);
    size_t later_count = summary->identity_keys.count - place;
    bool is_known = worlds__has_identity(summary, key);
    if (has_session && !is_known && ORR_PUSH(NULL, &summary->identity_keys, key)) {
        uint64_t *at = &summary->identity_keys.items[place];
        memmove(at + 1, at, later_count * sizeof key);
        *at = key;
    } else if (!has_session && is_known) {
        uint64_t *at = &summary->identity_keys.items[place];
        memmove(at, at + 1, (later_count - 1) * sizeof key);
        summary->identity_keys.count--;
    }
}

bool worlds__is_stuck(const orr_world_summary *summary) {
    uint64_t since_ns = summary->running_since_ns;
    return since_ns && (double)(orr_monotonic_ns() - since_ns) / 1e9 > summary->stuck_seconds;
}

bool worlds__is_empty(orr_world_summary *summary) {
    ORR_LOCK_SCOPE(&summary->lock);
    const orr_host_status *status = &summary->status;
    return status->player_count + status->connection_count == 0 && !status->awaits_dismissed;
}

orr_host_status orr_published_status(const orr_world_summary *summary, orr_error *fault) {
    orr_host_status status = summary->status;
    status.down = worlds__check_journal(summary->journal, fault) ? NULL : fault->message;
    return status;
}

// A world that is stuck or down would take in everyone who asks for a match, and let nobody play.
uint32_t orr_count_free_seats(const orr_world_summary *summary) {
    const orr_world_listing *listing = &summary->listing;
    uint32_t taken_count = summary->status.player_count + summary->expected_count;
    bool is_offered = listing->params && listing->params->kind == ORR_DATUM_MAP &&
                      listing->is_open && !summary->status.finished;
    bool has_room = is_offered && taken_count < listing->max_players &&
                    !worlds__is_stuck(summary) &&
                    worlds__check_journal(summary->journal, &(orr_error){0});
    return has_room ? listing->max_players - taken_count : 0;
}

json_t *orr_json_of_datum(const orr_datum *datum) {
    orr_buffer packed = {0};
    orr_unpacked unpacked = {0};
    orr_pack_datum(&packed, datum);
    bool whole = !packed.failed &&
                 orr_unpack(packed.data, packed.size, SIZE_MAX, &unpacked, &(orr_error){0});
    json_t *json = whole ? orr_to_json(&unpacked.root) : NULL;
    orr_free_unpacked(&unpacked);
    orr_buffer_free(&packed);
    return json ? json : json_null();
}

json_t *orr_describe_listing(const orr_world_summary *summary) {
    const orr_world_listing *listing = &summary->listing;
    const orr_host_status *status = &summary->status;
    json_t *params =
        listing->params->kind == ORR_DATUM_MAP ? orr_json_of_datum(listing->params) : json_object();
    return json_pack("{ss sb sI sI so so}", "world", status->world, "open",
                     listing->is_open && !status->finished, "players",
                     (json_int_t)status->player_count, "max_players",
                     (json_int_t)listing->max_players, "params", params, "meta",
                     orr_json_of_datum(listing->meta));
}

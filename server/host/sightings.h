// How an entity stood, for the view rules, at the moment that an event was emitted about it. The
// commands queued until then count, so that it is as the game's code has left it.
#pragma once

#include <sim/sim.h>
#include <support/chains.h>
#include <support/space.h>

// A player or a group that the entity was shown to, a player that it was hidden from, or its owner.
typedef struct {
    orr_entity viewer;
    uint32_t owner; // in place of that
    bool hidden;
} host__named_viewer;

typedef struct {
    orr_entity entity;
    bool known;      // false for one that nobody could see: it was dead, disabled or internal
    bool everywhere; // it was seen from anywhere
    bool placed;     // `body` is its own, or that of the ancestor that it follows
    orr_body body;
    uint32_t first_viewer;
    uint32_t viewer_count;
} host__sighting;

// Of one tick. Empty when zeroed, but for `sim`.
typedef struct {
    orr_sim *sim;
    ORR_ARRAY_OF(host__sighting) all;
    ORR_ARRAY_OF(host__named_viewer) viewers;
    orr_map latest;     // the note of each entity's last
    orr_indices unborn; // those of entities that wait for the sync, and may yet be given a place

    // The viewers of the queued commands that show or hide each entity.
    ORR_ARRAY_OF(orr_entity) queued_viewers;
    orr_chains queued;
    bool failed; // out of memory
} host__sightings;

// Returns a note for host__sighting_for. An entity that has died since an earlier sighting in this
// tick is taken to be as it was then.
uint32_t host__sight_entity(host__sightings *sightings, orr_entity entity);

// NULL if the note is not that of a known entity.
const host__sighting *host__sighting_for(const host__sightings *sightings, uint32_t note);

// Tell it of each command that shows or hides, and just before the commands apply.
void host__note_queued_pair(host__sightings *sightings, orr_entity viewer, orr_entity entity);
void host__complete_sightings(host__sightings *sightings);

void host__clear_sightings(host__sightings *sightings);
void host__free_sightings(host__sightings *sightings);

// Like the plain calls, but they let go of what a burst has left, as clearing that would cost each
// later tick as much.
void host__clear_map(orr_map *map);
void host__clear_chains(orr_chains *chains);

#include "sightings.h"

#include <sim/view_rules.h>
#include <support/preview.h>
#include <support/storage.h>

enum {
    MAX_SLOTS_PER_KEY = 64 // of a map that is worth keeping
};

void host__clear_map(orr_map *map) {
    if (map->count > 0 && map->capacity > map->count * MAX_SLOTS_PER_KEY) {
        orr_map_free(NULL, map);
    }
    orr_map_clear(map);
}

void host__clear_chains(orr_chains *chains) {
    host__clear_map(&chains->heads);
    orr_clear_chains(chains);
}

static void name_viewer(host__sightings *sightings, host__named_viewer named) {
    sightings->failed |= !ORR_PUSH(NULL, &sightings->viewers, named);
}

static void name_holders(host__sightings *sightings, orr_entity entity, bool hidden) {
    orr_world *world = orr_sim_world(sightings->sim);
    const orr_view_rules *rules = orr_sim_view_rules(sightings->sim);
    orr_component relation = hidden ? rules->hides : rules->shows;
    size_t scratch = orr_scratch_position(world);
    orr_entities holders = orr_holders(world, relation, entity);
    for (uint32_t i = 0; i < holders.count; i++) {
        if (orr_preview_pair(world, holders.ids[i], relation, entity)) {
            name_viewer(sightings, (host__named_viewer){holders.ids[i], .hidden = hidden});
        }
    }
    orr_rewind_scratch(world, scratch);
    ORR_EACH_LINK(link, &sightings->queued, entity) {
        orr_entity viewer = sightings->queued_viewers.items[link->value];
        if (orr_preview_pair(world, viewer, relation, entity)) {
            name_viewer(sightings, (host__named_viewer){viewer, .hidden = hidden});
        }
    }
}

// Returns the parent that it follows, or 0.
static orr_entity add_own_rules(host__sightings *sightings, host__sighting *sighting,
                                orr_entity entity) {
    const orr_world *world = orr_sim_world(sightings->sim);
    orr_component always_visible = orr_sim_view_rules(sightings->sim)->always_visible;
    uint32_t owner = orr_preview_owner(world, entity);
    if (owner) {
        name_viewer(sightings, (host__named_viewer){.owner = owner});
    }
    name_holders(sightings, entity, false);
    name_holders(sightings, entity, true);
    sighting->placed = orr_preview_body(world, entity, &sighting->body);
    orr_entity parent = sighting->placed ? 0 : orr_preview_parent(world, entity);
    sighting->everywhere |=
        (!sighting->placed && !parent) || orr_preview_tag(world, entity, always_visible);
    return parent;
}

static host__sighting sight(host__sightings *sightings, orr_entity entity) {
    const orr_world *world = orr_sim_world(sightings->sim);
    host__sighting sighting = {
        .entity = entity,
        .known = orr_preview_enabled(world, entity),
        .first_viewer = (uint32_t)sightings->viewers.count,
    };
    // A cycle of parents comes back to a milestone, which moves ever less often.
    orr_entity milestone = 0;
    for (size_t depth = 1; entity != milestone && orr_preview_enabled(world, entity); depth++) {
        milestone = (depth & (depth - 1)) == 0 ? entity : milestone;
        entity = add_own_rules(sightings, &sighting, entity);
    }
    sighting.viewer_count = (uint32_t)sightings->viewers.count - sighting.first_viewer;
    return sighting;
}

uint32_t host__sight_entity(host__sightings *sightings, orr_entity entity) {
    host__sighting sighting = sight(sightings, entity);
    if (!sighting.known) {
        return (uint32_t)orr_map_get(&sightings->latest, entity);
    }
    uint32_t place = (uint32_t)sightings->all.count;
    bool unborn = orr_is_unborn(orr_sim_world(sightings->sim), entity);
    sightings->failed |= !ORR_PUSH(NULL, &sightings->all, sighting) ||
                         !orr_map_put(NULL, &sightings->latest, entity, place + 1) ||
                         (unborn && !ORR_PUSH(NULL, &sightings->unborn, place));
    return place + 1;
}

const host__sighting *host__sighting_for(const host__sightings *sightings, uint32_t note) {
    bool exists = note > 0 && note <= sightings->all.count;
    return exists && sightings->all.items[note - 1].known ? &sightings->all.items[note - 1] : NULL;
}

void host__note_queued_pair(host__sightings *sightings, orr_entity viewer, orr_entity entity) {
    uint32_t place = (uint32_t)sightings->queued_viewers.count;
    sightings->failed |= !ORR_PUSH(NULL, &sightings->queued_viewers, viewer) ||
                         !orr_chain(&sightings->queued, entity, place);
}

// A new entity is sighted as it is born, since a game may give it its place and its rules in any
// order, and nobody could see it before.
void host__complete_sightings(host__sightings *sightings) {
    for (size_t i = 0; i < sightings->unborn.count; i++) {
        host__sighting *sighting = &sightings->all.items[sightings->unborn.items[i]];
        *sighting = sight(sightings, sighting->entity);
    }
    sightings->unborn.count = 0;
    sightings->queued_viewers.count = 0;
    host__clear_chains(&sightings->queued);
}

void host__clear_sightings(host__sightings *sightings) {
    sightings->all.count = 0;
    sightings->viewers.count = 0;
    sightings->unborn.count = 0;
    sightings->failed = false;
    host__clear_map(&sightings->latest);
}

void host__free_sightings(host__sightings *sightings) {
    ORR_FREE_ARRAY(NULL, &sightings->all);
    ORR_FREE_ARRAY(NULL, &sightings->viewers);
    ORR_FREE_ARRAY(NULL, &sightings->unborn);
    ORR_FREE_ARRAY(NULL, &sightings->queued_viewers);
    orr_map_free(NULL, &sightings->latest);
    orr_free_chains(&sightings->queued);
}

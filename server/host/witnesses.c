#include "witnesses.h"

#include <support/emissions.h>
#include <support/storage.h>

#include <math.h>
#include <stdlib.h>

static uint32_t note_emission(orr_entity about, void *context) {
    host__witnesses *witnesses = context;
    if (!witnesses->surveyed) {
        witnesses->surveyed = true;
        witnesses->failed |= !host__survey(&witnesses->lookouts, witnesses->sightings.sim);
    }
    return host__sight_entity(&witnesses->sightings, about);
}

static void note_round(void *context) {
    host__witnesses *witnesses = context;
    host__complete_sightings(&witnesses->sightings);
}

static void note_pair(orr_entity viewer, orr_entity entity, void *sightings) {
    host__note_queued_pair(sightings, viewer, entity);
}

void host__init_witnesses(host__witnesses *witnesses, orr_live *live) {
    orr_sim *sim = orr_live_sim(live);
    *witnesses = (host__witnesses){.live = live, .sightings.sim = sim};
    orr_watch_emissions(orr_sim_world(sim),
                        (orr_emission_watch){note_emission, note_round, witnesses});
    orr_watch_view_pairs(sim, note_pair, &witnesses->sightings);
}

void host__free_witnesses(host__witnesses *witnesses) {
    if (witnesses->live) {
        orr_sim *sim = orr_live_sim(witnesses->live);
        orr_watch_emissions(orr_sim_world(sim), (orr_emission_watch){0});
        orr_watch_view_pairs(sim, NULL, NULL);
    }
    host__free_sightings(&witnesses->sightings);
    host__free_lookouts(&witnesses->lookouts);
    ORR_FREE_ARRAY(NULL, &witnesses->placed);
    ORR_FREE_ARRAY(NULL, &witnesses->batches);
    ORR_FREE_ARRAY(NULL, &witnesses->known);
    ORR_FREE_ARRAY(NULL, &witnesses->public);
    ORR_FREE_ARRAY(NULL, &witnesses->unknown);
    ORR_FREE_ARRAY(NULL, &witnesses->doubts);
    orr_free_chains(&witnesses->presences);
    orr_free_chains(&witnesses->granted);
    orr_free_chains(&witnesses->doubts_by_entity);
    orr_map_free(NULL, &witnesses->restricted);
    orr_map_free(NULL, &witnesses->barred);
    orr_map_free(NULL, &witnesses->doubted);
}

void host__forget_verdicts(host__witnesses *witnesses) {
    witnesses->judged_count = 0;
    witnesses->batches.count = 0;
    witnesses->known.count = 0;
    witnesses->public.count = 0;
    witnesses->unknown.count = 0;
    witnesses->doubts.count = 0;
    witnesses->failed = false;
    host__clear_chains(&witnesses->presences);
    host__clear_chains(&witnesses->granted);
    host__clear_chains(&witnesses->doubts_by_entity);
    host__clear_map(&witnesses->restricted);
    host__clear_map(&witnesses->barred);
    host__clear_map(&witnesses->doubted);
}

static const orr_scene_event *event_at(const host__witnesses *witnesses, uint32_t event) {
    return &orr_live_scene(witnesses->live)->events.items[event];
}

static bool is_for(const host__witnesses *witnesses, uint32_t event, uint32_t client) {
    uint32_t addressee = event_at(witnesses, event)->client;
    return !addressee || addressee == client;
}

static const host__onlooker *onlooker_for(const host__witnesses *witnesses, uint32_t client) {
    return host__onlooker_of(&witnesses->lookouts, orr_player_of(witnesses->sightings.sim, client));
}

static bool grant(host__witnesses *witnesses, uint32_t event, const host__onlooker *player) {
    return !player || !is_for(witnesses, event, player->client) ||
           orr_chain(&witnesses->granted, player->client, event);
}

static bool doubt(host__witnesses *witnesses, uint32_t event, uint32_t client) {
    uint32_t place = (uint32_t)witnesses->doubts.count;
    orr_entity about = event_at(witnesses, event)->about;
    return ORR_PUSH(NULL, &witnesses->doubts, (host__doubt){about, event, client}) &&
           orr_chain(&witnesses->doubts_by_entity, about, place) &&
           (!client || orr_map_put(NULL, &witnesses->doubted, client, true));
}

static bool grant_to_members(host__witnesses *witnesses, uint32_t event, orr_entity group) {
    orr_sim *sim = witnesses->sightings.sim;
    orr_world *world = orr_sim_world(sim);
    size_t scratch = orr_scratch_position(world);
    orr_entities members = orr_holders(world, orr_sim_view_rules(sim)->in_group, group);
    bool granted = true;
    for (uint32_t i = 0; granted && i < members.count; i++) {
        granted = grant(witnesses, event, host__onlooker_of(&witnesses->lookouts, members.ids[i]));
    }
    orr_rewind_scratch(world, scratch);
    return granted;
}

static bool judge_named(host__witnesses *witnesses, uint32_t event, host__named_viewer named) {
    if (named.owner) {
        return grant(witnesses, event, onlooker_for(witnesses, named.owner));
    }
    const host__onlooker *player = host__onlooker_of(&witnesses->lookouts, named.viewer);
    if (!named.hidden) {
        return grant(witnesses, event, player) && grant_to_members(witnesses, event, named.viewer);
    }
    return !player ||
           (orr_map_put(NULL, &witnesses->barred, host__verdict_key(event, player->client), true) &&
            orr_map_put(NULL, &witnesses->restricted, player->client, true));
}

// For those who need no view to see it.
static bool judge_openly(host__witnesses *witnesses, uint32_t event, bool everywhere) {
    uint32_t addressee = event_at(witnesses, event)->client;
    if (!addressee) {
        return ORR_PUSH(NULL, &witnesses->known, event) &&
               (!everywhere || ORR_PUSH(NULL, &witnesses->public, event));
    }
    const host__onlooker *player = onlooker_for(witnesses, addressee);
    return !player || (player->narrowed && !everywhere) || grant(witnesses, event, player);
}

static bool judge_event(host__witnesses *witnesses, uint32_t event) {
    const host__sightings *sightings = &witnesses->sightings;
    const host__sighting *sighting =
        host__sighting_for(sightings, event_at(witnesses, event)->note);
    if (!sighting) {
        return ORR_PUSH(NULL, &witnesses->unknown, event) && doubt(witnesses, event, 0);
    }
    bool judged = judge_openly(witnesses, event, sighting->everywhere);
    for (uint32_t i = 0; judged && i < sighting->viewer_count; i++) {
        judged =
            judge_named(witnesses, event, sightings->viewers.items[sighting->first_viewer + i]);
    }
    const orr_body *body = &sighting->body;
    host__placed_event placed = {body->center[0] - body->half[0], body->center[0] + body->half[0],
                                 event};
    bool in_space = sighting->placed && !sighting->everywhere && !isnan(placed.least_x);
    return judged && (!in_space || ORR_PUSH(NULL, &witnesses->placed, placed));
}

static int by_least_x(const void *a, const void *b) {
    double first = ((const host__placed_event *)a)->least_x;
    double second = ((const host__placed_event *)b)->least_x;
    return (first > second) - (first < second);
}

// Afterwards each `most_x` is the greatest so far, so that both ends are in order.
static void sort_placed(host__witnesses *witnesses) {
    host__placed_event *placed = witnesses->placed.items;
    qsort(placed, witnesses->placed.count, sizeof *placed, by_least_x);
    for (size_t i = 1; i < witnesses->placed.count; i++) {
        placed[i].most_x = ORR_MAX(placed[i].most_x, placed[i - 1].most_x);
    }
}

static size_t first_reaching(const host__witnesses *witnesses, double least_x) {
    size_t first = 0;
    for (size_t end = witnesses->placed.count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (witnesses->placed.items[middle].most_x < least_x) {
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    return first;
}

static bool judge_view(host__witnesses *witnesses, const host__lookout *view) {
    double least_x;
    double most_x;
    host__reach_of(view, &least_x, &most_x);
    bool judged = true;
    for (size_t i = first_reaching(witnesses, least_x);
         judged && i < witnesses->placed.count && witnesses->placed.items[i].least_x <= most_x;
         i++) {
        uint32_t event = witnesses->placed.items[i].event;
        uint32_t note = event_at(witnesses, event)->note;
        const orr_body *body = &host__sighting_for(&witnesses->sightings, note)->body;
        host__nearness nearness = host__nearness_of(&witnesses->lookouts, view, body);
        if (nearness != OUT_OF_VIEW && is_for(witnesses, event, view->client)) {
            judged = nearness == IN_VIEW ? orr_chain(&witnesses->granted, view->client, event)
                                         : doubt(witnesses, event, view->client);
        }
    }
    return judged;
}

static bool add_batch(host__witnesses *witnesses, host__event_batch batch) {
    uint32_t number = (uint32_t)witnesses->batches.count;
    batch.end_known = (uint32_t)witnesses->known.count;
    batch.end_public = (uint32_t)witnesses->public.count;
    bool added = ORR_PUSH(NULL, &witnesses->batches, batch);
    for (size_t i = 0; added && i < witnesses->lookouts.players.count; i++) {
        host__onlooker player = witnesses->lookouts.players.items[i];
        added = orr_chain(&witnesses->presences, player.client, number * 2 + player.narrowed) &&
                (!(player.narrowed || player.hiding) ||
                 orr_map_put(NULL, &witnesses->restricted, player.client, true));
    }
    return added;
}

static bool judge_batch(host__witnesses *witnesses, size_t event_count) {
    host__event_batch batch = {.first_known = (uint32_t)witnesses->known.count,
                               .first_public = (uint32_t)witnesses->public.count};
    witnesses->placed.count = 0;
    bool judged = host__survey(&witnesses->lookouts, witnesses->sightings.sim);
    for (uint32_t event = (uint32_t)witnesses->judged_count; judged && event < event_count;
         event++) {
        judged = !event_at(witnesses, event)->about || judge_event(witnesses, event);
    }
    if (witnesses->placed.count > 0) {
        sort_placed(witnesses);
        for (size_t i = 0; judged && i < witnesses->lookouts.views.count; i++) {
            judged = judge_view(witnesses, &witnesses->lookouts.views.items[i]);
        }
    }
    return judged && add_batch(witnesses, batch);
}

void host__give_verdicts(host__witnesses *witnesses) {
    const orr_scene *scene = orr_live_scene(witnesses->live);
    if (scene->end_of_about > witnesses->judged_count) {
        witnesses->failed |=
            witnesses->sightings.failed || !judge_batch(witnesses, scene->events.count);
    }
    witnesses->judged_count = scene->events.count;
    witnesses->surveyed = false;
    witnesses->lookouts.players.count = 0;
    witnesses->lookouts.views.count = 0;
    host__clear_map(&witnesses->lookouts.places);
    host__clear_sightings(&witnesses->sightings);
}

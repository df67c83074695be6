#include "events/verdicts.h"

#include "scope.h"

enum {
    MAX_CAPACITY_PER_KEY = 64 // of a map that is worth keeping
};

bool repl__add_conditional(repl__verdicts *verdicts, repl__conditional conditional) {
    uint32_t index = (uint32_t)verdicts->conditionals.count;
    return ORR_PUSH(NULL, &verdicts->conditionals, conditional) &&
           orr_chain(&verdicts->conditionals_by_entity, conditional.about, index) &&
           orr_map_put(NULL, &verdicts->conditional_clients, conditional.client + 1ULL, true);
}

// A client from which no rule has kept anything gets even the events of entities that nobody sees.
bool repl__witnessed_all(const repl__verdicts *verdicts, uint32_t client, bool filtered) {
    if (verdicts->failed || verdicts->ticks.count == 0) {
        return !verdicts->failed;
    }
    if (filtered || orr_map_get(&verdicts->restricted, client)) {
        return false;
    }
    size_t present_count = 0;
    ORR_EACH_LINK(link, &verdicts->presences, client) {
        present_count++;
    }
    return client == 0 || present_count == verdicts->ticks.count;
}

typedef struct {
    const repl__verdicts *verdicts;
    uint32_t client;
    orr_indices *events;
    bool failed;
} listing;

static void add_event(listing *job, uint32_t event) {
    if (!orr_map_get(&job->verdicts->hidden, repl__verdict_key(event, job->client))) {
        job->failed |= !ORR_PUSH(NULL, job->events, event);
    }
}

static void add_conditional(listing *job, repl__conditional conditional) {
    if (!conditional.client || conditional.client == job->client) {
        add_event(job, conditional.event);
    }
}

static void add_conditionals_about(listing *job, orr_entity entity) {
    ORR_EACH_LINK(link, &job->verdicts->conditionals_by_entity, entity) {
        add_conditional(job, job->verdicts->conditionals.items[link->value]);
    }
}

static void add_through_mask(listing *job, const orr_replica *replica, const orr_mask *mask) {
    for (size_t i = 0; i < job->verdicts->conditionals.count; i++) {
        repl__conditional conditional = job->verdicts->conditionals.items[i];
        uint32_t slot = orr_slot_of(replica, conditional.about);
        if (slot != ORR_NO_SLOT && !repl__is_masked(mask, slot)) {
            add_conditional(job, conditional);
        }
    }
    for (size_t i = 0; i < replica->gone.count; i++) {
        if (!repl__was_masked(mask, replica->gone.items[i].slot)) {
            add_conditionals_about(job, replica->gone.items[i].entity);
        }
    }
}

bool repl__list_witnessed(const repl__verdicts *verdicts, uint32_t client, const orr_scope *scope,
                          orr_indices *events) {
    listing job = {verdicts, client, events, verdicts->failed};
    events->count = 0;
    if (client == 0 || job.failed) {
        return !job.failed;
    }
    ORR_EACH_LINK(link, &verdicts->presences, client) {
        const repl__tick_events *tick = &verdicts->ticks.items[link->value / 2];
        bool narrowed = link->value % 2;
        for (uint32_t i = tick->first[narrowed]; i < tick->end[narrowed]; i++) {
            add_event(&job, verdicts->open[narrowed].items[i]);
        }
    }
    ORR_EACH_LINK(link, &verdicts->granted, client) {
        add_event(&job, link->value);
    }
    bool has_conditionals = orr_map_get(&verdicts->conditional_clients, 1) ||
                            orr_map_get(&verdicts->conditional_clients, client + 1ULL);
    // The client has a window's members, and had those that went in the last frame.
    const orr_window *window = has_conditionals ? scope->window : NULL;
    for (size_t i = 0; window && i < repl__member_count(window); i++) {
        add_conditionals_about(&job,
                               orr_entity_at(scope->replica, repl__mirror_slot_at(window, i)));
    }
    for (size_t i = 0; window && i < window->gone.count; i++) {
        uint32_t slot = window->gone.items[i].member.mirror_slot;
        add_conditionals_about(&job, repl__last_entity_at(scope->replica, slot));
    }
    if (has_conditionals && !window && scope->mask) {
        add_through_mask(&job, scope->replica, scope->mask);
    }
    return !job.failed;
}

void repl__clear_map(orr_map *map) {
    if (map->count > 0 && map->capacity > map->count * MAX_CAPACITY_PER_KEY) {
        orr_map_free(NULL, map);
    }
    orr_map_clear(map);
}

void repl__clear_chains(orr_chains *chains) {
    repl__clear_map(&chains->heads);
    orr_clear_chains(chains);
}

void repl__clear_verdicts(repl__verdicts *verdicts) {
    verdicts->judged_count = 0;
    verdicts->ticks.count = 0;
    verdicts->open[0].count = verdicts->open[1].count = 0;
    verdicts->conditionals.count = 0;
    verdicts->failed = false;
    repl__clear_chains(&verdicts->presences);
    repl__clear_chains(&verdicts->granted);
    repl__clear_chains(&verdicts->conditionals_by_entity);
    repl__clear_map(&verdicts->restricted);
    repl__clear_map(&verdicts->hidden);
    repl__clear_map(&verdicts->conditional_clients);
}

void repl__free_verdicts(repl__verdicts *verdicts) {
    ORR_FREE_ARRAY(NULL, &verdicts->ticks);
    ORR_FREE_ARRAY(NULL, &verdicts->open[0]);
    ORR_FREE_ARRAY(NULL, &verdicts->open[1]);
    ORR_FREE_ARRAY(NULL, &verdicts->conditionals);
    orr_free_chains(&verdicts->presences);
    orr_free_chains(&verdicts->granted);
    orr_free_chains(&verdicts->conditionals_by_entity);
    orr_map_free(NULL, &verdicts->restricted);
    orr_map_free(NULL, &verdicts->hidden);
    orr_map_free(NULL, &verdicts->conditional_clients);
}

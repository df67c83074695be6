// The tree of systems and groups, kept flat in order of running.
#pragma once

#include "reactions/tracker.h"
#include "systems/turns.h"

#include <support/engine.h>

#include <orrery/hook.h>
#include <orrery/system.h>
#include <support/speculation.h>

// The part of a system that is saved. It goes by name, and a load may bring one that no system has.
typedef struct {
    char name[ORR_MAX_NAME_BYTES + 1];
    bool disabled;
    orr__tracker tracker;
} orr__system_state;

typedef ORR_ARRAY_OF(orr__system_state) orr__system_states;

typedef enum {
    ORR__ADDED,
    ORR__PRE_INITED,
    ORR__STARTED,
    ORR__STOPPING,
    ORR__REMOVED, // it stays in the list until every loop over the list has ended
} orr__system_status;

typedef struct orr__system {
    struct orr__system *next; // a group comes just before what it holds
    struct orr__system *previous;
    struct orr__system *group;
    orr_system_desc desc; // without its strings
    orr__system_state state;
    char was[ORR_MAX_NAME_BYTES + 1];
    bool is_group;
    bool disabled_at_begin; // what a rollback puts back
    bool starts_disabled;
    orr__system_status status;
    orr_component layer; // of a group that is a layer: the tag whose entity lives while it is open
    orr_lifecycle_fn set_up;
    orr_lifecycle_fn tear_down;
    orr_query *query;
    const orr_speculation *speculation; // or NULL
    orr_hook watcher;
    uint64_t key;
    uint64_t runs;
    uint64_t last_ns;
    uint64_t total_ns;
} orr__system;

typedef struct {
    char name[ORR_MAX_NAME_BYTES + 1];
    void *pointer;
} orr__service;

typedef struct {
    orr__system *first;
    orr__system *last;
    uint32_t count;
    uint32_t walking; // how many loops over the list are under way
    bool switched;    // the open transaction has enabled or disabled something
    orr__system_states unclaimed;
    ORR_ARRAY_OF(orr__service) services;
    orr__turns turns;
    double fixed_rate_hz;
    uint64_t (*now_ns)(void *context);
    void *clock_context;
} orr__schedule;

// Which system or signal is at work, and who is told when it is done.
typedef struct {
    orr_stage running;
    void (*watch)(orr_world *world, orr_stage stage, void *context);
    void *context;
} orr__stages;

// Returns the stage that the new one interrupts. Pass that to orr__end_stage.
orr_stage orr__begin_stage(orr_world *world, orr_stage_kind kind, const char *name);

// Call it after the stage's sync.
void orr__end_stage(orr_world *world, orr_stage outer);

static inline bool orr__is_rate(double rate_hz) {
    return rate_hz >= 1e-9 && rate_hz <= 1e9;
}

bool orr__check_system_name(orr_string name, orr_error *error);
orr__system *orr__find_system(const orr_world *world, const char *name);

// If there is none, this returns NULL with an error that suggests a name.
orr__system *orr__system_named(orr_world *world, const char *name, bool only_layers);

bool orr__runs(const orr_world *world, const orr__system *system);
bool orr__is_within(const orr__system *system, const orr__system *group);

// Put these around any loop over the list that calls the game, which may add and remove systems.
void orr__hold_systems(orr_world *world);
void orr__release_systems(orr_world *world);

bool orr__start_systems(orr_world *world);

// Stops and removes the systems within `root`, or all systems if it is NULL.
bool orr__stop_systems(orr_world *world, const orr__system *root);

// At the end of a transaction, keeps or undoes its enabling and disabling of systems.
void orr__end_switches(orr_world *world, bool keep);

// Readies a state that comes from an image, or is new, for this system to take.
bool orr__fit_state(orr_world *world, const orr__system *system, orr__system_state *state);
void orr__free_states(orr_world *world, orr__system_states *states);

// When the world changes, a state without a system cannot follow it, and so loses its tracker.
void orr__expire_unclaimed(orr_world *world);

void orr__free_schedule(orr_world *world);

// The key is a function of the seed, the tick and `stream`.
uint64_t orr__random_key(const orr_world *world, uint64_t stream);

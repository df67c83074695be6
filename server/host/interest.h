// Applies the game's view rules: which of the mirror's entities each player is sent.
#pragma once

#include <history/live.h>
#include <protocol/window.h>
#include <support/space.h>

// What one player sees. Zeroed, that is everything public.
typedef struct {
    orr_window *view;  // once a rule has narrowed it
    orr_window *owned; // once the schema has private components
    bool playerless;   // at its last update
    bool unnarrowed;   // it has been seen to have no rule
} host__outlook;

// Indexes of the mirror's last frame, each built when a player first needs it.
typedef struct {
    orr_live *live;
    orr_selection selection;
    orr_selection owned_selection;
    orr_indices found;
    bool finds_seats;  // and not indices
    size_t seen_count; // by all the searches since the last send began, with 1 for each

    uint64_t owners_frame;
    orr_chains possessions; // client -> seats

    uint64_t placeless_frame;
    orr_indices everywhere; // seats that are visible from anywhere
    orr_chains followers;   // a parent's seat + 1 -> its children that have no position
} host__interest;

// For the sim that `live` has now. It must not move until it is freed.
void host__init_interest(host__interest *interest, orr_live *live);
void host__free_interest(host__interest *interest);

// At the end of each tick, whether or not that is sent: settles who gets its events.
void host__judge_events(host__interest *interest);

// Put these round the updates of a send, which then cost less. The mirror must be
// current, and the world must not change between.
void host__begin_outlooks(host__interest *interest);
void host__end_outlooks(host__interest *interest);

// Once for each frame of the mirror. `client` is 0 for a player who has just left. Its rules have
// gone with it, so its view is emptied. False when out of memory.
bool host__update_outlook(host__interest *interest, uint32_t client, host__outlook *outlook);
void host__clear_outlook(host__outlook *outlook);

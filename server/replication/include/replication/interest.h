// Applies the game's view rules: which entities and which events each player is sent.
//
// A send is prepared on the world's thread: expect each player's view, then prepare them all. Until
// the world changes, the calls that take the interest as const write only to the view and the
// scratch that they are given, as the encoder does. So any thread can then serve any view.
#pragma once

#include <protocol/request.h>
#include <replication/mirror.h>
#include <replication/scene.h>
#include <sim/view_rules.h>

// What one player sees. Zeroed, that is everything public. It has a window if it sees little of the
// world, and a mask if it sees most, so that either way it costs only what sets it apart.
typedef struct {
    orr_window *window;
    orr_mask *mask;
    orr_window *owned; // the player's own entities, if it is sent more of those than others are
    bool exact;        // set it before each orr_expect_view, if the player is sent exact values
    bool outgrown;     // the player must start again, with a cleared view and a snapshot
    bool playerless;   // the client had no player at the last update

    // The rest is private.
    bool begun;              // it has been updated since it was cleared
    bool mask_is_narrowed;   // the mask leaves out all that is not seen from anywhere
    orr_player_rules player; // as of orr_expect_view
    uint32_t slot_count;     // the mirror's, at the mask's last update
    uint32_t found_count;    // what its searches found in the last update, and 1 for each search
    uint32_t member_count;   // of the window
    orr_indices exceptions;  // the slots that the player's own rules masked or unmasked
} orr_player_view;

typedef struct orr_interest orr_interest;

// NULL when out of memory. Destroy it before the sim that it is attached to.
orr_interest *orr_create_interest(void);
void orr_destroy_interest(orr_interest *interest);

// Starts afresh, and does not touch the sim that it had before. Clear every view too. A recording
// has no players, so it needs only a scene.
void orr_attach_interest(orr_interest *interest, orr_scene *scene, orr_sim *sim,
                         const orr_mirror *mirror);

// Decides who gets the scene's new events. Call it after each tick, whether or not that is sent.
void orr_judge_events(orr_interest *interest);

// Ends a send: clears the scene's events and the verdicts on them.
void orr_finish_views(orr_interest *interest);

// The mirror must be current. `client` is 0 for a player who has just left, whose view is emptied.
// Only what the expected views need is prepared. A frame may be prepared again for further views,
// at little cost. If memory runs out, the updates that needed it fail.
void orr_expect_view(orr_interest *interest, orr_player_view *view, uint32_t client,
                     orr_encoding encoding);
void orr_prepare_views(orr_interest *interest);

// One thread's working memory. NULL when out of memory.
typedef struct orr_view_scratch orr_view_scratch;
orr_view_scratch *orr_create_view_scratch(void);
void orr_destroy_view_scratch(orr_view_scratch *scratch);

// Moves an expected view on to the mirror's frame. It must follow every frame, or be cleared. False
// when out of memory.
bool orr_update_view(const orr_interest *interest, orr_player_view *view,
                     orr_view_scratch *scratch);
void orr_clear_view(orr_player_view *view);

// What to give the encoder, or a query.
orr_scope orr_scope_of(const orr_interest *interest, const orr_player_view *view);

// About how many entities its first update looked at.
size_t orr_view_cost(const orr_interest *interest, const orr_player_view *view);

// A player with a mask who has just left is sent no more state, as emptying the mask would cost as
// much as the whole world.
static inline bool orr_is_blind(const orr_player_view *view) {
    return view->playerless && view->mask;
}

// True if no view rule keeps any event from the player, who so gets what orr_list_events gives.
bool orr_witnessed_all(const orr_interest *interest, const orr_player_view *view, uint32_t client);

// The player's events, in order. The view may be a cleared one. False when out of memory.
bool orr_list_view_events(const orr_interest *interest, const orr_player_view *view,
                          uint32_t client, orr_view_scratch *scratch, orr_event_list *events);

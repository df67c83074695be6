// Finds what lies in the players' views. While few entities move, the spatial index follows them
// cheaply, and each view searches it. Otherwise all the views are found at once, by a join.
#pragma once

#include <replication/mirror.h>
#include <sim/view_rules.h>
#include <support/join.h>

// A view in a join. It has an area, and a second one if it has a margin.
typedef struct {
    orr_entity entity;
    uint32_t first_area;
    uint32_t area_count; // 0 if nothing can be in it
    const orr_grid *walls;
} repl__joined_view;

// Empty when zeroed.
typedef struct {
    const orr_sim *sim;
    const orr_mirror *mirror;
    uint64_t frame_number; // the last for which it was prepared
    double narrowest;      // the least width of a view in that frame; infinite if there was none
    uint32_t stale_count;  // of the frames in a row that found the index out of date
    bool is_indexed;
    bool is_joined;

    // For the join.
    ORR_ARRAY_OF(orr_area) areas;
    ORR_ARRAY_OF(repl__joined_view) views;
    orr_indices view_numbers; // by the index of the view's entity
    orr_spatial_join join;
} repl__searches;

// For so many players, whose searches found `found_count` entities last time. It takes in every
// view of the world, so that it serves a player who is expected later in the frame too.
void repl__prepare_searches(repl__searches *searches, size_t player_count, size_t found_count);

// Gives what orr_locate_view does.
bool repl__locate_view(const repl__searches *searches, orr_entity view, orr_view_area *area);

// Replaces `slots` with those that touch a view's inner or outer area. It writes nothing else.
// False when out of memory.
bool repl__search(const repl__searches *searches, orr_entity view, const orr_view_area *area,
                  bool outer, orr_indices *slots);

void repl__free_searches(repl__searches *searches);

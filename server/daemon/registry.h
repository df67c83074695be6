// The registry of worlds, for those who hold the daemon's lock. A name has been checked.
#pragma once

#include "state.h"

daemon__world_name daemon__name_of(orr_string checked);
bool daemon__names_a_match(orr_string name);
bool daemon__joins_create(const daemon__state *daemon, orr_string name);

// NULL unless it is loaded. One that is not may still be in the data folder.
daemon__world *daemon__listed_world(const daemon__state *daemon, orr_string name);
bool daemon__is_stored(const daemon__state *daemon, orr_string name);
bool daemon__fail_unknown(const daemon__state *daemon, orr_string name, orr_error *error);
bool daemon__has_room(const daemon__state *daemon, orr_string name, orr_error *error);

// As daemon__create_world, within the operator's limits.
daemon__world *daemon__add_world(daemon__state *daemon, orr_string name,
                                 const orr_sim_desc *sim_desc, daemon__card *card,
                                 orr_error *error);
void daemon__close_for_good(daemon__state *daemon, daemon__world *world, const char *reason);

// down.c. Forgetting returns whether it was down, and packing how many statuses it has packed.
void daemon__note_down(daemon__state *daemon, const char *name, const orr_error *reason);
bool daemon__forget_down(daemon__state *daemon, const char *name);
bool daemon__is_noted_down(const daemon__state *daemon, const char *name);
uint32_t daemon__count_down_worlds(daemon__state *daemon);
uint32_t daemon__pack_down_worlds(daemon__state *daemon, const char *node, orr_buffer *out);

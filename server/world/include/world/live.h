// A sim that is running: it takes inputs, publishes its scene, and may record both.
#pragma once

#include <world/runner.h>

typedef struct orr_live orr_live;

// Takes over the sim, which has been started or restored, and destroys it on failure.
orr_live *orr_create_live(orr_sim *sim, orr_error *error);

// The same, for a world that nobody watches: it has no scene or mirror until it is recorded.
orr_live *orr_create_unwatched_live(orr_sim *sim, orr_error *error);
void orr_destroy_live(orr_live *live);

orr_sim *orr_live_sim(const orr_live *live);
orr_mirror *orr_live_mirror(const orr_live *live);
orr_scene *orr_live_scene(orr_live *live);

// Between ticks, goes on with `next`, a copy of the sim under other code. The recording starts a
// new section, and the journal needs a new segment. The mirror and the scene's replica are new, and
// empty until the world publishes. Takes over `next`, unless it fails: then nothing has changed.
bool orr_replace_sim(orr_live *live, orr_sim *next, orr_error *error);

// Runs each tick from now on a second time, in a clone of the world, and compares the two.
void orr_check_determinism(orr_live *live, orr_sim_factory create_sim);

// Gives the first difference that the check has found since the last call, if there is one.
bool orr_take_difference(orr_live *live, orr_error *difference);

// Players who were present when the world was saved leave as its first tick begins, unless this has
// kept their seat. Returns false when out of memory.
bool orr_keep_seat(orr_live *live, uint32_t client);

void orr_live_begin_tick(orr_live *live);
void orr_live_finish_tick(orr_live *live);

// Call it inside a tick. An edit, an entry or a receipt may also be applied between two ticks.
bool orr_live_apply(orr_live *live, const orr_input *input, orr_buffer *result, orr_error *error);

// Brings the scene up to date, as one frame. Events gather in the scene until the caller clears
// them. Returns false when out of memory.
bool orr_live_publish(orr_live *live);

// Writes a whole snapshot file into `out`, which must be empty.
bool orr_write_snapshot_file(orr_live *live, orr_buffer *out, orr_error *error);

// A recording's bytes gather in memory until they are taken. It ends with the last published frame.
bool orr_start_recording(orr_live *live, orr_error *error);
bool orr_is_recording(const orr_live *live);
void orr_stop_recording(orr_live *live);

// The caller frees the buffer. If the buffer has failed, the recording has stopped.
orr_buffer orr_take_recorded(orr_live *live);

// Plays a file as a spectator saw it, with no game code.
#pragma once

#include <history/archive.h>
#include <history/scene.h>

typedef struct orr_playback orr_playback;

// Borrows the archive, and starts at the given tick.
orr_playback *orr_create_playback(const orr_archive *archive, uint64_t tick, orr_error *error);
void orr_destroy_playback(orr_playback *playback);

const orr_archive *orr_playback_archive(const orr_playback *playback);
orr_scene *orr_playback_scene(orr_playback *playback);
uint64_t orr_playback_tick(const orr_playback *playback);

// Replaces the scene, and has no events.
bool orr_seek(orr_playback *playback, uint64_t tick, orr_error *error);

// Moves on to the next tick; false at the last. Then play its frames, one for each call, until
// that returns false. `error->code` tells whether it has failed.
bool orr_playback_advance(orr_playback *playback);
bool orr_play_frame(orr_playback *playback, orr_error *error);

// Using a local world: taking turns at it, and taking it through its ticks.
#pragma once

#include "state.h"

// A claim keeps other calls out until it is released, on the same thread.
bool local__claim(orr_local *local, orr_error *error);
void local__release(orr_local *local);

bool local__check_open(const orr_local *local, orr_error *error);

// Fails if an input has begun the next tick. `action` is what must wait, such as "save".
bool local__check_between_ticks(const orr_local *local, const char *action, orr_error *error);

// Fits `orr_world_desc.on_error`, with an orr_local as its context.
void local__on_game_error(const orr_error *error, void *context);

// Any input but an edit begins the next tick. Its result is left in `local->result`.
bool local__apply(orr_local *local, const orr_input *input, orr_error *error);

// Applies a command, or with NULL the player's next input, to a world that can tick. `args` is the
// struct of its fields.
bool local__act(orr_local *local, uint32_t client, const orr_command *command, const void *args,
                orr_error *error);

// A world cannot tick once it has finished, and the second then fails.
bool local__can_tick(const orr_local *local);
bool local__check_running(const orr_local *local, orr_error *error);

bool local__tick(orr_local *local, orr_error *error);

// Finishes a tick that has begun, and closes the recording if there is one.
bool local__end_recording(orr_local *local, orr_error *error);

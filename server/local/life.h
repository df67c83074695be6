// A local world's life: starting, loading, forking, saving and closing.
#pragma once

#include "state.h"

// These requests take `seed` and `params`. The first two also take `logs_errors`.

// Takes `game` or a source with the same code, `rate`, `max_entities` and `interprets`. To load a
// world, it takes `from`, `world`, `tick`, `lossy` and `keeps_players`.
bool local__open(local__request *request);
bool local__fork(local__request *request);
bool local__reset(local__request *request);

bool local__close(local__request *request);

// The first two take `path`.
bool local__save(local__request *request);
bool local__record(local__request *request);
bool local__stop_recording(local__request *request);

// Replaces the world with a new one of the same parameters. After a failure it is as it was.
bool local__restart(orr_local *local, uint64_t seed, orr_error *error);

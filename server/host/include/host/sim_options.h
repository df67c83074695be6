// The `seed`, `params` and switches of a control that makes a world.
#pragma once

#include <protocol/request.h>
#include <sim/sim.h>

// Leaves `value` as it is if the request lacks the key.
bool orr_read_switch(const orr_request *request, const char *key, bool *value, orr_error *error);

// Reads the seed and the parameters. They replace those of `desc`, whose parameters then last as
// long as the request.
bool orr_read_sim_options(const orr_request *request, orr_sim_desc *desc, orr_error *error);

// Reads the parameters in the map under `key`. They come last in `desc`, in the map's order.
bool orr_read_params(const orr_request *request, const char *key, orr_sim_desc *desc,
                     orr_error *error);

// The same for a map, which may be NULL and is called `key` in errors. They last as the zone does.
bool orr_read_param_map(const msgpack_object *given, const char *key, msgpack_zone *zone,
                        orr_sim_desc *desc, orr_error *error);

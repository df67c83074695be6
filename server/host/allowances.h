// How much each client may ask of a world in a given time.
#pragma once

#include <stdint.h>

// The amounts drain with time. Zeroed, nothing has been used.
typedef struct {
    double used;
    double excess; // what came while too much had been used
    double reserve_used;
    uint64_t drained_ns;
    uint64_t inherited_until_ns; // while some of `used` was another connection's
} host__allowance;

typedef struct {
    host__allowance commands;
    host__allowance bytes;
    host__allowance queries;
    host__allowance joins;
} host__allowances;

typedef enum {
    WITHIN_RATES,
    TOO_MANY_COMMANDS,
    TOO_MANY_BYTES,
    TOO_MUCH_WAITING, // in the world's queue, from all its clients together
} host__excess;

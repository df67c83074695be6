// How much each client may ask of a world in a given time.
#pragma once

#include <stdint.h>

// Both amounts drain at the limit's rate. Zeroed, nothing has been used.
typedef struct {
    double used;
    double excess; // what came while too much had been used
    uint64_t drained_ns;
} host__allowance;

typedef struct {
    host__allowance commands;
    host__allowance bytes;
    host__allowance queries;
} host__allowances;

typedef enum {
    WITHIN_RATES,
    TOO_MANY_COMMANDS,
    TOO_MANY_BYTES,
} host__excess;

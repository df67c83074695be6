// Makes one allocation fail: ours, msgpack-c's or jansson's. For one thread at a time.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Counts from 1, from now.
void fail_allocation(size_t number);

// Lets all succeed again, and returns whether it came to that one.
bool stop_failing(void);

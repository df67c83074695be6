// Stands between the store and a real temporary folder, to fail its calls and to cut the power.
// The linker sends the store's calls here. Criterion runs each test in a process of its own.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char path[32];
    atomic_int call_count;    // of writes, fsyncs and renames
    atomic_int first_failure; // the number of a call, from 1; 0 for none
    atomic_int failure_count;
} test_disk;

extern test_disk disk;

void make_disk(void);
void remove_disk(void);

// How much of the file a power cut would leave. A failed fsync drops what it was to have synced.
size_t durable_size(const char *path);

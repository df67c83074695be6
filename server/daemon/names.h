// A set of worlds' names.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Empty when zeroed.
typedef struct {
    void *tree;
    uint32_t count;
} daemon__names;

bool daemon__has_name(const daemon__names *names, const char *name);
bool daemon__add_name(daemon__names *names, const char *name); // false when out of memory
void daemon__remove_name(daemon__names *names, const char *name);
void daemon__free_names(daemon__names *names);

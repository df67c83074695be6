// The secrets that a server's settings name.
#pragma once

#include "settings.h"

// Each is NULL if there is none.
typedef struct {
    char *admin_token;
} secrets;

// Free them whatever this returns.
bool cli__read_secrets(const settings *values, secrets *keys, orr_error *error);
void cli__free_secrets(secrets *keys);

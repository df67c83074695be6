// Who may come in: the secrets, certificate and lists that a server's settings name.
#pragma once

#include "settings.h"

#include <net/door.h>

typedef struct {
    char *admin_token; // NULL if none was given
    orr_door *door;
} entrance;

// Close it whatever this returns.
bool cli__open_entrance(const settings *values, entrance *way_in, orr_error *error);
void cli__close_entrance(entrance *way_in);

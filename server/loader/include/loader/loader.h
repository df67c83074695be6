// Finds the game that a name stands for.
#pragma once

#include <orrery/game.h>

const orr_game *orr_find_game(const char *name, orr_error *error);

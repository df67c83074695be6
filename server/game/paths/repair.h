// Gives Dijkstra's search other goals, at a cost that follows how many labels change.
#pragma once

#include "search.h"

// Leaves the very labels that a new search from these goals would have on reaching the same band.
// The terrain must not have changed. Returns false if the search must be started again instead:
// the terrain has weights, a repair would not pay, or memory ran out.
bool paths__repair(paths__search *search, const paths__cells *goals);

// The machine's calls to the engine. Each does what its namesake in Lua does once the arguments
// have been checked, and fails where the interpreter may have more to do.
#pragma once

#include "program.h"

// The comments list the arguments.
translate__site_fn translate__list_count;  // list
translate__site_fn translate__list_item;   // list, position
translate__site_fn translate__list_next;   // list, the entity before or -1
translate__site_fn translate__read_stored; // entity
translate__site_fn translate__read_edit;   // entity
translate__site_fn translate__write_edit;  // entity

translate__site_fn translate__random;
translate__site_fn translate__random_integer; // low, high
translate__site_fn translate__random_between; // low, high
translate__site_fn translate__random_normal;
translate__site_fn translate__draw; // number

// entity
translate__site_fn translate__alive;
translate__site_fn translate__doomed;
translate__site_fn translate__enabled;
translate__site_fn translate__has;
translate__site_fn translate__is_match;
translate__site_fn translate__get_component;
translate__site_fn translate__edit;
translate__site_fn translate__set_component;
translate__site_fn translate__remove;
translate__site_fn translate__destroy;
translate__site_fn translate__disable;
translate__site_fn translate__enable;
translate__site_fn translate__copy;
translate__site_fn translate__target;
translate__site_fn translate__targets;

translate__site_fn translate__select;
translate__site_fn translate__count;
translate__site_fn translate__near;          // x, y, z, radius
translate__site_fn translate__line_of_sight; // x, y, x, y

// x, y
translate__site_fn translate__cell;
translate__site_fn translate__set_cell;
translate__site_fn translate__is_solid;
translate__site_fn translate__flow;
translate__site_fn translate__occupants;

// x, y, radius
translate__site_fn translate__neighbors;
translate__site_fn translate__count_neighbors;
translate__site_fn translate__random_neighbor_cell;

translate__site_fn translate__place; // entity, x, y
translate__site_fn translate__random_empty_cell;

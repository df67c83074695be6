// How view rules are kept in the world, for the host that applies them.
#pragma once

#include <orrery/view.h>

typedef struct {
    orr_entity around;
    double radius;
    double margin;
    double min[3];
    double max[3];
} orr_view_shape;

typedef struct {
    orr_component shape;          // on an internal entity, which is the view
    orr_component view_of;        // view -> viewer
    orr_component in_group;       // player -> group
    orr_component shows;          // viewer -> entity
    orr_component hides;          // player -> entity
    orr_component always_visible; // a tag
} orr_view_rules;

const orr_view_rules *orr_sim_view_rules(const orr_sim *sim);

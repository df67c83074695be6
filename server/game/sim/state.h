// A sim, as the sum of its parts. The larger parts are explained in their own headers.
#pragma once

#include "accounts/accounts.h"
#include "claims.h"
#include "datum.h"
#include "errors.h"
#include "grids/grids.h"
#include "handlers.h"
#include "migration.h"
#include "params.h"
#include "past.h"
#include "players.h"
#include "posts.h"

#include <orrery/drawing.h>
#include <sim/matches.h>
#include <sim/profile.h>
#include <sim/view_rules.h>
#include <support/engine.h>
#include <support/limits.h>

typedef struct {
    void (*finish)(void *context);
    void *context;
} sim__finisher;

struct orr_sim {
    const orr_game *game;
    orr_world *world;
    orr_world_desc desc;           // as the caller gave it, with the caller's `on_error`
    const orr_sim_desc *declaring; // NULL unless the game's `declare` is running
    orr_budgets budgets;
    sim__running running;
    orr_profile *profile; // NULL outside a profiled tick
    void (*list_functions)(void *context, orr_profile *profile);
    void *list_context;
    ORR_ARRAY_OF(void *) memory;
    ORR_ARRAY_OF(sim__finisher) finishers;

    sim__errors errors;
    sim__params params;
    sim__handlers handlers;
    sim__players players;
    sim__claims claims;
    struct {
        orr_component component; // 0 if the game has no input stream
        orr_signature signature;
        orr_query *followers; // the entities that get their owner's input
        orr_component last;
    } input;
    struct {
        orr_component listing; // This and the result are on the world entity.
        uint64_t listing_number;
        orr_component result;
    } matches;
    orr_view_rules view_rules;
    const orr_drawn *drawing; // NULL unless the game declares one
    sim__past past;
    sim__migrations migrations;
    sim__grids grids;
    sim__accounts accounts;
    sim__surroundings surroundings;
    sim__outbox outbox;
    sim__posts posts;
};

// Defines a component of the engine's own. A `size` other than 0 is checked against the fields.
orr_component sim__define(orr_sim *sim, const char *name, const orr_field_desc *fields,
                          size_t size);

// Copies the text into the sim's memory. Out of memory, it fails the sim and returns NULL.
char *sim__text(orr_sim *sim, const char *text);

// Fails the sim unless `declare` is running.
bool sim__is_declaring(orr_sim *sim, const char *what);

// Checks and flattens a datum, which may be NULL, or fails the sim with `what` before the reason.
orr_status sim__pack(orr_sim *sim, const char *what, const orr_datum *datum, sim__bytes *flat);

void sim__define_inputs(orr_sim *sim);
void sim__define_matches(orr_sim *sim);
void sim__define_view_rules(orr_sim *sim);

// A remembered player comes back with no rules, since `on_join` gives it its views again.
void sim__drop_view_rules(orr_sim *sim, orr_entity player);

// Checks the limits against the type, and copies them into the sim's memory. NULL if there are
// none.
const orr_arg_limit *sim__declare_limits(orr_sim *sim, const orr_type *type,
                                         const orr_arg_limit *limits);

// Refuses in a struct of arguments what a server would refuse as it read them from a message.
bool sim__check_args(const orr_type *type, const void *value, orr_error *error);

// Puts the player's input back to its defaults.
void sim__reset_input(orr_sim *sim, orr_entity player, bool new_session);
void sim__spread_inputs(orr_sim *sim);

// A sim that is driven by calls instead of clients, and keeps what they would have been sent.
#include "rehearsal.h"

#include <orrery/admin.h>
#include <sim/accounts.h>
#include <sim/admin.h>
#include <support/values.h>

#include <stdlib.h>

static void *copy_value(orr_rehearsal *rehearsal, const orr_type *type, const void *value) {
    void *copy = calloc(1, type->size + 1U);
    if (copy && orr_copy_value(NULL, type, copy, value ? value : type->defaults, ORR_ALL_FIELDS)) {
        return copy;
    }
    free(copy);
    sim__fail(rehearsal->sim, ORR_NO_MEMORY, "out of memory");
    return NULL;
}

static void free_value(const orr_type *type, const void *value) {
    if (value) {
        orr_free_value(NULL, type, (void *)value, ORR_ALL_FIELDS);
        free((void *)value);
    }
}

static void keep_event(const orr_event *event, void *context) {
    orr_rehearsal *rehearsal = context;
    const orr_type *type = orr_describe(rehearsal->sim->world, event->signal)->type;
    orr_event kept = *event;
    kept.args = copy_value(rehearsal, type, event->args);
    if (kept.args && !sim__check_memory(rehearsal->sim, ORR_PUSH(NULL, &rehearsal->events, kept))) {
        free_value(type, kept.args);
    }
}

static void free_events(const orr_rehearsal *rehearsal, sim__events *events) {
    for (size_t i = 0; i < events->count; i++) {
        const orr_event *event = &events->items[i];
        free_value(orr_describe(rehearsal->sim->world, event->signal)->type, event->args);
    }
    ORR_FREE_ARRAY(NULL, events);
}

static void clear_answer(orr_answer *answer) {
    free_value(answer->type, answer->result);
    free((void *)answer->datum);
    *answer = (orr_answer){answer->error};
}

bool sim__split_params(orr_arena *arena, const char *const *texts, orr_params *params,
                       orr_error *error) {
    for (; texts && *texts; texts++) {
        const char *equals = strchr(*texts, '=');
        if (!equals) {
            return ORR_FAIL(error, ORR_BAD_ARGS, "expected KEY=VALUE, got \"%.80s\"", *texts);
        }
        char *name = orr_arena_text(arena, (orr_string){*texts, (uint32_t)(equals - *texts)});
        if (!name || !ORR_PUSH(NULL, params, (orr_param){name, equals + 1})) {
            return ORR_FAIL_MEMORY(error);
        }
    }
    return true;
}

// The errors of the later worlds go where the first one's do.
static void pass_error_on(const orr_error *error, void *context) {
    const orr_rehearsal *rehearsal = context;
    const orr_world_desc *first = &rehearsal->server->worlds.items[0]->sim->desc;
    if (rehearsal->sim && first->on_error) {
        orr_error named = *error;
        orr_prefix_error(&named, "world \"%s\"", rehearsal->sim->surroundings.name);
        first->on_error(&named, first->context);
    }
}

orr_rehearsal *sim__add_rehearsal(sim__server *server, const char *name, orr_sim_desc desc,
                                  orr_error *error) {
    orr_rehearsal *rehearsal = calloc(1, sizeof *rehearsal);
    if (!rehearsal || !ORR_PUSH(NULL, &server->worlds, rehearsal)) {
        free(rehearsal);
        (void)ORR_FAIL_MEMORY(error);
        return NULL;
    }
    if (server->worlds.count > 1) {
        desc.world.on_error = pass_error_on;
        desc.world.context = rehearsal;
    }
    rehearsal->server = server;
    rehearsal->sim = orr_create_sim(&desc, error);
    if (!rehearsal->sim) {
        sim__drop_last_rehearsal(server);
        return NULL;
    }
    rehearsal->sim->errors.shown_to_senders = true;
    orr_watch_events(rehearsal->sim->world, keep_event, rehearsal);
    orr_offer_surroundings(rehearsal->sim, &(orr_surroundings){name, sim__rehearsed_time(server, 0),
                                                               server->worlds.count});
    return rehearsal;
}

void sim__drop_last_rehearsal(sim__server *server) {
    orr_rehearsal *rehearsal = server->worlds.items[--server->worlds.count];
    if (rehearsal->sim) {
        orr_watch_events(rehearsal->sim->world, NULL, NULL);
        clear_answer(&rehearsal->answer);
        free_events(rehearsal, &rehearsal->events);
        free_events(rehearsal, &rehearsal->taken_events);
        ORR_FREE_ARRAY(NULL, &rehearsal->kicks);
        free(rehearsal->result);
        free(rehearsal->meta);
        orr_destroy_sim(rehearsal->sim);
    }
    free(rehearsal);
}

static void destroy_server(sim__server *server) {
    while (server->worlds.count > 0) {
        sim__drop_last_rehearsal(server);
    }
    ORR_FREE_ARRAY(NULL, &server->worlds);
    ORR_FREE_ARRAY(NULL, &server->fakes);
    ORR_FREE_ARRAY(NULL, &server->broadcasts.entries);
    orr_free_arena(&server->broadcasts.payloads);
    free(server);
}

static orr_rehearsal *add_first(sim__server *server, const orr_rehearsal_desc *desc,
                                orr_error *error) {
    const char *name = desc->name ? desc->name : "main";
    orr_world_desc world = {.seed = desc->seed ? desc->seed : 1,
                            .rate_hz = desc->rate_hz,
                            .on_error = desc->on_error,
                            .context = desc->context};
    orr_arena arena = {0};
    orr_params params = {0};
    orr_rehearsal *first = NULL;
    if (orr_check_world_name(orr_text(name), ORR_BAD_ARGS, error) &&
        sim__split_params(&arena, desc->params, &params, error)) {
        orr_sim_desc sim = {desc->game, world, params.items, params.count};
        first = sim__add_rehearsal(server, name, sim, error);
    }
    ORR_FREE_ARRAY(NULL, &params);
    orr_free_arena(&arena);
    return first;
}

orr_rehearsal *orr_create_rehearsal(const orr_rehearsal_desc *desc, orr_error *error) {
    sim__server *server = calloc(1, sizeof *server);
    if (!server) {
        (void)ORR_FAIL_MEMORY(error);
        return NULL;
    }
    orr_rehearsal *first = add_first(server, desc, error);
    if (!first || !orr_rehearse_time(first, desc->now, error) ||
        !(desc->declare_only || orr_start_sim(first->sim, error))) {
        destroy_server(server);
        return NULL;
    }
    return first;
}

void orr_destroy_rehearsal(orr_rehearsal *rehearsal) {
    if (rehearsal && rehearsal == rehearsal->server->worlds.items[0]) {
        destroy_server(rehearsal->server);
    }
}

orr_sim *orr_rehearsal_sim(const orr_rehearsal *rehearsal) {
    return rehearsal->sim;
}

orr_world *orr_rehearsal_world(const orr_rehearsal *rehearsal) {
    return rehearsal->sim->world;
}

uint64_t orr_rehearsal_error_count(const orr_rehearsal *rehearsal) {
    uint64_t count = 0;
    for (size_t i = 0; i < rehearsal->server->worlds.count; i++) {
        count += orr_game_error_count(rehearsal->server->worlds.items[i]->sim);
    }
    return count;
}

static orr_sim *in_tick(orr_rehearsal *rehearsal) {
    if (!rehearsal->in_tick) {
        rehearsal->in_tick = true;
        rehearsal->kept_kick_count = 0;
        sim__collect_broadcasts(rehearsal);
        orr_offer_surroundings(
            rehearsal->sim, &(orr_surroundings){.now = sim__rehearsed_time(rehearsal->server, 1)});
        orr_begin_sim_tick(rehearsal->sim);
    }
    return rehearsal->sim;
}

// The sim looks an identity up by its first bytes, so each byte depends on all the later ones.
static void make_identity(orr_string name, uint8_t identity[ORR_IDENTITY_BYTES]) {
    uint8_t rest = 0;
    for (size_t i = name.size; i-- > 0;) {
        rest = (uint8_t)(name.text[i] + 31 * (rest + identity[i % ORR_IDENTITY_BYTES]));
        identity[i % ORR_IDENTITY_BYTES] = rest;
    }
}

// Returns the player who is present with this identity, or 0.
static uint32_t client_with(const orr_sim *sim, const uint8_t *identity) {
    uint32_t client = orr_next_present_client(sim, 0);
    while (client &&
           memcmp(sim__find_player(sim, client)->identity, identity, ORR_IDENTITY_BYTES) != 0) {
        client = orr_next_present_client(sim, client);
    }
    return client;
}

// A server's join waits some ticks for its account. Here the keepers answer at once.
static bool fetch_account(orr_rehearsal *rehearsal, uint32_t client,
                          const orr_credentials *credentials, orr_error *error) {
    orr_sim *sim = rehearsal->sim;
    if (!orr_has_accounts(sim) || !credentials->identity) {
        return true;
    }
    uint32_t older = client_with(sim, credentials->identity);
    if (older) {
        sim__expel(sim, older, &(orr_error){ORR_REPLACED, "this account has logged in elsewhere"});
        sim__keep_kicks(rehearsal);
    }
    if (orr_check_account(sim, client, credentials->identity) == ORR_ACCOUNT_UNASKED &&
        !orr_ask_for_account(sim, client, credentials, error)) {
        return false;
    }
    sim__carry_accounts(rehearsal->server);
    return true;
}

// `name` is empty for a player with no identity.
static uint32_t join(orr_rehearsal *rehearsal, orr_string name, const orr_datum *claims,
                     const void *args, orr_error *error) {
    orr_sim *sim = in_tick(rehearsal);
    uint8_t identity[ORR_IDENTITY_BYTES] = {0};
    make_identity(name, identity);
    uint32_t client = name.size ? orr_remembered_client(sim, identity) : 0;
    args = args ? args : sim->handlers.join_type->defaults;
    if (client) {
        orr_leave(sim, client); // The newest connection takes the seat.
    } else {
        client = ++rehearsal->last_client;
    }
    orr_credentials credentials = {name.size ? identity : NULL, claims};
    bool joined = sim__check_args(sim->handlers.join_type, args, error) &&
                  fetch_account(rehearsal, client, &credentials, error) &&
                  orr_join(sim, client, &credentials, args, error);
    return joined ? client : 0;
}

uint32_t orr_rehearse_join(orr_rehearsal *rehearsal, const char *guest, const void *args,
                           orr_error *error) {
    if (guest && (!guest[0] || strlen(guest) > ORR_IDENTITY_BYTES)) {
        orr_set_error(error, ORR_BAD_ARGS, "a guest's name has 1 to %d bytes", ORR_IDENTITY_BYTES);
        return 0;
    }
    return join(rehearsal, orr_text(guest ? guest : ""), NULL, args, error);
}

uint32_t orr_rehearse_login(orr_rehearsal *rehearsal, const orr_datum *claims, const void *args,
                            orr_error *error) {
    orr_string subject = sim__subject_in(claims);
    if (subject.size == 0) {
        orr_set_error(error, ORR_BAD_ARGS, "claims are a map with a \"sub\", which is a string");
        return 0;
    }
    return join(rehearsal, subject, claims, args, error);
}

void orr_rehearse_leave(orr_rehearsal *rehearsal, uint32_t client) {
    orr_leave(in_tick(rehearsal), client);
}

void orr_rehearse_drop(orr_rehearsal *rehearsal, uint32_t client) {
    orr_set_connected(in_tick(rehearsal), client, false);
}

void orr_rehearse_return(orr_rehearsal *rehearsal, uint32_t client) {
    orr_set_connected(in_tick(rehearsal), client, true);
}

static void keep_result(void *context, const orr_type *type, const void *value) {
    orr_rehearsal *rehearsal = context;
    clear_answer(&rehearsal->answer);
    rehearsal->answer.type = type;
    rehearsal->answer.result = copy_value(rehearsal, type, value);
}

static void keep_datum(void *context, const orr_datum *value) {
    orr_rehearsal *rehearsal = context;
    clear_answer(&rehearsal->answer);
    rehearsal->answer.datum = orr_copy_datum(value);
    sim__check_memory(rehearsal->sim, rehearsal->answer.datum != NULL);
}

static const orr_answer *run_command(orr_rehearsal *rehearsal, bool by_admin, uint32_t client,
                                     const char *name, const void *args) {
    orr_sim *sim = in_tick(rehearsal);
    orr_answer last = rehearsal->answer; // `args` may point into it
    orr_answer *answer = &rehearsal->answer;
    *answer = (orr_answer){0};
    const orr_command *command =
        by_admin ? orr_find_command_of(sim, client, orr_text(name), &answer->error)
                 : orr_find_command(sim, orr_text(name), &answer->error);
    if (command) {
        orr_reply_writer reply = {keep_result, rehearsal, keep_datum};
        args = args ? args : command->args->defaults;
        if (!sim__check_args(command->args, args, &answer->error) ||
            !orr_run_command(sim, command, client, args, by_admin ? 0 : rehearsal->seen_tick, reply,
                             &answer->error)) {
            clear_answer(answer);
        }
    }
    clear_answer(&last);
    return answer;
}

const orr_answer *orr_rehearse_command(orr_rehearsal *rehearsal, uint32_t client, const char *name,
                                       const void *args) {
    return run_command(rehearsal, false, client, name, args);
}

const orr_answer *orr_rehearse_admin_command(orr_rehearsal *rehearsal, const char *name,
                                             const void *args) {
    return run_command(rehearsal, true, ORR_ADMIN_CLIENT, name, args);
}

bool orr_rehearse_input(orr_rehearsal *rehearsal, uint32_t client, const void *input,
                        orr_error *error) {
    orr_sim *sim = in_tick(rehearsal);
    const orr_type *type = sim->input.signature.type;
    if (!type) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "this game has no input stream");
    }
    input = input ? input : type->defaults;
    return sim__check_args(type, input, error) &&
           orr_feed_input(sim, client, orr_input_number(sim, client) + 1, input,
                          rehearsal->seen_tick, error);
}

void orr_rehearse_seeing(orr_rehearsal *rehearsal, double tick) {
    rehearsal->seen_tick = tick;
}

void sim__keep_kicks(orr_rehearsal *rehearsal) {
    size_t count;
    const orr_kicked *kicks = orr_sim_kicks(rehearsal->sim, &count);
    while (rehearsal->kept_kick_count < count) {
        orr_kicked kick = kicks[rehearsal->kept_kick_count++];
        sim__check_memory(rehearsal->sim, ORR_PUSH(NULL, &rehearsal->kicks, kick));
    }
}

// False if the world runs no more ticks.
static bool run_tick(orr_rehearsal *rehearsal) {
    if (!rehearsal->in_tick &&
        (orr_is_finished(rehearsal->sim) || orr_is_passive(rehearsal->sim))) {
        return false;
    }
    orr_finish_sim_tick(in_tick(rehearsal));
    rehearsal->in_tick = false;
    sim__keep_kicks(rehearsal);
    return true;
}

void orr_rehearse_ticks(orr_rehearsal *rehearsal, uint64_t count) {
    sim__server *server = rehearsal->server;
    for (bool ticked = true; ticked && count > 0; count--) {
        ticked = false;
        for (size_t i = 0; i < server->worlds.count; i++) {
            ticked |= run_tick(server->worlds.items[i]);
        }
        server->tick_count += ticked;
        sim__carry_entries(server);
    }
}

const orr_event *orr_take_rehearsed_events(orr_rehearsal *rehearsal, size_t *count) {
    free_events(rehearsal, &rehearsal->taken_events);
    rehearsal->taken_events = rehearsal->events;
    rehearsal->events = (sim__events){0};
    *count = rehearsal->taken_events.count;
    return rehearsal->taken_events.items;
}

bool orr_rehearsal_has(const orr_rehearsal *rehearsal, uint32_t client) {
    return orr_is_present(rehearsal->sim, client);
}

static const orr_kicked *last_kick(const orr_rehearsal *rehearsal, uint32_t client) {
    for (size_t i = rehearsal->kicks.count; i-- > 0;) {
        if (rehearsal->kicks.items[i].client == client) {
            return &rehearsal->kicks.items[i];
        }
    }
    return NULL;
}

const char *orr_rehearsal_kick_reason(const orr_rehearsal *rehearsal, uint32_t client) {
    const orr_kicked *kick = last_kick(rehearsal, client);
    return kick && !kick->world[0] ? kick->reason.message : NULL;
}

orr_destination orr_rehearsal_destination(const orr_rehearsal *rehearsal, uint32_t client) {
    const orr_kicked *kick = last_kick(rehearsal, client);
    return kick && kick->world[0] ? (orr_destination){kick->url[0] ? kick->url : NULL, kick->world}
                                  : (orr_destination){0};
}

orr_listing orr_rehearsal_listing(orr_rehearsal *rehearsal) {
    orr_listing listing;
    free(rehearsal->meta);
    rehearsal->meta =
        orr_read_listing(rehearsal->sim, &listing) ? orr_copy_meta(rehearsal->sim) : NULL;
    listing.meta = rehearsal->meta;
    return listing;
}

const orr_datum *orr_rehearsal_result(orr_rehearsal *rehearsal) {
    if (!rehearsal->result && orr_is_finished(rehearsal->sim)) {
        rehearsal->result = orr_copy_result(rehearsal->sim);
    }
    return rehearsal->result;
}

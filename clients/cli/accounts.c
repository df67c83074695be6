// The commands that list, show, change, ban and erase accounts.
//
// An account is read and changed where it is. Its keeper says which world that is, and the commands
// look again if it has moved on by the time they get there.
#include "players.h"
#include "show.h"
#include "values.h"

#include <client/clock.h>
#include <protocol/exact_json.h>
#include <protocol/json.h>
#include <protocol/print.h>
#include <protocol/unpack.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    RETRY_US = 20000,
    PAGE_COUNT = 1000,
};

typedef struct {
    common_options common;
    uint64_t seconds;
} ban_options;

static bool connect_to(const common_options *options, const char *world, connection *server,
                       orr_error *error) {
    common_options there = *options;
    there.client.world = world;
    return connect_as(&there, AS_ADMIN, server, error);
}

// Returns a list of names: of the account's keeper, or with NULL of all the keepers.
static json_t *find_keepers(const common_options *options, const char *account, orr_error *error) {
    json_t *asked = json_pack("{ss*}", "account", account);
    connection server = {0};
    const orr_ack *ack = (asked || FAIL_USAGE(error, "the name is not UTF-8")) &&
                                 connect_as(options, AS_ADMIN, &server, error)
                             ? ask_control(&server, "keepers", json_incref(asked), error)
                             : NULL;
    json_t *names = ack ? orr_to_json(ack->result) : NULL;
    json_decref(asked);
    orr_disconnect(server.client);
    return names;
}

// One account, and the connections through which it was last seen.
typedef struct {
    const common_options *options;
    const char *name;
    json_t *keepers;
    uint64_t start_ms;
    connection keeper;
    connection holder;
    const msgpack_object *record; // the keeper's player; NULL if there is no such account
} search;

static bool begin_search(search *job, const common_options *options, orr_error *error) {
    *job = (search){options, orr_operand(options->line, 0), .start_ms = orr_clock_ms()};
    job->keepers = find_keepers(options, job->name, error);
    return job->keepers != NULL;
}

static void disconnect(search *job) {
    orr_disconnect(job->keeper.client);
    orr_disconnect(job->holder.client);
    job->keeper = job->holder = (connection){0};
    job->record = NULL;
}

static void end_search(search *job) {
    disconnect(job);
    json_decref(job->keepers);
}

// The result lasts until the next request on that connection.
static const msgpack_object *read_player(const search *job, const connection *server,
                                         orr_error *error) {
    json_t *asked = json_pack("{s{ss}}", "player", "account", job->name);
    const orr_ack *ack = ask_control(server, "players", asked, error);
    return ack ? orr_get_item(orr_get_key(ack->result, "players"), 0) : NULL;
}

// A keeper is made only once it is needed.
static bool read_record(search *job, orr_error *error) {
    disconnect(job);
    const char *keeper = json_string_value(json_array_get(job->keepers, 0));
    if (!connect_to(job->options, keeper, &job->keeper, error)) {
        return error->code == ORR_UNKNOWN_WORLD;
    }
    job->record = read_player(job, &job->keeper, error);
    return job->record || error->code == ORR_NO_ENTITY;
}

static const msgpack_object *status_of(const msgpack_object *record, const char *key) {
    return orr_get_key(orr_get_key(record, "account"), key);
}

static bool check_exists(const search *job, orr_error *error) {
    return (job->record && !status_of(job->record, "erased")) ||
           ORR_FAIL(error, ORR_NO_ENTITY, "there is no account \"%.256s\"", job->name);
}

// Returns the connection to the world that has the account, which may be its keeper.
static const connection *reach(search *job, orr_error *error) {
    if (!read_record(job, error) || !check_exists(job, error)) {
        return NULL;
    }
    orr_string holder = orr_as_string(status_of(job->record, "held_by"));
    if (holder.size == 0) {
        return &job->keeper;
    }
    char world[ORR_MAX_NAME_BYTES + 1];
    snprintf(world, sizeof world, "%.*s", (int)holder.size, holder.text);
    return connect_to(job->options, world, &job->holder, error) ||
                   ORR_FAIL_IN(error, "the account is in the world %s", world)
               ? &job->holder
               : NULL;
}

static bool may_wait(const search *job) {
    double timeout_ms = job->options->timeout_seconds * 1000;
    usleep(RETRY_US);
    return !was_interrupted() &&
           (timeout_ms == 0 || (double)(orr_clock_ms() - job->start_ms) < timeout_ms);
}

static bool visit(search *job, bool (*act)(search *job, const connection *server, orr_error *error),
                  orr_error *error) {
    const connection *server;
    while ((server = reach(job, error)) != NULL) {
        if (act(job, server, error)) {
            return true;
        }
        if (error->code != ORR_NO_ENTITY || !may_wait(job)) {
            break;
        }
    }
    return false;
}

// Showing

static void print_state(const msgpack_object *record) {
    const msgpack_object *ban = status_of(record, "ban");
    print_value(status_of(record, "name"));
    fputs(status_of(record, "held_by") ? ", in " : ", at rest", stdout);
    if (status_of(record, "held_by")) {
        orr_print_value(stdout, status_of(record, "held_by"), ORR_PRINT_BARE);
    }
    if (ban) {
        uint64_t until;
        bool is_over =
            orr_as_unsigned(orr_get_key(ban, "until"), &until) && until <= (uint64_t)time(NULL);
        fputs(is_over ? ", was banned " : ", banned ", stdout);
        print_value(ban);
    }
}

// `player` has the components, and may be NULL.
static bool print_account_json(const connection *server, const msgpack_object *record,
                               const msgpack_object *player, orr_error *error) {
    json_t *json = orr_to_json(orr_get_key(record, "account"));
    const msgpack_object *components = orr_get_key(player, "components");
    if (components &&
        json_object_set_new(json, "components",
                            orr_to_exact_json(components, find_declared_form, server->client))) {
        json_decref(json);
        json = NULL;
    }
    return print_json(json, error);
}

static bool show(search *job, const connection *server, orr_error *error) {
    const msgpack_object *player =
        server == &job->keeper ? job->record : read_player(job, server, error);
    if (player && job->options->json) {
        return print_account_json(server, job->record, player, error);
    }
    if (player) {
        print_state(job->record);
        putchar('\n');
        print_members("", orr_get_key(player, "components"));
    }
    return player != NULL;
}

// Changing

// COMPONENT=null removes a component, and COMPONENT={...} sets the fields that it names.
static bool add_change(json_t *edits, json_t *player, const char *word, orr_error *error) {
    size_t name_size = strcspn(word, ".=");
    if (word[name_size] != '=') {
        return add_player_change(edits, player, word, error);
    }
    json_t *value = parse_json(word + name_size + 1, error);
    if (!value) {
        return FAIL_USAGE(error, "%.*s: %s", (int)name_size, word, error->message);
    }
    json_t *edit = json_is_null(value)
                       ? json_pack("[sOs%]", "remove", player, word, name_size)
                       : json_pack("[sOs%O]", "set", player, word, name_size, value);
    json_decref(value);
    return json_array_append_new(edits, edit) == 0 ||
           FAIL_USAGE(error, "\"%.80s\" is not UTF-8", word);
}

static bool change(search *job, const connection *server, orr_error *error) {
    orr_words words = job->options->line->operands;
    json_t *player = json_pack("{ss}", "account", job->name);
    json_t *edits = json_array();
    bool is_fine = true;
    for (size_t i = 1; is_fine && i < words.count; i++) {
        is_fine = add_change(edits, player, words.items[i], error);
    }
    const orr_ack *ack = is_fine ? ask_edits(server, json_incref(edits), error) : NULL;
    json_decref(edits);
    json_decref(player);
    return ack && (job->options->json ? print_json(json_object(), error) : puts("edited") >= 0);
}

static bool run_account(void *given, orr_error *error) {
    const common_options *options = given;
    search job;
    bool is_fine = begin_search(&job, options, error) &&
                   visit(&job, options->line->operands.count > 1 ? change : show, error);
    end_search(&job);
    return is_fine;
}

// Banning and erasing

// Sends the edit, which it takes over, and waits until the keeper shows that it is done.
static bool tell_keeper(search *job, json_t *edit, bool (*is_done)(const msgpack_object *record),
                        const char *done, orr_error *error) {
    json_t *edits = json_pack("[o]", edit);
    connection server = {0};
    bool is_fine = (edits || FAIL_USAGE(error, "the reason is not UTF-8")) &&
                   connect_as(job->options, AS_ADMIN, &server, error) &&
                   ask_edits(&server, json_incref(edits), error);
    json_decref(edits);
    orr_disconnect(server.client);
    while (is_fine && (is_fine = read_record(job, error)) && !is_done(job->record)) {
        is_fine = may_wait(job) ||
                  ORR_FAIL(error, ORR_TIMEOUT,
                           "the account is not %s yet, and will be once its world and its keeper "
                           "can be reached",
                           done);
    }
    return is_fine && (job->options->json ? print_json(json_object(), error) : puts(done) >= 0);
}

static bool is_banned(const msgpack_object *record) {
    return status_of(record, "ban") && !status_of(record, "held_by");
}

static bool is_unbanned(const msgpack_object *record) {
    return !status_of(record, "ban");
}

static bool run_ban(void *given, orr_error *error) {
    const ban_options *options = given;
    const char *reason = orr_operand(options->common.line, 1);
    search job;
    bool is_fine = begin_search(&job, &options->common, error) &&
                   tell_keeper(&job,
                               json_pack("[sssI]", "ban", job.name, reason ? reason : "",
                                         (json_int_t)options->seconds),
                               is_banned, "banned", error);
    end_search(&job);
    return is_fine;
}

static bool run_unban(void *options, orr_error *error) {
    search job;
    bool is_fine =
        begin_search(&job, options, error) && read_record(&job, error) &&
        check_exists(&job, error) &&
        tell_keeper(&job, json_pack("[ss]", "unban", job.name), is_unbanned, "unbanned", error);
    end_search(&job);
    return is_fine;
}

static bool is_gone(const msgpack_object *record) {
    return !record;
}

static bool run_erase(void *options, orr_error *error) {
    search job;
    bool is_fine =
        begin_search(&job, options, error) && read_record(&job, error) &&
        check_exists(&job, error) &&
        tell_keeper(&job, json_pack("[ss]", "erase", job.name), is_gone, "erased", error);
    end_search(&job);
    return is_fine;
}

// Listing

// The keeper's copy of an account that is in a world is out of date, and so is left out.
static bool print_line(const common_options *options, const connection *server,
                       const msgpack_object *record, orr_error *error) {
    const msgpack_object *player = status_of(record, "held_by") ? NULL : record;
    if (options->json) {
        return print_account_json(server, record, player, error);
    }
    print_state(record);
    print_components(orr_get_key(player, "components"));
    putchar('\n');
    return true;
}

static bool list_pages(const common_options *options, const connection *server, uint64_t *count,
                       orr_error *error) {
    uint64_t after = 0;
    const orr_ack *ack;
    do {
        json_t *asked = json_pack("{sI si ss*}", "after", (json_int_t)after, "limit", PAGE_COUNT,
                                  "q", orr_operand(options->line, 0));
        ack = ask_control(server, "players", asked, error);
        const msgpack_object *records = ack ? orr_get_key(ack->result, "players") : NULL;
        for (uint32_t i = 0; ack && i < orr_item_count(records); i++, ++*count) {
            ack = print_line(options, server, orr_get_item(records, i), error) ? ack : NULL;
        }
    } while (ack && orr_as_unsigned(orr_get_key(ack->result, "next"), &after) && !ferror(stdout));
    return ack != NULL;
}

static bool run_accounts(void *given, orr_error *error) {
    const common_options *options = given;
    json_t *keepers = find_keepers(options, NULL, error);
    bool is_fine = keepers != NULL;
    uint64_t count = 0;
    for (size_t i = 0; is_fine && i < json_array_size(keepers); i++) {
        connection server;
        is_fine = connect_to(options, json_string_value(json_array_get(keepers, i)), &server, error)
                      ? list_pages(options, &server, &count, error)
                      : error->code == ORR_UNKNOWN_WORLD;
        orr_disconnect(server.client);
    }
    json_decref(keepers);
    if (is_fine) {
        fflush(stdout); // The count goes to stderr, so that the list can be piped.
        fprintf(stderr, "%" PRIu64 " %s\n", count, count == 1 ? "account" : "accounts");
    }
    return is_fine;
}

#define WHO "NAME is a token's sub, or a guest's name as `orreryctl accounts` shows it.\n\n"

static const orr_flag ban_flags[] = {
    {"seconds", "S", ORR_MEMBER(ban_options, seconds), "for so long, and not for ever", NULL, 1,
     UINT32_MAX},
    {.group = common_flags},
    {0},
};

ORR_SUBCOMMAND(accounts_command, common_options, "accounts", "[QUERY]", "list the accounts",
               run_accounts, common_flags, 0, 1,
               "QUERY is matched against each account as it was when it was last at rest.\n\n"
               "  orreryctl accounts 'Bag, !Tutorial' --json\n");
ORR_SUBCOMMAND(account_command, common_options, "account", "NAME [COMPONENT[.FIELD]=VALUE...]",
               "show, export or change an account, wherever it is", run_account, common_flags, 1,
               SIZE_MAX,
               WHO "  orreryctl account alice --json > alice.json\n"
                   "  orreryctl account alice Purse.gold=100 Tutorial=null Vip={}\n");
ORR_SUBCOMMAND(ban_command, ban_options, "ban", "NAME [REASON]",
               "keep an account from logging in, and make its player leave", run_ban, ban_flags, 1,
               2, WHO "  orreryctl ban alice 'too loud' --seconds 3600\n");
ORR_SUBCOMMAND(unban_command, common_options, "unban", "NAME", "lift a ban", run_unban,
               common_flags, 1, 1, WHO "  orreryctl unban alice\n");
ORR_SUBCOMMAND(erase_command, common_options, "erase", "NAME",
               "erase an account, and make its player leave", run_erase, common_flags, 1, 1,
               WHO "  orreryctl erase alice\n");

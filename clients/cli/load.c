// A run of bots: make the worlds, join, measure, collect the last acks, report.
#include "commands.h"
#include "interrupt.h"
#include "load_report.h"
#include "token.h"
#include "values.h"
#include "visit.h"

#include <client/clock.h>
#include <protocol/tls.h>

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    DEFAULT_SECONDS = 10,
    MAX_JOINING = 256, // at once, which any listen backlog holds
    LAST_ACKS_MS = 3000,
    PROGRESS_PERIOD_MS = 100,
};

typedef struct {
    const command_line *line;
    command_line admin_line; // without a --token that is the bots'
    orr_client_desc desc;
    token_list tokens;
    uint32_t bot_count;
    uint32_t checker_count; // the first bots
    uint32_t world_count;
    uint32_t created_count;
    double seconds; // infinite if only the worlds' end is waited for
    char *match;
    char command[ORR_MAX_NAME_BYTES + 1]; // empty for none

    bot_fleet *fleet;
    bool shows_progress;
    uint64_t next_progress_ms;
    bool is_interrupted;
} load_run;

// Shows a line of progress and looks for Ctrl-C, ten times a second. False once interrupted.
static bool carry_on(load_run *run, const char *activity, double share) {
    if (orr_clock_ms() >= run->next_progress_ms) {
        run->next_progress_ms = orr_clock_ms() + PROGRESS_PERIOD_MS;
        run->is_interrupted |= was_interrupted();
        if (run->shows_progress) {
            fprintf(stderr, "\r%s %3.0f%%: %u bots, %ju commands acked\033[K", activity,
                    100 * share, run->fleet->joined - run->fleet->lost,
                    (uintmax_t)run->fleet->latency.count);
        }
    }
    return !run->is_interrupted;
}

// Worlds

typedef struct {
    char text[32];
} world_name;

static world_name name_world(uint32_t index) {
    world_name name;
    snprintf(name.text, sizeof name.text, "load-%d-%u", getpid(), index + 1);
    return name;
}

// Says how many of the first `count` worlds the control was carried out on.
static uint32_t control_worlds(const load_run *run, const char *action, uint32_t count,
                               orr_error *error) {
    server_visit visit;
    uint32_t done = 0;
    if (begin_visit(&run->admin_line, AS_ADMIN, (orr_client_desc){.ignore_state = true}, &visit,
                    error)) {
        while (
            done < count &&
            ask_control(&visit, action, json_pack("{ss}", "world", name_world(done).text), error)) {
            done++;
        }
    }
    orr_disconnect(visit.client);
    return done;
}

static bool create_worlds(load_run *run, orr_error *error) {
    if (run->world_count == 1) {
        return true;
    }
    run->created_count = control_worlds(run, "create", run->world_count, error);
    // Those who are no admin may still be allowed to make a world by joining it.
    return run->created_count == run->world_count || error->code == ORR_UNAUTHORIZED ||
           error->code == ORR_FORBIDDEN;
}

static void close_worlds(const load_run *run) {
    orr_error error;
    if (run->created_count > 0 &&
        control_worlds(run, "close", run->created_count, &error) < run->created_count) {
        fprintf(stderr, "orreryctl: some of the run's worlds are still open: %s\n", error.message);
    }
}

// Joining

static bool add_next_bot(load_run *run, orr_error *error) {
    uint32_t index = run->fleet->count;
    world_name world = name_world(index % run->world_count);
    orr_client_desc desc = run->desc;
    desc.world = run->world_count > 1 ? world.text : desc.world;
    desc.token = run->tokens.count ? run->tokens.items[index / run->world_count] : desc.token;
    desc.ignore_state = index >= run->checker_count;
    return add_bot(run->fleet, desc, error);
}

static bool join(load_run *run, orr_error *error) {
    bot_fleet *fleet = run->fleet;
    double timeout_s = run->line->flags[FLAG_TIMEOUT].real;
    uint64_t deadline_ms = orr_clock_ms() + (uint64_t)(timeout_s * 1000);
    while (fleet->joined < run->bot_count) {
        while (fleet->count < ORR_MIN(run->bot_count, fleet->joined + MAX_JOINING)) {
            if (!add_next_bot(run, error)) {
                return false;
            }
        }
        serve_bots(fleet, PROGRESS_PERIOD_MS);
        if (fleet->lost > 0) {
            *error = fleet->first_failure;
            return ORR_FAIL_IN(error, "after %u bots had joined", fleet->joined);
        }
        if (!carry_on(run, "joining", (double)fleet->joined / run->bot_count) ||
            (timeout_s > 0 && orr_clock_ms() > deadline_ms)) {
            return ORR_FAIL(error, ORR_TIMEOUT, "only %u of %u bots had joined%s", fleet->joined,
                            run->bot_count, fleet->joined ? "" : "; is the world paused?");
        }
    }
    return true;
}

// NULL if every world has finished already.
static const orr_client *any_client(const bot_fleet *fleet) {
    for (uint32_t i = 0; i < fleet->count; i++) {
        if (fleet->bots[i].client) {
            return fleet->bots[i].client;
        }
    }
    return NULL;
}

static bool choose_command(load_run *run, orr_error *error) {
    const flag_value *flags = run->line->flags;
    const orr_client *client = any_client(run->fleet);
    if (!client) {
        return true;
    }
    const char *name = flags[FLAG_COMMAND].text;
    const orr_type *command =
        name ? find_game_command(client, name, error) : orr_client_command(client, 0);
    if (command) {
        snprintf(run->command, sizeof run->command, "%s", command->name);
        return true;
    }
    bool is_needed = flags[FLAG_COMMANDS].given && flags[FLAG_COMMANDS].real > 0;
    return !name &&
           (!is_needed || ORR_FAIL(error, ORR_UNKNOWN_COMMAND, "the game has no commands to send"));
}

// Measuring

// Things that happen evenly: the first at once, and then `per_second` of them a second.
typedef struct {
    double per_second;
    uint64_t done;
} schedule;

static double next_due_s(const schedule *things) {
    return things->per_second > 0 ? (double)things->done / things->per_second : INFINITY;
}

// The bots take turns. Returns how long it ran.
static double measure(load_run *run) {
    bot_fleet *fleet = run->fleet;
    double commands_per_bot = run->command[0] ? run->line->flags[FLAG_COMMANDS].real : 0;
    schedule commands = {.per_second = commands_per_bot * run->bot_count};
    schedule checks = {.per_second = run->checker_count};
    fleet->measured_from_us = orr_clock_us();
    double now_s = 0;
    fleet->is_measuring = true;
    while (now_s < run->seconds && fleet->lost + fleet->done < fleet->count &&
           carry_on(run, "measuring",
                    fmax(now_s / run->seconds, (double)fleet->done / fleet->count))) {
        // No more than a round at a time: if we cannot keep up, we must still read and end.
        for (uint32_t i = 0; i < run->bot_count && next_due_s(&commands) <= now_s; i++) {
            send_random_command(&fleet->bots[commands.done++ % run->bot_count], run->command);
        }
        for (uint32_t i = 0; i < run->checker_count && next_due_s(&checks) <= now_s; i++) {
            start_check(&fleet->bots[checks.done++ % run->checker_count]);
        }
        double due_s =
            fmin(fmin(run->seconds, now_s + 1), fmin(next_due_s(&commands), next_due_s(&checks)));
        serve_bots(fleet, (int)ceil(fmax(due_s - now_s, 0) * 1000));
        now_s = (double)(orr_clock_us() - fleet->measured_from_us) / 1e6;
    }
    fleet->is_measuring = false;
    return now_s;
}

// The slowest acks come last, and leaving them out would flatter the server.
static void collect_last_acks(load_run *run) {
    uint64_t start_ms = orr_clock_ms();
    for (uint64_t waited_ms = 0; waited_ms < LAST_ACKS_MS; waited_ms = orr_clock_ms() - start_ms) {
        if (count_pending_requests(run->fleet) == 0) {
            break;
        }
        serve_bots(run->fleet, PROGRESS_PERIOD_MS);
    }
}

static bool judge(const load_run *run, orr_error *error) {
    const bot_fleet *fleet = run->fleet;
    if (fleet->first_failure.code != ORR_OK) {
        *error = fleet->first_failure;
        return fleet->lost > 0 && ORR_FAIL_IN(error, "%u bots were lost", fleet->lost);
    }
    if (run->line->flags[FLAG_UNTIL_FINISHED].given && fleet->done < fleet->count) {
        return ORR_FAIL(error, ORR_TIMEOUT, "%u of %u bots were in a world that had not finished",
                        fleet->count - fleet->done, fleet->count);
    }
    return run->checker_count == 0 || fleet->checks_matched > 0 ||
           ORR_FAIL(error, ORR_TIMEOUT, "no replica could be checked");
}

static bool play(load_run *run, orr_error *error) {
    hold_interrupts();
    bool has_started = join(run, error) && choose_command(run, error);
    double seconds = has_started ? measure(run) : 0;
    collect_last_acks(run);
    dismiss_bots(run->fleet);
    release_interrupts();
    if (run->shows_progress) {
        fputs("\r\033[K", stderr);
    }
    return has_started &&
           print_load_report(run->fleet, seconds, run->line->flags[FLAG_JSON].given, error) &&
           judge(run, error);
}

static bool plan_match(load_run *run, orr_error *error) {
    const command_line *line = run->line;
    if (line->flags[FLAG_WORLD].given || line->flags[FLAG_WORLDS].given) {
        return FAIL_USAGE(error, "with --match the server picks the worlds: leave out --world(s)");
    }
    json_t *params = parse_assignments(line->settings.items, line->settings.count, NULL, error);
    if (!params) {
        return false;
    }
    run->match = print_and_release(params, error);
    run->desc.world = NULL;
    run->desc.match.json = run->match;
    return run->match != NULL;
}

// --token is for the bots if it is a player's, and otherwise for the admin who makes the worlds.
static bool plan_tokens(load_run *run, orr_error *error) {
    run->admin_line = *run->line;
    if (run->desc.token && is_player_token(run->desc.token)) {
        run->admin_line.flags[FLAG_TOKEN] = (flag_value){0};
    } else {
        run->desc.token = NULL;
    }
    const char *path = run->line->flags[FLAG_TOKENS].text;
    if (path && !read_player_tokens(path, &run->tokens, error)) {
        return false;
    }
    size_t count = path ? run->tokens.count : run->desc.token != NULL;
    uint32_t needed = (run->bot_count + run->world_count - 1) / run->world_count;
    return count == 0 || count >= needed ||
           FAIL_USAGE(error, "a player has one seat in a world, so --tokens needs %u JWTs, not %zu",
                      needed, count);
}

// Reading the certificates to trust takes far longer than a handshake, so the bots share them.
static bool plan_tls(load_run *run, orr_error *error) {
    orr_url url;
    if (!orr_parse_url(run->desc.url, &url, error)) {
        return false;
    }
    bool is_needed = url.is_tls || run->desc.ca_file;
    return !is_needed || (run->desc.tls = orr_create_client_tls(run->desc.ca_file, error));
}

static bool plan(load_run *run, orr_error *error) {
    const flag_value *flags = run->line->flags;
    run->bot_count = (uint32_t)flags[FLAG_CLIENTS].whole;
    run->checker_count = (uint32_t)ORR_MIN(flags[FLAG_CHECK].whole, run->bot_count);
    run->world_count = (uint32_t)flags[FLAG_WORLDS].whole;
    double usual_seconds = flags[FLAG_UNTIL_FINISHED].given ? INFINITY : (double)DEFAULT_SECONDS;
    run->seconds = flags[FLAG_SECONDS].given ? flags[FLAG_SECONDS].real : usual_seconds;
    run->shows_progress = isatty(STDERR_FILENO);
    run->desc.plain = strcmp(flags[FLAG_ENCODING].text, "plain") == 0;
    if (!run->desc.plain && strcmp(flags[FLAG_ENCODING].text, "packed") != 0) {
        return FAIL_USAGE(error, "--encoding is packed or plain, not \"%.40s\"",
                          flags[FLAG_ENCODING].text);
    }
    if (run->world_count > run->bot_count) {
        return FAIL_USAGE(error, "%u bots cannot fill %u worlds", run->bot_count, run->world_count);
    }
    if (run->seconds == 0) {
        return FAIL_USAGE(error, "--seconds must be more than 0");
    }
    return describe_client(run->line, &run->desc, error) && plan_tokens(run, error) &&
           plan_tls(run, error) && (!flags[FLAG_MATCH].given || plan_match(run, error));
}

bool run_load(const command_line *line, orr_error *error) {
    load_run run = {.line = line};
    bool is_fine = plan(&run, error) && (run.fleet = create_fleet(run.bot_count, error)) &&
                   create_worlds(&run, error) && play(&run, error);
    destroy_fleet(run.fleet);
    free(run.match);
    free_player_tokens(&run.tokens);
    orr_release_tls(run.desc.tls);
    close_worlds(&run);
    return is_fine;
}

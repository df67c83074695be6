#include "settings.h"

#include <history/archive.h>
#include <support/errors.h>
#include <support/text.h>

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>

typedef enum {
    SWITCH,
    TEXT,
    WHOLE,
    NUMBER,
    PARAM,
} setting_kind;

typedef struct {
    const char *name;
    const char *operand;
    setting_kind kind;
    unsigned offset;
    unsigned commands;
    const char *fallback;
    double min;
    double max;
    const char *help;
} setting;

#define AT(member) offsetof(settings, member)
#define SERVERS (SERVE | REPLAY)
#define SIMS (SERVE | RUN)
#define READERS (REPLAY | DUMP | VERIFY | DIFF | WHY)

// clang-format off
static const setting table[] = {
    {"listen", "HOST:PORT", TEXT, AT(listen), SERVERS, "127.0.0.1:7777", 0, 0,
     "where to accept clients; port 0 picks one"},
    {"ticks", "N", WHOLE, AT(ticks), RUN, NULL, 0, 0x1p62, "how many more ticks to run"},
    {"rate", "HZ", NUMBER, AT(rate_hz), SIMS | IMPORT, "30", 0.01, 10000, "ticks a second"},
    {"send-rate", "HZ", NUMBER, AT(send_rate_hz), SERVE, NULL, 0.01, 10000,
     "deltas a second, if fewer than the ticks"},
    {"seed", "N", WHOLE, AT(seed), SIMS | IMPORT, "1", 0, 0x1p64, "of the world's random numbers"},
    {"set", "KEY=VALUE", PARAM, AT(params), SIMS | SCHEMA | IMPORT, NULL, 0, 0,
     "a game parameter; may be repeated"},
    {"sweep", "KEY=A,B,C", PARAM, AT(sweeps), RUN, NULL, 0, 0,
     "run with each of these values; may be repeated"},
    {"seeds", "FIRST..LAST", TEXT, AT(seeds), RUN, NULL, 0, 0, "run with each of these seeds"},
    {"csv", "FILE", TEXT, AT(csv), RUN, NULL, 0, 0, "write the measurements of every run"},
    {"lockstep", "N", WHOLE, AT(lockstep), SERVE, NULL, 1, 1e7,
     "tick when there are N players and all are ready, and not by the clock"},
    {"paused", NULL, SWITCH, AT(paused), SERVERS, NULL, 0, 0, "start paused"},
    {"from", "FILE", TEXT, AT(from), SIMS, NULL, 0, 0,
     "carry on from a snapshot, a recording or a data folder"},
    {"tick", "N", WHOLE, AT(tick), SIMS | REPLAY | DUMP | DIFF | WHY, NULL, 0, 0x1p62,
     "which of the file's ticks"},
    {"tick-b", "N", WHOLE, AT(second_tick), DIFF, NULL, 0, 0x1p62, "B's tick, if it is not A's"},
    {"world", "NAME", TEXT, AT(world), SIMS | READERS | INFO, NULL, 0, 0,
     "which of a data folder's worlds to read (default: main)"},
    {"entity", "ID|NAME", TEXT, AT(entity), WHY | DIFF, NULL, 0, 0,
     "which entity: an id, or a path of names such as tank/turret"},
    {"component", "NAME", TEXT, AT(component), WHY | DIFF, NULL, 0, 0, "which component"},
    {"field", "NAME", TEXT, AT(field), WHY, NULL, 0, 0, "only the changes to this field"},
    {"limit", "N", WHOLE, AT(limit), WHY | DIFF, NULL, 1, 1e9,
     "print at most this many: the last changes, or the first differences"},
    {"spectator", NULL, SWITCH, AT(spectator), DUMP | DIFF, NULL, 0, 0,
     "what a spectator saw, even where the exact state is at hand"},
    {"save", "FILE", TEXT, AT(save), SIMS | IMPORT | REPAIR, NULL, 0, 0,
     "where to write the result; of a running world, a snapshot at exit"},
    {"record", "FILE", TEXT, AT(record), SIMS, NULL, 0, 0, "record every tick"},
    {"record-dir", "DIR", TEXT, AT(record_dir), SERVE, NULL, 0, 0,
     "record each world to a file of its own in this folder"},
    {"data", "DIR", TEXT, AT(data), SERVE, NULL, 0, 0,
     "journal every world in this folder, and recover them from it"},
    {"sync", "second|always", TEXT, AT(sync), SERVE, "second", 0, 0,
     "fsync the journal each second, or before any output"},
    {"snapshot-every", "SECONDS", NUMBER, AT(snapshot_seconds), SERVE, "60", 0.001, 1e6,
     "begin a new segment of the journal"},
    {"keep-segments", "N", WHOLE, AT(kept_segments), SERVE, "60", 1, 1e6,
     "of each world's journal; older ones are deleted"},
    {"unload-after", "SECONDS", NUMBER, AT(unload_seconds), SERVE, "300", 0, 1e9,
     "how long a world other than main stays loaded while empty"},
    {"accept-changes", NULL, SWITCH, AT(accept_changes), SERVE, NULL, 0, 0,
     "recover even if the journal's ticks now come out differently"},
    {"game", "GAME", TEXT, AT(game), READERS | IMPORT, NULL, 0, 0,
     "the file's game, unless it is built in"},
    {"watch", NULL, SWITCH, AT(watch), SERVE, NULL, 0, 0, "reload the game when its files change"},
    {"lossy", NULL, SWITCH, AT(lossy), SIMS, NULL, 0, 0,
     "let a changed game lose data, with --from, --data, --watch or SIGHUP"},
    {"check-determinism", NULL, SWITCH, AT(check_determinism), SIMS | VERIFY, NULL, 0, 0,
     "run each tick in a restored copy too, and name the system that differs"},
    {"lang", "lua|c", TEXT, AT(lang), NEW, "lua", 0, 0, "the game's language"},
    {"format", "json|ts|c", TEXT, AT(schema_format), SCHEMA, "json", 0, 0,
     "JSON, TypeScript types or a C header"},
    {"speed", "X", NUMBER, AT(speed), REPLAY, "1", 0.001, 10000, "how many times as fast"},
    {"loop", NULL, SWITCH, AT(loop), REPLAY, NULL, 0, 0, "start again after the last tick"},
    {"json", NULL, SWITCH, AT(json), INFO | DIFF | WHY, NULL, 0, 0, "print JSON, an object a line"},
    {"grace", "SECONDS", NUMBER, AT(grace_seconds), SERVERS, "10", 0, 1e6,
     "how long a dropped client keeps its seat"},
    {"stall-timeout", "SECONDS", NUMBER, AT(stall_timeout_seconds), SERVERS, "30", 0.1, 1e6,
     "how long a client may read nothing of what waits for it"},
    {"admin-token-file", "FILE", TEXT, AT(admin_token_file), SERVERS, NULL, 0, 0,
     "holds the admin token, unless ORRERY_ADMIN_TOKEN does"},
    {"create-on-join", NULL, SWITCH, AT(create_on_join), SERVE, NULL, 0, 0,
     "make a world when a player asks for one that is not there"},
    {"max-worlds", "N", WHOLE, AT(max_worlds), SERVE, "1024", 1, 65536, "in this server"},
    {"max-stored-worlds", "N", WHOLE, AT(max_stored_worlds), SERVE, "100000", 1, 1e9,
     "in the data folder"},
    {"max-players", "N", WHOLE, AT(max_players), SERVERS, "10000", 0, 1e7, "in each world"},
    {"max-connections", "N", WHOLE, AT(max_connections), SERVERS, "65536", 1, 1e7,
     "in this server; admins may exceed it"},
    {"max-entities", "N", WHOLE, AT(max_entities), SIMS, "134217728", 1, 0x1p27, "in each world"},
    {"max-backlog", "BYTES", WHOLE, AT(max_backlog_bytes), SERVERS, "4194304", 1024, 0x1p40,
     "unread by a client, beyond its snapshot, before its deltas are skipped"},
    {"threads", "N", WHOLE, AT(threads), SERVERS | RUN, NULL, 1, 256,
     "for sockets and as many for worlds, or for a sweep (default: one for each core)"},
};
// clang-format on

enum {
    FIRST_CODE = 256 // getopt_long's code for the first row
};

_Static_assert(ORR_COUNT_OF(table) <= 64, "`given` has a bit for each");

static bool parse_switch(const char *text, bool *value, orr_error *error) {
    static const char *const words[] = {"0", "1", "false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; i < ORR_COUNT_OF(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *value = i % 2;
            return true;
        }
    }
    return ORR_FAIL(error, ORR_BAD_ARGS, "expected true or false, got \"%.80s\"", text);
}

static bool parse_number(const setting *row, const char *text, void *place, orr_error *error) {
    char *end;
    double value;
    errno = 0;
    if (row->kind == WHOLE) {
        *(uint64_t *)place = strtoull(text, &end, 10);
        value = isdigit((unsigned char)text[0]) ? (double)*(uint64_t *)place : -1;
    } else {
        value = *(double *)place = strtod(text, &end);
    }
    if (end != text && !*end && !errno && value >= row->min && value <= row->max) {
        return true;
    }
    const char *kind = row->kind == WHOLE ? "a whole number" : "a number";
    return row->max >= 0x1p62
               ? ORR_FAIL(error, ORR_BAD_ARGS, "expected %s from 0, got \"%.80s\"", kind, text)
               : ORR_FAIL(error, ORR_BAD_ARGS, "expected %s from %.15g to %.15g, got \"%.80s\"",
                          kind, row->min, row->max, text);
}

static bool parse_param(const char *text, size_t size, param_list *params, orr_error *error) {
    const char *equals = memchr(text, '=', size);
    if (!equals || equals == text) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "expected KEY=VALUE, got \"%.80s\"", text);
    }
    char *copy = strndup(text, size);
    if (!copy || !ORR_PUSH(NULL, params, (orr_param){copy, copy + (equals - text) + 1})) {
        free(copy);
        return ORR_FAIL_MEMORY(error);
    }
    copy[equals - text] = '\0';
    return true;
}

static bool parse(const setting *row, const char *text, settings *values, orr_error *error) {
    void *place = (char *)values + row->offset;
    switch (row->kind) {
    case SWITCH:
        return parse_switch(text ? text : "true", place, error);
    case TEXT:
        *(const char **)place = text;
        return text[0] || ORR_FAIL(error, ORR_BAD_ARGS, "expected %s, got nothing", row->operand);
    case PARAM:
        return parse_param(text, strlen(text), place, error);
    default:
        return parse_number(row, text, place, error);
    }
}

// ORRERY_SET holds its parameters apart by commas or spaces.
static bool parse_variable(const setting *row, const char *text, settings *values,
                           orr_error *error) {
    if (row->offset != AT(params)) {
        return parse(row, text, values, error);
    }
    for (size_t size; *(text += strspn(text, ", ")); text += size) {
        size = strcspn(text, ", ");
        if (!parse_param(text, size, &values->params, error)) {
            return false;
        }
    }
    return true;
}

// `run` takes no paths from variables: it should not write where a daemon's environment says.
static bool read_variable(command_bit command, const setting *row, settings *values,
                          orr_error *error) {
    if (!(row->commands & command & (row->kind == TEXT ? SERVERS : SERVERS | RUN))) {
        return true;
    }
    char name[64];
    snprintf(name, sizeof name, "ORRERY_%s", row->name);
    for (char *at = name; *at; at++) {
        *at = (char)(*at == '-' ? '_' : toupper(*at));
    }
    const char *text = getenv(name);
    if (!text || !text[0]) {
        return true;
    }
    values->given |= (uint64_t)1 << (row - table);
    return parse_variable(row, text, values, error) || ORR_FAIL_IN(error, "%s", name);
}

static bool fail_unknown(command_bit command, const char *argument, orr_error *error) {
    const char *name = argument + strspn(argument, "-");
    orr_suggestion suggestion = {.wanted = {name, (uint32_t)strcspn(name, "=")}};
    int size = (int)strcspn(argument, "=");
    for (size_t i = 0; i < ORR_COUNT_OF(table); i++) {
        bool named = orr_string_is(suggestion.wanted, table[i].name);
        if (named && !(table[i].commands & command)) {
            return ORR_FAIL(error, ORR_BAD_ARGS, "--%s is not a flag of this command",
                            table[i].name);
        }
        if (named && table[i].kind == SWITCH && argument[size] == '=') {
            return ORR_FAIL(error, ORR_BAD_ARGS, "--%s takes no value", table[i].name);
        }
    }
    suggestion.wanted = (orr_string){argument, (uint32_t)size};
    for (size_t i = 0; i < ORR_COUNT_OF(table); i++) {
        char flag[64];
        snprintf(flag, sizeof flag, "--%s", table[i].name);
        if (table[i].commands & command) {
            orr_consider(&suggestion, flag);
        }
    }
    return ORR_FAIL(error, ORR_BAD_ARGS, "unknown flag %.*s%s", ORR_MIN(size, 80), argument,
                    suggestion.hint);
}

// getopt_long also takes a flag's first letters, which a later flag could make ambiguous.
static bool is_spelt_out(const char *argument, const setting *row) {
    return orr_string_is((orr_string){argument + 2, (uint32_t)strcspn(argument + 2, "=")},
                         row->name);
}

static bool read_argument(command_bit command, int code, const char *argument, settings *values,
                          orr_error *error) {
    if (code == 'h') {
        values->help = true;
        return true;
    }
    if (code == 1 && values->operand && command == TEST) {
        return ORR_PUSH(NULL, &values->test_files, argument) || ORR_FAIL_MEMORY(error);
    }
    if (code == 1 && values->operand && command == DIFF && !values->second_operand) {
        values->second_operand = argument;
        return true;
    }
    if (code == 1) {
        bool first = !values->operand;
        values->operand = argument;
        return first || ORR_FAIL(error, ORR_BAD_ARGS, "unexpected argument \"%.80s\"", argument);
    }
    const setting *row = code >= FIRST_CODE ? &table[code - FIRST_CODE] : NULL;
    if (code == ':') {
        return ORR_FAIL(error, ORR_BAD_ARGS, "%.80s needs a value", argument);
    }
    if (!row || !(row->commands & command) || !is_spelt_out(argument, row)) {
        return fail_unknown(command, argument, error);
    }
    values->given |= (uint64_t)1 << (row - table);
    return parse(row, optarg, values, error) || ORR_FAIL_IN(error, "--%s", row->name);
}

bool cli__read_settings(command_bit command, int count, char **arguments, settings *values,
                        orr_error *error) {
    *values = (settings){.tick = ORR_LAST_TICK};
    struct option options[ORR_COUNT_OF(table) + 2] = {{"help", no_argument, NULL, 'h'}};
    for (size_t i = 0; i < ORR_COUNT_OF(table); i++) {
        const setting *row = &table[i];
        options[i + 1] = (struct option){row->name, row->kind != SWITCH, NULL, FIRST_CODE + (int)i};
        if ((row->fallback && !parse(row, row->fallback, values, error)) ||
            !read_variable(command, row, values, error)) {
            return false;
        }
    }
    optind = 0; // has getopt start afresh, in a program that has used it before
    getopt_long(1, arguments, "-:h", options, NULL);
    for (int at = 1; at < count; at = optind) {
        int code = getopt_long(count, arguments, "-:h", options, NULL);
        if (code == -1) {
            break;
        }
        if (!read_argument(command, code, arguments[at], values, error)) {
            return false;
        }
    }
    for (; optind < count; optind++) {
        if (!read_argument(command, 1, arguments[optind], values, error)) {
            return false;
        }
    }
    return true;
}

static void free_params(param_list *params) {
    for (size_t i = 0; i < params->count; i++) {
        free((void *)params->items[i].name);
    }
    ORR_FREE_ARRAY(NULL, params);
}

void cli__free_settings(settings *values) {
    free_params(&values->sweeps);
    free_params(&values->params);
    ORR_FREE_ARRAY(NULL, &values->test_files);
}

bool cli__was_given(const settings *values, const char *name) {
    for (size_t i = 0; i < ORR_COUNT_OF(table); i++) {
        if (strcmp(table[i].name, name) == 0) {
            return values->given >> i & 1;
        }
    }
    return false;
}

void cli__print_flags(FILE *out, command_bit command) {
    for (const setting *row = table; row < table + ORR_COUNT_OF(table); row++) {
        if (!(row->commands & command)) {
            continue;
        }
        char flag[64];
        snprintf(flag, sizeof flag, "--%s %s", row->name, row->operand ? row->operand : "");
        fprintf(out, "  %-25s %s", flag, row->help);
        fprintf(out, row->fallback ? " (default: %s)\n" : "\n", row->fallback);
    }
}

#include "options.h"

#include <client/url.h>
#include <support/text.h>

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum {
    KIND_TEXT,
    KIND_WHOLE,
    KIND_REAL,
} flag_kind;

typedef struct {
    const char *name;
    const char *placeholder; // NULL for a flag without a value
    const char *help;
    const char *fallback;
    flag_kind kind;
    uint64_t least;
    uint64_t most;
} flag_desc;

enum {
    WORD = 1, // what getopt_long returns for an argument that is no flag
    FIRST_FLAG = 256,
    MAX_SECONDS = 1000000,
    MAX_BOTS = 100000,
};

static const flag_desc table[FLAG_COUNT] = {
    [FLAG_PLAYER] = {"player", NULL, "join as a player, even with the admin token at hand"},
    [FLAG_GUEST] = {"guest", "SECRET", "join as the player that this secret stands for"},
    [FLAG_ARGS] = {"args", "JSON", "join as a player, with these arguments"},
    [FLAG_INPUT] = {"input", "JSON", "join as a player, and send this input every tick"},
    [FLAG_LIMIT] = {"limit", "N", "show at most this many", NULL, KIND_WHOLE, 0, UINT32_MAX},
    [FLAG_TICKS] = {"ticks", "N", "stop after this many ticks", NULL, KIND_WHOLE, 0, UINT32_MAX},
    [FLAG_SEED] = {"seed", "N", "the world's seed", NULL, KIND_WHOLE, 0, UINT64_MAX},
    [FLAG_SET] = {"set", "KEY=VALUE", "a parameter of the world; repeatable"},
    [FLAG_CLIENTS] = {"clients", "N", "how many bots", "100", KIND_WHOLE, 1, MAX_BOTS},
    [FLAG_SECONDS] = {"seconds", "S", "stop after this long", NULL, KIND_REAL, 0, MAX_SECONDS},
    [FLAG_COMMANDS] = {"commands", "PER_SECOND", "sent by each bot", "1", KIND_REAL, 0, 10000},
    [FLAG_COMMAND] = {"command", "NAME", "which command to send (default: the game's first)"},
    [FLAG_WORLDS] = {"worlds", "N", "spread the bots over this many worlds", "1", KIND_WHOLE, 1,
                     MAX_BOTS},
    [FLAG_MATCH] = {"match", "KEY=VALUE",
                    "ask for a match with this parameter, or '' for any; repeatable"},
    [FLAG_UNTIL_FINISHED] = {"until-finished", NULL, "play until each bot's world has finished"},
    [FLAG_ENCODING] = {"encoding", "NAME", "packed or plain", "packed"},
    [FLAG_CHECK] = {"check", "N", "how many bots verify their replica each second", "0", KIND_WHOLE,
                    0, MAX_BOTS},
    [FLAG_TOKENS] = {"tokens", "FILE", "players' JWTs, one on a line, one for each bot of a world"},
    [FLAG_LOSSY] = {"lossy", NULL, "go ahead even if data is lost"},
    [FLAG_URL] = {"url", "URL", "tcp://, tls://, ws:// or wss://HOST:PORT", ORR_DEFAULT_URL},
    [FLAG_WORLD] = {"world", "NAME", "which of the server's worlds", "main"},
    [FLAG_TOKEN] = {"token", "TOKEN", "a player's JWT, or the admin token"},
    [FLAG_CA_FILE] = {"ca-file", "FILE", "certificates to trust, in place of the system's"},
    [FLAG_TIMEOUT] = {"timeout", "S", "how long to wait for an answer; 0: for ever", "30",
                      KIND_REAL, 0, MAX_SECONDS},
    [FLAG_JSON] = {"json", NULL, "print JSON"},
    [FLAG_HELP] = {"help", NULL, "explain a command"},
    [FLAG_VERSION] = {"version", NULL, "print the version"},
};

bool parse_whole(const char *what, const char *text, uint64_t least, uint64_t most, uint64_t *value,
                 orr_error *error) {
    errno = 0;
    *value = strtoull(text, NULL, 10);
    bool is_digits = text[0] && text[strspn(text, "0123456789")] == '\0';
    return (is_digits && errno == 0 && *value >= least && *value <= most) ||
           FAIL_USAGE(error, "%s is a whole number from %" PRIu64 " to %" PRIu64 ", not \"%.40s\"",
                      what, least, most, text);
}

static bool read_value(const flag_desc *flag, flag_value *value, orr_error *error) {
    char name[32];
    snprintf(name, sizeof name, "--%s", flag->name);
    if (flag->kind == KIND_WHOLE) {
        return parse_whole(name, value->text, flag->least, flag->most, &value->whole, error);
    }
    if (flag->kind == KIND_TEXT) {
        return true;
    }
    char *end;
    value->real = strtod(value->text, &end);
    return (end > value->text && !*end && value->real >= 0 && value->real <= (double)flag->most) ||
           FAIL_USAGE(error, "%s is a number from 0 to %" PRIu64 ", not \"%.40s\"", name,
                      flag->most, value->text);
}

// `argument` is the last one that getopt_long consumed.
static bool refuse_flag(const char *argument, orr_error *error) {
    if (optopt >= FIRST_FLAG) {
        const flag_desc *flag = &table[optopt - FIRST_FLAG];
        return flag->placeholder
                   ? FAIL_USAGE(error, "--%s needs a value: %s", flag->name, flag->placeholder)
                   : FAIL_USAGE(error, "--%s takes no value", flag->name);
    }
    if (optopt != 0) {
        return FAIL_USAGE(error, "unknown flag -%c (flags start with two dashes)", optopt);
    }
    orr_suggestion suggestion = {.wanted = {argument, (uint32_t)strcspn(argument, "=")}};
    for (size_t i = 0; i < FLAG_COUNT; i++) {
        char name[32];
        snprintf(name, sizeof name, "--%s", table[i].name);
        orr_consider(&suggestion, name);
    }
    return FAIL_USAGE(error, "unknown flag %.*s%s", ORR_QUOTED(suggestion.wanted), suggestion.hint);
}

static bool add_word(command_line *line, const char *word, orr_error *error) {
    if (!line->command) {
        line->command = word;
        return true;
    }
    return ORR_PUSH(NULL, &line->words, word) || ORR_FAIL_MEMORY(error);
}

static bool add_flag(command_line *line, int flag, const char *text, orr_error *error) {
    line->flags[flag] = (flag_value){.given = true, .text = text};
    bool is_listed = flag == FLAG_SET || (flag == FLAG_MATCH && text[0]);
    return !is_listed || ORR_PUSH(NULL, &line->settings, text) || ORR_FAIL_MEMORY(error);
}

bool parse_command_line(int count, char **arguments, command_line *line, orr_error *error) {
    struct option known[FLAG_COUNT + 1] = {0};
    for (int i = 0; i < FLAG_COUNT; i++) {
        known[i] =
            (struct option){table[i].name, table[i].placeholder != NULL, NULL, FIRST_FLAG + i};
        line->flags[i].text = table[i].fallback;
    }
    opterr = 0;
    bool is_fine = true;
    for (int found; is_fine && (found = getopt_long(count, arguments, "-h", known, NULL)) != -1;) {
        if (found == WORD) {
            is_fine = add_word(line, optarg, error);
        } else if (found == '?') {
            is_fine = refuse_flag(arguments[optind - 1], error);
        } else {
            is_fine = add_flag(line, found == 'h' ? FLAG_HELP : found - FIRST_FLAG, optarg, error);
        }
    }
    for (int i = optind; is_fine && i < count; i++) { // after a `--`
        is_fine = add_word(line, arguments[i], error);
    }
    for (int i = 0; is_fine && i < FLAG_COUNT; i++) {
        is_fine = !line->flags[i].text || read_value(&table[i], &line->flags[i], error);
    }
    return is_fine;
}

void free_command_line(command_line *line) {
    ORR_FREE_ARRAY(NULL, &line->words);
    ORR_FREE_ARRAY(NULL, &line->settings);
}

bool check_flags(const command_line *line, flag_set allowed, orr_error *error) {
    for (int i = 0; i < FLAG_COUNT; i++) {
        if (line->flags[i].given && !((allowed | COMMON_FLAGS) >> i & 1)) {
            return FAIL_USAGE(error, "%s does not take --%s", line->command, table[i].name);
        }
    }
    return true;
}

void print_flags(flag_set flags) {
    for (int i = 0; i < FLAG_COUNT; i++) {
        const flag_desc *flag = &table[i];
        if (flags >> i & 1) {
            int width = printf("  --%s %s", flag->name, flag->placeholder ? flag->placeholder : "");
            printf("%*s%s", 26 - width, "", flag->help);
            if (flag->fallback) {
                printf(" (default: %s)", flag->fallback);
            }
            putchar('\n');
        }
    }
}

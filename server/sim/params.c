// A game's parameters. They are kept as text, which is how flags give them and files store them.
#include "state.h"

#include <support/text.h>

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char text[256];
} word_list;

static void add_word(word_list *list, const char *word) {
    size_t used = strlen(list->text);
    snprintf(list->text + used, sizeof list->text - used, "%s%s", used ? ", " : "", word);
}

ORR_PRINTF(2, 3) static void refuse(orr_sim *sim, const char *format, ...) {
    orr_error error;
    va_list arguments;
    va_start(arguments, format);
    orr_set_error_list(&error, ORR_BAD_ARGS, format, arguments);
    va_end(arguments);
    if (sim->param_error.code == ORR_OK && sim->caught.code == ORR_OK) {
        sim->param_error = error;
    }
    sim__fail(sim, ORR_BAD_ARGS, "%s", error.message);
}

void sim__keep_given_params(orr_sim *sim) {
    for (size_t i = 0; i < sim->declaring->param_count; i++) {
        const orr_param *given = &sim->declaring->params[i];
        orr_param kept = {sim__text(sim, given->name), sim__text(sim, given->value)};
        if (kept.name && kept.value && !ORR_PUSH(NULL, &sim->given_params, kept)) {
            sim__fail(sim, ORR_NO_MEMORY, "out of memory");
        }
    }
}

// The last that was given, or else the fallback.
static const char *declare(orr_sim *sim, const char *name, const char *fallback) {
    if (!sim__is_declaring(sim, "a parameter")) {
        return fallback;
    }
    const char *value = fallback;
    for (size_t i = 0; i < sim->declaring->param_count; i++) {
        if (strcmp(sim->declaring->params[i].name, name) == 0) {
            value = sim->declaring->params[i].value;
        }
    }
    orr_param param = {sim__text(sim, name), sim__text(sim, value)};
    if (sim->params.count == ORR_MAX_PARAMS) {
        sim__fail(sim, ORR_TOO_LARGE, "a game has at most %d parameters", ORR_MAX_PARAMS);
    } else if (param.name && param.value && !ORR_PUSH(NULL, &sim->params, param)) {
        sim__fail(sim, ORR_NO_MEMORY, "out of memory");
    }
    return param.value ? param.value : fallback;
}

static bool parse_number(const char *text, double *number) {
    char *end;
    *number = strtod(text, &end);
    return end != text && *end == '\0';
}

int64_t orr_integer_param(orr_sim *sim, const char *name, int64_t fallback, int64_t min,
                          int64_t max) {
    char fallback_text[32];
    snprintf(fallback_text, sizeof fallback_text, "%" PRId64, fallback);
    const char *text = declare(sim, name, fallback_text);
    char *end;
    errno = 0;
    int64_t value = strtoll(text, &end, 10);
    if (end == text || *end != '\0' || errno || value < min || value > max) {
        refuse(sim,
               "parameter \"%s\" must be a whole number from %" PRId64 " to %" PRId64
               ", not \"%.80s\"",
               name, min, max, text);
        return fallback;
    }
    return value;
}

double orr_number_param(orr_sim *sim, const char *name, double fallback, double min, double max) {
    char fallback_text[32];
    double value;
    snprintf(fallback_text, sizeof fallback_text, "%.15g", fallback);
    if (parse_number(fallback_text, &value) && value != fallback) {
        snprintf(fallback_text, sizeof fallback_text, "%.17g", fallback);
    }
    const char *text = declare(sim, name, fallback_text);
    if (!parse_number(text, &value) || !(value >= min && value <= max)) {
        refuse(sim, "parameter \"%s\" must be a number from %.15g to %.15g, not \"%.80s\"", name,
               min, max, text);
        return fallback;
    }
    return value;
}

bool orr_bool_param(orr_sim *sim, const char *name, bool fallback) {
    static const char *const words[] = {"false", "true", "0", "1", "no", "yes", "off", "on"};
    const char *text = declare(sim, name, words[fallback]);
    for (size_t i = 0; i < ORR_COUNT_OF(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            return i % 2;
        }
    }
    refuse(sim, "parameter \"%s\" must be true or false, not \"%.80s\"", name, text);
    return fallback;
}

// A file's header gives back only what is printable, and a restored world must get the same text.
static bool is_one_line(const char *text) {
    size_t size = strlen(text);
    char *shown = strdup(text);
    if (shown) {
        orr_make_printable(shown, size);
    }
    bool same = shown && strcmp(shown, text) == 0;
    free(shown);
    return same;
}

const char *orr_text_param(orr_sim *sim, const char *name, const char *fallback) {
    const char *text = declare(sim, name, fallback ? fallback : "");
    if (!is_one_line(text)) {
        refuse(sim, "parameter \"%s\" must be UTF-8 with no control characters, not \"%.80s\"",
               name, text);
    }
    return text;
}

uint32_t orr_choice_param(orr_sim *sim, const char *name, const char *const *words) {
    const char *text = declare(sim, name, words[0]);
    word_list valid = {0};
    for (uint32_t i = 0; words[i]; i++) {
        if (strcmp(words[i], text) == 0) {
            return i;
        }
        add_word(&valid, words[i]);
    }
    refuse(sim, "parameter \"%s\" must be one of %s, not \"%.80s\"", name, valid.text, text);
    return 0;
}

void sim__check_params(orr_sim *sim) {
    for (size_t i = sim->declaring->inherited_count; i < sim->declaring->param_count; i++) {
        const char *name = sim->declaring->params[i].name;
        orr_suggestion suggestion = {.wanted = orr_text(name)};
        word_list valid = {0};
        bool known = false;
        for (size_t j = 0; j < sim->params.count; j++) {
            known |= strcmp(sim->params.items[j].name, name) == 0;
            orr_consider(&suggestion, sim->params.items[j].name);
            add_word(&valid, sim->params.items[j].name);
        }
        if (!known) {
            refuse(sim, "unknown parameter \"%.80s\"%s; %s has %s", name, suggestion.hint,
                   sim->game->name, valid.text[0] ? valid.text : "none");
        }
    }
}

const orr_param *orr_sim_params(const orr_sim *sim, size_t *count) {
    *count = sim->params.count;
    return sim->params.items;
}

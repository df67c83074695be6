#include "state.h"

#include <support/text.h>

#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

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
    if (sim->params.error.code == ORR_OK && sim->errors.caught.code == ORR_OK) {
        sim->params.error = error;
    }
    sim__fail(sim, ORR_BAD_ARGS, "%s", error.message);
}

// Of several with one name, the last counts. NULL if there is none.
static const orr_param *find_param(const orr_param *params, size_t count, const char *name) {
    for (size_t i = count; i-- > 0;) {
        if (strcmp(params[i].name, name) == 0) {
            return &params[i];
        }
    }
    return NULL;
}

void sim__keep_given_params(orr_sim *sim) {
    const orr_param *params = sim->declaring->params;
    size_t count = sim->declaring->param_count;
    for (const orr_param *given = params; given && given < params + count; given++) {
        if (find_param(params, count, given->name) != given) {
            continue;
        }
        orr_param kept = {sim__text(sim, given->name), sim__text(sim, given->value)};
        if (sim->params.given.count == ORR_MAX_PARAMS) {
            refuse(sim, "a world has at most %d parameters set", ORR_MAX_PARAMS);
        } else if (kept.name && kept.value) {
            sim__check_memory(sim, ORR_PUSH(NULL, &sim->params.given, kept));
        }
    }
}

// Returns the value that was given, or else the former default, or else the fallback.
static const char *declare(orr_sim *sim, const char *name, orr_param_range range,
                           const char *fallback) {
    if (!sim__is_declaring(sim, "a parameter")) {
        return fallback;
    }
    const orr_sim_desc *desc = sim->declaring;
    const orr_param *found = find_param(desc->params, desc->param_count, name);
    found = found ? found : find_param(desc->defaults, desc->default_count, name);
    const char *value = found ? found->value : fallback;
    orr_param param = {sim__text(sim, name), sim__text(sim, value)};
    if (sim->params.declared.count == ORR_MAX_PARAMS) {
        sim__fail(sim, ORR_TOO_LARGE, "a game has at most %d parameters", ORR_MAX_PARAMS);
    } else if (param.name && param.value) {
        sim__check_memory(sim, ORR_PUSH(NULL, &sim->params.ranges, range) &&
                                   ORR_PUSH(NULL, &sim->params.declared, param));
    }
    return param.value ? param.value : fallback;
}

static bool parse_number(const char *text, double *number) {
    char *end;
    *number = strtod(text, &end);
    return end != text && *end == '\0';
}

static bool parse_integer(const char *text, int64_t *integer) {
    char *end;
    errno = 0;
    *integer = strtoll(text, &end, 10);
    return end != text && *end == '\0' && !errno;
}

static bool parse_bool(const char *text, bool *flag) {
    static const char *const words[] = {"false", "true", "0", "1", "no", "yes", "off", "on"};
    for (size_t i = 0; i < ORR_COUNT_OF(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *flag = i % 2;
            return true;
        }
    }
    return false;
}

orr_datum orr_parse_param(orr_datum_kind kind, const char *text) {
    orr_datum value = {kind};
    bool parsed = (kind == ORR_DATUM_INTEGER && parse_integer(text, &value.integer)) ||
                  (kind == ORR_DATUM_NUMBER && parse_number(text, &value.number)) ||
                  (kind == ORR_DATUM_BOOL && parse_bool(text, &value.boolean));
    return parsed ? value : (orr_datum){ORR_DATUM_STRING, .string = orr_text(text)};
}

static orr_float_text format_bound(const orr_datum *bound) {
    orr_float_text out = {""};
    if (bound->kind == ORR_DATUM_INTEGER) {
        snprintf(out.text, sizeof out.text, "%" PRId64, bound->integer);
    } else if (bound->kind == ORR_DATUM_NUMBER) {
        snprintf(out.text, sizeof out.text, "%.15g", bound->number);
    }
    return out;
}

static void refuse_number(orr_sim *sim, const char *name, const orr_param_range *range,
                          const char *text) {
    bool has_min = range->min.kind != ORR_DATUM_NIL;
    bool has_max = range->max.kind != ORR_DATUM_NIL;
    const char *before_min = !has_min ? "" : has_max ? " from " : " of at least ";
    const char *before_max = !has_max ? "" : has_min ? " to " : " of at most ";
    refuse(sim, "parameter \"%s\" must be a %snumber%s%s%s%s, not \"%.80s\"", name,
           range->kind == ORR_DATUM_INTEGER ? "whole " : "", before_min,
           format_bound(&range->min).text, before_max, format_bound(&range->max).text, text);
}

int64_t orr_integer_param(orr_sim *sim, const char *name, int64_t fallback, int64_t min,
                          int64_t max) {
    char fallback_text[32];
    snprintf(fallback_text, sizeof fallback_text, "%" PRId64, fallback);
    orr_param_range range = {
        ORR_DATUM_INTEGER,
        {min > INT64_MIN ? ORR_DATUM_INTEGER : ORR_DATUM_NIL, .integer = min},
        {max < INT64_MAX ? ORR_DATUM_INTEGER : ORR_DATUM_NIL, .integer = max},
    };
    const char *text = declare(sim, name, range, fallback_text);
    int64_t value;
    if (!parse_integer(text, &value) || value < min || value > max) {
        refuse_number(sim, name, &range, text);
        return fallback;
    }
    return value;
}

double orr_number_param(orr_sim *sim, const char *name, double fallback, double min, double max) {
    double value;
    orr_float_text fallback_text = orr_format_float(fallback, false);
    orr_param_range range = {
        ORR_DATUM_NUMBER,
        {min > -DBL_MAX ? ORR_DATUM_NUMBER : ORR_DATUM_NIL, .number = min},
        {max < DBL_MAX ? ORR_DATUM_NUMBER : ORR_DATUM_NIL, .number = max},
    };
    const char *text = declare(sim, name, range, fallback_text.text);
    if (!parse_number(text, &value) || !(value >= min && value <= max)) {
        refuse_number(sim, name, &range, text);
        return fallback;
    }
    return value;
}

bool orr_bool_param(orr_sim *sim, const char *name, bool fallback) {
    const char *text =
        declare(sim, name, (orr_param_range){ORR_DATUM_BOOL}, fallback ? "true" : "false");
    bool value = fallback;
    if (!parse_bool(text, &value)) {
        refuse(sim, "parameter \"%s\" must be true or false, not \"%.80s\"", name, text);
    }
    return value;
}

// A file's header gives back only what is printable, and a restored world must get the same text.
static bool is_one_line(orr_sim *sim, const char *text) {
    char *shown = sim__text(sim, text);
    if (shown) {
        orr_make_printable(shown, strlen(text));
    }
    return shown && strcmp(shown, text) == 0;
}

const char *orr_text_param(orr_sim *sim, const char *name, const char *fallback) {
    const char *text =
        declare(sim, name, (orr_param_range){ORR_DATUM_STRING}, fallback ? fallback : "");
    if (!is_one_line(sim, text)) {
        refuse(sim, "parameter \"%s\" must be UTF-8 with no control characters, not \"%.80s\"",
               name, text);
    }
    return text;
}

static orr_datum copy_choices(orr_sim *sim, const char *const *words) {
    uint32_t count = 0;
    while (words[count]) {
        count++;
    }
    orr_datum *items = sim->declaring ? orr_sim_memory(sim, count * sizeof *items) : NULL;
    for (uint32_t i = 0; items && i < count; i++) {
        const char *word = sim__text(sim, words[i]);
        items[i] = (orr_datum){ORR_DATUM_STRING, .string = orr_text(word ? word : "")};
    }
    return (orr_datum){ORR_DATUM_LIST, .list = {items, items ? count : 0}};
}

uint32_t orr_choice_param(orr_sim *sim, const char *name, const char *const *words) {
    orr_param_range range = {ORR_DATUM_STRING, .choices = copy_choices(sim, words)};
    const char *text = declare(sim, name, range, words[0]);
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
        for (size_t j = 0; j < sim->params.declared.count; j++) {
            known |= strcmp(sim->params.declared.items[j].name, name) == 0;
            orr_consider(&suggestion, sim->params.declared.items[j].name);
            add_word(&valid, sim->params.declared.items[j].name);
        }
        if (!known) {
            refuse(sim, "unknown parameter \"%.80s\"%s; %s has %s", name, suggestion.hint,
                   sim->game->name, valid.text[0] ? valid.text : "none");
        }
    }
}

const orr_param *orr_sim_params(const orr_sim *sim, size_t *count) {
    *count = sim->params.declared.count;
    return sim->params.declared.items;
}

void orr_report_changed_params(const orr_sim *sim, const orr_param *former, size_t count,
                               const orr_load_desc *how) {
    for (size_t i = 0; how->on_difference && i < sim->params.declared.count; i++) {
        const orr_param *param = &sim->params.declared.items[i];
        const orr_param *before = find_param(former, count, param->name);
        if (before && strcmp(before->value, param->value) != 0) {
            orr_error text;
            orr_set_error(&text, ORR_OK, "parameter \"%s\" was %.80s, and is now %.80s",
                          param->name, before->value, param->value);
            how->on_difference(&(orr_difference){param->name, .message = text.message},
                               how->context);
        }
    }
}

const orr_param_range *orr_range_of_param(const orr_sim *sim, size_t index) {
    ORR_ASSERT(index < sim->params.declared.count && index < sim->params.ranges.count);
    return &sim->params.ranges.items[index];
}

orr_datum orr_param_value(const orr_sim *sim, size_t index) {
    orr_datum_kind kind = orr_range_of_param(sim, index)->kind;
    return orr_parse_param(kind, sim->params.declared.items[index].value);
}

static void offer(orr_sim *sim, const char *name) {
    orr_suggestion suggestion = {.wanted = orr_text(name)};
    for (size_t i = 0; i < sim->params.declared.count; i++) {
        const orr_param *param = &sim->params.declared.items[i];
        if (strcmp(param->name, name) == 0) {
            orr_member member = {orr_text(param->name), orr_param_value(sim, i)};
            sim__check_memory(sim, ORR_PUSH(NULL, &sim->params.offer, member));
            return;
        }
        orr_consider(&suggestion, param->name);
    }
    sim__fail(sim, ORR_MISUSE,
              "matches cannot offer \"%.80s\": no such parameter is declared yet%s", name,
              suggestion.hint);
}

void orr_offer_matches(orr_sim *sim, const char *const *params) {
    if (sim__is_declaring(sim, "matches")) {
        sim->params.offers_matches = true;
        sim->params.offer.count = 0;
        for (; params && *params; params++) {
            offer(sim, *params);
        }
    }
}

orr_datum *orr_copy_offer(const orr_sim *sim) {
    orr_datum map = {ORR_DATUM_MAP,
                     .map = {sim->params.offer.items, (uint32_t)sim->params.offer.count}};
    return orr_copy_datum(sim->params.offers_matches ? &map : &(orr_datum){ORR_DATUM_NIL});
}

void sim__free_params(sim__params *params) {
    ORR_FREE_ARRAY(NULL, &params->given);
    ORR_FREE_ARRAY(NULL, &params->declared);
    ORR_FREE_ARRAY(NULL, &params->ranges);
    ORR_FREE_ARRAY(NULL, &params->offer);
}

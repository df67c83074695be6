// query    = [choice {"," choice}]
// choice   = term {"|" term}
// term     = {modifier} (name | "(" name "," target ")")
// modifier = "!" | "?" | "const" | "changed" | "parent" | "singleton" | "each"
// target   = "*" | id | name
#include "types/type.h"

#include <support/errors.h>
#include <support/terms.h>
#include <support/text.h>

#include <orrery/relation.h>

typedef struct {
    orr_string text;
    uint32_t at;
    orr_error *error;
} parser;

static bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

static bool is_space(char character) {
    return character == ' ' || (character >= '\t' && character <= '\r');
}

// Skips spaces.
static bool at_end(parser *from) {
    while (from->at < from->text.size && is_space(from->text.text[from->at])) {
        from->at++;
    }
    return from->at == from->text.size;
}

static bool take(parser *from, char wanted) {
    bool found = !at_end(from) && from->text.text[from->at] == wanted;
    from->at += found;
    return found;
}

// The word is empty if something else comes next.
static orr_string take_word(parser *from) {
    if (at_end(from)) {
        return (orr_string){0};
    }
    uint32_t start = from->at;
    while (from->at < from->text.size && orr__is_word_character(from->text.text[from->at])) {
        from->at++;
    }
    return (orr_string){from->text.text + start, from->at - start};
}

// A word that ends its term is a component's name, not a keyword.
static bool take_keyword(parser *from, const char *keyword) {
    parser ahead = *from;
    if (!take(&(parser){from->text, from->at}, keyword[0]) ||
        !orr_string_is(take_word(&ahead), keyword) || at_end(&ahead) || take(&ahead, ',') ||
        take(&ahead, '|')) {
        return false;
    }
    *from = ahead;
    return true;
}

static bool expected(parser *from, const char *what) {
    if (at_end(from)) {
        return ORR_FAIL(from->error, ORR_BAD_ARGS, "expected %s at the end of the query", what);
    }
    orr_string rest = {from->text.text + from->at, from->text.size - from->at};
    return ORR_FAIL(from->error, ORR_BAD_ARGS, "expected %s at column %u of the query: \"%.*s\"",
                    what, from->at + 1, ORR_QUOTED(rest));
}

static bool parse_name(parser *from, orr_string *name) {
    *name = take_word(from);
    return name->size > 0 || expected(from, "a component's name");
}

static bool parse_target(parser *from, orr_term *term) {
    if (take(from, '*')) {
        term->target = ORR_ANY;
        return true;
    }
    orr_string word = take_word(from);
    if (word.size == 0) {
        return expected(from, "*, an id or a component's name");
    }
    if (!is_digit(word.text[0])) {
        term->target_name = word;
        return true;
    }
    for (uint32_t i = 0; i < word.size; i++) {
        term->target = term->target * 10 + (orr_entity)(word.text[i] - '0');
        if (!is_digit(word.text[i]) || term->target == 0 || term->target >> 53) {
            return ORR_FAIL(from->error, ORR_BAD_ARGS,
                            "\"%.*s\" is not an id: ids are from 1 to 2^53 - 1", ORR_QUOTED(word));
        }
    }
    return true;
}

static void parse_modifiers(parser *from, orr_term *term) {
    for (;;) {
        if (term->kind == ORR_WITH && take(from, '!')) {
            term->kind = ORR_WITHOUT;
        } else if (term->kind == ORR_WITH && take(from, '?')) {
            term->kind = ORR_OPTIONAL;
        } else if (!term->read_only && take_keyword(from, "const")) {
            term->read_only = true;
        } else if (!term->changed && take_keyword(from, "changed")) {
            term->changed = true;
        } else if (!term->each && take_keyword(from, "each")) {
            term->each = true;
        } else if (!term->source && take_keyword(from, "parent")) {
            term->source = ORR_FROM_PARENT;
        } else if (!term->source && take_keyword(from, "singleton")) {
            term->source = ORR_FROM_SINGLETON;
        } else {
            return;
        }
    }
}

static bool parse_term(parser *from, orr_term *term) {
    *term = (orr_term){0};
    parse_modifiers(from, term);
    term->pair = take(from, '(');
    if (!parse_name(from, &term->name)) {
        return false;
    }
    return !term->pair ||
           ((take(from, ',') || expected(from, "a comma and a target")) &&
            parse_target(from, term) && (take(from, ')') || expected(from, "\")\"")));
}

static bool check_modifiers(const orr_term *term, orr_error *error) {
    if ((term->changed || term->each) && term->kind != ORR_WITH) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "\"%s %.*s\" cannot take ! or ?",
                        term->changed ? "changed" : "each", ORR_QUOTED(term->name));
    }
    if (term->each && term->target != ORR_ANY) {
        return ORR_FAIL(error, ORR_BAD_ARGS,
                        "\"each\" goes through all of a relation's pairs: write \"each (%.*s, *)\"",
                        ORR_QUOTED(term->name));
    }
    return true;
}

static bool make_alternative(orr_term *term, uint32_t group, orr_error *error) {
    if (term->kind != ORR_WITH || term->source || term->changed || term->each ||
        (term->pair && term->target != ORR_ANY)) {
        return ORR_FAIL(error, ORR_BAD_ARGS,
                        "beside |, \"%.*s\" can take no modifier but const, and no target but *",
                        ORR_QUOTED(term->name));
    }
    term->kind = ORR_OPTIONAL;
    term->group = group;
    return true;
}

static bool parse_choice(parser *from, orr_terms *terms) {
    uint32_t first = terms->count;
    do {
        if (terms->count == ORR_MAX_TERMS) {
            return ORR_FAIL(from->error, ORR_BAD_ARGS, "a query has at most %d terms",
                            ORR_MAX_TERMS);
        }
        orr_term *term = &terms->items[terms->count++];
        if (!parse_term(from, term) || !check_modifiers(term, from->error)) {
            return false;
        }
    } while (take(from, '|'));
    for (uint32_t i = first; terms->count - first > 1 && i < terms->count; i++) {
        if (!make_alternative(&terms->items[i], first + 1, from->error)) {
            return false;
        }
    }
    return true;
}

static bool rules_out(const orr_term *excluded, const orr_term *required) {
    if (excluded->kind != ORR_WITHOUT || required->kind != ORR_WITH ||
        excluded->source != required->source || !orr_same_string(excluded->name, required->name)) {
        return false;
    }
    return !excluded->pair || excluded->target == ORR_ANY ||
           (excluded->target == required->target &&
            orr_same_string(excluded->target_name, required->target_name));
}

static bool check_consistent(const orr_terms *terms, orr_error *error) {
    for (uint32_t i = 0; i < terms->count; i++) {
        for (uint32_t j = 0; j < terms->count; j++) {
            if (rules_out(&terms->items[i], &terms->items[j])) {
                return ORR_FAIL(error, ORR_BAD_ARGS,
                                "the query both requires and excludes \"%.*s\"",
                                ORR_QUOTED(terms->items[i].name));
            }
            if (i != j && terms->items[i].each && terms->items[j].each) {
                return ORR_FAIL(error, ORR_BAD_ARGS, "a query has at most one \"each\"");
            }
        }
    }
    return true;
}

bool orr_parse_terms(orr_string text, orr_terms *terms, orr_error *error) {
    parser from = {.text = text, .error = error};
    terms->count = 0;
    if (text.size > ORR_MAX_QUERY_BYTES) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "a query has at most %d bytes, not %u",
                        ORR_MAX_QUERY_BYTES, text.size);
    }
    if (at_end(&from)) {
        return true;
    }
    do {
        if (!parse_choice(&from, terms)) {
            return false;
        }
    } while (take(&from, ','));
    return (at_end(&from) || expected(&from, "a comma")) && check_consistent(terms, error);
}

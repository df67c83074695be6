// Building the identifiers of generated code from a game's names.
#pragma once

#include <orrery/type.h>

#include <ctype.h>
#include <string.h>

// Room for the game's name, a kind, a type's whole spelling, and as many `_` as can be needed.
typedef struct {
    char text[(2 * ORR_MAX_TYPE_DEPTH + 4) * ORR_MAX_NAME_BYTES];
} identifier;

static inline void append(identifier *name, const char *text) {
    strncat(name->text, text, sizeof name->text - strlen(name->text) - 1);
}

static inline identifier joined(const char *start, const char *middle, const char *end) {
    identifier name = {0};
    append(&name, start);
    append(&name, middle);
    append(&name, end);
    return name;
}

// `names` has a space before and after each.
static inline bool is_among(const char *names, const char *name) {
    return strstr(names, joined(" ", name, " ").text) != NULL;
}

// `wolf-sheep` gives `WolfSheep`.
static inline identifier pascal_case(const char *name) {
    identifier out = {0};
    bool starts_word = true;
    for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
        if (isalnum(*at) && strlen(out.text) < ORR_MAX_NAME_BYTES) {
            append(&out, (char[]){(char)(starts_word ? toupper(*at) : *at), 0});
        }
        starts_word = !isalnum(*at);
    }
    return out;
}

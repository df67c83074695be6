// Checking text from outside, guessing what a misspelt name meant, and printing floats.
#pragma once

#include <orrery/type.h>

// Returns how many of the leading bytes are valid UTF-8.
size_t orr_utf8_prefix(const char *text, size_t size);

// Counts the code points of valid UTF-8.
uint32_t orr_character_count(orr_string text);

// Replaces control characters and invalid UTF-8 with `?`, so that the text is one harmless line.
void orr_make_printable(char *text, size_t size);

bool orr_is_name(orr_string text);
bool orr_string_is(orr_string text, const char *other);
bool orr_same_string(orr_string a, orr_string b);

// Gives the arguments of "%.*s", cut to a length that suits a message.
#define ORR_QUOTED(string)                                                                         \
    (int)((string).size < 80 ? (string).size : 80), (string).text ? (string).text : ""

// Start with `{.wanted = name}`, consider each valid name, then print `hint`.
typedef struct {
    orr_string wanted;
    uint32_t best_distance;
    char hint[ORR_MAX_NAME_BYTES + 24]; // empty, or ` (did you mean "Velocity"?)`
} orr_suggestion;

void orr_consider(orr_suggestion *suggestion, const char *candidate);

typedef struct {
    char text[32];
} orr_float_text;

// Prints the fewest digits that read back as the same f32 or f64. A NaN has no sign, which would
// differ between processors.
orr_float_text orr_format_float(double value, bool is_f32);

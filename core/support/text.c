#include <support/memory.h>
#include <support/text.h>

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

orr_string orr_text(const char *text) {
    size_t size = text ? strlen(text) : 0;
    return (orr_string){text, (uint32_t)ORR_MIN(size, UINT32_MAX)};
}

// Returns the length of the character at `bytes`, or 0 if it is not valid.
static size_t character_size(const uint8_t *bytes, size_t available) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (bytes[0] < 0x80) {
        return 1;
    }
    size_t size = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8 || size > available) {
        return 0;
    }
    uint32_t point = bytes[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80) {
            return 0;
        }
        point = point << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = point >= 0xd800 && point <= 0xdfff;
    return point < smallest[size] || point > 0x10ffff || surrogate ? 0 : size;
}

size_t orr_utf8_prefix(const char *text, size_t size) {
    size_t valid = 0;
    while (valid < size) {
        size_t next = character_size((const uint8_t *)text + valid, size - valid);
        if (next == 0) {
            break;
        }
        valid += next;
    }
    return valid;
}

uint32_t orr_character_count(orr_string text) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < text.size; i++) {
        count += ((uint8_t)text.text[i] & 0xc0) != 0x80;
    }
    return count;
}

void orr_make_printable(char *text, size_t size) {
    for (size_t at = 0; at < size;) {
        const uint8_t *bytes = (const uint8_t *)text + at;
        size_t next = character_size(bytes, size - at);
        bool c1_control = next == 2 && bytes[0] == 0xc2 && bytes[1] < 0xa0;
        if (next == 0 || bytes[0] < ' ' || bytes[0] == 0x7f || c1_control) {
            text[at] = '?';
            next = 1;
        }
        at += next;
    }
}

// <ctype.h> is avoided, since its answers depend on the locale.
static int lower_case(char character) {
    return character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character;
}

bool orr_is_name(orr_string text) {
    for (uint32_t i = 0; i < text.size; i++) {
        int character = lower_case(text.text[i]);
        bool letter = (character >= 'a' && character <= 'z') || character == '_';
        bool digit = character >= '0' && character <= '9';
        if (!letter && !(digit && i > 0)) {
            return false;
        }
    }
    return text.size > 0 && text.size <= ORR_MAX_NAME_BYTES;
}

bool orr_same_string(orr_string a, orr_string b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.text, b.text, a.size) == 0);
}

bool orr_string_is(orr_string text, const char *other) {
    if (text.size == 0 || text.text[0] != other[0]) { // Most names differ at once.
        return text.size == 0 && other[0] == '\0';
    }
    return strlen(other) == text.size && memcmp(text.text, other, text.size) == 0;
}

// Returns the Levenshtein distance, ignoring case. Both texts are at most ORR_MAX_NAME_BYTES long.
static uint32_t edit_distance(orr_string a, orr_string b) {
    uint32_t row[ORR_MAX_NAME_BYTES + 1];
    for (uint32_t j = 0; j < ORR_COUNT_OF(row); j++) {
        row[j] = j;
    }
    for (uint32_t i = 0; i < a.size; i++) {
        uint32_t diagonal = row[0]++;
        for (uint32_t j = 0; j < b.size; j++) {
            uint32_t replace = diagonal + (lower_case(a.text[i]) != lower_case(b.text[j]));
            uint32_t insert_or_delete = ORR_MIN(row[j], row[j + 1]) + 1;
            diagonal = row[j + 1];
            row[j + 1] = ORR_MIN(replace, insert_or_delete);
        }
    }
    return row[b.size];
}

void orr_consider(orr_suggestion *suggestion, const char *candidate) {
    orr_string name = orr_text(candidate);
    if (suggestion->wanted.size > ORR_MAX_NAME_BYTES || name.size > ORR_MAX_NAME_BYTES) {
        return;
    }
    uint32_t distance = edit_distance(suggestion->wanted, name);
    bool plausible = distance <= ORR_MIN(name.size / 2, 3);
    if (plausible && (!suggestion->hint[0] || distance < suggestion->best_distance)) {
        suggestion->best_distance = distance;
        snprintf(suggestion->hint, sizeof suggestion->hint, " (did you mean \"%s\"?)", candidate);
    }
}

orr_float_text orr_format_float(double value, bool is_f32) {
    orr_float_text out = {"nan"};
    for (int digits = is_f32 ? FLT_DIG : DBL_DIG; !isnan(value) && digits <= DBL_DECIMAL_DIG;
         digits++) {
        snprintf(out.text, sizeof out.text, "%.*g", digits, value);
        if (is_f32 ? strtof(out.text, NULL) == (float)value : strtod(out.text, NULL) == value) {
            break;
        }
    }
    return out;
}

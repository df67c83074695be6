#include "random_args.h"

#include <client/limits.h>
#include <protocol/pack.h>
#include <support/values.h>

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum {
    USUAL_TEXT_BYTES = 3,
};

typedef struct {
    double min;
    double max;
} range;

// What the type holds, and a double holds exactly.
static range range_of(orr_scalar scalar) {
    if (scalar == ORR_F32 || scalar == ORR_F64) {
        return (range){-FLT_MAX, FLT_MAX};
    }
    bool is_signed = scalar <= ORR_I64;
    double end = fmin(exp2(8.0 * orr_scalar_size(scalar) - is_signed), 0x1p53);
    return (range){is_signed ? -end : 0, end - 1};
}

// A side that has no limit lies as far from the other as in the usual range.
static range choose_range(orr_scalar scalar, orr_field_limit limit, range usual) {
    double width = usual.max - usual.min;
    range held = range_of(scalar);
    double min = isfinite(limit.min) ? limit.min : fmin(usual.min, limit.max - width);
    double max = isfinite(limit.max) ? limit.max : fmax(usual.max, limit.min + width);
    return (range){fmax(min, held.min), fmin(max, held.max)};
}

static uint32_t choose_length(orr_field_limit limit, uint64_t usual) {
    uint64_t length = usual < limit.min_length ? limit.min_length : usual;
    return (uint32_t)fmin(fmin((double)length, (double)limit.max_length), ORR_MAX_TEXT_BYTES);
}

static void pack_random_text(orr_buffer *out, orr_scalar scalar, uint32_t size, unsigned *seed) {
    char *text = malloc((size_t)size + 1);
    out->failed |= !text;
    for (uint32_t i = 0; text && i < size; i++) {
        text[i] = (char)('a' + rand_r(seed) % 26);
    }
    if (text && scalar == ORR_STRING) {
        orr_pack_string(out, (orr_string){text, size});
    } else if (text) {
        orr_pack_binary(out, text, size);
    }
    free(text);
}

static void pack_random_item(orr_buffer *out, const orr_field *field, orr_field_limit limit,
                             unsigned *seed) {
    double share = rand_r(seed) / (RAND_MAX + 1.0);
    if (field->scalar == ORR_BOOL) {
        orr_pack_bool(out, share < 0.5);
    } else if (field->scalar == ORR_ENTITY) {
        orr_pack_unsigned(out, 0);
    } else if (field->scalar == ORR_STRING || field->scalar == ORR_BYTES) {
        bool is_limited = field->shape != ORR_LIST;
        uint32_t size = is_limited ? choose_length(limit, USUAL_TEXT_BYTES) : USUAL_TEXT_BYTES;
        pack_random_text(out, field->scalar, size, seed);
    } else if (field->scalar == ORR_F32 || field->scalar == ORR_F64) {
        range chosen = choose_range(field->scalar, limit, (range){-1, 1});
        orr_pack_double(out, fmin(chosen.min + share * (chosen.max - chosen.min), chosen.max));
    } else {
        range chosen = choose_range(field->scalar, limit, (range){0, 9});
        double count = floor(chosen.max) - ceil(chosen.min) + 1;
        orr_pack_signed(out, (int64_t)fmin(ceil(chosen.min) + floor(share * count), 0x1p62));
    }
}

void pack_random_args(orr_buffer *out, const orr_type *type, const msgpack_object *declaration,
                      unsigned *seed) {
    orr_pack_map(out, type->field_count);
    for (uint32_t i = 0; i < type->field_count; i++) {
        const orr_field *field = &type->fields[i];
        orr_field_limit limit = orr_limit_of(declaration, field);
        uint32_t count = field->shape == ORR_LIST ? choose_length(limit, 1) : field->count;
        orr_pack_text(out, field->name);
        if (field->shape != ORR_SINGLE) {
            orr_pack_array(out, count);
        }
        for (uint32_t item = 0; item < count; item++) {
            pack_random_item(out, field, limit, seed);
        }
    }
}

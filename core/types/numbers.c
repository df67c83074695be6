#include "types/numbers.h"

#include "types/type.h"

#include <support/floats.h>
#include <support/memory.h>

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "integers are resized by their low bytes");

// Holds every i64 and u64, and the sum of any two.
typedef __int128 wide;

static bool is_signed(orr_scalar scalar) {
    return scalar >= ORR_I8 && scalar <= ORR_I64;
}

static wide greatest(orr_scalar scalar) {
    return scalar == ORR_BOOL ? 1
                              : ((wide)1 << (orr_scalar_size(scalar) * 8 - is_signed(scalar))) - 1;
}

static wide least(orr_scalar scalar) {
    return is_signed(scalar) ? -greatest(scalar) - 1 : 0;
}

static wide read_integer(orr_scalar scalar, const void *place) {
    wide value = 0;
    memcpy(&value, place, orr_scalar_size(scalar));
    return value > greatest(scalar) ? value + 2 * least(scalar) : value;
}

static double read_float(orr_scalar scalar, const void *place) {
    return scalar == ORR_F32 ? *(const float *)place : *(const double *)place;
}

static void write_float(orr_scalar scalar, void *place, double value) {
    if (scalar == ORR_F32) {
        *(float *)place = (float)value;
    } else {
        *(double *)place = value;
    }
}

#define MERGED(merge, a, b)                                                                        \
    ((merge) == ORR_MERGE_SUM   ? (a) + (b)                                                        \
     : (merge) == ORR_MERGE_MIN ? ORR_MIN(a, b)                                                    \
                                : ORR_MAX(a, b))

void orr__merge_number(orr_scalar scalar, orr_merge merge, void *folded, const void *next) {
    if (orr__is_float(scalar)) {
        double a = read_float(scalar, folded);
        double b = read_float(scalar, next);
        write_float(scalar, folded, MERGED(merge, a, b));
        return;
    }
    wide a = read_integer(scalar, folded);
    wide b = read_integer(scalar, next);
    wide merged = MERGED(merge, a, b);
    merged = ORR_MAX(least(scalar), ORR_MIN(merged, greatest(scalar)));
    memcpy(folded, &merged, orr_scalar_size(scalar));
}

static bool convert_integer(orr_scalar scalar, void *place, wide value) {
    if (orr__is_float(scalar)) {
        write_float(scalar, place, (double)value);
        return (wide)read_float(scalar, place) == value;
    }
    if (value < least(scalar) || value > greatest(scalar)) {
        return false;
    }
    memcpy(place, &value, orr_scalar_size(scalar));
    return true;
}

bool orr__convert_number(orr_scalar to_scalar, void *to, orr_scalar from_scalar, const void *from) {
    if (!orr__is_float(from_scalar)) {
        return convert_integer(to_scalar, to, read_integer(from_scalar, from));
    }
    double value = read_float(from_scalar, from);
    if (!orr__is_float(to_scalar)) {
        return fabs(value) <= 0x1p64 && convert_integer(to_scalar, to, (wide)round(value)) &&
               value == round(value);
    }
    if (to_scalar == ORR_F32 && isfinite(value) && fabs(value) > FLT_MAX) {
        return false;
    }
    write_float(to_scalar, to, value);
    return isnan(value) || read_float(to_scalar, to) == value;
}

void orr__print_number(char *text, size_t size, orr_scalar scalar, const void *number) {
    if (orr__is_float(scalar)) {
        snprintf(text, size, "%s",
                 orr_format_float(read_float(scalar, number), scalar == ORR_F32).text);
    } else if (is_signed(scalar)) {
        snprintf(text, size, "%" PRId64, (int64_t)read_integer(scalar, number));
    } else {
        snprintf(text, size, "%" PRIu64, (uint64_t)read_integer(scalar, number));
    }
}

#include "schema/codes.h"

#include <support/values.h>

static uint64_t quantize_f64(uint64_t bits, double step) {
    double value;
    memcpy(&value, &bits, sizeof value);
    double scaled = value / step;
    if (fabs(scaled) < 0x1p52) {
        return (uint64_t)llrint(scaled);
    }
    uint64_t magnitude = bits & INT64_MAX;
    return bits >> 63 ? 0U - magnitude : magnitude;
}

uint64_t orr_to_code(orr_scalar scalar, const void *item, double step) {
    uint64_t bits = 0;
    memcpy(&bits, item, orr_scalar_size(scalar));
    switch (scalar) {
    case ORR_BOOL:
        return bits != 0;
    case ORR_I8:
        return (uint64_t)(int8_t)bits & UINT32_MAX;
    case ORR_I16:
        return (uint64_t)(int16_t)bits & UINT32_MAX;
    case ORR_F32:
        return step > 0 ? orr_quantize_f32((uint32_t)bits, step) : bits;
    case ORR_F64:
        return step > 0 ? quantize_f64(bits, step) : bits;
    default:
        return bits;
    }
}

static uint32_t restore_f32(uint32_t code, double step) {
    uint32_t sign = code & 1U << 31;
    uint32_t magnitude = sign ? 0U - code : code;
    if (magnitude > 1U << 26) {
        return sign | magnitude;
    }
    float value = (float)((int32_t)code * step);
    memcpy(&code, &value, sizeof code);
    return code;
}

static uint64_t restore_f64(uint64_t code, double step) {
    uint64_t sign = code & (uint64_t)1 << 63;
    uint64_t magnitude = sign ? 0U - code : code;
    if (magnitude > (uint64_t)1 << 52) {
        return sign | magnitude;
    }
    return orr_double_bits((double)(int64_t)code * step);
}

void orr_from_code(orr_scalar scalar, uint64_t code, double step, void *item) {
    if (scalar == ORR_BOOL) {
        code = code != 0;
    } else if (scalar == ORR_F32 && step > 0) {
        code = restore_f32((uint32_t)code, step);
    } else if (scalar == ORR_F64 && step > 0) {
        code = restore_f64(code, step);
    }
    memcpy(item, &code, orr_scalar_size(scalar));
}

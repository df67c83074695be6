#include "random_args.h"

#include <protocol/pack.h>

#include <stdlib.h>

static void pack_random_scalar(orr_buffer *out, orr_scalar scalar, unsigned *seed) {
    int draw = rand_r(seed);
    switch (scalar) {
    case ORR_BOOL:
        orr_pack_bool(out, draw % 2);
        break;
    case ORR_F32:
    case ORR_F64:
        orr_pack_float(out, (float)(draw % 2001 - 1000) / 1000);
        break;
    case ORR_ENTITY:
        orr_pack_unsigned(out, 0);
        break;
    case ORR_STRING:
        orr_pack_text(out, "bot");
        break;
    case ORR_BYTES:
        orr_pack_binary(out, &draw, sizeof draw);
        break;
    default:
        orr_pack_signed(out, draw % 10);
    }
}

void pack_random_args(orr_buffer *out, const orr_type *command, unsigned *seed) {
    orr_pack_map(out, command->field_count);
    for (uint32_t i = 0; i < command->field_count; i++) {
        const orr_field *field = &command->fields[i];
        orr_pack_text(out, field->name);
        if (field->shape != ORR_SINGLE) {
            orr_pack_array(out, field->count);
        }
        for (uint32_t item = 0; item < field->count; item++) {
            pack_random_scalar(out, field->scalar, seed);
        }
    }
}

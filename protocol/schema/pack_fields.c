#include "schema/pack_fields.h"
#include "schema/codes.h"

#include <orrery/relation.h>
#include <protocol/pack.h>
#include <support/storage.h>
#include <support/values.h>

void orr_pack_code(orr_buffer *out, orr_scalar scalar, uint64_t code, double step) {
    float narrow;
    double wide;
    switch (scalar) {
    case ORR_BOOL:
        orr_pack_bool(out, code != 0);
        break;
    case ORR_I8:
    case ORR_I16:
    case ORR_I32:
        orr_pack_signed(out, (int32_t)code);
        break;
    case ORR_I64:
        orr_pack_signed(out, (int64_t)code);
        break;
    case ORR_F32:
        orr_from_code(scalar, code, step, &narrow);
        orr_pack_float(out, narrow);
        break;
    case ORR_F64:
        orr_from_code(scalar, code, step, &wide);
        orr_pack_double(out, wide);
        break;
    default:
        orr_pack_unsigned(out, code);
    }
}

static void pack_scalar(orr_buffer *out, orr_scalar scalar, const void *item, double step) {
    if (scalar == ORR_STRING) {
        orr_pack_string(out, *(const orr_string *)item);
    } else if (scalar == ORR_BYTES) {
        const orr_bytes *bytes = item;
        orr_pack_binary(out, bytes->data, bytes->size);
    } else {
        orr_pack_code(out, scalar, orr_to_code(scalar, item, step), step);
    }
}

void orr_pack_field(orr_buffer *out, const orr_field *field, const void *value, double step) {
    orr_list items = orr_field_items(field, value);
    size_t item_size = orr_scalar_size(field->scalar);
    if (field->shape != ORR_SINGLE) {
        orr_pack_array(out, items.count);
    }
    for (uint32_t i = 0; i < items.count; i++) {
        pack_scalar(out, field->scalar, (const char *)items.items + i * item_size, step);
    }
}

void orr_pack_fields(orr_buffer *out, const orr_type *type, const void *value, double step) {
    orr_pack_map(out, type->field_count);
    for (uint32_t i = 0; i < type->field_count; i++) {
        orr_pack_text(out, type->fields[i].name);
        orr_pack_field(out, &type->fields[i], value, step);
    }
}

void orr_pack_pairs(orr_buffer *out, orr_world *world, orr_entity holder, uint32_t relation,
                    double step) {
    const orr_type *type = orr_describe(world, relation)->type;
    size_t scratch = orr_scratch_position(world);
    orr_entities targets = orr_targets(world, holder, relation);
    out->failed |= targets.count == 0; // a holder has a pair, so the list did not fit in memory
    orr_pack_array(out, targets.count);
    for (uint32_t i = 0; i < targets.count; i++) {
        orr_component component = orr_target_component(targets.ids[i]);
        orr_pack_array(out, 2);
        if (component) {
            orr_pack_text(out, orr_describe(world, component)->type->name);
        } else {
            orr_pack_unsigned(out, targets.ids[i]);
        }
        orr_pack_fields(out, type, orr_get_pair(world, holder, relation, targets.ids[i]), step);
    }
    orr_rewind_scratch(world, scratch);
}

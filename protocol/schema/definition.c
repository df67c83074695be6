#include <protocol/definition.h>
#include <protocol/fields.h>
#include <protocol/pack.h>
#include <support/errors.h>
#include <support/memory.h>
#include <support/text.h>
#include <support/values.h>

#include <math.h>

static const struct {
    const char *name;
    size_t offset;
} flags[] = {
    {"relation", offsetof(orr_component_desc, relation)},
    {"exclusive", offsetof(orr_component_desc, exclusive)},
    {"cascade", offsetof(orr_component_desc, cascade)},
    {"one_frame", offsetof(orr_component_desc, one_frame)},
    {"counted", offsetof(orr_component_desc, counted)},
    {"transient", offsetof(orr_component_desc, transient)},
    {"spatial", offsetof(orr_component_desc, spatial)},
    {"extent", offsetof(orr_component_desc, extent)},
};

static const char *const other_options[] = {"defaults", "merge", "replicate", "step", "base"};

// In the order of orr_replicate and orr_merge.
static const char *const replicate_names[] = {"all", "owner", "none", NULL};
static const char *const merge_names[] = {"last", "sum", "min", "max", NULL};

void orr_pack_field_list(orr_buffer *out, const orr_type *type) {
    orr_pack_array(out, type->field_count);
    for (uint32_t i = 0; i < type->field_count; i++) {
        orr_pack_array(out, 2);
        orr_pack_text(out, type->fields[i].name);
        orr_pack_text(out, type->fields[i].type);
    }
}

// The fields whose defaults are not those of their own types.
static orr_field_mask fields_with_defaults(const orr_type *type, orr_buffer *out) {
    char *usual = calloc(1, (size_t)type->size + 1);
    orr_field_mask fields = 0;
    for (uint32_t i = 0; usual && i < type->field_count; i++) {
        orr_reset(type->fields[i].form, usual + type->fields[i].offset);
        fields |= (orr_field_mask)!orr_same_field(&type->fields[i], type->defaults, usual) << i;
    }
    out->failed |= !usual;
    free(usual);
    return fields;
}

// This and the next return how many keys they wrote.
static size_t put_defaults(orr_buffer *out, const orr_type *type) {
    orr_field_mask fields = fields_with_defaults(type, out);
    if (fields) {
        orr_pack_text(out, "defaults");
        orr_pack_map(out, (size_t)__builtin_popcountll(fields));
    }
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (fields >> i & 1) {
            orr_pack_text(out, type->fields[i].name);
            orr_pack_field(out, &type->fields[i], type->defaults, 0);
        }
    }
    return fields != 0;
}

static size_t put_merges(orr_buffer *out, const orr_type *type) {
    size_t count = 0;
    for (uint32_t i = 0; i < type->field_count; i++) {
        count += type->fields[i].merge != ORR_MERGE_LAST;
    }
    if (count) {
        orr_pack_text(out, "merge");
        orr_pack_map(out, count);
    }
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (type->fields[i].merge != ORR_MERGE_LAST) {
            orr_put_text(out, type->fields[i].name, merge_names[type->fields[i].merge]);
        }
    }
    return count > 0;
}

void orr_pack_options(orr_buffer *out, const orr_world *world, const orr_component_info *info) {
    const orr_component_desc *options = &info->options;
    orr_buffer entries = {0};
    size_t count = put_defaults(&entries, info->type);
    count += put_merges(&entries, info->type);
    for (size_t i = 0; i < ORR_COUNT_OF(flags); i++) {
        if (*(const bool *)((const char *)options + flags[i].offset)) {
            orr_put_bool(&entries, flags[i].name, true);
            count++;
        }
    }
    if (options->replicate != ORR_REPLICATE_ALL) {
        orr_put_text(&entries, "replicate", replicate_names[options->replicate]);
        count++;
    }
    if (options->step > 0) {
        orr_put_double(&entries, "step", options->step);
        count++;
    }
    if (options->base) {
        orr_put_text(&entries, "base", orr_describe(world, options->base)->type->name);
        count++;
    }
    orr_pack_map(out, count);
    orr_pack_buffer(out, &entries);
    orr_buffer_free(&entries);
}

static void pack_limit(orr_buffer *out, const orr_arg_limit *limit) {
    bool has_range = limit->min != 0 || limit->max != 0;
    const struct {
        const char *name;
        double value;
        bool given;
    } bounds[] = {
        {"min", limit->min, has_range && isfinite(limit->min)},
        {"max", limit->max, has_range && isfinite(limit->max)},
        {"min_length", limit->min_length, limit->min_length > 0},
        {"max_length", limit->max_length, limit->max_length > 0},
        {"min_characters", limit->min_characters, limit->min_characters > 0},
        {"max_characters", limit->max_characters, limit->max_characters > 0},
    };
    size_t count = 0;
    for (size_t i = 0; i < ORR_COUNT_OF(bounds); i++) {
        count += bounds[i].given;
    }
    orr_pack_text(out, limit->name);
    orr_pack_map(out, count);
    for (size_t i = 0; i < ORR_COUNT_OF(bounds); i++) {
        double value = bounds[i].value;
        if (bounds[i].given && value == trunc(value) && fabs(value) < 0x1p53) {
            orr_pack_text(out, bounds[i].name);
            orr_pack_signed(out, (int64_t)value);
        } else if (bounds[i].given) {
            orr_put_double(out, bounds[i].name, value);
        }
    }
}

size_t orr_put_limits(orr_buffer *out, const orr_arg_limit *limits) {
    size_t count = 0;
    while (limits && limits[count].name) {
        count++;
    }
    if (count > 0) {
        orr_pack_text(out, "limits");
        orr_pack_map(out, count);
    }
    for (size_t i = 0; i < count; i++) {
        pack_limit(out, &limits[i]);
    }
    return count > 0;
}

void orr_put_named_type(orr_buffer *out, const orr_form *form) {
    orr_buffer entries = {0};
    size_t count = 1;
    orr_pack_text(&entries, form->type ? "fields" : "enum");
    if (form->type) {
        orr_pack_field_list(&entries, form->type);
        count += put_defaults(&entries, form->type);
        count += orr_put_limits(&entries, form->limits);
    } else {
        orr_pack_array(&entries, form->count);
        for (uint32_t i = 0; i < form->count; i++) {
            orr_pack_text(&entries, form->members[i].name);
        }
    }
    orr_pack_text(out, form->name);
    orr_pack_map(out, count);
    orr_pack_buffer(out, &entries);
    orr_buffer_free(&entries);
}

static bool read_word(msgpack_zone *zone, const msgpack_object *object, const char *what,
                      const char **word, orr_error *error) {
    orr_string text = orr_as_string(object);
    if (!text.text || memchr(text.text, 0, text.size)) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "expected %s, got %s", what,
                        orr_describe_object(object).text);
    }
    *word = orr_zone_text(zone, text);
    return *word || ORR_FAIL_MEMORY(error);
}

static bool read_field_descs(msgpack_zone *zone, const msgpack_object *fields,
                             orr_field_desc **descs, orr_error *error) {
    bool is_map = orr_is(fields, MSGPACK_OBJECT_MAP);
    if (fields && !is_map && !orr_is(fields, MSGPACK_OBJECT_ARRAY)) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "expected a map of fields to types, got %s",
                        orr_describe_object(fields).text);
    }
    uint32_t count = is_map ? orr_key_count(fields) : orr_item_count(fields);
    *descs = orr_zone_allocate(zone, ((size_t)count + 1) * sizeof **descs);
    if (!*descs) {
        return ORR_FAIL_MEMORY(error);
    }
    for (uint32_t i = 0; fields && i < count; i++) {
        const msgpack_object *pair = orr_get_item(fields, i);
        const msgpack_object *name = is_map ? &fields->via.map.ptr[i].key : orr_get_item(pair, 0);
        const msgpack_object *type = is_map ? &fields->via.map.ptr[i].val : orr_get_item(pair, 1);
        if (!read_word(zone, name, "a field's name", &(*descs)[i].name, error) ||
            !read_word(zone, type, "a type such as \"f32\"", &(*descs)[i].type, error)) {
            return false;
        }
    }
    return true;
}

// The index of the word, or -1.
static int choose(const msgpack_object *object, const char *const *words) {
    for (int i = 0; words[i]; i++) {
        if (orr_is_text(object, words[i])) {
            return i;
        }
    }
    return -1;
}

static bool bad_option(const char *name, const char *wanted, const msgpack_object *value,
                       orr_error *error) {
    return ORR_FAIL(error, ORR_BAD_ARGS, "option \"%s\": expected %s, got %s", name, wanted,
                    orr_describe_object(value).text);
}

static bool check_option_name(const msgpack_object *name, orr_error *error) {
    orr_suggestion suggestion = {.wanted = orr_as_string(name)};
    for (size_t i = 0; i < ORR_COUNT_OF(flags) + ORR_COUNT_OF(other_options); i++) {
        const char *known =
            i < ORR_COUNT_OF(flags) ? flags[i].name : other_options[i - ORR_COUNT_OF(flags)];
        if (orr_is_text(name, known)) {
            return true;
        }
        orr_consider(&suggestion, known);
    }
    return ORR_FAIL(error, ORR_BAD_ARGS, "unknown option %s%s", orr_describe_object(name).text,
                    suggestion.hint);
}

static bool read_simple_options(const msgpack_object *options, orr_definition *definition,
                                orr_error *error) {
    orr_component_desc *desc = &definition->desc;
    for (size_t i = 0; i < ORR_COUNT_OF(flags); i++) {
        const msgpack_object *flag = orr_get_key(options, flags[i].name);
        if (flag && !orr_is(flag, MSGPACK_OBJECT_BOOLEAN)) {
            return bad_option(flags[i].name, "true or false", flag, error);
        }
        *(bool *)((char *)desc + flags[i].offset) = orr_is_true(flag);
    }
    const msgpack_object *replicate = orr_get_key(options, "replicate");
    int audience = replicate ? choose(replicate, replicate_names) : ORR_REPLICATE_ALL;
    if (audience < 0) {
        return bad_option("replicate", "\"all\", \"owner\" or \"none\"", replicate, error);
    }
    desc->replicate = (orr_replicate)audience;
    const msgpack_object *step = orr_get_key(options, "step");
    if (step && !(orr_as_double(step, &desc->step) && desc->step >= 1e-30 && desc->step <= 1e30)) {
        return bad_option("step", "a number from 1e-30 to 1e30", step, error);
    }
    const msgpack_object *base = orr_get_key(options, "base");
    definition->base = orr_as_string(base);
    return !base || definition->base.text || bad_option("base", "a component's name", base, error);
}

// `merge` is one word for every field, or a map from fields to words.
static bool read_merges(const orr_type *type, const msgpack_object *merge, orr_field_desc *fields,
                        orr_error *error) {
    bool by_field = orr_is(merge, MSGPACK_OBJECT_MAP);
    for (uint32_t i = 0; i < (by_field ? orr_key_count(merge) : ORR_MAX(type->field_count, 1));
         i++) {
        const msgpack_object *word = by_field ? &merge->via.map.ptr[i].val : merge;
        int rule = choose(word, merge_names);
        if (rule < 0) {
            return bad_option("merge", "\"sum\", \"min\" or \"max\"", word, error);
        }
        const orr_field *field =
            by_field ? orr_field_named(type, &merge->via.map.ptr[i].key, error) : NULL;
        if (by_field && !field) {
            return ORR_FAIL_IN(error, "option \"merge\"");
        }
        fields[field ? field - type->fields : i].merge = (orr_merge)rule;
    }
    return true;
}

// `merge` and `defaults` name fields, so reading them takes a draft of the type.
static bool read_field_options(const orr_type_set *types, msgpack_zone *zone,
                               const msgpack_object *options, bool strict, orr_field_desc *fields,
                               orr_component_desc *desc, orr_error *error) {
    orr_type *type = orr_create_type_in(types, NULL, desc->name, fields, NULL, error);
    if (!type) {
        return false;
    }
    const msgpack_object *merge = orr_get_key(options, "merge");
    const msgpack_object *defaults = orr_get_key(options, "defaults");
    bool valid = !merge || read_merges(type, merge, fields, error);
    if (valid && defaults) {
        orr_value_reader reader = {.zone = zone, .any_float = !strict};
        desc->defaults = orr_read_fields(&reader, type, defaults, NULL, error);
        valid = desc->defaults || ORR_FAIL_IN(error, "option \"defaults\"");
    }
    orr_destroy_type(NULL, type);
    return valid;
}

bool orr_read_definition(const orr_type_set *types, msgpack_zone *zone, const msgpack_object *name,
                         const msgpack_object *fields, const msgpack_object *options, bool strict,
                         orr_definition *definition, orr_error *error) {
    *definition = (orr_definition){0};
    orr_field_desc *descs = NULL;
    if (!read_word(zone, name, "a component's name", &definition->desc.name, error) ||
        !read_field_descs(zone, fields, &descs, error)) {
        return false;
    }
    definition->desc.fields = descs[0].name ? descs : NULL;
    if (options && !orr_is(options, MSGPACK_OBJECT_MAP)) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "expected a map of options, got %s",
                        orr_describe_object(options).text);
    }
    for (uint32_t i = 0; strict && options && i < orr_key_count(options); i++) {
        if (!check_option_name(&options->via.map.ptr[i].key, error)) {
            return false;
        }
    }
    return read_simple_options(options, definition, error) &&
           read_field_options(types, zone, options, strict, descs, &definition->desc, error);
}

static bool read_members(msgpack_zone *zone, const msgpack_object *list, orr_enum_desc *desc,
                         orr_error *error) {
    uint32_t count = orr_item_count(list);
    orr_member_desc *members = orr_zone_allocate(zone, ((size_t)count + 1) * sizeof *members);
    bool read = members || ORR_FAIL_MEMORY(error);
    for (uint32_t i = 0; read && i < count; i++) {
        read = read_word(zone, orr_get_item(list, i), "a member's name", &members[i].name, error);
    }
    desc->members = members;
    return read;
}

static uint32_t length_in(const msgpack_object *bounds, const char *key) {
    uint64_t length = 0;
    orr_as_unsigned(orr_get_key(bounds, key), &length);
    return (uint32_t)ORR_MIN(length, UINT32_MAX);
}

orr_arg_limit orr_read_limit(const msgpack_object *bounds) {
    orr_arg_limit limit = {
        .min = -INFINITY,
        .max = INFINITY,
        .min_length = length_in(bounds, "min_length"),
        .max_length = length_in(bounds, "max_length"),
        .min_characters = length_in(bounds, "min_characters"),
        .max_characters = length_in(bounds, "max_characters"),
    };
    orr_as_double(orr_get_key(bounds, "min"), &limit.min);
    orr_as_double(orr_get_key(bounds, "max"), &limit.max);
    return limit;
}

static bool read_limits(msgpack_zone *zone, const msgpack_object *map, orr_struct_desc *desc,
                        orr_error *error) {
    uint32_t count = orr_key_count(map);
    orr_arg_limit *limits = orr_zone_allocate(zone, ((size_t)count + 1) * sizeof *limits);
    bool read = limits || ORR_FAIL_MEMORY(error);
    for (uint32_t i = 0; read && i < count; i++) {
        const msgpack_object *bounds = &map->via.map.ptr[i].val;
        limits[i] = orr_read_limit(bounds);
        if (!orr_get_key(bounds, "min") && !orr_get_key(bounds, "max")) {
            limits[i].min = limits[i].max = 0; // In a declaration, this means no range.
        }
        read = read_word(zone, &map->via.map.ptr[i].key, "a field's name", &limits[i].name, error);
    }
    desc->limits = count > 0 ? limits : NULL;
    return read;
}

bool orr_read_named_type(const orr_type_set *types, msgpack_zone *zone, const msgpack_object *name,
                         const msgpack_object *body, orr_named_type *named, orr_error *error) {
    const msgpack_object *members = orr_get_key(body, "enum");
    *named = (orr_named_type){.is_enum = members != NULL};
    if (members) {
        return read_word(zone, name, "an enum's name", &named->enum_desc.name, error) &&
               read_members(zone, members, &named->enum_desc, error);
    }
    // A struct's `defaults` lie in its body as a component's do in its options.
    orr_definition definition;
    if (!orr_read_definition(types, zone, name, orr_get_key(body, "fields"), body, false,
                             &definition, error)) {
        return false;
    }
    named->struct_desc = (orr_struct_desc){definition.desc.name, definition.desc.fields,
                                           .defaults = definition.desc.defaults};
    return read_limits(zone, orr_get_key(body, "limits"), &named->struct_desc, error);
}

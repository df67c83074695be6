#include <host/sim_options.h>
#include <support/errors.h>

#include <stdio.h>
#include <string.h>

static const char *param_text(msgpack_zone *zone, const msgpack_object *value) {
    char number[32];
    if (orr_is(value, MSGPACK_OBJECT_STR)) {
        return orr_zone_text(zone, orr_as_string(value));
    }
    if (orr_is(value, MSGPACK_OBJECT_FLOAT32) || orr_is(value, MSGPACK_OBJECT_FLOAT64)) {
        snprintf(number, sizeof number, "%.17g", value->via.f64);
        return orr_zone_text(zone, orr_text(number));
    }
    if (orr_is(value, MSGPACK_OBJECT_BOOLEAN)) {
        return value->via.boolean ? "true" : "false";
    }
    return orr_zone_text(zone, orr_text(orr_describe_object(value).text));
}

static bool is_whole_text(const msgpack_object *object) {
    orr_string text = orr_as_string(object);
    return text.text && !memchr(text.text, '\0', text.size);
}

// A value of any other kind would become a text that its sender never meant.
static bool check_param(const msgpack_object_kv *entry, orr_error *error) {
    if (!is_whole_text(&entry->key)) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "a parameter's name must be text with no NUL, not %s",
                        orr_describe_object(&entry->key).text);
    }
    return is_whole_text(&entry->val) || orr_is(&entry->val, MSGPACK_OBJECT_BOOLEAN) ||
           orr_as_double(&entry->val, &(double){0}) ||
           ORR_FAIL(error, ORR_BAD_ARGS,
                    "parameter %s must be a number, true, false or text with no NUL, not %s",
                    orr_describe_object(&entry->key).text, orr_describe_object(&entry->val).text);
}

bool orr_read_param_map(const msgpack_object *given, const char *key, msgpack_zone *zone,
                        orr_sim_desc *desc, orr_error *error) {
    uint32_t count = orr_key_count(given);
    if ((given && !orr_is(given, MSGPACK_OBJECT_MAP)) || count > ORR_MAX_PARAMS) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "\"%s\" must be a map of at most %d parameters", key,
                        ORR_MAX_PARAMS);
    }
    for (uint32_t i = 0; given && i < count; i++) {
        if (!check_param(&given->via.map.ptr[i], error)) {
            return false;
        }
    }
    orr_param *params = orr_zone_allocate(zone, (desc->param_count + count) * sizeof *params);
    size_t kept_count = 0;
    for (size_t i = 0; params && i < desc->param_count; i++) {
        params[kept_count] = desc->params[i];
        kept_count += !orr_get_key(given, desc->params[i].name);
    }
    desc->inherited_count = desc->param_count = kept_count;
    for (uint32_t i = 0; params && given && i < count; i++) {
        const msgpack_object_kv *entry = &given->via.map.ptr[i];
        orr_param param = {param_text(zone, &entry->key), param_text(zone, &entry->val)};
        params[desc->param_count++] = param;
        params = param.name && param.value ? params : NULL;
    }
    desc->params = params;
    return params || ORR_FAIL_MEMORY(error);
}

bool orr_read_params(const orr_request *request, const char *key, orr_sim_desc *desc,
                     orr_error *error) {
    return orr_read_param_map(orr_request_key(request, key), key, request->body.zone, desc, error);
}

bool orr_read_switch(const orr_request *request, const char *key, bool *value, orr_error *error) {
    const msgpack_object *given = orr_request_key(request, key);
    if (given && !orr_is(given, MSGPACK_OBJECT_BOOLEAN)) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "\"%s\" must be true or false, not %s", key,
                        orr_describe_object(given).text);
    }
    *value = given ? given->via.boolean : *value;
    return true;
}

bool orr_read_sim_options(const orr_request *request, orr_sim_desc *desc, orr_error *error) {
    const msgpack_object *seed = orr_request_key(request, "seed");
    if (seed && !orr_as_unsigned(seed, &desc->world.seed)) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "\"seed\" must be a whole number, not %s",
                        orr_describe_object(seed).text);
    }
    return orr_read_params(request, "params", desc, error);
}

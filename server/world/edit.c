// An admin's batch of operations, applied as one transaction.
#include <protocol/definition.h>
#include <protocol/pack.h>
#include <sim/accounts.h>
#include <support/engine.h>
#include <support/errors.h>
#include <support/map.h>
#include <support/text.h>
#include <world/inputs.h>
#include <world/players.h>

#include <inttypes.h>
#include <xxhash.h>

enum {
    MAX_DATA_KEYS = 256 // in one operation
};

typedef struct {
    orr_string name;
    orr_entity entity;
} spawned;

typedef struct {
    orr_sim *sim;
    orr_world *world;
    orr_value_reader reader;
    ORR_ARRAY_OF(spawned) spawns;
    orr_map by_name; // a name's hash -> its place in `spawns`, plus 1; collisions take the next key
    ORR_ARRAY_OF(orr_buffer) data; // the entries of each player whose data has been changed
    orr_map data_places;           // client -> its place in `data`, plus 1
    const msgpack_object *operation;
    orr_error *error;
} edit;

// Returns the key that this name has in `by_name`, or the free key that it would get.
static uint64_t key_of(const edit *batch, orr_string name) {
    uint64_t key = XXH3_64bits(name.text, name.size) | 1;
    for (uint64_t place; (place = orr_map_get(&batch->by_name, key)) != 0; key += 2) {
        if (orr_same_string(batch->spawns.items[place - 1].name, name)) {
            break;
        }
    }
    return key;
}

static orr_entity resolve(void *context, orr_string name) {
    const edit *batch = context;
    uint64_t place = orr_map_get(&batch->by_name, key_of(batch, name));
    return place ? batch->spawns.items[place - 1].entity : 0;
}

static const msgpack_object *argument(const edit *batch, uint32_t index) {
    return orr_get_item(batch->operation, index);
}

static bool check(const edit *batch, bool succeeded) {
    if (!succeeded) {
        *batch->error = *orr_last_error(batch->world);
    }
    return succeeded;
}

static bool read_living(const edit *batch, const msgpack_object *object, orr_entity *entity) {
    if (orr_is(object, MSGPACK_OBJECT_MAP)) {
        uint32_t client = orr_read_player(batch->sim, object, batch->error);
        *entity = orr_player_of(batch->sim, client);
        return *entity != 0 && orr_check_editable(batch->sim, client, batch->error);
    }
    return orr_read_entity(&batch->reader, object, entity, batch->error) &&
           ((orr_alive(batch->world, *entity) && !orr_is_internal(batch->world, *entity)) ||
            ORR_FAIL(batch->error, ORR_NO_ENTITY, "there is no entity %" PRIu64, *entity));
}

static bool is_editable(const orr_component_info *info) {
    return info && !info->internal && !info->signal;
}

// Returns 0 on failure.
static orr_component read_component(const edit *batch, const msgpack_object *object) {
    orr_string text = orr_as_string(object);
    char name[ORR_MAX_NAME_BYTES + 1] = {0};
    if (orr_is_name(text)) {
        memcpy(name, text.text, text.size);
    }
    orr_component component = orr_find_component(batch->world, name);
    if (is_editable(orr_describe(batch->world, component))) {
        return component;
    }
    orr_suggestion suggestion = {.wanted = text};
    for (orr_component other = 1; other <= orr_component_count(batch->world); other++) {
        const orr_component_info *info = orr_describe(batch->world, other);
        if (is_editable(info) && batch->reader.outdated && info->options.was &&
            orr_is_text(object, info->options.was)) {
            return other;
        }
        if (is_editable(info)) {
            orr_consider(&suggestion, info->type->name);
        }
    }
    orr_set_error(batch->error, ORR_BAD_ARGS, "unknown component %s%s",
                  orr_describe_object(object).text, suggestion.hint);
    return 0;
}

static bool read_target(const edit *batch, const msgpack_object *object, orr_entity *target) {
    if (!orr_is_name(orr_as_string(object))) {
        return read_living(batch, object, target);
    }
    orr_component component = read_component(batch, object);
    *target = component ? orr_component_target(component) : 0;
    return component != 0;
}

// `target` is 0 for a component that is not a relation.
static bool set_value(const edit *batch, orr_entity entity, orr_component component,
                      orr_entity target, const msgpack_object *fields) {
    const orr_component_info *info = orr_describe(batch->world, component);
    if (info->options.relation != (target != 0)) {
        return ORR_FAIL(batch->error, ORR_BAD_ARGS, "%s is %s", info->type->name,
                        target ? "not a relation; use \"set\"" : "a relation; use \"relate\"");
    }
    orr_field_mask given;
    const void *value = orr_read_fields(&batch->reader, info->type, fields, &given, batch->error);
    if (!value) {
        return false;
    }
    orr_status status =
        target ? orr_relate_fields(batch->world, entity, component, target, value, given)
               : orr_set_fields(batch->world, entity, component, value, given);
    return check(batch, status == ORR_OK);
}

static bool set_pairs(const edit *batch, orr_entity entity, orr_component relation,
                      const msgpack_object *pairs) {
    if (!orr_is(pairs, MSGPACK_OBJECT_ARRAY)) {
        return ORR_FAIL(batch->error, ORR_BAD_ARGS,
                        "%s is a relation: expected [[target, {field: value}]...], got %s",
                        orr_describe(batch->world, relation)->type->name,
                        orr_describe_object(pairs).text);
    }
    for (uint32_t i = 0; i < orr_item_count(pairs); i++) {
        const msgpack_object *pair = orr_get_item(pairs, i);
        orr_entity target;
        if (!read_target(batch, orr_get_item(pair, 0), &target) ||
            !set_value(batch, entity, relation, target, orr_get_item(pair, 1))) {
            return false;
        }
    }
    return true;
}

// A struct's limits are left out, since they are not saved.
static bool is_type_body(const msgpack_object *body) {
    uint32_t count = orr_key_count(body);
    return orr_is(orr_get_key(body, "enum"), MSGPACK_OBJECT_ARRAY)
               ? count == 1
               : orr_get_key(body, "fields") &&
                     count == 1U + (orr_get_key(body, "defaults") != NULL);
}

static bool define_type(const edit *batch, const msgpack_object_kv *entry) {
    orr_named_type named;
    if (!is_type_body(&entry->val)) {
        return ORR_FAIL(batch->error, ORR_BAD_ARGS,
                        "expected {enum: [member...]} or {fields: {field: type}, defaults?}");
    }
    return orr_read_named_type(orr_world_types(batch->world), batch->reader.zone, &entry->key,
                               &entry->val, &named, batch->error) &&
           check(batch,
                 (named.is_enum ? orr_define_enum(batch->world, &named.enum_desc)
                                : orr_define_struct(batch->world, &named.struct_desc)) == ORR_OK);
}

static bool define_types(const edit *batch, const msgpack_object *types) {
    if (types && !orr_is(types, MSGPACK_OBJECT_MAP)) {
        return ORR_FAIL(batch->error, ORR_BAD_ARGS, "expected a map of types, got %s",
                        orr_describe_object(types).text);
    }
    for (uint32_t i = 0; types && i < orr_key_count(types); i++) {
        if (!define_type(batch, &types->via.map.ptr[i])) {
            return ORR_FAIL_IN(batch->error, "type %s",
                               orr_describe_object(&types->via.map.ptr[i].key).text);
        }
    }
    return true;
}

// A world saves only the types that its components use, so any other would not outlast a restart.
static bool check_all_used(const edit *batch, const msgpack_object *types,
                           orr_component component) {
    const orr_type *type = orr_describe(batch->world, component)->type;
    for (uint32_t i = 0; types && i < orr_key_count(types); i++) {
        orr_string name = orr_as_string(&types->via.map.ptr[i].key);
        if (!orr_find_type(orr_types_used_by(type), name)) {
            return ORR_FAIL(batch->error, ORR_BAD_ARGS, "%s has no use for the type \"%.*s\"",
                            type->name, ORR_QUOTED(name));
        }
    }
    return true;
}

static bool define(edit *batch, orr_entity unused) {
    (void)unused;
    orr_definition definition;
    if (!define_types(batch, argument(batch, 4)) ||
        !orr_read_definition(orr_world_types(batch->world), batch->reader.zone, argument(batch, 1),
                             argument(batch, 2), argument(batch, 3), true, &definition,
                             batch->error)) {
        return false;
    }
    if (definition.base.text) {
        definition.desc.base = read_component(batch, orr_get_key(argument(batch, 3), "base"));
    }
    if (definition.base.text && !definition.desc.base) {
        return false;
    }
    orr_component component = orr_define(batch->world, &definition.desc);
    return check(batch, component != 0) && check_all_used(batch, argument(batch, 4), component);
}

static bool spawn_named(edit *batch, orr_entity *entity) {
    orr_string name = orr_as_string(argument(batch, 1));
    if (name.size == 0 || name.text[0] != '$' ||
        orr_utf8_prefix(name.text, name.size) < name.size) {
        return ORR_FAIL(batch->error, ORR_BAD_ARGS, "expected a name such as \"$a\", got %s",
                        orr_describe_object(argument(batch, 1)).text);
    }
    if (resolve(batch, name)) {
        return ORR_FAIL(batch->error, ORR_BAD_ARGS, "two spawns are named \"%.*s\"",
                        ORR_QUOTED(name));
    }
    *entity = orr_spawn(batch->world);
    return check(batch, *entity != 0) &&
           ((ORR_PUSH(NULL, &batch->spawns, (spawned){name, *entity}) &&
             orr_map_put(NULL, &batch->by_name, key_of(batch, name), batch->spawns.count)) ||
            ORR_FAIL_MEMORY(batch->error));
}

static bool spawn(edit *batch, orr_entity entity) {
    const msgpack_object *components = argument(batch, 2);
    if (components && !orr_is(components, MSGPACK_OBJECT_MAP)) {
        return ORR_FAIL(batch->error, ORR_BAD_ARGS, "expected a map of components, got %s",
                        orr_describe_object(components).text);
    }
    bool spawned_well = spawn_named(batch, &entity);
    for (uint32_t i = 0; spawned_well && components && i < orr_key_count(components); i++) {
        const msgpack_object_kv *entry = &components->via.map.ptr[i];
        orr_component component = read_component(batch, &entry->key);
        if (!component) {
            return false;
        }
        spawned_well = orr_describe(batch->world, component)->options.relation
                           ? set_pairs(batch, entity, component, &entry->val)
                           : set_value(batch, entity, component, 0, &entry->val);
    }
    return spawned_well;
}

// A batch reads a player's data once, so no other kind of operation may change that.
static orr_component read_own_component(const edit *batch, orr_entity entity) {
    orr_component component = read_component(batch, argument(batch, 2));
    if (component && orr_is_internal(batch->world, entity) &&
        component == orr_client_data_component(batch->sim)) {
        orr_set_error(batch->error, ORR_BAD_ARGS, "a player's ClientData is changed with \"data\"");
        return 0;
    }
    return component;
}

static bool set(edit *batch, orr_entity entity) {
    orr_component component = read_own_component(batch, entity);
    return component && set_value(batch, entity, component, 0, argument(batch, 3));
}

static bool remove_component(edit *batch, orr_entity entity) {
    orr_component component = read_own_component(batch, entity);
    return component && check(batch, orr_remove(batch->world, entity, component) == ORR_OK);
}

static bool relate(edit *batch, orr_entity entity) {
    orr_component relation = read_component(batch, argument(batch, 2));
    orr_entity target;
    return relation && read_target(batch, argument(batch, 3), &target) &&
           set_value(batch, entity, relation, target, argument(batch, 4));
}

static bool unrelate(edit *batch, orr_entity entity) {
    orr_component relation = read_component(batch, argument(batch, 2));
    orr_entity target = ORR_ANY;
    return relation &&
           (orr_is_text(argument(batch, 3), "*") ||
            read_target(batch, argument(batch, 3), &target)) &&
           check(batch, orr_unrelate(batch->world, entity, relation, target) == ORR_OK);
}

// NULL when out of memory.
static orr_buffer *data_of(edit *batch, uint32_t client, orr_component component) {
    uint64_t place = orr_map_get(&batch->data_places, client);
    if (place) {
        return &batch->data.items[place - 1];
    }
    if (!ORR_PUSH(NULL, &batch->data, (orr_buffer){0}) ||
        !orr_map_put(NULL, &batch->data_places, client, batch->data.count)) {
        return NULL;
    }
    orr_buffer *entries = &batch->data.items[batch->data.count - 1];
    const orr_client_data *old =
        orr_get(batch->world, orr_player_of(batch->sim, client), component);
    if (old) {
        orr_buffer_append(entries, old->entries.data, old->entries.size);
    }
    return entries->failed ? NULL : entries;
}

static bool read_data_value(const msgpack_object *object, orr_datum *value, orr_error *error) {
    *value = (orr_datum){ORR_DATUM_NIL};
    if (object->type == MSGPACK_OBJECT_STR || object->type == MSGPACK_OBJECT_BIN) {
        *value =
            (orr_datum){ORR_DATUM_STRING, .string = {object->via.str.ptr, object->via.str.size}};
    } else if (object->type == MSGPACK_OBJECT_BOOLEAN) {
        *value = (orr_datum){ORR_DATUM_BOOL, .boolean = object->via.boolean};
    } else if (object->type == MSGPACK_OBJECT_FLOAT32 || object->type == MSGPACK_OBJECT_FLOAT64) {
        *value = (orr_datum){ORR_DATUM_NUMBER, .number = object->via.f64};
    } else if (orr_as_signed(object, &value->integer)) {
        value->kind = ORR_DATUM_INTEGER;
    }
    return value->kind != ORR_DATUM_NIL || object->type == MSGPACK_OBJECT_NIL ||
           ORR_FAIL(error, ORR_BAD_ARGS,
                    "expected text, a number of 64 bits, true, false or nil, got %s",
                    orr_describe_object(object).text);
}

static bool append(void *buffer, const void *bytes, size_t size) {
    orr_buffer_append(buffer, bytes, size);
    return true;
}

static bool put_data(const edit *batch, orr_buffer *entries, const msgpack_object_kv *entry) {
    orr_string name = orr_as_string(&entry->key);
    if (!name.text || memchr(name.text, '\0', name.size) ||
        orr_utf8_prefix(name.text, name.size) < name.size) {
        return ORR_FAIL(batch->error, ORR_BAD_ARGS, "a key is text with no NUL, not %s",
                        orr_describe_object(&entry->key).text);
    }
    orr_datum value;
    if (!read_data_value(&entry->val, &value, batch->error)) {
        return ORR_FAIL_IN(batch->error, "%.*s", ORR_QUOTED(name));
    }
    const char *key = orr_zone_text(batch->reader.zone, name);
    orr_buffer changed = {0};
    bool sound = !key || orr_write_data_entries((orr_bytes){entries->data, (uint32_t)entries->size},
                                                key, &value, append, &changed);
    orr_buffer_free(entries);
    *entries = changed;
    if (!key || changed.failed) {
        return ORR_FAIL_MEMORY(batch->error);
    }
    return (sound || ORR_FAIL(batch->error, ORR_BAD_ARGS, "this player's ClientData is damaged")) &&
           (changed.size <= ORR_MAX_CLIENT_DATA_BYTES ||
            ORR_FAIL(batch->error, ORR_BAD_ARGS, "a client's data takes at most 1 MiB"));
}

static bool set_data(edit *batch, orr_entity player) {
    const msgpack_object *values = argument(batch, 2);
    orr_component component = orr_client_data_component(batch->sim);
    if (!component) {
        return ORR_FAIL(batch->error, ORR_BAD_ARGS,
                        "only a Lua game keeps data by key: use \"set\" with a component");
    }
    if (!orr_is(values, MSGPACK_OBJECT_MAP) || orr_key_count(values) > MAX_DATA_KEYS) {
        return ORR_FAIL(batch->error, ORR_BAD_ARGS, "expected a map of at most %d keys, got %s",
                        MAX_DATA_KEYS, orr_describe_object(values).text);
    }
    uint32_t client = orr_read_player(batch->sim, argument(batch, 1), batch->error);
    orr_buffer *entries = data_of(batch, client, component);
    if (!entries) {
        return ORR_FAIL_MEMORY(batch->error);
    }
    for (uint32_t i = 0; i < orr_key_count(values); i++) {
        if (!put_data(batch, entries, &values->via.map.ptr[i])) {
            return false;
        }
    }
    orr_client_data data = {client, {entries->data, (uint32_t)entries->size}};
    return check(batch, orr_set(batch->world, player, component, &data) == ORR_OK);
}

static bool is_present(const edit *batch) {
    return orr_is_present(batch->sim,
                          orr_read_player(batch->sim, argument(batch, 1), batch->error));
}

static bool kick(edit *batch, orr_entity player) {
    const msgpack_object *given = argument(batch, 2);
    if (!is_present(batch)) {
        return ORR_FAIL(batch->error, ORR_BAD_ARGS, "that player is not present");
    }
    if (given && !orr_is(given, MSGPACK_OBJECT_STR)) {
        return ORR_FAIL(batch->error, ORR_BAD_ARGS, "expected a reason as text, got %s",
                        orr_describe_object(given).text);
    }
    const char *reason =
        given ? orr_zone_text(batch->reader.zone, orr_as_string(given)) : "by an admin";
    return (reason || ORR_FAIL_MEMORY(batch->error)) &&
           check(batch, orr_kick(batch->sim, player, reason) == ORR_OK);
}

// Whoever is present is kicked too, so that its data does not stay for as long as it does.
static bool forget(edit *batch, orr_entity player) {
    return (orr_forget(batch->sim, player) == ORR_OK || ORR_FAIL_MEMORY(batch->error)) &&
           (!is_present(batch) ||
            check(batch, orr_kick(batch->sim, player, "forgotten by an admin") == ORR_OK));
}

// Returns NULL on failure.
static const char *read_text(const edit *batch, uint32_t index, const char *what) {
    orr_string text = orr_as_string(argument(batch, index));
    if (!text.text || memchr(text.text, '\0', text.size)) {
        orr_set_error(batch->error, ORR_BAD_ARGS, "expected %s as text, got %s", what,
                      orr_describe_object(argument(batch, index)).text);
        return NULL;
    }
    const char *copy = orr_zone_text(batch->reader.zone, text);
    return copy || ORR_FAIL_MEMORY(batch->error) ? copy : NULL;
}

static bool read_ban(const edit *batch, orr_ban_desc *desc) {
    const msgpack_object *seconds = argument(batch, 3);
    desc->reason = argument(batch, 2) ? read_text(batch, 2, "a reason") : "";
    return desc->reason && (!seconds || orr_as_signed(seconds, &desc->seconds) ||
                            ORR_FAIL(batch->error, ORR_BAD_ARGS, "expected whole seconds, got %s",
                                     orr_describe_object(seconds).text));
}

static bool ask_keeper(edit *batch, orr_entity unused) {
    (void)unused;
    orr_ban_desc desc = {read_text(batch, 1, "an account's name")};
    if (!desc.account || !read_ban(batch, &desc)) {
        return false;
    }
    orr_error *outer = orr_divert_errors(batch->sim, batch->error);
    orr_status status;
    if (orr_is_text(argument(batch, 0), "ban")) {
        status = orr_ban(batch->sim, &desc);
    } else if (orr_is_text(argument(batch, 0), "unban")) {
        status = orr_unban(batch->sim, desc.account);
    } else {
        status = orr_erase_account(batch->sim, desc.account);
    }
    orr_divert_errors(batch->sim, outer);
    return status == ORR_OK;
}

typedef struct {
    const char *name;
    const char *form;
    uint32_t least_count;
    uint32_t most_count;
    bool (*apply)(edit *batch, orr_entity entity);           // `entity` is E or P, or else 0
    orr_status (*call)(orr_world *world, orr_entity entity); // or this is all that it does
} operation_kind;

static const operation_kind kinds[] = {
    {"define", "name, {field: type}, {option: value}?, {Type: {...}}?", 2, 5, define},
    {"spawn", "\"$name\", {Component: value}?", 2, 3, spawn},
    {"set", "E, component, {field: value}?", 3, 4, set},
    {"remove", "E, component", 3, 3, remove_component},
    {"relate", "E, relation, target, {field: value}?", 4, 5, relate},
    {"unrelate", "E, relation, target or \"*\"", 4, 4, unrelate},
    {"disable", "E", 2, 2, .call = orr_disable},
    {"enable", "E", 2, 2, .call = orr_enable},
    {"destroy", "E", 2, 2, .call = orr_destroy},
    {"data", "P, {key: value or nil}", 3, 3, set_data},
    {"kick", "P, reason?", 2, 3, kick},
    {"forget", "P", 2, 2, forget},
    {"ban", "account, reason?, seconds?", 2, 4, ask_keeper},
    {"unban", "account", 2, 2, ask_keeper},
    {"erase", "account", 2, 2, ask_keeper},
};

static bool apply_kind(edit *batch, const operation_kind *kind) {
    uint32_t count = orr_item_count(batch->operation);
    if (count < kind->least_count || count > kind->most_count) {
        return ORR_FAIL(batch->error, ORR_BAD_ARGS, "expected [\"%s\", %s]", kind->name,
                        kind->form);
    }
    orr_entity entity = 0;
    if ((kind->form[0] == 'P' && !orr_read_player(batch->sim, argument(batch, 1), batch->error)) ||
        (strchr("EP", kind->form[0]) && !read_living(batch, argument(batch, 1), &entity))) {
        return false;
    }
    if (kind->apply) {
        return kind->apply(batch, entity);
    }
    return orr_is_internal(batch->world, entity)
               ? ORR_FAIL(batch->error, ORR_BAD_ARGS,
                          "that is not for a player: use \"kick\" or \"forget\"")
               : check(batch, kind->call(batch->world, entity) == ORR_OK);
}

static bool apply_operation(edit *batch, uint32_t index) {
    const msgpack_object *name = argument(batch, 0);
    orr_suggestion suggestion = {.wanted = orr_as_string(name)};
    for (size_t i = 0; i < ORR_COUNT_OF(kinds); i++) {
        if (orr_is_text(name, kinds[i].name)) {
            return apply_kind(batch, &kinds[i]) ||
                   ORR_FAIL_IN(batch->error, "ops[%u] (%s)", index, kinds[i].name);
        }
        orr_consider(&suggestion, kinds[i].name);
    }
    return ORR_FAIL(
        batch->error, ORR_BAD_ARGS,
        "ops[%u]: expected a list that starts with an operation, such as \"set\"; got %s%s", index,
        orr_describe_object(name ? name : batch->operation).text, suggestion.hint);
}

static void free_batch(edit *batch) {
    for (size_t i = 0; i < batch->data.count; i++) {
        orr_buffer_free(&batch->data.items[i]);
    }
    ORR_FREE_ARRAY(NULL, &batch->data);
    ORR_FREE_ARRAY(NULL, &batch->spawns);
    orr_map_free(NULL, &batch->data_places);
    orr_map_free(NULL, &batch->by_name);
}

bool orr_apply_edit(orr_sim *sim, const msgpack_object *operations, orr_value_reader reader,
                    orr_buffer *result, orr_error *error) {
    if (!orr_is(operations, MSGPACK_OBJECT_ARRAY)) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "\"ops\" must be a list of operations, not %s",
                        orr_describe_object(operations).text);
    }
    if (!orr_begin_edit(sim, error)) {
        return false;
    }
    edit batch = {sim, orr_sim_world(sim), .reader = reader, .error = error};
    batch.reader.named_floats = true;
    batch.reader.resolve = resolve;
    batch.reader.context = &batch;
    bool valid = true;
    for (uint32_t i = 0; valid && i < orr_item_count(operations); i++) {
        batch.operation = orr_get_item(operations, i);
        valid = apply_operation(&batch, i);
    }
    orr_pack_map(result, batch.spawns.count);
    for (size_t i = 0; i < batch.spawns.count; i++) {
        orr_pack_string(result, batch.spawns.items[i].name);
        orr_pack_unsigned(result, batch.spawns.items[i].entity);
    }
    free_batch(&batch);
    bool applied = orr_end_edit(sim, valid && (!result->failed || ORR_FAIL_MEMORY(error)), error);
    if (!applied && (error->code == ORR_MISUSE || error->code == ORR_TOO_LARGE)) {
        error->code = ORR_BAD_ARGS; // to a client, these are wrong arguments like any other
    }
    return applied;
}

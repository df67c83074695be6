// One script for the Godot addon: a record class for each declaration, and the game's commands,
// events and components as typed members. A name that cannot be used there gains a `_`.
#include "schema_formats.h"
#include "schema_names.h"

#include <support/errors.h>
#include <support/forms.h>

#include <ctype.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>

// GDScript's keywords, and the members that the generated classes inherit and that could be met.
static const char reserved_words[] =
    " and as assert await bool break breakpoint class class_name const continue elif else enum"
    " extends false float for func if in int is match namespace not null or pass preload return"
    " self signal static super trait true var void when while yield script script_changed"
    " property_list_changed to_dictionary get_class get_incoming_connections get_indexed"
    " get_instance_id get_meta get_meta_list get_method_argument_count get_method_list"
    " get_property_list get_reference_count get_script get_signal_connection_list get_signal_list"
    " get_translation_domain has_connections has_meta has_method has_signal has_user_signal"
    " InputEvent INF NAN PI TAU AABB IP JSON JSONRPC OS RID UPNP ";

typedef struct {
    json_t *members; // the identifiers that the script has, as keys
    json_t *structs; // by name, the class of each struct
    bool has_failed;
} script;

// `ChildOf` gives `child_of`, or with toupper `CHILD_OF`.
static identifier snake_case(const char *name, int (*change_case)(int)) {
    identifier out = {0};
    for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
        bool starts_word = at != (const unsigned char *)name && isupper(*at) && islower(at[-1]);
        append(&out, starts_word ? "_" : "");
        append(&out, (char[]){(char)(isalnum(*at) ? change_case(*at) : '_'), 0});
    }
    return out;
}

// Takes the first free one of `name`, `name_`, `name__` and so on.
static identifier claim(script *out, json_t *taken, identifier name) {
    while (json_object_get(taken, name.text) || is_among(reserved_words, name.text)) {
        append(&name, "_");
    }
    out->has_failed |= json_object_set_new(taken, name.text, json_true()) != 0;
    return name;
}

static identifier claim_class(script *out, const char *name, const char *kind) {
    identifier stem = pascal_case(name);
    bool needs_letter = !isalpha((unsigned char)stem.text[0]);
    return claim(out, out->members, joined(needs_letter ? "_" : "", stem.text, kind));
}

static identifier claim_member(script *out, const char *start, const char *name, const char *end) {
    return claim(out, out->members, joined(start, snake_case(name, tolower).text, end));
}

// Godot's classes start with a capital, and the members that are private with a `_`.
static identifier claim_field(script *out, json_t *taken, const char *name) {
    return claim(out, taken, joined(name, islower((unsigned char)name[0]) ? "" : "_", ""));
}

// NULL unless the form is a struct, or an optional one.
static const char *record_class(const script *out, const orr_form *form) {
    form = form->kind == ORR_KIND_OPTIONAL ? form->item : form;
    return form->kind == ORR_KIND_STRUCT
               ? json_string_value(json_object_get(out->structs, form->name))
               : NULL;
}

// GDScript cannot nest typed arrays, so this is also the type of an array's items.
static const char *outer_type(const script *out, const orr_form *form) {
    switch (form->kind) {
    case ORR_KIND_BOOL:
        return "bool";
    case ORR_KIND_SIGNED:
    case ORR_KIND_UNSIGNED:
    case ORR_KIND_ENTITY:
        return "int";
    case ORR_KIND_FLOAT:
        return "float";
    case ORR_KIND_STRING:
    case ORR_KIND_ENUM:
        return "String";
    case ORR_KIND_BYTES:
        return "PackedByteArray";
    case ORR_KIND_ARRAY:
    case ORR_KIND_LIST:
        return "Array";
    case ORR_KIND_MAP:
        return "Dictionary";
    default:
        return record_class(out, form) ? record_class(out, form) : "Variant";
    }
}

static bool is_sequence(const orr_form *form) {
    return form->kind & (ORR_KIND_ARRAY | ORR_KIND_LIST);
}

static identifier type_of(const script *out, const orr_form *form) {
    return is_sequence(form) && strcmp(outer_type(out, form->item), "Variant") != 0
               ? joined("Array[", outer_type(out, form->item), "]")
               : joined(outer_type(out, form), "", "");
}

static void print_getter(const script *out, const char *field, const orr_form *form) {
    identifier type = type_of(out, form);
    fputs("\t\tget: return ", stdout);
    if (is_sequence(form)) {
        const char *items = record_class(out, form->item);
        printf("_list(\"%s\", [] as %s, %s, %u)\n", field, type.text, items ? items : "null",
               form->kind == ORR_KIND_ARRAY ? form->count : 0);
    } else if (record_class(out, form)) {
        printf("_record(\"%s\", %s, %s)\n", field, type.text,
               form->kind == ORR_KIND_OPTIONAL ? "null" : "{}");
    } else if (form->kind == ORR_KIND_MAP) {
        printf("_fields.get_or_add(\"%s\", {})\n", field);
    } else if (form->kind == ORR_KIND_ENUM) {
        printf("_fields.get(\"%s\", \"%s\")\n", field, form->members[0].name);
    } else if (form->kind & (ORR_KIND_ANY | ORR_KIND_OPTIONAL)) {
        printf("_fields.get(\"%s\")\n", field);
    } else {
        printf("_fields.get(\"%s\", %s())\n", field, type.text);
    }
}

static identifier print_record(script *out, const orr_type *type, identifier name) {
    json_t *taken = json_copy(out->members); // a field may not hide a class
    printf("\n\nclass %s:\n\textends OrreryRecord\n", name.text);
    for (uint32_t i = 0; i < type->field_count; i++) {
        const orr_field *field = &type->fields[i];
        printf("\tvar %s: %s:\n", claim_field(out, taken, field->name).text,
               type_of(out, field->form).text);
        print_getter(out, field->name, field->form);
        printf("\t\tset(_value): _fields[\"%s\"] = _value\n", field->name);
    }
    json_decref(taken);
    return name;
}

static void print_enum(script *out, const orr_form *form) {
    json_t *taken = json_object();
    printf("\n\nclass %s:\n", claim_class(out, form->name, "Enum").text);
    for (uint32_t i = 0; i < form->count; i++) {
        const char *member = form->members[i].name;
        identifier constant = snake_case(member, toupper);
        append(&constant, strcmp(member, "_") == 0 ? "_" : "");
        printf("\tconst %s := \"%s\"\n", claim(out, taken, constant).text, member);
    }
    json_decref(taken);
}

static void print_type(script *out, const orr_form *form) {
    if (form->kind == ORR_KIND_ENUM) {
        print_enum(out, form);
        return;
    }
    identifier name = print_record(out, form->type, claim_class(out, form->name, "Struct"));
    out->has_failed |= json_object_set_new(out->structs, form->name, json_string(name.text)) != 0;
}

static void print_component(script *out, const orr_schema_component *component) {
    const char *name = component->type->name;
    if (component->relation) {
        printf("\n\n## Each pair's fields, by target.\n"
               "func %s(entity: int) -> Dictionary:\n"
               "\treturn _client.component(entity, \"%s\")\n",
               claim_member(out, "get_", name, "").text, name);
    } else if (component->type->field_count == 0) {
        printf("\n\nfunc %s(entity: int) -> bool:\n"
               "\treturn _client.replica.has(entity, \"%s\")\n",
               claim_member(out, "has_", name, "").text, name);
    } else {
        identifier record = print_record(out, component->type, claim_class(out, name, "Component"));
        printf("\n\nfunc %s(entity: int) -> %s:\n"
               "\tvar fields := _client.component(entity, \"%s\")\n"
               "\treturn %s.new(fields) if fields else null\n",
               claim_member(out, "get_", name, "").text, record.text, name, record.text);
    }
}

static void print_command(script *out, const orr_type *command) {
    json_t *taken = json_copy(out->members);
    identifier parameters[ORR_MAX_FIELDS];
    printf("\n\nfunc %s(", claim_member(out, "send_", command->name, "").text);
    for (uint32_t i = 0; i < command->field_count; i++) {
        parameters[i] = claim_field(out, taken, command->fields[i].name);
        printf("%s%s: %s", i > 0 ? ", " : "", parameters[i].text,
               type_of(out, command->fields[i].form).text);
    }
    printf(") -> OrreryReply:\n\treturn await _client.send(\"%s\", {", command->name);
    for (uint32_t i = 0; i < command->field_count; i++) {
        printf("%s\"%s\": %s", i > 0 ? ", " : "", command->fields[i].name, parameters[i].text);
    }
    puts("})");
    json_decref(taken);
}

// Adds the statement that emits its signal to `emits`, under the event's name.
static void print_event(script *out, const orr_type *event, json_t *emits) {
    identifier record = print_record(out, event, claim_class(out, event->name, "Event"));
    identifier signal = claim_member(out, "", event->name, "_received");
    printf("\n\nsignal %s(event: %s)\n", signal.text, record.text);
    json_t *emit = json_sprintf("%s.emit(%s.new(args))", signal.text, record.text);
    out->has_failed |= json_object_set_new(emits, event->name, emit) != 0;
}

static void print_events(script *out, const orr_types *events) {
    json_t *emits = json_object();
    for (size_t i = 0; i < events->count; i++) {
        print_event(out, events->items[i], emits);
    }
    puts("\n\nfunc _on_event(event: String, args: Dictionary) -> void:\n\tmatch event:");
    for (size_t i = 0; i < events->count && !out->has_failed; i++) {
        const char *name = events->items[i]->name;
        printf("\t\t\"%s\": %s\n", name, json_string_value(json_object_get(emits, name)));
    }
    json_decref(emits);
}

static void print_opening(const char *game, bool has_events) {
    identifier stem = pascal_case(game);
    bool starts_well = isalpha((unsigned char)stem.text[0]);
    printf("# Written by `orrery schema --format gd`.\n"
           "class_name %s%s%s\n"
           "extends RefCounted\n"
           "## The game's components, commands and events, with their types.\n\n"
           "@warning_ignore_start(\"shadowed_global_identifier\", "
           "\"unused_private_class_variable\")\n"
           "@warning_ignore_start(\"shadowed_variable\", \"shadowed_variable_base_class\")\n\n"
           "var _client: OrreryClient\n\n\n"
           "func _init(client: OrreryClient) -> void:\n"
           "\t_client = client\n",
           starts_well ? "" : "Game", stem.text, starts_well ? "Game" : "");
    fputs(has_events ? "\tclient.event_received.connect(_on_event)\n" : "", stdout);
}

bool tools__print_gdscript(const char *game, const orr_schema *schema, orr_error *error) {
    script out = {.members = json_object(), .structs = json_object()};
    print_opening(game, schema->events.count > 0);
    for (size_t i = 0; i < schema->types.count; i++) {
        print_type(&out, schema->types.items[i]);
    }
    if (schema->join) {
        print_record(&out, schema->join, claim_class(&out, "Join", "Args"));
    }
    if (schema->input) {
        print_record(&out, schema->input, claim_class(&out, "Input", "Args"));
    }
    for (size_t i = 0; i < schema->components.count; i++) {
        print_component(&out, &schema->components.items[i]);
    }
    for (size_t i = 0; i < schema->commands.count; i++) {
        print_command(&out, schema->commands.items[i]);
    }
    if (schema->events.count > 0) {
        print_events(&out, &schema->events);
    }
    json_decref(out.members);
    json_decref(out.structs);
    return !out.has_failed || ORR_FAIL_MEMORY(error);
}

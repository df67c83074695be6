// A struct for each declaration, for C and C++. A name that cannot be used there gains a `_`.
#include "schema_formats.h"
#include "schema_names.h"

#include <support/errors.h>
#include <support/forms.h>

#include <ctype.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>

// The keywords of both languages, and the macros of their standard headers that look like names.
static const char reserved_words[] =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await"
    " co_return co_yield compl complex concept const const_cast consteval constexpr constinit"
    " continue decltype default delete do double dynamic_cast else enum errno explicit export"
    " extern false float for friend goto i386 if imaginary inline int linux long mutable namespace"
    " new noexcept noreturn not not_eq nullptr operator or or_eq private protected public register"
    " reinterpret_cast requires restrict return short signed sizeof static static_assert"
    " static_cast stderr stdin stdout struct switch template this thread_local throw true try"
    " typedef typeid typename typeof typeof_unqual union unix unsigned using virtual void volatile"
    " while xor xor_eq EOF I INFINITY NAN NULL ";

typedef struct {
    char prefix[ORR_MAX_NAME_BYTES + 1];
    json_t *taken;    // the types' identifiers, as keys
    json_t *declared; // by spelling, the identifiers of enums, structs, optionals and entries
    bool has_failed;
} header;

static bool ends_with(const char *name, const char *ending) {
    size_t size = strlen(name);
    return size >= strlen(ending) && strcmp(name + size - strlen(ending), ending) == 0;
}

static bool is_reserved(const char *name) {
    bool is_compilers = name[0] == '_' && (name[1] == '_' || isupper((unsigned char)name[1]));
    return is_among(reserved_words, name) || is_compilers || strncmp(name, "orr_", 4) == 0 ||
           ends_with(name, "_t") || ends_with(name, "_MIN") || ends_with(name, "_MAX");
}

// Takes the first free one of `name`, `name_`, `name__` and so on.
static identifier claim(header *out, json_t *taken, identifier name) {
    while (json_object_get(taken, name.text)) {
        append(&name, "_");
    }
    out->has_failed |= json_object_set_new(taken, name.text, json_true()) != 0;
    return name;
}

static identifier claim_type(header *out, const char *kind, const char *label) {
    identifier name;
    snprintf(name.text, sizeof name.text, "%s_%s", out->prefix, kind);
    append(&name, label);
    if (is_reserved(name.text)) {
        append(&name, "_");
    }
    return claim(out, out->taken, name);
}

// Appends a form's spelling, or a label made of it: `Stack?[8]`, or `Stack_optional_8`.
static void spell(identifier *out, const orr_form *form, bool is_label) {
    if (form->kind == ORR_KIND_MAP) {
        append(out, is_label ? "" : "map<");
        spell(out, orr_key_field(form)->form, is_label);
        append(out, is_label ? "_" : ",");
        spell(out, orr_value_field(form)->form, is_label);
        append(out, is_label ? "_map" : ">");
        return;
    }
    if (!form->item) {
        append(out, form->name);
        return;
    }
    spell(out, form->item, is_label);
    char count[16];
    snprintf(count, sizeof count, is_label ? "_%u" : "[%u]", form->count);
    if (form->kind == ORR_KIND_OPTIONAL) {
        append(out, is_label ? "_optional" : "?");
    } else {
        append(out, form->kind == ORR_KIND_ARRAY ? count : is_label ? "_list" : "[]");
    }
}

static identifier spelling_of(const orr_form *form, bool is_label) {
    identifier spelling = {0};
    spell(&spelling, form, is_label);
    return spelling;
}

// The C type of a form that is no array or list. That of a map is its entry's.
static const char *c_name_of(const header *out, const orr_form *form) {
    json_t *declared = json_object_get(out->declared, spelling_of(form, false).text);
    return declared ? json_string_value(declared) : form->c_name ? form->c_name : "";
}

// `name` is empty for the type alone. Returns the form inside the arrays.
static const orr_form *print_declarator(const header *out, const orr_form *form, const char *name) {
    const orr_form *inner = form;
    while (inner->kind == ORR_KIND_ARRAY) {
        inner = inner->item;
    }
    printf("%s%s%s", inner->kind & ORR_LIST_KINDS ? "orr_list" : c_name_of(out, inner),
           name[0] ? " " : "", name);
    for (; form != inner; form = form->item) {
        printf("[%u]", form->count);
    }
    return inner;
}

static void print_field(const header *out, const orr_form *form, const char *name) {
    fputs("    ", stdout);
    form = print_declarator(out, form, name);
    fputs(form->kind & (ORR_LIST_KINDS | ORR_KIND_ANY) ? "; //" : ";", stdout);
    while (form->kind == ORR_KIND_LIST) {
        fputs(" of ", stdout);
        form = print_declarator(out, form->item, "");
    }
    if (form->kind == ORR_KIND_MAP) {
        printf(" of %s, in order of key", c_name_of(out, form));
    }
    puts(form->kind == ORR_KIND_ANY ? " holding msgpack" : "");
}

static void print_fields(header *out, const orr_type *type) {
    json_t *taken = json_object();
    bool has_named = json_object_size(out->declared) > 0;
    for (uint32_t i = 0; i < type->field_count; i++) {
        out->has_failed |= json_object_set_new(taken, type->fields[i].name, json_true()) != 0;
    }
    for (uint32_t i = 0; i < type->field_count; i++) {
        identifier name;
        snprintf(name.text, sizeof name.text, "%s", type->fields[i].name);
        // C++ refuses a member that is named like a type which the struct uses.
        bool is_unfit =
            is_reserved(name.text) || (has_named && json_object_get(out->taken, name.text));
        print_field(out, type->fields[i].form, (is_unfit ? claim(out, taken, name) : name).text);
    }
    json_decref(taken);
}

static void print_members(header *out, const orr_form *form) {
    identifier kind = spelling_of(form, true);
    append(&kind, "_");
    for (uint32_t i = 0; i < form->count; i++) {
        printf("    %s,\n", claim_type(out, kind.text, form->members[i].name).text);
    }
}

static void declare_fields(header *out, const orr_type *type);

// Declares an enum, a struct, an optional or a map's entry, once, after those inside it.
static void declare(header *out, const orr_form *form) {
    identifier spelling = spelling_of(form, false);
    if (json_object_get(out->declared, spelling.text)) {
        return;
    }
    const orr_type *type = form->kind == ORR_KIND_MAP ? form->item->type : form->type;
    if (type) {
        declare_fields(out, type);
    } else if (form->item) {
        declare(out, form->item);
    }
    if (!type && !(form->kind & (ORR_KIND_ENUM | ORR_KIND_OPTIONAL))) {
        return;
    }
    identifier label = spelling_of(form, true);
    if (form->kind == ORR_KIND_MAP) {
        *strrchr(label.text, '_') = '\0';
        append(&label, "_entry");
    }
    identifier name = claim_type(out, "", label.text);
    printf("\ntypedef %s {\n", form->members ? "enum" : "struct");
    if (type) {
        print_fields(out, type);
    } else if (form->members) {
        print_members(out, form);
    } else {
        print_field(out, form->item, "value");
        puts("    bool has_value;");
    }
    printf("} %s;\n", name.text);
    out->has_failed |=
        json_object_set_new(out->declared, spelling.text, json_string(name.text)) != 0;
}

static void declare_fields(header *out, const orr_type *type) {
    for (uint32_t i = 0; i < type->field_count; i++) {
        declare(out, type->fields[i].form);
    }
}

static void print_struct(header *out, const char *kind, const orr_type *type, const char *remark) {
    if (type->field_count == 0) {
        printf("\n// %s has no fields.\n", type->name);
        return;
    }
    declare_fields(out, type);
    printf("\n%stypedef struct {\n", remark);
    print_fields(out, type);
    printf("} %s;\n", claim_type(out, kind, type->name).text);
}

static void print_section(header *out, const char *title, const char *kind,
                          const orr_types *types) {
    for (size_t i = 0; i < types->count; i++) {
        fputs(i == 0 ? title : "", stdout);
        print_struct(out, kind, types->items[i], "");
    }
}

// A game is named after its file, so its name may hold anything.
static void choose_prefix(header *out, const char *game) {
    snprintf(out->prefix, sizeof out->prefix, "%s%s",
             isalpha((unsigned char)game[0]) ? "" : "game_", game);
    for (char *character = out->prefix; *character; character++) {
        *character = isalnum((unsigned char)*character) ? *character : '_';
    }
}

bool tools__print_header(const char *game, const orr_schema *schema, orr_error *error) {
    header out = {.taken = json_object(), .declared = json_object()};
    choose_prefix(&out, game);
    puts("// Written by `orrery schema --format c`.\n"
         "#pragma once\n\n"
         "#include <orrery/type.h>");
    for (size_t i = 0; i < schema->types.count; i++) {
        fputs(i == 0 ? "\n// Enums and structs\n" : "", stdout);
        declare(&out, schema->types.items[i]);
    }
    puts("\n// Components, for orr_replica_get and orr_client_get_drawn");
    for (size_t i = 0; i < schema->components.count; i++) {
        const orr_schema_component *component = &schema->components.items[i];
        print_struct(&out, "", component->type,
                     component->relation ? "// The value of each of orr_replica_pairs.\n" : "");
    }
    print_section(&out, "\n// Commands, for ORR_STRUCT\n", "command_", &schema->commands);
    print_section(&out, "\n// Events, for orr_client_read_event\n", "event_", &schema->events);
    if (schema->input) {
        orr_type input = *schema->input;
        input.name = "input";
        print_struct(&out, "", &input, "// The input, for ORR_STRUCT\n");
    }
    json_decref(out.taken);
    json_decref(out.declared);
    return !out.has_failed || ORR_FAIL_MEMORY(error);
}

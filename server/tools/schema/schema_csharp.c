// One file for the C# client: a struct for each declaration, which reads and writes itself.
// Names are in PascalCase, so none is a keyword, and one that is taken gains a `_`. The generated
// methods implement their interfaces explicitly, and spell every type from `global::`, so that no
// name of the game's can hide another.
#include "schema_formats.h"
#include "schema_names.h"

#include <support/errors.h>
#include <support/forms.h>

#include <jansson.h>
#include <stdio.h>

// What every struct inherits, and the class that holds the names of enums' members.
static const char reserved_names[] = " Equals Finalize GetHashCode GetType MemberwiseClone"
                                     " ReferenceEquals ToString EnumNames ";

// Types of Unity's or the client's that would be ambiguous beside a component of the same name.
static const char crowded_names[] = " Animation Camera Collider Color Entity Field Frame Grid Input"
                                    " Light Object Random Record Sprite Time Transform Value ";

static const char *const scalar_types[] = {
    [ORR_BOOL] = "bool",     [ORR_I8] = "sbyte",     [ORR_I16] = "short",  [ORR_I32] = "int",
    [ORR_I64] = "long",      [ORR_U8] = "byte",      [ORR_U16] = "ushort", [ORR_U32] = "uint",
    [ORR_U64] = "ulong",     [ORR_F32] = "float",    [ORR_F64] = "double", [ORR_ENTITY] = "long",
    [ORR_STRING] = "string", [ORR_BYTES] = "byte[]",
};

typedef struct {
    identifier space; // the namespace
    json_t *taken;    // its identifiers, as keys
    json_t *types;    // by name, the identifier of each enum and struct
    bool has_failed;
} source;

// A struct that is being printed.
typedef struct {
    const orr_type *type;
    identifier name;
    identifier fields[ORR_MAX_FIELDS];
} record;

static identifier claim(source *out, json_t *taken, const char *name, const char *suffix) {
    identifier stem = pascal_case(name);
    identifier whole = joined(isalpha((unsigned char)stem.text[0]) ? "" : "N", stem.text, suffix);
    while (json_object_get(taken, whole.text) || is_among(reserved_names, whole.text)) {
        append(&whole, "_");
    }
    out->has_failed |= json_object_set_new(taken, whole.text, json_true()) != 0;
    return whole;
}

static const char *declared_name(const source *out, const orr_form *form) {
    const char *name = json_string_value(json_object_get(out->types, form->name));
    return name ? name : ""; // only after an allocation has failed
}

static bool is_value_type(const orr_form *form) {
    return form->kind & (ORR_NUMERIC_KINDS | ORR_KIND_ENUM | ORR_KIND_STRUCT);
}

static void print_form(const source *out, const orr_form *form) {
    if (form->kind & (ORR_KIND_ENUM | ORR_KIND_STRUCT)) {
        printf("global::%s.%s", out->space.text, declared_name(out, form));
    } else if (form->kind == ORR_KIND_MAP) {
        fputs("global::System.Collections.Generic.Dictionary<", stdout);
        print_form(out, orr_key_field(form)->form);
        fputs(", ", stdout);
        print_form(out, orr_value_field(form)->form);
        fputs(">", stdout);
    } else if (form->item) {
        print_form(out, form->item);
        fputs(form->kind != ORR_KIND_OPTIONAL ? "[]"
              : is_value_type(form->item)     ? "?"
                                              : "",
              stdout);
    } else {
        fputs(form->kind == ORR_KIND_ANY ? "global::Orrery.Value" : scalar_types[form->scalar],
              stdout);
    }
}

static void print_cast(const source *out, const orr_form *form) {
    fputs("(", stdout);
    print_form(out, form);
    fputs(")", stdout);
}

// The parameter of a lambda for a part. It differs from those around it, whose forms are deeper.
static identifier part_name(const orr_form *form) {
    identifier name = {0};
    snprintf(name.text, sizeof name.text, "part%u", form->depth);
    return name;
}

// An expression of the form's type, from one that is a Value.
static void print_read(const source *out, const orr_form *form, const char *value) {
    identifier part = part_name(form);
    if (form->kind == ORR_KIND_STRUCT) {
        printf("new global::Orrery.Record(%s).To<", value);
        print_form(out, form);
        fputs(">()", stdout);
    } else if (form->kind == ORR_KIND_MAP) {
        printf("%s.ToDictionary(key => ", value);
        print_read(out, orr_key_field(form)->form, "key");
        printf(", %s => ", part.text);
        print_read(out, orr_value_field(form)->form, part.text);
        fputs(")", stdout);
    } else if (form->kind == ORR_KIND_OPTIONAL) {
        printf("%s.IsNil ? ", value);
        print_cast(out, form);
        fputs("null : ", stdout);
        print_read(out, form->item, value);
    } else if (form->item) {
        printf("%s.ToArray(%s => ", value, part.text);
        print_read(out, form->item, part.text);
        fputs(")", stdout);
    } else if (form->kind == ORR_KIND_ENUM) {
        print_cast(out, form);
        printf("global::System.Array.IndexOf(global::%s.EnumNames.%s, (string)%s)", out->space.text,
               declared_name(out, form), value);
    } else {
        print_cast(out, form);
        fputs(value, stdout);
    }
}

// A call that writes an expression of the form's type to `packer`.
static void print_write(const source *out, const orr_form *form, const char *value) {
    identifier part = part_name(form);
    if (form->kind == ORR_KIND_STRUCT) {
        printf("packer.WriteRecord(%s", value);
    } else if (form->kind == ORR_KIND_MAP) {
        printf("packer.WriteMap(%s, (packer, key) => ", value);
        print_write(out, orr_key_field(form)->form, "key");
        printf(", (packer, %s) => ", part.text);
        print_write(out, orr_value_field(form)->form, part.text);
    } else if (form->item) {
        if (form->kind == ORR_KIND_OPTIONAL) {
            printf("packer.WriteOptional(%s", value);
        } else {
            printf("packer.WriteList(%s, %u", value,
                   form->kind == ORR_KIND_ARRAY ? form->count : 0);
        }
        printf(", (packer, %s) => ", part.text);
        print_write(out, form->item, part.text);
    } else if (form->kind == ORR_KIND_ENUM) {
        printf("packer.Write(global::%s.EnumNames.%s[(int)%s]", out->space.text,
               declared_name(out, form), value);
    } else if (form->kind & (ORR_KIND_STRING | ORR_KIND_BYTES)) {
        printf("packer.Write(%s ?? %s", value,
               form->kind == ORR_KIND_BYTES ? "new byte[0]" : "\"\"");
    } else {
        bool is_narrow = form->kind & (ORR_KIND_SIGNED | ORR_KIND_UNSIGNED) && form->size < 4;
        printf("packer.Write(%s%s", is_narrow ? "(int)" : "", value);
    }
    fputs(")", stdout);
}

static void print_conversions(const source *out, const record *self) {
    const orr_type *type = self->type;
    puts("\n        void global::Orrery.IRecord.Read(in global::Orrery.Record record)\n        {");
    for (uint32_t i = 0; i < type->field_count; i++) {
        printf("            %s = ", self->fields[i].text);
        print_read(out, type->fields[i].form,
                   joined("record.Find(\"", type->fields[i].name, "\")").text);
        puts(";");
    }
    printf("        }\n\n"
           "        void global::Orrery.IRecord.Write(global::Orrery.Packer packer)\n"
           "        {\n"
           "            packer.BeginMap(%u);\n",
           type->field_count);
    for (uint32_t i = 0; i < type->field_count; i++) {
        printf("            packer.Key(\"%s\");\n            ", type->fields[i].name);
        print_write(out, type->fields[i].form, self->fields[i].text);
        puts(";");
    }
    puts("        }");
}

static bool is_smooth(const orr_form *form) {
    return form->kind & (ORR_KIND_FLOAT | ORR_KIND_STRUCT) && form->holds & ORR_KIND_FLOAT;
}

static void print_smoothing(const record *self) {
    const char *name = self->name.text;
    printf("\n        %s global::Orrery.ISmooth<%s>.Shift(%s start, %s target, double share)\n"
           "        {\n"
           "            var shifted = this;\n",
           name, name, name, name);
    for (uint32_t i = 0; i < self->type->field_count; i++) {
        const char *field = self->fields[i].text;
        if (is_smooth(self->type->fields[i].form)) {
            printf("            global::Orrery.Smooth.Shift(ref shifted.%s, start.%s, target.%s, "
                   "share);\n",
                   field, field, field);
        }
    }
    printf("            return shifted;\n"
           "        }\n\n"
           "        double global::Orrery.ISmooth<%s>.Distance(%s other)\n"
           "        {\n"
           "            double most = 0;\n",
           name, name);
    for (uint32_t i = 0; i < self->type->field_count; i++) {
        const char *field = self->fields[i].text;
        if (is_smooth(self->type->fields[i].form)) {
            printf("            global::Orrery.Smooth.Widen(ref most, %s, other.%s);\n", field,
                   field);
        }
    }
    puts("            return most;\n        }");
}

static void print_fields(source *out, record *self) {
    json_t *taken = json_pack("{sb}", self->name.text, true); // no member may be named as its type
    for (uint32_t i = 0; i < self->type->field_count; i++) {
        self->fields[i] = claim(out, taken, self->type->fields[i].name, "");
        fputs("        public ", stdout);
        print_form(out, self->type->fields[i].form);
        printf(" %s;\n", self->fields[i].text);
    }
    json_decref(taken);
}

// `role` is the client's interface that it implements.
static void print_record(source *out, const orr_type *type, identifier name, const char *role) {
    record self = {.type = type, .name = name};
    bool is_named = strcmp(role, "IRecord") != 0;
    bool is_state = !is_named || strcmp(role, "IComponent") == 0;
    printf("\n    public partial struct %s : global::Orrery.%s", name.text, role);
    if (is_state) {
        printf(", global::Orrery.ISmooth<%s>", name.text);
    }
    puts("\n    {");
    print_fields(out, &self);
    if (is_named) {
        printf("\n        string global::Orrery.INamed.Name => \"%s\";\n", type->name);
    }
    print_conversions(out, &self);
    if (is_state) {
        print_smoothing(&self);
    }
    puts("    }");
}

static void print_enum(source *out, const orr_form *form, identifier name) {
    json_t *taken = json_object();
    printf("\n    public enum %s {", name.text);
    for (uint32_t i = 0; i < form->count; i++) {
        printf("%s %s", i > 0 ? "," : "", claim(out, taken, form->members[i].name, "").text);
    }
    printf(" }\n\n"
           "    internal static partial class EnumNames\n"
           "    {\n"
           "        public static readonly string[] %s = {",
           name.text);
    for (uint32_t i = 0; i < form->count; i++) {
        printf("%s \"%s\"", i > 0 ? "," : "", form->members[i].name);
    }
    puts(" };\n    }");
    json_decref(taken);
}

static void print_type(source *out, const orr_form *form) {
    identifier name = claim(out, out->taken, form->name, "");
    out->has_failed |= json_object_set_new(out->types, form->name, json_string(name.text)) != 0;
    if (form->kind == ORR_KIND_ENUM) {
        print_enum(out, form, name);
    } else {
        print_record(out, form->type, name, "IRecord");
    }
}

static void print_component(source *out, const orr_schema_component *component) {
    const char *name = component->type->name;
    const char *suffix = is_among(crowded_names, pascal_case(name).text) ? "Component" : "";
    print_record(out, component->type, claim(out, out->taken, name, suffix),
                 component->relation ? "IRelation" : "IComponent");
}

static void print_each(source *out, const orr_types *types, const char *kind) {
    for (size_t i = 0; i < types->count; i++) {
        print_record(out, types->items[i], claim(out, out->taken, types->items[i]->name, kind),
                     joined("I", kind, "").text);
    }
}

bool tools__print_csharp(const char *game, const orr_schema *schema, orr_error *error) {
    source out = {.taken = json_object(), .types = json_object()};
    out.space = claim(&out, out.taken, game, "Game");
    printf("// <auto-generated> by `orrery schema --format cs` </auto-generated>\n"
           "#pragma warning disable CS1591 // No member has a comment.\n"
           "namespace %s\n{",
           out.space.text);
    for (size_t i = 0; i < schema->types.count; i++) {
        print_type(&out, schema->types.items[i]);
    }
    if (schema->join) {
        print_record(&out, schema->join, claim(&out, out.taken, "Join", "Args"), "IRecord");
    }
    if (schema->input) {
        print_record(&out, schema->input, claim(&out, out.taken, "Input", "Args"), "IRecord");
    }
    for (size_t i = 0; i < schema->components.count; i++) {
        print_component(&out, &schema->components.items[i]);
    }
    print_each(&out, &schema->commands, "Command");
    print_each(&out, &schema->events, "Event");
    puts("}");
    json_decref(out.taken);
    json_decref(out.types);
    return !out.has_failed || ORR_FAIL_MEMORY(error);
}

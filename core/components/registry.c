#include "components/options.h"
#include "world/world.h"

#include <support/engine.h>
#include <support/indexes.h>
#include <support/text.h>

enum {
    MOST_COMPACT_BYTES = 128 // of a value that is not bulky
};

uint32_t orr_component_count(const orr_world *world) {
    return (uint32_t)world->components.all.count - 1;
}

const orr_component_info *orr_describe(const orr_world *world, orr_component component) {
    return orr__is_component(world, component) ? &orr__component_at(world, component)->info : NULL;
}

orr_component orr_find_component(const orr_world *world, const char *name) {
    if (!name) {
        return 0;
    }
    orr_component number =
        (orr_component)orr_map_get(&world->components.by_key, orr__hash_name(name));
    return number && strcmp(orr__name_of(world, number), name) == 0 ? number : 0;
}

orr_component orr__component_named(orr_world *world, orr_string name) {
    char text[ORR__MAX_TYPE_NAME_BYTES + 1] = {0};
    if (name.size < sizeof text) {
        orr_component number = orr_find_component(world, memcpy(text, name.text, name.size));
        if (number) {
            return number;
        }
    }
    orr_suggestion suggestion = {.wanted = name};
    for (orr_component number = 1; number <= orr_component_count(world); number++) {
        orr_consider(&suggestion, orr__name_of(world, number));
    }
    orr_set_error(&world->error, ORR_BAD_ARGS, "unknown component \"%.*s\"%s", ORR_QUOTED(name),
                  suggestion.hint);
    return 0;
}

bool orr__is_a(const orr_world *world, orr_component component, orr_component base) {
    while (component && component != base) {
        component = orr__component_at(world, component)->info.options.base;
    }
    return component != 0;
}

void orr__drop_value(orr_world *world, const orr__component *component, void *value,
                     orr_field_mask fields) {
    const orr_component_callbacks *callbacks = &component->info.options.callbacks;
    if (callbacks->reset && fields == ORR_ALL_FIELDS) {
        // Strings must be freed whatever `reset` does, so it gets a copy of a value with any.
        void *view = component->info.type->owns_memory
                         ? memcpy(world->spare_value.items, value, component->size)
                         : value;
        callbacks->reset(view, callbacks->context);
    }
    orr_free_value(&world->heap, component->info.type, value, fields);
}

static bool is_internal_name(const char *name) {
    return name && strncmp(name, "orrery.", strlen("orrery.")) == 0;
}

static orr_type *create_type(orr_world *world, const orr_type_set *types,
                             const orr_component_desc *desc) {
    bool has_fields = desc->fields && desc->fields[0].name;
    if (desc->counted && has_fields) {
        // Its own description, given again, is the one exception.
        const orr_field_desc *field = desc->fields;
        if (field[1].name || strcmp(field->name, "count") != 0 ||
            !orr_string_is(orr_text(field->type), "u32")) {
            orr_set_error(&world->error, ORR_BAD_ARGS, "\"%.*s\": only a tag can be counted",
                          ORR_QUOTED(orr_text(desc->name)));
            return NULL;
        }
    }
    orr_struct_desc layout = {desc->name, desc->fields, desc->size, desc->defaults};
    const orr_struct_desc counter = {desc->name, ORR_FIELDS({"count", "u32"}), desc->size,
                                     &(uint32_t){1}};
    return orr__create_sized_type(types, &world->allocator, desc->counted ? &counter : &layout,
                                  &world->error);
}

static void describe(orr__component *component, const orr_component_desc *desc,
                     const orr_type *type, unsigned flags) {
    orr_component_info *info = &component->info;
    *info = (orr_component_info){
        .type = type,
        .options = *desc,
        .internal = is_internal_name(type->name),
        .signal = (flags & ORR__DEFINE_SIGNAL) != 0,
    };
    info->options.name = type->name;
    info->options.was = desc->was ? memcpy(component->was, desc->was, strlen(desc->was)) : NULL;
    info->options.fields = orr_field_descs(type);
    info->options.defaults = desc->defaults ? type->defaults : NULL;

    component->size = type->size;
    component->hides = (flags & ORR__DEFINE_HIDING) != 0;
    component->opaque = orr__is_opaque(type);
    component->bulky = type->owns_memory || type->size > MOST_COMPACT_BYTES || component->opaque ||
                       (desc->relation && !desc->exclusive);
    for (uint32_t i = 0; i < type->field_count; i++) {
        component->pointer_fields |=
            (orr_field_mask)((type->fields[i].form->kind & ORR_OWNING_KINDS) != 0) << i;
    }
    component->field_mark_count =
        desc->relation ? 0 : (uint32_t)__builtin_popcountll(component->pointer_fields);
    component->merges = orr__merges(desc, type);
    component->needs_drop = type->owns_memory || desc->callbacks.reset;
    component->plain = !(component->needs_drop || desc->callbacks.retain || component->merges ||
                         desc->counted || desc->relation || info->signal || component->hides ||
                         type->form->holds & ORR_CHECKED_KINDS);
}

// Takes the type only if it succeeds.
static bool add(orr_world *world, const orr_component_desc *desc, const orr_type *type,
                unsigned flags) {
    orr__registry *registry = &world->components;
    const orr_allocator *allocator = &world->allocator;
    orr_component number = (orr_component)registry->all.count;
    if (number > ORR_MAX_COMPONENTS) {
        return ORR_FAIL(&world->error, ORR_FULL, "a world has at most %d components",
                        ORR_MAX_COMPONENTS);
    }
    uint64_t key = orr__hash_name(type->name);
    if (orr_map_get(&registry->by_key, key)) {
        return ORR_FAIL(&world->error, ORR_BAD_ARGS, "its name hashes like another's: rename it");
    }
    bool room = ORR_RESERVE(allocator, &registry->all, (size_t)number + 1) &&
                orr_map_reserve(allocator, &registry->by_key, (size_t)number + 1) &&
                ORR_RESERVE(allocator, &world->spare_value, (size_t)type->size) &&
                ORR_RESERVE(allocator, &world->storage.relations,
                            world->storage.relations.count + desc->relation);
    orr__component *component = room ? orr_allocate(allocator, sizeof *component) : NULL;
    if (!component) {
        return ORR_FAIL_MEMORY(&world->error);
    }
    describe(component, desc, type, flags);
    component->number = number;
    component->key = key;
    component->declared =
        !(flags & ORR__DEFINE_INTERNAL) && !world->transaction.open && world->counters.tick == 0;
    registry->all.items[registry->all.count++] = component;
    orr_map_put(allocator, &registry->by_key, component->key, number);
    registry->one_frame_count += desc->one_frame;
    orr__note_defined(world, component);
    if (desc->base) {
        orr__component_at(world, desc->base)->has_derived = true;
        orr__reclassify_terms(world);
    }
    if (desc->relation) {
        component->relation = (uint32_t)world->storage.relations.count++;
        world->storage.relations.items[component->relation] = orr__empty_pairs(component);
    }
    return true;
}

static bool check_identical(orr_world *world, const orr_component_info *known,
                            const orr_component_desc *desc, const orr_type *type, unsigned flags) {
    if (known->signal != ((flags & ORR__DEFINE_SIGNAL) != 0)) {
        return ORR_FAIL(&world->error, ORR_BAD_ARGS, "that is already the name of a %s",
                        known->signal ? "signal" : "component");
    }
    if (!orr_same_type(known->type, type)) {
        return ORR_FAIL(&world->error, ORR_BAD_ARGS,
                        "it is already defined, with other fields or defaults");
    }
    return orr__same_options(&known->options, desc) ||
           ORR_FAIL(&world->error, ORR_BAD_ARGS, "it is already defined, with other options");
}

orr_component orr__define_in(orr_world *world, const orr_type_set *types,
                             const orr_component_desc *desc, unsigned flags) {
    if (!orr__check_serial(world, "define a component or a signal")) {
        return 0;
    }
    if (is_internal_name(desc->name) && !(flags & ORR__DEFINE_INTERNAL)) {
        return ORR_FAIL(&world->error, ORR_BAD_ARGS,
                        "\"%.*s\": names that start with \"orrery.\" are the engine's own",
                        ORR_QUOTED(orr_text(desc->name)));
    }
    if (desc->was && !(flags & ORR__DEFINE_INTERNAL) &&
        (is_internal_name(desc->was) || orr_find_component(world, desc->was) - 1 < ORR_CHILD_OF)) {
        return ORR_FAIL(&world->error, ORR_BAD_ARGS, "\"%.*s\": was: \"%.*s\" is built in",
                        ORR_QUOTED(orr_text(desc->name)), ORR_QUOTED(orr_text(desc->was)));
    }
    const orr_form *namesake = orr_find_type(types, orr_text(desc->name));
    if (namesake && !(flags & ORR__DEFINE_INTERNAL)) {
        return ORR_FAIL(&world->error, ORR_BAD_ARGS, "\"%s\": that is already the name of %s",
                        desc->name, namesake->type ? "a struct" : "an enum");
    }
    orr_type *type = create_type(world, types, desc);
    if (!type) {
        return 0;
    }
    orr_component known = orr_find_component(world, type->name);
    bool valid = orr__check_options(world, desc, type, &world->error) &&
                 (!known || check_identical(world, orr_describe(world, known), desc, type, flags));
    if (valid && !known && add(world, desc, type, flags)) {
        return orr_component_count(world);
    }
    if (!valid || !known) {
        orr_prefix_error(&world->error, "\"%s\"", type->name);
    }
    orr_destroy_type(&world->allocator, type);
    return valid ? known : 0;
}

orr_component orr__define(orr_world *world, const orr_component_desc *desc, unsigned flags) {
    return orr__define_in(world, &world->components.types, desc, flags);
}

const orr_type_set *orr_world_types(const orr_world *world) {
    return &world->components.types;
}

static bool may_name_type(orr_world *world, const char *name) {
    const orr_component_info *namesake = orr_describe(world, orr_find_component(world, name));
    return orr__check_serial(world, "define an enum or a struct") &&
           (!namesake ||
            ORR_FAIL(&world->error, ORR_BAD_ARGS, "\"%s\": that is already the name of a %s", name,
                     namesake->signal ? "signal" : "component"));
}

orr_status orr_define_enum(orr_world *world, const orr_enum_desc *desc) {
    return orr__outcome(
        world, may_name_type(world, desc->name) &&
                   orr_add_enum(&world->allocator, &world->components.types, desc, &world->error));
}

orr_status orr_define_struct(orr_world *world, const orr_struct_desc *desc) {
    return orr__outcome(world, may_name_type(world, desc->name) &&
                                   orr_add_struct(&world->allocator, &world->components.types, desc,
                                                  &world->error));
}

orr_component orr_define(orr_world *world, const orr_component_desc *desc) {
    orr_component component = orr__define(world, desc, 0);
    orr__outcome(world, component != 0);
    return component;
}

orr_component orr_define_hiding(orr_world *world, const orr_component_desc *desc) {
    orr_component component = orr__define(world, desc, ORR__DEFINE_HIDING);
    orr__outcome(world, component != 0);
    return component;
}

orr_component orr_define_internal(orr_world *world, const orr_component_desc *desc) {
    orr_component component = orr__define(world, desc, ORR__DEFINE_INTERNAL);
    orr__outcome(world, component != 0);
    return component;
}

bool orr__define_built_ins(orr_world *world) {
    const struct {
        orr_component_desc desc;
        unsigned flags;
    } built_ins[] = {
        {{.name = "orrery.Nothing"}},
        [ORR_OWNER] = {{.name = "Owner", .fields = ORR_FIELDS({"client", "u32"})}},
        [ORR_NAME] = {{.name = "Name", .fields = ORR_FIELDS({"name", "string"})}},
        [ORR_CHILD_OF] =
            {{.name = "ChildOf", .relation = true, .exclusive = true, .cascade = true}},
        [ORR__DISABLED] = {{.name = "orrery.Disabled"}, ORR__DEFINE_HIDING},
        [ORR__INTERNAL] = {{.name = "orrery.Internal"}, ORR__DEFINE_HIDING},
        [ORR__TIMER] = {{.name = "orrery.Timer", .fields = ORR__TIMER_FIELDS}},
        [ORR__INSTANCE_OF] = {{.name = "orrery.InstanceOf", .relation = true, .exclusive = true}},
        [ORR__IN_LAYER] =
            {{.name = "orrery.InLayer", .relation = true, .exclusive = true, .cascade = true}},
    };
    for (size_t i = 0; i < ORR_COUNT_OF(built_ins); i++) {
        orr__define(world, &built_ins[i].desc, built_ins[i].flags | ORR__DEFINE_INTERNAL);
        if (world->error.code != ORR_OK) {
            return false;
        }
    }
    return true;
}

void orr__undefine_from(orr_world *world, size_t count) {
    orr__registry *registry = &world->components;
    while (registry->all.count > count) {
        orr__component *component = registry->all.items[--registry->all.count];
        orr_type *type = (orr_type *)component->info.type;
        while (component->info.options.relation &&
               world->storage.relations.count > component->relation) {
            orr__free_pairs(world,
                            &world->storage.relations.items[--world->storage.relations.count]);
        }
        registry->one_frame_count -= component->info.options.one_frame;
        orr__note_undefined(world, component->number);
        orr_map_remove(&registry->by_key, component->key);
        orr_release(&world->allocator, component, sizeof *component);
        orr_destroy_type(&world->allocator, type);
    }
}

void orr__free_registry(orr_world *world) {
    orr__undefine_from(world, 0);
    orr_free_type_set(&world->allocator, &world->components.types);
    ORR_FREE_ARRAY(&world->allocator, &world->components.all);
    orr_map_free(&world->allocator, &world->components.by_key);
}

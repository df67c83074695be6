#include "types/declared.h"

#include <support/errors.h>

static void *check_kept(void *kept, orr_error *error) {
    if (!kept) {
        (void)ORR_FAIL_MEMORY(error);
    }
    return kept;
}

void *orr__keep(orr__declared *owner, size_t size, orr_error *error) {
    return check_kept(orr_arena_allocate(&owner->parts, size), error);
}

const char *orr__keep_text(orr__declared *owner, orr_string text, orr_error *error) {
    return check_kept(orr_arena_text(&owner->parts, text), error);
}

orr__declared *orr__declare(const orr_allocator *allocator, const char *name, orr_error *error) {
    orr__declared *declared = orr_allocate(allocator, sizeof *declared);
    if (!declared) {
        (void)ORR_FAIL_MEMORY(error);
        return NULL;
    }
    declared->allocator = allocator ? *allocator : (orr_allocator){0};
    declared->parts.allocator = &declared->allocator;
    declared->reference_count = 1;
    declared->type.name = orr__keep_text(declared, orr_text(name), error);
    if (!declared->type.name) {
        orr__release_declared(declared);
        return NULL;
    }
    return declared;
}

void orr__release_declared(orr__declared *declared) {
    if (--declared->reference_count > 0) {
        return;
    }
    const orr_allocator allocator = declared->allocator;
    if (declared->owns_defaults) {
        orr_free_value(&allocator, &declared->type, (void *)declared->type.defaults,
                       ORR_ALL_FIELDS);
    }
    orr_free_type_set(&allocator, &declared->uses);
    orr_free_arena(&declared->parts);
    orr_release(&allocator, declared, sizeof *declared);
}

const orr_type_set *orr_types_used_by(const orr_type *type) {
    return &orr__declared_of(type->form)->uses;
}

const orr_field_desc *orr_field_descs(const orr_type *type) {
    return orr__declared_of(type->form)->descs;
}

const orr_form *orr_find_type(const orr_type_set *set, orr_string name) {
    for (size_t i = 0; set && i < set->count; i++) {
        if (orr_string_is(name, set->items[i]->name)) {
            return set->items[i];
        }
    }
    return NULL;
}

bool orr__include_type(const orr_allocator *allocator, orr_type_set *set, const orr_form *form,
                       orr_error *error) {
    for (size_t i = 0; i < set->count; i++) {
        if (set->items[i] == form) {
            return true;
        }
    }
    if (!ORR_PUSH(allocator, set, form)) {
        return ORR_FAIL_MEMORY(error);
    }
    orr__declared_of(form)->reference_count++;
    return true;
}

void orr__forget_types_from(orr_type_set *set, size_t count) {
    while (set->count > count) {
        orr__release_declared(orr__declared_of(set->items[--set->count]));
    }
}

void orr_free_type_set(const orr_allocator *allocator, orr_type_set *set) {
    orr__forget_types_from(set, 0);
    ORR_FREE_ARRAY(allocator, set);
}

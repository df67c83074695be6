#include "fixture.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

orr_world *world;
orr_component A, B, D, K, Text;

static char notes[4096];
static size_t notes_size;

void set_up_with(const orr_world_desc *desc) {
    world = orr_create_world(desc);
    cr_assert_not_null(world);
    A = DEFINE(.name = "A", .fields = NUMBER);
    B = DEFINE(.name = "B", .fields = NUMBER);
    D = DEFINE(.name = "D");
    K = DEFINE(.name = "K", .fields = NUMBER, .relation = true);
    Text =
        DEFINE(.name = "Text", .size = sizeof(text),
               .fields = ORR_FIELDS({"label", "string"}, {"number", "i32"}, {"words", "string[]"}),
               .defaults = &(text){orr_text("none"), 7});
}

void set_up(void) {
    set_up_with(NULL);
}

void tear_down(void) {
    if (world) {
        OK(orr_validate(world));
    }
    orr_destroy_world(world);
    world = NULL;
}

bool failed_with(orr_status status, const char *words) {
    return orr_last_error(world)->code == status && strstr(orr_last_error(world)->message, words);
}

orr_component define(const orr_component_desc *desc) {
    orr_component component = orr_define(world, desc);
    cr_assert_neq(component, 0, "%s", orr_last_error(world)->message);
    return component;
}

orr_entity spawn(void) {
    orr_entity entity = orr_spawn(world);
    cr_assert_neq(entity, 0, "%s", orr_last_error(world)->message);
    return entity;
}

void set(orr_entity entity, orr_component component, int32_t value) {
    OK(orr_set(world, entity, component, &value));
}

void relate(orr_entity holder, orr_component relation, orr_entity target) {
    OK(orr_relate(world, holder, relation, target, NULL));
}

int32_t number_at(const void *value) {
    return value ? *(const int32_t *)value : ABSENT;
}

int32_t get(orr_entity entity, orr_component component) {
    return number_at(orr_get(world, entity, component));
}

bool same_ids(orr_entities list, const orr_entity *expected) {
    for (uint32_t i = 0; i < list.count; i++) {
        if (list.ids[i] != expected[i] || expected[i] == 0) {
            return false;
        }
    }
    return expected[list.count] == 0;
}

void note(const char *format, ...) {
    cr_assert_lt(notes_size, sizeof notes / 2);
    if (notes_size > 0) {
        notes[notes_size++] = ' ';
    }
    va_list arguments;
    va_start(arguments, format);
    notes_size +=
        (size_t)vsnprintf(notes + notes_size, sizeof notes - notes_size, format, arguments);
    va_end(arguments);
}

const char *take_notes(void) {
    notes[notes_size] = '\0';
    notes_size = 0;
    return notes;
}

bool append_to_image(void *context, const void *bytes, size_t size) {
    image *saved = context;
    if (!ORR_RESERVE(NULL, saved, saved->count + size)) {
        return false;
    }
    memcpy(saved->items + saved->count, bytes, size);
    saved->count += size;
    return true;
}

image save(orr_world *source) {
    image saved = {0};
    cr_assert_eq(orr_save(source, append_to_image, &saved), ORR_OK, "%s",
                 orr_last_error(source)->message);
    return saved;
}

void free_image(image *saved) {
    ORR_FREE_ARRAY(NULL, saved);
}

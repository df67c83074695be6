#include "busy_world.h"

#include <string.h>

typedef struct {
    bool flag;
    double real;
    orr_string label;
    orr_list words;
    orr_list numbers;
} mixed;

static size_t encode(const void *value, void *bytes, size_t capacity, void *context) {
    (void)context;
    if (capacity >= 2) {
        memcpy(bytes, value, 2);
    }
    return 2;
}

static bool decode(void *value, const void *bytes, size_t size, void *context) {
    (void)context;
    return size == 2 && memcpy(value, bytes, 2);
}

static void react(orr_chunk *chunk, orr_entities added, orr_entities removed) {
    (void)chunk;
    (void)added;
    (void)removed;
}

static void drift(orr_chunk *chunk) {
    float *x = orr_column(chunk, 0);
    for (uint32_t i = 0; i < chunk->count; i++) {
        x[i] += orr_draw(chunk->random_key, chunk->entities[i], 0);
    }
}

static void on_remove(const orr_change *change) {
    (void)change;
}

bool declare_everything(orr_world *world) {
    const orr_component_desc components[] = {
        {"Place", ORR_FIELDS({"x", "f32", ORR_MERGE_SUM})},
        {"Mixed",
         ORR_FIELDS({"flag", "bool"}, {"real", "f64"}, {"label", "string"}, {"words", "string[]"},
                    {"numbers", "u16[]"}),
         .defaults = &(mixed){.label = {"default", 7}}},
        {"Stun", .counted = true},
        {"Flash", .one_frame = true},
        {"Likes", ORR_FIELDS({"why", "string"}), .relation = true},
        {"Secret", .size = 2, .callbacks = {.encode = encode, .decode = decode}},
        {"Cache", .size = 8, .transient = true},
    };
    for (size_t i = 0; i < sizeof components / sizeof *components; i++) {
        if (!orr_define(world, &components[i])) {
            return false;
        }
    }
    orr_system_desc slow = {"slow", "changed const Place", .every = 100, .react = react};
    return orr_add_system(world, &(orr_system_desc){"drift", "Place", drift}) == ORR_OK &&
           orr_add_system(world, &slow) == ORR_OK &&
           orr_add_hook(world, &(orr_hook_desc){"(Likes, 2)", .on_remove = on_remove});
}

bool queue_arrivals(orr_world *world) {
    static const char long_text[5000];
    orr_component place = orr_find_component(world, "Place");
    orr_component stun = orr_find_component(world, "Stun");
    orr_component likes = orr_find_component(world, "Likes");
    orr_string words[] = {orr_text("one"), orr_text("two")};
    mixed value = {true, 0.5, orr_text("label"), {words, 2}, {(uint16_t[]){1, 2, 3}, 3}};
    orr_entity ids[6];
    orr_entity rich = 0;
    return orr_spawn_many(world, 6, ORR_VALUES({orr_find_component(world, "Cache")}), ids) ==
               ORR_OK &&
           (rich =
                orr_spawn_with(world, ORR_VALUES({place}, {place}, {stun}, {stun},
                                                 {orr_find_component(world, "Mixed"), &value},
                                                 {orr_find_component(world, "Flash")},
                                                 {orr_find_component(world, "Secret"), "ab"}))) &&
           orr_relate(world, rich, likes, ids[0], &(orr_string){long_text, 5000}) == ORR_OK &&
           orr_relate(world, rich, likes, ids[0], words) == ORR_OK &&
           orr_relate(world, rich, likes, ids[5], words) == ORR_OK &&
           orr_relate(world, rich, likes, orr_component_target(stun), words) == ORR_OK &&
           orr_relate(world, ids[1], ORR_CHILD_OF, ids[0], NULL) == ORR_OK &&
           orr_relate(world, ids[3], ORR_CHILD_OF, ids[2], NULL) == ORR_OK &&
           orr_set_fields(world, ids[4], orr_find_component(world, "Mixed"), &value, 1) == ORR_OK &&
           orr_disable(world, ids[4]) == ORR_OK && orr_copy(world, rich) &&
           orr_component_entity(world, place);
}

bool queue_departures(orr_world *world) {
    return orr_destroy(world, 2) == ORR_OK;
}

bool live_a_little(orr_world *world) {
    return declare_everything(world) && queue_arrivals(world) && orr_tick(world) == ORR_OK &&
           queue_departures(world) && orr_tick(world) == ORR_OK;
}

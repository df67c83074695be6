#include "any_bytecode.h"

#include <support/errors.h>
#include <support/memory.h>
#include <translate/translate.h>

typedef struct {
    orr_bytes dump;
    orr_component component;
    uint64_t state;
} outside;

// Every function that is called is the same one again.
static orr_lua_value look_up(void *context, const orr_lua_lookup *lookup) {
    outside *all = context;
    const orr_lua_value values[] = {{ORR_LUA_INTEGER, {3}},
                                    {ORR_LUA_FLOAT, {.number = 0.5}},
                                    {ORR_LUA_TABLE, {.pointer = all}},
                                    {ORR_LUA_FUNCTION, {.pointer = all}},
                                    {ORR_LUA_BUILT_IN, {.pointer = "math.max"}},
                                    {ORR_LUA_COMPONENT, {all->component}}};
    if (lookup->kind == ORR_LOOK_UP_BYTECODE) {
        return (orr_lua_value){ORR_LUA_STRING, {.pointer = &all->dump}};
    }
    all->state = all->state * 6364136223846793005U + 1442695040888963407U;
    return lookup->kind < ORR_LOOK_UP_KEY_COUNT ? values[(all->state >> 33) % ORR_COUNT_OF(values)]
                                                : (orr_lua_value){ORR_LUA_UNKNOWN};
}

void translate_any_bytes(orr_sim *sim, orr_component component, orr_bytes dump, uint64_t seed) {
    outside all = {dump, component, seed};
    orr_lua_parameter value = {ORR_GIVES_VALUE, component, .writable = true};
    orr_lua_parameter presence = {ORR_GIVES_PRESENCE, component};
    orr_lua_parameter parameters[] = {
        {ORR_GIVES_WORLD}, {ORR_GIVES_ENTITY}, value, value, value, presence, value};
    orr_translation *translation =
        orr_translate(&(orr_translation_desc){sim, .look_up = look_up, .context = &all,
                                              .parameters = parameters, ORR_COUNT_OF(parameters)});
    ORR_ASSERT(translation);
    orr_free_translation(translation);
}

// One world's Lua state, and what every C function that a script calls needs of it.
//
// Lua raises an error with longjmp, which must never cross a frame of the core's. So whatever the
// core calls goes through script__call, and a function that takes a `lua_State *` may raise.
#pragma once

#include "files/sources.h"
#include "limits/backoff.h"
#include "limits/budget.h"
#include "limits/chains.h"
#include "limits/throttle.h"

#include <support/errors.h>
#include <support/text.h>

#include <lauxlib.h>

// The name under which a world provides its script.
#define SCRIPT__SERVICE "orrery_lua"

typedef struct script__state script__state;
typedef struct script__terms script__terms;
typedef struct script__shape script__shape;
typedef struct script__program script__program;
typedef struct script__translated script__translated;

// The first member of each of our userdata.
typedef enum {
    SCRIPT__SHAPE,
    SCRIPT__WHOLE,
    SCRIPT__PART,
    SCRIPT__ANY,
    SCRIPT__LIST,
    SCRIPT__CLIENT,
    SCRIPT__COLUMNS,
    SCRIPT__COLUMN,
    SCRIPT__GRID,
    SCRIPT__KIND_COUNT,
} script__kind;

// Pushes a plain table with what the object at `index` holds.
typedef void script__copier(lua_State *lua, int index);

// The values that a script keeps in Lua's registry, beside its callbacks. Each starts as a table.
typedef enum {
    SCRIPT__GLOBALS,
    SCRIPT__ENVIRONMENT, // stays empty, so that every write to a global is seen
    SCRIPT__MODULES,
    SCRIPT__NEXT, // the function, whatever a script does to the global
    SCRIPT__WORLD,
    SCRIPT__WORLD_MEMBERS,
    SCRIPT__CLIENT_METHODS,
    SCRIPT__CLIENTS,
    SCRIPT__QUEUED_DATA,
    SCRIPT__QUERIES,
    SCRIPT__NO_ENTITIES, // the empty list
    SCRIPT__GRIDS,       // by name
    SCRIPT__FIELD_PARTS, // the writable references to fields that a script still holds
    SCRIPT__PINNED,      // those that must last for the call with `pinned_serial`
    SCRIPT__REARRANGED,  // the fields whose items have moved in a transaction
    SCRIPT__WEAK_VALUES, // a metatable
    SCRIPT__AMBIGUOUS,   // the tables from an `any` that do not show whether they are lists
    SCRIPT__WARNED,      // the places that have had their warning
    SCRIPT__REGISTERS,
    SCRIPT__METATABLE_GUARD,
    SCRIPT__UNGUARDED,  // metatables that cannot have that guard -> whether they outlast a call
    SCRIPT__BUILT_INS,  // the library's functions -> their names
    SCRIPT__TRANSLATED, // the bytecode and query of a world:each -> its script__translated
    SCRIPT__KEPT_COUNT,
} script__kept;

// A function of the game that the engine calls.
typedef struct {
    script__state *script;
    int function;                        // in the registry
    int parameter_count;                 // that its definition names
    char label[ORR_MAX_NAME_BYTES + 32]; // `system "move"`
    char place[LUA_IDSIZE + 16];         // where it is defined
    bool runs_once;                      // It may take SCRIPT__ONCE_BUDGETS times as long.
    bool per_player;                     // One player's overrun must not cost another their call.
    uint64_t tick_after_overrun;
    uint64_t backoff_key; // 0 until it is needed
    script__throttle throttle;
    script__chain chain;
} script__callback;

enum {
    SCRIPT__ONCE_BUDGETS = 20
};

// A call of one that is in progress.
typedef struct script__frame {
    script__callback *callback;
    void *data;     // for the body
    orr_call *call; // of a command or a join, which can be rejected
    orr_entity entity;
    double dt;        // 0 for one tick's
    bool worldless;   // The world may not be called.
    bool keeps_error; // The error is not reported, and is the caller's to pass on.
    bool traces;      // The call is a column system's.
    const orr_chunk *chunk;

    // If given, it comes before the body, and returns true if it has left nothing for that to do.
    // It saves the cost of entering Lua, and so must not raise.
    bool (*shortcut)(struct script__frame *frame);

    // A system's turns share one budget for as many entities as a chunk has.
    bool takes_turns;
    uint32_t turn_count;
    double seconds_spent;

    // References find their values by term, column and row.
    const script__terms *terms;
    void *const *columns;
    uint32_t row;

    // After an exit from the translation, the interpreter is given the calls that it has logged.
    script__translated *translated; // or NULL
    size_t logged_count;
    size_t logged_given;

    // The rest is filled in by script__call.
    struct script__frame *outer;
    lua_CFunction body;
    uint64_t serial; // What is made for this call carries the number, and expires with it.
    bool rejected;
    bool overran;
    orr_error error;
} script__frame;

typedef struct {
    char place[LUA_IDSIZE + 16]; // "game.lua:12"
    char callers[128];           // "; called from game.lua:30"
} script__trace_text;

// What one call has read with world:get, and written, of one entity's component.
typedef struct {
    uint64_t serial; // of the outermost call
    orr_entity entity;
    orr_component component;
    orr_field_mask read;
    orr_field_mask written;
} script__use;

struct script__state {
    orr_lua_game *game;
    orr_sim *sim;
    orr_world *world;
    lua_State *lua;
    bool declaring;
    orr_error failure; // of the last call to the world

    script__frame *frame; // the innermost
    script__frame *test;  // of the test that is running, or NULL
    uint64_t last_serial; // It grows whenever Lua code may have run.

    script__budget budget;
    script__trace_text refusal; // where Lua was last refused memory
    script__backoffs backoffs;
    script__chains chains;

    int kept[SCRIPT__KEPT_COUNT];
    int metatables[SCRIPT__KIND_COUNT];
    script__copier *copiers[SCRIPT__KIND_COUNT]; // NULL for a kind that has no plain copy
    bool has_unguarded;
    ORR_ARRAY_OF(script__shape *) shapes; // by component
    script__program *program;
    struct script__system *systems; // a list of those declared, last first, while the game loads
    script__translated *translated; // a list of them all
    uint32_t each_count;            // of those that are for a world:each

    // What `game`, `world` and `client` remember from one call to the next.
    const void *world_table;
    double dt; // as world.dt has it now
    double fixed_rate_hz;
    uint32_t query_count;
    orr_component client_data;
    struct script__handlers *handlers;
    orr_entity missed_entity; // in which world:get last found nothing, to explain a nil
    uint64_t missed_serial;   // of the call in which it did
    uint64_t pinned_serial;
    bool in_transaction; // of world:transaction
    uint64_t edited; // a bit for each component that world:edit has given since a system last began
    script__use uses[256]; // by hash; one that loses its place only loses a warning
};

static inline script__state *script__of(lua_State *lua) {
    return *(script__state **)lua_getextraspace(lua);
}

static inline orr_world *script__world(lua_State *lua) {
    return script__of(lua)->world;
}

// Components share the bits, so this may be true of one that was not edited.
static inline bool script__may_be_edited(lua_State *lua, orr_component component) {
    return script__of(lua)->edited >> component % 64 & 1;
}

static inline orr_sim *script__sim(lua_State *lua) {
    return script__of(lua)->sim;
}

static inline void script__push_kept(lua_State *lua, script__kept which) {
    lua_rawgeti(lua, LUA_REGISTRYINDEX, script__of(lua)->kept[which]);
}

// Pops the value.
static inline void script__keep(lua_State *lua, script__kept which) {
    lua_rawseti(lua, LUA_REGISTRYINDEX, script__of(lua)->kept[which]);
}

// Returns zeroed memory that lasts as long as the script.
void *script__keep_memory(lua_State *lua, size_t size);

ORR_PRINTF(2, 3) _Noreturn void script__raise(lua_State *lua, const char *format, ...);

// Raises the failure of the last call to the world, if it had one.
void script__check(lua_State *lua);

// Raises unless the game is still loading. `what` starts the message.
script__state *script__declaring(lua_State *lua, const char *what);

// Defines `name` as a lua_CFunction that calls `function` with more arguments.
#define SCRIPT__VARIANT(name, function, ...)                                                       \
    static int name(lua_State *lua) {                                                              \
        return function(lua, __VA_ARGS__);                                                         \
    }

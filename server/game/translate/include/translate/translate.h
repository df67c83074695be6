// Runs the Lua function of a system on a small machine with typed registers.
//
// A translation covers the paths that it understands. Any other path ends in an exit, and so does
// whatever would be an error. An exit undoes the call's writes to fields, and the caller then has
// the interpreter make that call from the start. The world's methods cannot be undone, so their
// results are logged, and the interpreter is given those in place of calling the methods again.
// That way every error comes from the interpreter, in its words and with its lines.
//
// This room has no Lua state. It learns what lies outside the function through lookups.
#pragma once

#include <sim/sim.h>
#include <support/terms.h>

#include <signal.h>

typedef struct orr_translation orr_translation;

// A register. Its type is known from the code, and is not stored.
typedef union {
    int64_t integer;
    double number;
    const void *pointer;
} orr_word;

typedef enum {
    ORR_LUA_UNKNOWN, // Using one is an exit.
    ORR_LUA_NIL,
    ORR_LUA_BOOLEAN,
    ORR_LUA_INTEGER,
    ORR_LUA_FLOAT,
    ORR_LUA_STRING,    // text with no NUL inside
    ORR_LUA_TABLE,     // its address
    ORR_LUA_FUNCTION,  // the address of one that is written in Lua
    ORR_LUA_BUILT_IN,  // the name of one of the library's, such as "math.floor"
    ORR_LUA_WORLD,     //
    ORR_LUA_COMPONENT, // its number
    ORR_LUA_GRID,      // an orr_grid
    ORR_LUA_QUERY,     // an orr_query
    ORR_LUA_REFERENCE, // the address of a component's value

    // Only translated code makes these.
    ORR_LUA_HANDLE,    // a reference that holds its entity, and finds the value at each use
    ORR_LUA_MEMBER,    // the index of a member of an enum, which Lua sees as its name
    ORR_LUA_LIST,      // of entities
    ORR_LUA_NEW_TABLE, // one that never leaves the call, and so is kept in registers
    ORR_LUA_METHOD,    // of the world
} orr_lua_type;

typedef struct {
    orr_lua_type type;
    orr_word word;
} orr_lua_value;

typedef enum {
    // These can change, so orr_check_translation repeats them.
    ORR_LOOK_UP_UPVALUE,   // the function's upvalue `index`, from 1
    ORR_LOOK_UP_NAME,      // owner[name], of a table or a grid
    ORR_LOOK_UP_INDEX,     // owner[index], of a table
    ORR_LOOK_UP_KEY_COUNT, // of a table that inherits none

    // These cannot. The last three find what `name` stands for as a method's argument.
    ORR_LOOK_UP_BYTECODE, // a string whose word points at an orr_bytes, until the next lookup
    ORR_LOOK_UP_COMPONENT,
    ORR_LOOK_UP_GRID,
    ORR_LOOK_UP_QUERY,
} orr_lua_lookup_kind;

enum {
    ORR_LOOKUP_ROOT // the id of the function that is translated
};

typedef struct {
    orr_lua_lookup_kind kind;
    uint32_t id;    // Keep the result under this number: it may be the owner of a later lookup.
    uint32_t owner; // an id
    int64_t index;
    const char *name;
} orr_lua_lookup;

typedef orr_lua_value orr_look_up_fn(void *context, const orr_lua_lookup *lookup);

typedef enum {
    ORR_GIVES_WORLD,
    ORR_GIVES_ENTITY,
    ORR_GIVES_VALUE,    // a reference into a column, or nil if the chunk lacks that
    ORR_GIVES_PRESENCE, // whether an optional term without values is there
    ORR_GIVES_TARGET,   // the chunk's
} orr_lua_argument;

typedef struct {
    orr_lua_argument gives;
    orr_component component;
    uint32_t column;
    bool writable;
    bool optional;
    orr_term_source source;
    orr_entity target; // of a pair
} orr_lua_parameter;

typedef struct {
    orr_sim *sim;
    orr_error *failure;                       // where the sim's errors are diverted during a call
    const volatile sig_atomic_t *interrupted; // While it is set, every call and loop exits.
    uint64_t *edited; // A call that ends sets bit `component % 64` for each world:edit.

    orr_look_up_fn *look_up; // It must return.
    void (*on_spawn)(void *context, orr_entity caller, orr_entity spawned);
    void *context;

    // If given, it is told of the fields that are read with world:get, and that are set or edited.
    void (*on_use)(void *context, orr_entity entity, orr_component component, orr_field_mask read,
                   orr_field_mask written);

    const orr_lua_parameter *parameters;
    uint32_t parameter_count;
} orr_translation_desc;

// Returns NULL when out of memory. A function that is not understood is translated to one exit.
orr_translation *orr_translate(const orr_translation_desc *desc);
void orr_free_translation(orr_translation *translation); // `translation` may be NULL.

// Call this whenever other Lua code may have run. It takes the new values of numbers, and returns
// false if anything else has changed: the translation must not be used again.
bool orr_check_translation(orr_translation *translation, orr_look_up_fn *look_up);
size_t orr_lookup_count(const orr_translation *translation); // what a check costs

// Call this before the first chunk of each run. It takes the world's values, such as the tick.
void orr_begin_translated_run(orr_translation *translation, double dt);

// Calls the function for each of the chunk's rows from `row` on. Returns the row whose call has
// exited, or else the chunk's count.
uint32_t orr_run_translation(orr_translation *translation, const orr_chunk *chunk, uint32_t row);

// Does the same for the whole chunk of a parallel system, on any thread. It returns false at an
// exit, and at any call whose result could depend on the other rows' calls or could affect them.
bool orr_run_translation_in_parallel(const orr_translation *translation, const orr_chunk *chunk);

typedef enum {
    ORR_LOGGED_PLAIN,
    ORR_LOGGED_GET, // It changed nothing and would find the same, so call it again.
    ORR_LOGGED_EDIT,
    ORR_LOGGED_SET,
} orr_logged_kind;

// A call of one of the world's methods, or of math.random.
typedef struct {
    orr_logged_kind kind;
    uint32_t count;
    orr_lua_value results[3]; // A member is given as its name.
    orr_entities list;        // if the result is one

    // Of an edit or a set.
    orr_entity entity;
    orr_component component;
    orr_field_mask fields;
} orr_logged_call;

// After an exit, these give the calls that came before it.
size_t orr_logged_call_count(const orr_translation *translation);
orr_logged_call orr_read_logged_call(const orr_translation *translation, size_t index);

typedef struct {
    const char *file;
    int line;
    const char *reason; // "world:spawn is not translated"
} orr_exit;

// These are valid for as long as the translation. The first may be called only after an exit. The
// second has no reason if every path is translated, but for those that end in an error.
orr_exit orr_last_exit(const orr_translation *translation);
orr_exit orr_first_obstacle(const orr_translation *translation);

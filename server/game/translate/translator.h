// The translator runs the bytecode on types in place of values, and emits the machine's
// instructions as it goes. A function that is called is run in the same way, and so is inlined.
//
// Where a path depends on a value, both ways are translated. Paths join again only if every slot
// has the same type on both, so each piece of the program knows all its types: this is basic block
// versioning. Booleans and strings are part of the type, and take no register.
#pragma once

#include "program.h"

#include <setjmp.h>

enum {
    TRANSLATE__MAX_DEPTH = 8, // of calls
    TRANSLATE__MAX_RESULTS = 3,
};

// What is known of a value. It has no padding, so that states can be compared as bytes.
typedef struct {
    uint8_t type;           // an orr_lua_type
    bool flag;              // whether a boolean is true, or a reference is writable
    translate__register at; // 0 is one too, so ask translate__has_register
    uint32_t id;            // of a lookup or a new table; or a component
    const void *pointer;    // a name or text, a grid, or the form of a member or a reference
} translate__value;

typedef struct {
    const translate__function *function;
    uint32_t id; // of its lookup
    uint32_t base;
    uint32_t position; // of the bytecode that is being translated
    uint32_t unused;
} translate__frame;

typedef struct {
    const char *key; // NULL if the entry is free
    uint64_t table;
} translate__key;

// All that is known at one point of one path.
typedef struct {
    uint32_t depth; // the index of the innermost frame
    uint32_t top;   // the slot after the results of a call that gives all it has; else 0
    translate__frame frames[TRANSLATE__MAX_DEPTH];
    translate__key keys[TRANSLATE__ENTRY_COUNT];
    translate__value values[TRANSLATE__FIRST_TEMPORARY]; // by their own registers
} translate__state;

// The answers of translate__decide within one bytecode, first in the lowest bit.
typedef struct {
    uint64_t answers;
    uint32_t count;
} translate__decisions;

// A path that has yet to be translated.
typedef struct {
    translate__state state;
    translate__decisions decisions;
    size_t branch; // the instruction that leads to it
} translate__path;

typedef struct {
    translate__state state;
    uint32_t start;   // its first instruction
    uint32_t earlier; // the number of another at the same bytecode, from 1; or 0
} translate__version;

typedef struct {
    orr_translation *program;
    translate__state state;
    translate__decisions made;
    translate__decisions to_repeat;
    uint32_t used_slot_count; // on any path so far
    translate__register next_temporary;
    size_t last_result; // the count of instructions, if the last one only set a temporary

    ORR_ARRAY_OF(translate__path) paths;
    ORR_ARRAY_OF(translate__version) versions;
    ORR_ARRAY_OF(const translate__function *) functions; // by the id of their lookup
    ORR_ARRAY_OF(bool) is_constant;                      // by register
    jmp_buf end_of_path;
    bool is_out_of_memory;
} translator;

// A call's arguments or results.
typedef struct {
    const translate__value *items;
    uint32_t count;
} translate__values;

typedef struct {
    translate__value items[TRANSLATE__MAX_RESULTS];
    uint32_t count;
} translate__results;

static inline bool translate__is_number(translate__value value) {
    return value.type == ORR_LUA_INTEGER || value.type == ORR_LUA_FLOAT;
}

static inline bool translate__is_true(translate__value value) {
    return value.type == ORR_LUA_BOOLEAN ? value.flag : value.type != ORR_LUA_NIL;
}

static inline bool translate__has_register(translate__value value) {
    return translate__is_number(value) ||
           (value.type >= ORR_LUA_REFERENCE && value.type <= ORR_LUA_LIST);
}

static inline translate__value translate__nil(void) {
    return (translate__value){ORR_LUA_NIL};
}

static inline translate__value translate__boolean(bool flag) {
    return (translate__value){ORR_LUA_BOOLEAN, flag};
}

static inline translate__value translate__string(const char *text) {
    return (translate__value){ORR_LUA_STRING, .pointer = text};
}

static inline translate__results translate__one(translate__value value) {
    return (translate__results){{value}, 1};
}

static inline translate__value translate__argument(translate__values arguments, uint32_t index) {
    return index < arguments.count ? arguments.items[index] : translate__nil();
}

// emit.c: instructions, registers and lookups.

// Each ends the path with an exit. The second is for what the interpreter will refuse too. Most
// functions have such a path, as for a nil that never comes, so it is no obstacle to tell of.
ORR_PRINTF(2, 3) _Noreturn void translate__exit(translator *t, const char *reason, ...);
_Noreturn void translate__exit_for_error(translator *t, const char *reason);
_Noreturn void translate__run_out_of_memory(translator *t);
void *translate__keep(translator *t, size_t size); // zeroed, for as long as the program

void translate__emit(translator *t, translate__instruction instruction);
translate__register translate__temporaries(translator *t, uint32_t count);

// Emits an instruction that sets a temporary, and returns that as a value of this type.
translate__value translate__compute(translator *t, orr_lua_type type,
                                    translate__instruction instruction);

// Emits a branch, and returns whether it is taken on this path. The first time that is no, and the
// bytecode is translated again later with the answer yes. So a bytecode must change the state only
// after its last decision.
bool translate__decide(translator *t, translate__operation branch, translate__register a,
                       translate__register b);

translate__value translate__integer(translator *t, int64_t integer);
translate__value translate__float(translator *t, double number);
translate__register translate__pointer(translator *t, const void *pointer);
translate__value translate__constant(translator *t, orr_lua_value constant);
const orr_word *translate__known(const translator *t, translate__value number); // or NULL

// Gives the slot or the entry with this register a value. A constant stays in its own register,
// until it is settled.
void translate__assign(translator *t, uint32_t place, translate__value value);
void translate__settle(translator *t, uint32_t place);

translate__value translate__look_up(translator *t, orr_lua_lookup lookup);
const translate__function *translate__function_of(translator *t, uint32_t id);

// numbers.c: arithmetic, comparisons and `math`.

translate__value translate__to_float(translator *t, translate__value value);
translate__value translate__to_integer(translator *t, translate__value value);
translate__value translate__to_entity(translator *t, translate__value value);
translate__value translate__round(translator *t, translate__value value, bool up);

// `opcode` is from OP_ADD to OP_SHR.
translate__value translate__arithmetic(translator *t, translate__opcode opcode, translate__value a,
                                       translate__value b);
translate__value translate__negate(translator *t, translate__value value);

// `opcode` is OP_EQ, OP_LT or OP_LE.
bool translate__compare(translator *t, translate__opcode opcode, translate__value a,
                        translate__value b);
translate__value translate__call_math(translator *t, const char *name, translate__values arguments);

// fields.c: what indexing means for each type.

translate__value translate__get(translator *t, translate__value owner, translate__value key);
void translate__set(translator *t, translate__value owner, translate__value key,
                    translate__value value);
translate__value translate__length(translator *t, translate__value list);
translate__value translate__new_table(translator *t);
void translate__drop_unused_entries(translator *t);

// Gives the values of a table under these names, and exits if it has any other key.
void translate__unpack(translator *t, translate__value table, const char *const *names,
                       uint32_t count, translate__value *values);

// Returns the address of memory that is the program's own, which no thread's copy may store to.
translate__register translate__shared_memory(translator *t, const void *memory);

// Stores a scalar `offset` bytes after an address. It decides nothing.
void translate__store(translator *t, const orr_form *form, translate__register address,
                      uint32_t offset, translate__value value);

// Adds an argument. The second converts it to an integer, which must be in the range.
void translate__pass(translate__site *site, translate__value value);
void translate__pass_integer(translator *t, translate__site *site, translate__value value,
                             int64_t min, int64_t max);

// Emits a call of the site, and returns what Lua gets on this path. `first` starts three registers
// that it may overwrite.
translate__results translate__call_site(translator *t, const translate__site *site,
                                        translate__register first);

// Does so for a site with one result.
translate__value translate__ask(translator *t, translate__site site, translate__values arguments);

// methods.c: the methods of `world`. The arguments are those after the world, and `first` is as for
// translate__call_site.

translate__results translate__call_method(translator *t, const char *name,
                                          translate__values arguments, translate__register first);

// bytecodes.c

// Translates one bytecode, and moves on. Returns false if the outermost function has returned.
bool translate__step(translator *t);

// Starts a call whose arguments are in the slots from `base` on.
void translate__enter(translator *t, uint32_t id, uint32_t base, uint32_t argument_count);

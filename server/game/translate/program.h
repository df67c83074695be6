// What the translator makes and the machine runs.
#pragma once

#include "bytecode.h"

#include <orrery/grid.h>
#include <support/forms.h>

#include <stdlib.h>

// The registers, in order: one for each slot of the calls in progress, one for each entry of a new
// table, and some for the use of a single bytecode. The rest do not change during a run: the
// world's values, and then the constants and the numbers looked up.
enum {
    TRANSLATE__SLOT_COUNT = 96,
    TRANSLATE__ENTRY_COUNT = 16,
    TRANSLATE__FIRST_TEMPORARY = TRANSLATE__SLOT_COUNT + TRANSLATE__ENTRY_COUNT,
    TRANSLATE__FIRST_CONSTANT = TRANSLATE__FIRST_TEMPORARY + 48,
    TRANSLATE__DT = TRANSLATE__FIRST_CONSTANT,
    TRANSLATE__TIME,
    TRANSLATE__RATE,
    TRANSLATE__TICK,
    TRANSLATE__SEED,
    TRANSLATE__FIXED_REGISTER_COUNT,
};

typedef uint16_t translate__register;

// In the comments a, b and c are registers, and d is a number.
typedef enum {
    // a = b op c, or op b. Each exits if it has no result.
    TRANSLATE__MOVE,
    TRANSLATE__ADD_INTEGERS,
    TRANSLATE__SUBTRACT_INTEGERS,
    TRANSLATE__MULTIPLY_INTEGERS,
    TRANSLATE__MODULO_INTEGERS,
    TRANSLATE__DIVIDE_INTEGERS,
    TRANSLATE__AND,
    TRANSLATE__OR,
    TRANSLATE__XOR,
    TRANSLATE__SHIFT_LEFT,
    TRANSLATE__ADD,
    TRANSLATE__SUBTRACT,
    TRANSLATE__MULTIPLY,
    TRANSLATE__MODULO,
    TRANSLATE__POWER,
    TRANSLATE__DIVIDE,
    TRANSLATE__NEGATE,
    TRANSLATE__ABSOLUTE,
    TRANSLATE__SQUARE_ROOT,
    TRANSLATE__FLOOR,
    TRANSLATE__APPLY, // c points at a function of one float
    TRANSLATE__ARC_TANGENT,
    TRANSLATE__TO_FLOAT,
    TRANSLATE__TO_INTEGER, // of a float that is whole

    // a = what lies d bytes after the address b.
    TRANSLATE__LOAD_F32,
    TRANSLATE__LOAD_WORD,
    TRANSLATE__LOAD_INTEGER, // c points at its form
    TRANSLATE__LOAD_MEMBER,  // likewise

    // Stores a there.
    TRANSLATE__STORE_F32,
    TRANSLATE__STORE_F64,
    TRANSLATE__STORE_INTEGER, // c points at its form; exits if that cannot hold it

    TRANSLATE__CHECK_RANGE,  // exits unless b <= a <= c
    TRANSLATE__CHECK_SERIAL, // exits in a thread's copy
    TRANSLATE__POLL,         // once in each round of a loop
    TRANSLATE__CALL,         // the site that b points at, which puts its results from a on
    TRANSLATE__EXIT,         // d is 1 if the interpreter will raise an error there
    TRANSLATE__RETURN,

    // Each goes on at instruction d, if it holds of a and b.
    TRANSLATE__JUMP,
    TRANSLATE__IF_EQUAL_INTEGERS,
    TRANSLATE__IF_LESS_INTEGERS,
    TRANSLATE__IF_AT_MOST_INTEGERS,
    TRANSLATE__IF_EQUAL,
    TRANSLATE__IF_LESS,
    TRANSLATE__IF_AT_MOST,
    TRANSLATE__IF_NEXT_INTEGER, // steps the loop whose counter, limit, step and variable start at a
    TRANSLATE__IF_NEXT,
    TRANSLATE__IF_NOT_FOUND, // a CALL of a site that may find nothing
} translate__operation;

typedef struct {
    uint16_t operation;
    translate__register a;
    translate__register b;
    translate__register c;
    uint32_t d;
} translate__instruction;

typedef enum {
    TRANSLATE__FOUND,
    TRANSLATE__NOT_FOUND,
    TRANSLATE__FAILED, // It has changed nothing, and the machine exits.
} translate__outcome;

typedef struct translate__site translate__site;

typedef translate__outcome translate__site_fn(orr_translation *machine, const translate__site *site,
                                              const orr_word *arguments, orr_word *results);

typedef struct {
    translate__register at;
    int64_t min; // Outside these the call fails.
    int64_t max;
} translate__site_argument;

// A place where the program calls the engine, with all that is known before it runs.
struct translate__site {
    translate__site_fn *run;
    uint32_t result_count;
    orr_lua_type results[3];
    bool may_find_nothing; // Lua then gets nil, or false in place of a boolean.
    uint32_t argument_count;
    translate__site_argument arguments[4];

    bool is_independent; // It changes nothing, sees no call's writes, and may run on any thread.
    bool acts_at_once;   // Other calls see what it does, without a sync.
    bool is_logged;
    orr_logged_kind kind;

    // Each function uses those that it needs.
    orr_component component;
    const orr_form *form; // of a cell's field
    uint32_t field;
    orr_field_mask fields;
    const void *value;
    void *object; // a grid or a flow
    const orr_query *filter;
    orr_cell_choice choice;
};

typedef struct {
    const translate__site *site;
    bool found;
    orr_word arguments[4];
    orr_word results[3];
} translate__log_entry;

typedef struct {
    void *address;
    uint64_t old_bytes;
    uint32_t size;
} translate__undo_entry;

typedef struct {
    orr_lua_lookup lookup;
    orr_lua_value value;

    // A number may change, and so has a register of its own; else this is 0. An integer is also
    // kept as a float in the next register, and may not grow beyond what that holds exactly.
    translate__register number;
} translate__guard;

// A parameter that the function uses.
typedef struct {
    orr_lua_parameter parameter;
    translate__register slot;
    uint32_t size;  // of a value
    bool is_by_row; // The presence may differ within a chunk.

    // Of the chunk that is being run. Any but an entity or a presence by row is first + row * step.
    orr_word first;
    int64_t step;
} translate__binding;

typedef struct translate__lanes translate__lanes;

struct orr_translation {
    orr_translation_desc desc; // without its parameters
    orr_world *world;
    translate__blocks blocks;
    ORR_ARRAY_OF(translate__instruction) code;
    ORR_ARRAY_OF(orr_exit) origins; // one for each instruction
    ORR_ARRAY_OF(orr_word) registers;
    ORR_ARRAY_OF(translate__guard) guards; // by id

    translate__binding bindings[ORR_MAX_TERMS + 2];
    uint32_t binding_count;

    // The components of the references through which the function may write.
    orr_component written[ORR_MAX_TERMS + 2];
    uint32_t written_count;
    uint64_t written_bits;      // as in `edited`
    bool has_overlapping_terms; // One argument may show what is written through another.
    bool is_parallel;           // This is one thread's copy.

    bool suits_lanes;
    bool acts_at_once;       // Some site does.
    translate__lanes *lanes; // made when first needed
    bool lanes_have_constants;
    uint32_t blocks_to_wait; // before they are tried again
    uint32_t last_wait;

    // The flow that was read last, and the world's sync stamp then.
    const void *last_flow;
    uint64_t last_flow_stamp;

    // Of the call that is under way, or was last.
    const orr_chunk *chunk;
    uint32_t row;
    orr_entity entity;
    uint64_t edited;
    ORR_ARRAY_OF(translate__undo_entry) undo;
    ORR_ARRAY_OF(translate__log_entry) log;
    ORR_ARRAY_OF(orr_entity) lists; // each is its count, a loop's place in it, and its entities
    orr_word trial;                 // takes a store that only tests a value
    size_t exit;                    // the instruction
};

enum {
    TRANSLATE__LIST_HEADER = 2,
    TRANSLATE__MIN_LANES = 12, // Fewer rows are faster one by one.
};

#define TRANSLATE__MAX_EXACT ((int64_t)1 << 53)          // of the integers that a float holds
#define TRANSLATE__MAX_ENTITY (TRANSLATE__MAX_EXACT - 1) // Above it, a target is a component.

// Frees what is not shared between threads.
static inline void translate__free_machine(orr_translation *machine) {
    ORR_FREE_ARRAY(NULL, &machine->registers);
    ORR_FREE_ARRAY(NULL, &machine->undo);
    ORR_FREE_ARRAY(NULL, &machine->log);
    ORR_FREE_ARRAY(NULL, &machine->lists);
    free(machine->lanes);
}

static inline orr_entities translate__list_at(const orr_translation *machine, orr_word list) {
    const orr_entity *header = machine->lists.items + list.integer;
    return (orr_entities){header + TRANSLATE__LIST_HEADER, (uint32_t)header[0]};
}

static inline bool translate__may_vary(const translate__guard *guard, orr_lua_value value) {
    return value.type == ORR_LUA_FLOAT ||
           (value.type == ORR_LUA_INTEGER && guard->lookup.kind != ORR_LOOK_UP_KEY_COUNT &&
            value.word.integer >= -TRANSLATE__MAX_EXACT &&
            value.word.integer <= TRANSLATE__MAX_EXACT);
}

static inline void translate__take_number(orr_translation *program, const translate__guard *guard,
                                          orr_lua_value value) {
    program->registers.items[guard->number] = value.word;
    program->registers.items[guard->number + 1].number = (double)value.word.integer;
    program->lanes_have_constants = false;
}

// Whether the two may name one value, as a base and its heir do.
static inline bool translate__may_overlap(const orr_world *world, orr_component a,
                                          orr_component b) {
    return a == b || orr_describe(world, a)->options.base || orr_describe(world, b)->options.base;
}

static inline uint64_t translate__bit_of(orr_component component) {
    return (uint64_t)1 << component % 64;
}

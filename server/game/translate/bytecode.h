// Lua 5.4's bytecode, as lua_dump writes it.
#pragma once

#include <support/memory.h>
#include <translate/translate.h>

enum {
    TRANSLATE__MAX_FUNCTION_SLOTS = 64 // so that a set of them is one word
};

// In Lua's order, and by its names.
// clang-format off
typedef enum {
    OP_MOVE, OP_LOADI, OP_LOADF, OP_LOADK, OP_LOADKX, OP_LOADFALSE, OP_LFALSESKIP, OP_LOADTRUE,
    OP_LOADNIL, OP_GETUPVAL, OP_SETUPVAL,
    OP_GETTABUP, OP_GETTABLE, OP_GETI, OP_GETFIELD, OP_SETTABUP, OP_SETTABLE, OP_SETI, OP_SETFIELD,
    OP_NEWTABLE, OP_SELF,
    OP_ADDI, OP_ADDK, OP_SUBK, OP_MULK, OP_MODK, OP_POWK, OP_DIVK, OP_IDIVK, OP_BANDK, OP_BORK,
    OP_BXORK, OP_SHRI, OP_SHLI,
    OP_ADD, OP_SUB, OP_MUL, OP_MOD, OP_POW, OP_DIV, OP_IDIV, OP_BAND, OP_BOR, OP_BXOR, OP_SHL,
    OP_SHR, OP_MMBIN, OP_MMBINI, OP_MMBINK,
    OP_UNM, OP_BNOT, OP_NOT, OP_LEN, OP_CONCAT, OP_CLOSE, OP_TBC,
    OP_JMP, OP_EQ, OP_LT, OP_LE, OP_EQK, OP_EQI, OP_LTI, OP_LEI, OP_GTI, OP_GEI, OP_TEST, OP_TESTSET,
    OP_CALL, OP_TAILCALL, OP_RETURN, OP_RETURN0, OP_RETURN1,
    OP_FORLOOP, OP_FORPREP, OP_TFORPREP, OP_TFORCALL, OP_TFORLOOP,
    OP_SETLIST, OP_CLOSURE, OP_VARARG, OP_VARARGPREP, OP_EXTRAARG,
} translate__opcode;
// clang-format on

// One of Lua's instructions. Lua's registers are called slots here, to tell them from the
// machine's.
typedef struct {
    translate__opcode opcode;
    uint32_t a;
    uint32_t b;
    uint32_t c;
    bool k;
    int32_t immediate; // sBx, sB or sC, whichever the opcode has
    uint32_t index;    // Bx
    int line;

    uint32_t next; // where it goes on; at the end of the code, the count of instructions
    uint32_t jump; // where else it may go on, or the same
    bool is_join;  // It can be reached in more than one way.
    uint64_t live; // the slots whose values may still be read

    uint32_t last_version; // for the translator: the number of the last that starts here, from 1
} translate__bytecode;

typedef struct {
    char file[64];
    uint32_t parameter_count;
    uint32_t slot_count;
    bool is_variadic;
    translate__bytecode *code;
    uint32_t code_count;
    orr_lua_value *constants;
    uint32_t constant_count;
} translate__function;

// Blocks of memory that are freed together.
typedef ORR_ARRAY_OF(void *) translate__blocks;

// Returns zeroed memory, or NULL.
void *translate__allocate(translate__blocks *blocks, size_t count, size_t size);
void translate__free_blocks(translate__blocks *blocks);

// Returns NULL if the bytes are not a function of this version of Lua, or memory runs out. Any
// bytes are safe to read, but the operands are not checked.
translate__function *translate__read_function(translate__blocks *blocks, orr_bytes dump);

// Fills in `next`, `jump`, `is_join` and `live`. False if a jump leaves the code.
bool translate__analyze_flow(translate__function *function);

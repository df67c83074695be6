// Where each of Lua's instructions can lead, and which slots matter there. The translator forgets
// the others, so that paths which differ only in those can share their code. If a slot that matters
// were forgotten, reading it would be an exit, and never a wrong result.
#include "bytecode.h"

static uint64_t slots_from(uint32_t first) {
    return first < TRANSLATE__MAX_FUNCTION_SLOTS ? UINT64_MAX << first : 0;
}

static uint64_t slots(uint32_t first, uint32_t count) {
    return slots_from(first) & ~slots_from(first + count);
}

static bool is_between(const translate__bytecode *code, translate__opcode first,
                       translate__opcode last) {
    return code->opcode >= first && code->opcode <= last;
}

static uint64_t slots_read(const translate__bytecode *code) {
    uint64_t a = slots(code->a, 1);
    uint64_t b = slots(code->b, 1);
    uint64_t c = slots(code->c, 1);
    switch (code->opcode) {
    case OP_MOVE:
    case OP_GETI:
    case OP_GETFIELD:
    case OP_SELF:
    case OP_TESTSET:
        return b;
    case OP_GETTABLE:
        return b | c;
    case OP_SETTABLE:
        return a | b | (code->k ? 0 : c);
    case OP_SETI:
    case OP_SETFIELD:
        return a | (code->k ? 0 : c);
    case OP_CALL:
    case OP_TAILCALL:
        return code->b ? slots(code->a, code->b) : slots_from(code->a);
    case OP_RETURN:
        return code->b ? slots(code->a, code->b - 1) : slots_from(code->a);
    case OP_RETURN1:
        return a;
    case OP_TFORLOOP:
        return slots(code->a + 4, 1);
    default:
        return is_between(code, OP_ADDI, OP_SHLI)           ? b
               : is_between(code, OP_ADD, OP_SHR)           ? b | c
               : is_between(code, OP_UNM, OP_LEN)           ? b
               : is_between(code, OP_EQ, OP_LE)             ? a | b
               : is_between(code, OP_EQK, OP_TEST)          ? a
               : is_between(code, OP_FORLOOP, OP_FORPREP)   ? slots(code->a, 3)
               : is_between(code, OP_TFORPREP, OP_TFORCALL) ? slots(code->a, 4)
                                                            : 0;
    }
}

static uint64_t slots_written(const translate__bytecode *code) {
    switch (code->opcode) {
    case OP_LOADNIL:
        return slots(code->a, code->b + 1);
    case OP_SELF:
        return slots(code->a, 2);
    case OP_CALL:
    case OP_TAILCALL:
        return slots_from(code->a);
    case OP_FORLOOP:
    case OP_FORPREP:
        return slots_from(code->a + 3);
    case OP_TFORCALL:
        return slots_from(code->a + 4);
    default:
        return is_between(code, OP_MOVE, OP_GETUPVAL) ||
                       is_between(code, OP_GETTABUP, OP_GETFIELD) ||
                       is_between(code, OP_NEWTABLE, OP_SHR) || is_between(code, OP_UNM, OP_LEN)
                   ? slots(code->a, 1)
                   : 0;
    }
}

// An arithmetic instruction is followed by one that calls its metamethod, and a test by a jump.
static void find_successors(translate__bytecode *code, uint32_t position, uint32_t end) {
    bool skips = is_between(code, OP_ADDI, OP_SHR) || code->opcode == OP_LFALSESKIP ||
                 code->opcode == OP_NEWTABLE;
    code->next = position + 1 + skips;
    if (code->opcode == OP_JMP || code->opcode == OP_TFORPREP) {
        code->next += code->opcode == OP_JMP ? (uint32_t)code->immediate : code->index;
    } else if (is_between(code, OP_RETURN, OP_RETURN1)) {
        code->next = end;
    }
    code->jump = code->next;
    if (is_between(code, OP_EQ, OP_TESTSET)) {
        code->jump += 1;
    } else if (code->opcode == OP_FORPREP) {
        code->jump += code->index + 1;
    } else if (code->opcode == OP_FORLOOP || code->opcode == OP_TFORLOOP) {
        code->jump -= code->index;
    }
}

static bool update_liveness(translate__function *function) {
    bool changed = false;
    for (uint32_t i = function->code_count; i-- > 0;) {
        translate__bytecode *code = &function->code[i];
        uint64_t after = code->next < function->code_count
                             ? function->code[code->next].live | function->code[code->jump].live
                             : 0;
        uint64_t live = slots_read(code) | (after & ~slots_written(code));
        changed |= live != code->live;
        code->live = live;
    }
    return changed;
}

bool translate__analyze_flow(translate__function *function) {
    uint32_t count = function->code_count;
    for (uint32_t i = 0; i < count; i++) {
        translate__bytecode *code = &function->code[i];
        find_successors(code, i, count);
        if (is_between(code, OP_RETURN, OP_RETURN1)) {
            continue;
        }
        if (code->next >= count || code->jump >= count) {
            return false;
        }
        // The paths through a function that is called, such as math.max, join after the call.
        function->code[code->next].is_join |= code->opcode == OP_JMP || code->opcode == OP_CALL ||
                                              code->opcode == OP_TFORPREP ||
                                              code->opcode == OP_LFALSESKIP;
        function->code[code->jump].is_join |= is_between(code, OP_FORLOOP, OP_TFORLOOP);
    }
    while (update_liveness(function)) {
    }
    return true;
}

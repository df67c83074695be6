// Running a program. Arithmetic is Lua's: integers wrap, and `//` and `%` round down.
#include "program.h"

#include <orrery/maths.h>
#include <orrery/relation.h>
#include <support/numbers.h>
#include <support/preview.h>

#include <math.h>
#include <string.h>

// A call that needs more is left to the interpreter, where an endless loop meets its budget.
enum {
    MAX_LOOP_ROUNDS = 1 << 17,
    MAX_STORES = 1 << 14,
    MAX_LOGGED_CALLS = 1 << 14,
};

// Both take a divisor that is not 0. Dividing the least integer by -1 would trap.
static int64_t floor_quotient(int64_t a, int64_t b) {
    if (b == -1) {
        return (int64_t)(0 - (uint64_t)a);
    }
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

static int64_t floor_remainder(int64_t a, int64_t b) {
    int64_t rest = b == -1 ? 0 : a % b;
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static double float_remainder(double a, double b) {
    double rest = fmod(a, b);
    return (rest > 0 && b < 0) || (rest < 0 && b > 0) ? rest + b : rest;
}

static int64_t shift_left(int64_t bits, int64_t distance) {
    if (distance <= -64 || distance >= 64) {
        return 0;
    }
    return (int64_t)(distance < 0 ? (uint64_t)bits >> -distance : (uint64_t)bits << distance);
}

static bool to_integer(double number, int64_t *integer) {
    if (!(number >= -0x1p63 && number < 0x1p63)) {
        return false;
    }
    *integer = (int64_t)number;
    return (double)*integer == number;
}

// `loop` is the counter, the limit, the step and the loop's variable.
static bool next_integer(orr_word *loop) {
    bool wraps = __builtin_add_overflow(loop[0].integer, loop[2].integer, &loop[0].integer);
    loop[3] = loop[0];
    return !wraps && (loop[2].integer > 0 ? loop[0].integer <= loop[1].integer
                                          : loop[0].integer >= loop[1].integer);
}

static bool next_float(orr_word *loop) {
    loop[0].number += loop[2].number;
    loop[3] = loop[0];
    return loop[2].number > 0 ? loop[0].number <= loop[1].number : loop[0].number >= loop[1].number;
}

static inline bool keep_old_bytes(orr_translation *machine, void *address, uint32_t size) {
    if (machine->undo.count == machine->undo.capacity &&
        (machine->undo.count >= MAX_STORES ||
         !ORR_RESERVE(NULL, &machine->undo, machine->undo.count + 1))) {
        return false;
    }
    translate__undo_entry *entry = &machine->undo.items[machine->undo.count++];
    entry->address = address;
    entry->size = size;
    memcpy(&entry->old_bytes, address, size);
    return true;
}

// Which of two NaNs an operation passes on is the C compiler's choice, so the interpreter stores
// those. Nothing else can tell one NaN from another.
static inline bool store_float(orr_translation *machine, orr_scalar scalar, void *address,
                               double number) {
    if (isnan(number) || !keep_old_bytes(machine, address, scalar == ORR_F32 ? 4 : 8)) {
        return false;
    }
    orr_store_float(&(orr_form){.scalar = scalar}, address, number);
    return true;
}

// A u64 takes any integer's bits.
static inline bool store_integer(orr_translation *machine, const orr_form *form, void *address,
                                 int64_t integer) {
    if (form->size < sizeof integer && (integer < form->min || integer > (int64_t)form->max)) {
        return false;
    }
    bool kept = form->size == 1   ? keep_old_bytes(machine, address, 1)
                : form->size == 2 ? keep_old_bytes(machine, address, 2)
                : form->size == 4 ? keep_old_bytes(machine, address, 4)
                                  : keep_old_bytes(machine, address, 8);
    if (kept) {
        orr_store_integer(form, address, (uint64_t)integer);
    }
    return kept;
}

// The arguments and the results pass through the next entry of the log.
static inline translate__outcome call_site(orr_translation *machine, const translate__site *site,
                                           orr_word *results) {
    if (machine->log.count == machine->log.capacity &&
        (machine->log.count >= MAX_LOGGED_CALLS ||
         !ORR_RESERVE(NULL, &machine->log, machine->log.count + 1))) {
        return TRANSLATE__FAILED;
    }
    if (machine->is_parallel && !site->is_independent) {
        return TRANSLATE__FAILED;
    }
    translate__log_entry *entry = &machine->log.items[machine->log.count];
    for (uint32_t i = 0; i < site->argument_count; i++) {
        orr_word argument = machine->registers.items[site->arguments[i].at];
        if (argument.integer < site->arguments[i].min ||
            argument.integer > site->arguments[i].max) {
            return TRANSLATE__FAILED;
        }
        entry->arguments[i] = argument;
    }
    translate__outcome outcome = site->run(machine, site, entry->arguments, entry->results);
    if (outcome == TRANSLATE__FAILED || machine->desc.failure->code != ORR_OK) {
        machine->desc.failure->code = ORR_OK;
        return TRANSLATE__FAILED;
    }
    entry->site = site;
    entry->found = outcome == TRANSLATE__FOUND;
    machine->log.count += site->is_logged;
    results[0] = entry->results[0];
    if (site->result_count > 1) {
        results[1] = entry->results[1];
        results[2] = entry->results[2];
    }
    return outcome;
}

// The interpreter warns of a write through an argument that a queued edit will overwrite.
static bool may_need_warning(const orr_translation *machine) {
    for (uint32_t i = 0; i < machine->written_count; i++) {
        orr_component component = machine->written[i];
        if (machine->edited & translate__bit_of(component) &&
            orr_queued_fields(machine->world, machine->entity, component)) {
            return true;
        }
    }
    return false;
}

static bool is_present(const orr_world *world, const orr_lua_parameter *term, orr_entity entity) {
    if (term->source != ORR_FROM_SELF) {
        entity = term->source == ORR_FROM_PARENT ? orr_parent(world, entity) : ORR_WORLD_ENTITY;
    }
    return term->target ? orr_has_pair(world, entity, term->component, term->target)
                        : orr_has(world, entity, term->component);
}

static void begin_chunk(orr_translation *machine, const orr_chunk *chunk) {
    for (uint32_t i = 0; i < machine->binding_count; i++) {
        translate__binding *binding = &machine->bindings[i];
        const orr_lua_parameter *parameter = &binding->parameter;
        if (parameter->gives == ORR_GIVES_VALUE) {
            binding->first = (intptr_t)chunk->columns[parameter->column];
            binding->step = binding->first ? binding->size : 0;
        } else if (parameter->gives == ORR_GIVES_PRESENCE) {
            binding->first = is_present(machine->world, parameter, chunk->entities[0]);
        } else {
            binding->first = (int64_t)chunk->target;
        }
    }
    machine->chunk = chunk;
    machine->edited = *machine->desc.edited;
}

static inline void begin_row(orr_translation *machine, orr_word *registers, uint32_t row) {
    orr_entity entity = machine->chunk->entities[row];
    for (uint32_t i = 0; i < machine->binding_count; i++) {
        const translate__binding *binding = &machine->bindings[i];
        registers[binding->slot].integer =
            binding->parameter.gives == ORR_GIVES_ENTITY ? (int64_t)entity
            : binding->is_by_row ? is_present(machine->world, &binding->parameter, entity)
                                 : binding->first + row * binding->step;
    }
    machine->entity = entity;
    machine->undo.count = 0;
    machine->log.count = 0;
    machine->lists.count = 0;
}

#define A registers[at->a]
#define B registers[at->b]
#define C registers[at->c]
#define ADDRESS ((char *)B.pointer + at->d)
#define WRAPPING(operator) (int64_t)((uint64_t)B.integer operator(uint64_t) C.integer)

// Each case ends with one of these. A jump of its own for each lets the processor predict it.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define GO_TO(instruction)                                                                         \
    at = (instruction);                                                                            \
    goto *cases[at->operation]
#define DO(name, statement)                                                                        \
    name:                                                                                          \
    statement;                                                                                     \
    GO_TO(at + 1)
#define TRY(name, condition) DO(name, if (!(condition)) return at)
#define BRANCH(name, condition)                                                                    \
    name:                                                                                          \
    if (condition) {                                                                               \
        GO_TO(code + at->d);                                                                       \
    }                                                                                              \
    GO_TO(at + 1)
#define CASE(name) [TRANSLATE__##name] = &&name
// NOLINTEND(bugprone-macro-parentheses)

// Returns the instruction that exits, or NULL after the last row.
// NOLINTNEXTLINE(readability-function-size,readability-function-cognitive-complexity)
static const translate__instruction *run(orr_translation *machine) {
    // clang-format off
    static const void *const cases[] = {
        CASE(MOVE), CASE(ADD_INTEGERS), CASE(SUBTRACT_INTEGERS),
        CASE(MULTIPLY_INTEGERS), CASE(MODULO_INTEGERS), CASE(DIVIDE_INTEGERS), CASE(AND), CASE(OR),
        CASE(XOR), CASE(SHIFT_LEFT), CASE(ADD), CASE(SUBTRACT), CASE(MULTIPLY), CASE(MODULO),
        CASE(POWER), CASE(DIVIDE), CASE(NEGATE), CASE(ABSOLUTE), CASE(SQUARE_ROOT), CASE(FLOOR),
        CASE(APPLY), CASE(ARC_TANGENT), CASE(TO_FLOAT), CASE(TO_INTEGER), CASE(LOAD_F32),
        CASE(LOAD_WORD), CASE(LOAD_INTEGER), CASE(LOAD_MEMBER), CASE(STORE_F32), CASE(STORE_F64),
        CASE(STORE_INTEGER), CASE(CHECK_RANGE), CASE(CHECK_SERIAL),
        CASE(POLL), CASE(CALL),
        CASE(EXIT), CASE(RETURN), CASE(JUMP),
        CASE(IF_EQUAL_INTEGERS), CASE(IF_LESS_INTEGERS), CASE(IF_AT_MOST_INTEGERS), CASE(IF_EQUAL),
        CASE(IF_LESS), CASE(IF_AT_MOST), CASE(IF_NEXT_INTEGER), CASE(IF_NEXT), CASE(IF_NOT_FOUND),
    };
    // clang-format on
    const translate__instruction *code = machine->code.items;
    orr_word *registers = machine->registers.items;
    const translate__instruction *at;
    uint32_t rounds_left;
START:
    begin_row(machine, registers, machine->row);
    rounds_left = MAX_LOOP_ROUNDS;
    if (*machine->desc.interrupted) {
        return code;
    }
    GO_TO(code);

    DO(MOVE, A = B);
    DO(ADD_INTEGERS, A.integer = WRAPPING(+));
    DO(SUBTRACT_INTEGERS, A.integer = WRAPPING(-));
    DO(MULTIPLY_INTEGERS, A.integer = WRAPPING(*));
    TRY(MODULO_INTEGERS, C.integer && (A.integer = floor_remainder(B.integer, C.integer), true));
    TRY(DIVIDE_INTEGERS, C.integer && (A.integer = floor_quotient(B.integer, C.integer), true));
    DO(AND, A.integer = B.integer & C.integer);
    DO(OR, A.integer = B.integer | C.integer);
    DO(XOR, A.integer = B.integer ^ C.integer);
    DO(SHIFT_LEFT, A.integer = shift_left(B.integer, C.integer));
    DO(ADD, A.number = B.number + C.number);
    DO(SUBTRACT, A.number = B.number - C.number);
    DO(MULTIPLY, A.number = B.number * C.number);
    DO(MODULO, A.number = float_remainder(B.number, C.number));
    DO(POWER, A.number = C.number == 2 ? B.number * B.number : orr_pow(B.number, C.number));
    DO(DIVIDE, A.number = B.number / C.number);
    DO(NEGATE, A.number = -B.number);
    DO(ABSOLUTE, A.number = fabs(B.number));
    DO(SQUARE_ROOT, A.number = sqrt(B.number));
    DO(FLOOR, A.number = floor(B.number));
    DO(APPLY, A.number = (*(double (*const *)(double))C.pointer)(B.number));
    DO(ARC_TANGENT, A.number = orr_atan2(B.number, C.number));
    DO(TO_FLOAT, A.number = (double)B.integer);
    TRY(TO_INTEGER, to_integer(B.number, &A.integer));

    DO(LOAD_F32, A.number = *(const float *)ADDRESS);
    DO(LOAD_WORD, memcpy(&A, ADDRESS, sizeof A));
    DO(LOAD_INTEGER, A.integer = (int64_t)orr_load_integer(C.pointer, ADDRESS));
    DO(LOAD_MEMBER, A.integer = orr_member_index(C.pointer, ADDRESS));
    TRY(STORE_F32, store_float(machine, ORR_F32, ADDRESS, A.number));
    TRY(STORE_F64, store_float(machine, ORR_F64, ADDRESS, A.number));
    TRY(STORE_INTEGER, store_integer(machine, C.pointer, ADDRESS, A.integer));

    TRY(CHECK_RANGE, A.integer >= B.integer && A.integer <= C.integer);
    TRY(CHECK_SERIAL, !machine->is_parallel);
    TRY(POLL, --rounds_left > 0 && !*machine->desc.interrupted);
    TRY(CALL, call_site(machine, B.pointer, &A) == TRANSLATE__FOUND);

    BRANCH(JUMP, true);
    BRANCH(IF_EQUAL_INTEGERS, A.integer == B.integer);
    BRANCH(IF_LESS_INTEGERS, A.integer < B.integer);
    BRANCH(IF_AT_MOST_INTEGERS, A.integer <= B.integer);
    BRANCH(IF_EQUAL, A.number == B.number);
    BRANCH(IF_LESS, A.number < B.number);
    BRANCH(IF_AT_MOST, A.number <= B.number);
    BRANCH(IF_NEXT_INTEGER, next_integer(&A));
    BRANCH(IF_NEXT, next_float(&A));
IF_NOT_FOUND:
    switch (call_site(machine, B.pointer, &A)) {
    case TRANSLATE__FOUND:
        GO_TO(at + 1);
    case TRANSLATE__NOT_FOUND:
        GO_TO(code + at->d);
    case TRANSLATE__FAILED:
        break;
    }
EXIT:
    return at;
RETURN:
    if (machine->edited) {
        if (may_need_warning(machine)) {
            return at;
        }
        *machine->desc.edited = machine->edited;
    }
    if (++machine->row < machine->chunk->count) {
        goto START;
    }
    return NULL;
}

uint32_t orr_run_translation(orr_translation *machine, const orr_chunk *chunk, uint32_t row) {
    ORR_ASSERT(row < chunk->count);
    begin_chunk(machine, chunk);
    machine->row = row;
    const translate__instruction *exit = run(machine);
    if (exit) {
        machine->exit = (size_t)(exit - machine->code.items);
        while (machine->undo.count > 0) {
            const translate__undo_entry *entry = &machine->undo.items[--machine->undo.count];
            memcpy(entry->address, &entry->old_bytes, entry->size);
        }
    }
    return machine->row;
}

// A thread shares the code, and has all else to itself. Its world keeps its own last error.
bool orr_run_translation_in_parallel(const orr_translation *shared, const orr_chunk *chunk) {
    const sig_atomic_t interrupted = 0;
    uint64_t edited = 0;
    orr_translation machine = {
        .desc = {.failure = (orr_error *)orr_last_error(chunk->world), &interrupted, &edited},
        .world = chunk->world,
        .code.items = shared->code.items,
        .binding_count = shared->binding_count,
        .is_parallel = true,
    };
    memcpy(machine.bindings, shared->bindings, shared->binding_count * sizeof *shared->bindings);
    bool ran = !shared->has_overlapping_terms &&
               ORR_RESERVE(NULL, &machine.registers, shared->registers.count);
    if (ran) {
        memcpy(machine.registers.items, shared->registers.items,
               shared->registers.count * sizeof(orr_word));
        ran = orr_run_translation(&machine, chunk, 0) == chunk->count;
    }
    ORR_FREE_ARRAY(NULL, &machine.registers);
    ORR_FREE_ARRAY(NULL, &machine.undo);
    ORR_FREE_ARRAY(NULL, &machine.log);
    ORR_FREE_ARRAY(NULL, &machine.lists);
    return ran;
}

size_t orr_logged_call_count(const orr_translation *machine) {
    return machine->log.count;
}

orr_logged_call orr_read_logged_call(const orr_translation *machine, size_t index) {
    ORR_ASSERT(index < machine->log.count);
    const translate__log_entry *entry = &machine->log.items[index];
    const translate__site *site = entry->site;
    orr_logged_call call = {site->kind, entry->found ? site->result_count : 1,
                            .entity = (orr_entity)entry->arguments[0].integer,
                            .component = site->component, .fields = site->fields};
    if (!entry->found) {
        call.results[0].type = site->results[0] == ORR_LUA_BOOLEAN ? ORR_LUA_BOOLEAN : ORR_LUA_NIL;
        return call;
    }
    for (uint32_t i = 0; i < call.count; i++) {
        call.results[i] = (orr_lua_value){site->results[i], entry->results[i]};
    }
    if (site->results[0] == ORR_LUA_LIST) {
        call.list = translate__list_at(machine, entry->results[0]);
    } else if (site->results[0] == ORR_LUA_MEMBER) {
        call.results[0].type = ORR_LUA_STRING;
        call.results[0].word.pointer = site->form->members[entry->results[0].integer].name;
    }
    return call;
}

orr_exit orr_last_exit(const orr_translation *machine) {
    return machine->origins.items[machine->exit];
}

// Running a program for one row after another.
#include "machine.h"
#include "operations.h"

#include <support/numbers.h>
#include <support/preview.h>

#include <string.h>

// A call that needs more is left to the interpreter, where an endless loop meets its budget.
enum {
    MAX_LOOP_ROUNDS = 1 << 17,
    MAX_STORES = 1 << 14,
    MAX_LOGGED_CALLS = 1 << 14,
};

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

static inline bool store_integer(orr_translation *machine, const orr_form *form, void *address,
                                 int64_t integer) {
    if (!can_hold(form, integer)) {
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

static inline void begin_row(orr_translation *machine, orr_word *registers, uint32_t row) {
    orr_entity entity = machine->chunk->entities[row];
    for (uint32_t i = 0; i < machine->binding_count; i++) {
        const translate__binding *binding = &machine->bindings[i];
        registers[binding->slot].integer =
            binding->parameter.gives == ORR_GIVES_ENTITY ? (int64_t)entity
            : binding->is_by_row
                ? translate__is_present(machine->world, &binding->parameter, entity)
                : binding->first.integer + row * binding->step;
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

// Each case ends with one of these. A jump of its own for each lets the processor predict it.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define GO_TO(instruction)                                                                         \
    at = (instruction);                                                                            \
    goto *cases[at->operation]
#define DO(name, statement)                                                                        \
    name:                                                                                          \
    statement;                                                                                     \
    GO_TO(at + 1);
#define TRY(name, condition) DO(name, if (!(condition)) return at)
#define BRANCH(name, condition)                                                                    \
    name:                                                                                          \
    if (condition) {                                                                               \
        GO_TO(code + at->d);                                                                       \
    }                                                                                              \
    GO_TO(at + 1);
#define CASE(name, ...) [TRANSLATE__##name] = &&name,
// NOLINTEND(bugprone-macro-parentheses)

// Returns the instruction that exits, or NULL after the last row.
// NOLINTNEXTLINE(readability-function-size): its labels cannot be in other functions
static const translate__instruction *run(orr_translation *machine, uint32_t end) {
    // clang-format off
    static const void *const cases[] = {
        EACH_CALCULATION(CASE) EACH_CHECK(CASE) EACH_COMPARISON(CASE)
        CASE(LOAD_F32) CASE(LOAD_WORD) CASE(LOAD_INTEGER) CASE(LOAD_MEMBER)
        CASE(STORE_F32) CASE(STORE_F64) CASE(STORE_INTEGER)
        CASE(CHECK_SERIAL) CASE(POLL) CASE(CALL) CASE(EXIT) CASE(RETURN)
        CASE(JUMP) CASE(IF_NEXT_INTEGER) CASE(IF_NEXT) CASE(IF_NOT_FOUND)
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

    EACH_CALCULATION(DO)
    EACH_CHECK(TRY)
    EACH_COMPARISON(BRANCH)

    DO(LOAD_F32, A.number = *(const float *)ADDRESS)
    DO(LOAD_WORD, memcpy(&A, ADDRESS, sizeof A))
    DO(LOAD_INTEGER, A.integer = (int64_t)orr_load_integer(C.pointer, ADDRESS))
    DO(LOAD_MEMBER, A.integer = orr_member_index(C.pointer, ADDRESS))
    TRY(STORE_F32, store_float(machine, ORR_F32, ADDRESS, A.number))
    TRY(STORE_F64, store_float(machine, ORR_F64, ADDRESS, A.number))
    TRY(STORE_INTEGER, store_integer(machine, C.pointer, ADDRESS, A.integer))

    TRY(CHECK_SERIAL, !machine->is_parallel)
    TRY(POLL, --rounds_left > 0 && !*machine->desc.interrupted)
    TRY(CALL, call_site(machine, B.pointer, &A) == TRANSLATE__FOUND)

    BRANCH(JUMP, true)
    BRANCH(IF_NEXT_INTEGER, next_integer(&A))
    BRANCH(IF_NEXT, next_float(&A))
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
        if (machine->edited & machine->written_bits && may_need_warning(machine)) {
            return at;
        }
        *machine->desc.edited = machine->edited;
    }
    if (++machine->row < end) {
        goto START;
    }
    return NULL;
}

bool translate__run_rows(orr_translation *machine, uint32_t end) {
    const translate__instruction *exit = machine->row < end ? run(machine, end) : NULL;
    if (exit) {
        machine->exit = (size_t)(exit - machine->code.items);
        while (machine->undo.count > 0) {
            const translate__undo_entry *entry = &machine->undo.items[--machine->undo.count];
            memcpy(entry->address, &entry->old_bytes, entry->size);
        }
    }
    return !exit;
}

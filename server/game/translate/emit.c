// Building a program: its instructions, its registers, and the lookups that it rests on.
#include "translator.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_CONSTANTS = 4096,
    MAX_LOOKUPS = 512,
    MAX_PATHS = 256, // that wait at once
    MAX_REASON_BYTES = 96,
};

void translate__run_out_of_memory(translator *t) {
    t->is_out_of_memory = true;
    longjmp(t->end_of_path, 1);
}

void *translate__keep(translator *t, size_t size) {
    void *block = translate__allocate(&t->program->blocks, 1, size);
    if (!block) {
        translate__run_out_of_memory(t);
    }
    return block;
}

// Why an instruction may exit as it runs.
static const char *usual_reason(translate__operation operation) {
    switch (operation) {
    case TRANSLATE__MODULO_INTEGERS:
    case TRANSLATE__DIVIDE_INTEGERS:
        return "an integer is divided by 0";
    case TRANSLATE__STORE_F32:
    case TRANSLATE__STORE_F64:
        return "it stores NaN, or stores very often";
    case TRANSLATE__STORE_INTEGER:
        return "a field cannot hold the number, or it stores very often";
    case TRANSLATE__POLL:
        return "a loop is very long";
    case TRANSLATE__RETURN:
        return "an edit is queued for a component of its query";
    case TRANSLATE__CALL:
    case TRANSLATE__IF_NOT_FOUND:
        return "a call fails, or meets an earlier edit or set";
    default:
        return "a number is not whole, or is out of range";
    }
}

static void append(translator *t, translate__instruction instruction, const char *reason) {
    orr_translation *program = t->program;
    const translate__frame *frame = &t->state.frames[t->state.depth];
    orr_exit origin = {"", 0, reason};
    if (frame->function) {
        origin.file = frame->function->file;
        origin.line = frame->function->code[frame->position].line;
    }
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an array with room has items
    if (!ORR_PUSH(NULL, &program->code, instruction) ||
        !ORR_PUSH(NULL, &program->origins, origin)) {
        translate__run_out_of_memory(t);
    }
}

void translate__exit(translator *t, const char *reason, ...) {
    char *text = translate__keep(t, MAX_REASON_BYTES);
    va_list arguments;
    va_start(arguments, reason);
    vsnprintf(text, MAX_REASON_BYTES, reason, arguments);
    va_end(arguments);
    append(t, (translate__instruction){TRANSLATE__EXIT}, text);
    longjmp(t->end_of_path, 1);
}

void translate__exit_for_error(translator *t, const char *reason) {
    append(t, (translate__instruction){TRANSLATE__EXIT, .d = 1}, reason);
    longjmp(t->end_of_path, 1);
}

// Up to the last decision that a path repeats, its instructions are already in the program.
static bool is_repeating(const translator *t) {
    return t->made.count < t->to_repeat.count;
}

void translate__emit(translator *t, translate__instruction instruction) {
    t->last_result = 0;
    if (!is_repeating(t)) {
        append(t, instruction, usual_reason(instruction.operation));
    }
}

translate__register translate__temporaries(translator *t, uint32_t count) {
    if (t->next_temporary + count > TRANSLATE__FIRST_CONSTANT) {
        translate__exit(t, "a call has too many arguments");
    }
    t->next_temporary = (translate__register)(t->next_temporary + count);
    return (translate__register)(t->next_temporary - count);
}

translate__value translate__compute(translator *t, orr_lua_type type,
                                    translate__instruction instruction) {
    instruction.a = translate__temporaries(t, 1);
    translate__emit(t, instruction);
    t->last_result = is_repeating(t) ? 0 : t->program->code.count;
    return (translate__value){(uint8_t)type, .at = instruction.a};
}

bool translate__decide(translator *t, translate__operation branch, translate__register a,
                       translate__register b) {
    if (is_repeating(t)) {
        uint64_t answer = t->to_repeat.answers & (uint64_t)1 << t->made.count++;
        t->made.answers |= answer;
        return answer != 0;
    }
    if (t->made.count == 64 || t->paths.count == MAX_PATHS) {
        translate__exit(t, "there are too many ways through it");
    }
    translate__decisions yes = {t->made.answers | (uint64_t)1 << t->made.count, t->made.count + 1};
    if (!ORR_PUSH(NULL, &t->paths, (translate__path){t->state, yes, t->program->code.count})) {
        translate__run_out_of_memory(t);
    }
    translate__emit(t, (translate__instruction){(uint16_t)branch, a, b});
    t->made.count++;
    return false;
}

static translate__register add_register(translator *t, orr_word word, bool is_constant) {
    orr_translation *program = t->program;
    if (program->registers.count == TRANSLATE__FIRST_CONSTANT + MAX_CONSTANTS) {
        translate__exit(t, "it has too many constants");
    }
    if (!ORR_PUSH(NULL, &program->registers, word) ||
        !ORR_PUSH(NULL, &t->is_constant, is_constant)) {
        translate__run_out_of_memory(t);
    }
    return (translate__register)(program->registers.count - 1);
}

static translate__register find_constant(translator *t, orr_word word) {
    for (size_t i = TRANSLATE__FIRST_CONSTANT; i < t->program->registers.count; i++) {
        if (t->is_constant.items[i] && t->program->registers.items[i].integer == word.integer) {
            return (translate__register)i;
        }
    }
    return add_register(t, word, true);
}

translate__value translate__integer(translator *t, int64_t integer) {
    return (translate__value){ORR_LUA_INTEGER, .at = find_constant(t, (orr_word){integer})};
}

translate__value translate__float(translator *t, double number) {
    return (translate__value){ORR_LUA_FLOAT, .at = find_constant(t, (orr_word){.number = number})};
}

translate__register translate__pointer(translator *t, const void *pointer) {
    orr_word word = {0};
    word.pointer = pointer;
    return find_constant(t, word);
}

translate__value translate__constant(translator *t, orr_lua_value constant) {
    translate__value value = {(uint8_t)constant.type};
    if (constant.type == ORR_LUA_UNKNOWN) {
        translate__exit(t, "it uses a kind of value that is not translated");
    } else if (translate__is_number(value)) {
        value.at = find_constant(t, constant.word);
    } else if (constant.type == ORR_LUA_BOOLEAN) {
        value.flag = constant.word.integer != 0;
    } else if (constant.type == ORR_LUA_COMPONENT) {
        value.id = (uint32_t)constant.word.integer;
    } else if (constant.type != ORR_LUA_NIL) {
        value.pointer = constant.word.pointer;
    }
    return value;
}

const orr_word *translate__known(const translator *t, translate__value number) {
    return t->is_constant.items[number.at] ? &t->program->registers.items[number.at] : NULL;
}

void translate__settle(translator *t, uint32_t place) {
    translate__value *value = &t->state.values[place];
    if (!translate__has_register(*value) || value->at == place) {
        return;
    }
    translate__instruction *last =
        t->last_result ? &t->program->code.items[t->last_result - 1] : NULL;
    if (last && last->a == value->at) {
        last->a = (translate__register)place; // which saves a move
        t->last_result = 0;
    } else {
        translate__emit(t, (translate__instruction){TRANSLATE__MOVE, (uint16_t)place, value->at});
    }
    value->at = (translate__register)place;
}

void translate__assign(translator *t, uint32_t place, translate__value value) {
    t->state.values[place] = value;
    if (value.at < TRANSLATE__FIRST_CONSTANT) {
        translate__settle(t, place);
    }
}

static bool is_same_lookup(const orr_lua_lookup *a, const orr_lua_lookup *b) {
    return a->kind == b->kind && a->owner == b->owner && a->index == b->index &&
           (!a->name || strcmp(a->name, b->name) == 0);
}

static const translate__guard *find_guard(translator *t, orr_lua_lookup lookup) {
    orr_translation *program = t->program;
    for (size_t i = ORR_LOOKUP_ROOT + 1; i < program->guards.count; i++) {
        if (is_same_lookup(&program->guards.items[i].lookup, &lookup)) {
            return &program->guards.items[i];
        }
    }
    if (program->guards.count == MAX_LOOKUPS) {
        translate__exit(t, "it uses too many values from outside");
    }
    lookup.id = (uint32_t)program->guards.count;
    translate__guard guard = {lookup, program->desc.look_up(program->desc.context, &lookup)};
    if (translate__may_vary(&guard, guard.value)) {
        guard.number = add_register(t, (orr_word){0}, false);
        add_register(t, (orr_word){0}, false);
        translate__take_number(program, &guard, guard.value);
    }
    if (!ORR_PUSH(NULL, &program->guards, guard)) {
        translate__run_out_of_memory(t);
    }
    return &program->guards.items[lookup.id];
}

translate__value translate__look_up(translator *t, orr_lua_lookup lookup) {
    const translate__guard *guard = find_guard(t, lookup);
    if (guard->number) {
        return (translate__value){(uint8_t)guard->value.type, .at = guard->number};
    }
    if (guard->value.type == ORR_LUA_UNKNOWN && lookup.name) {
        translate__exit(t, "\"%s\" is unknown, or is not translated", lookup.name);
    }
    translate__value value = translate__constant(t, guard->value);
    if (value.type == ORR_LUA_WORLD) {
        return (translate__value){ORR_LUA_WORLD};
    }
    if (value.type != ORR_LUA_COMPONENT && value.pointer) {
        value.id = guard->lookup.id;
    }
    return value;
}

const translate__function *translate__function_of(translator *t, uint32_t id) {
    orr_translation *program = t->program;
    if (!ORR_EXTEND(NULL, &t->functions, id + 1)) {
        translate__run_out_of_memory(t);
    }
    if (!t->functions.items[id]) {
        orr_lua_lookup lookup = {ORR_LOOK_UP_BYTECODE, .owner = id};
        orr_lua_value dump = program->desc.look_up(program->desc.context, &lookup);
        translate__function *function =
            dump.type == ORR_LUA_STRING
                ? translate__read_function(&program->blocks, *(const orr_bytes *)dump.word.pointer)
                : NULL;
        if (!function || !translate__analyze_flow(function)) {
            translate__exit(t, "a function is too long, or its bytecode is not Lua 5.4's");
        }
        t->functions.items[id] = function;
    }
    return t->functions.items[id];
}

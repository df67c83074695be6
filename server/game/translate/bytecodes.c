// What each of Lua's instructions does to the translator's state.
#include "sites.h"
#include "translator.h"

#include <string.h>

// What `ipairs` gives, to be called for each item. No library has the name.
#define NEXT_ITEM "ipairs' iterator"

static translate__frame *frame_of(translator *t) {
    return &t->state.frames[t->state.depth];
}

static const translate__bytecode *bytecode_of(translator *t) {
    return &frame_of(t)->function->code[frame_of(t)->position];
}

static uint32_t place_of(translator *t, uint32_t slot) {
    if (frame_of(t)->base + slot >= TRANSLATE__SLOT_COUNT) {
        translate__exit(t, "its calls have too many variables");
    }
    t->used_slot_count = ORR_MAX(t->used_slot_count, frame_of(t)->base + slot + 1);
    return frame_of(t)->base + slot;
}

static translate__value read_slot(translator *t, uint32_t slot) {
    translate__value value = t->state.values[place_of(t, slot)];
    if (value.type == ORR_LUA_UNKNOWN) {
        translate__exit(t, "a variable's type is not known");
    }
    return value;
}

static void write_slot(translator *t, uint32_t slot, translate__value value) {
    translate__assign(t, place_of(t, slot), value);
}

// A count of 0 stands for all up to the top, and any other is one too many.
static translate__values read_slots(translator *t, uint32_t first, uint32_t count) {
    uint32_t start = place_of(t, first);
    if (count == 0 && t->state.top < start) {
        translate__exit(t, "the bytecode is not valid");
    }
    translate__values values = {&t->state.values[start], count ? count - 1 : t->state.top - start};
    for (uint32_t i = 0; i < values.count; i++) {
        read_slot(t, first + i);
    }
    return values;
}

static translate__value read_constant(translator *t, uint32_t index) {
    const translate__function *function = frame_of(t)->function;
    if (index >= function->constant_count) {
        translate__exit(t, "the bytecode is not valid");
    }
    return translate__constant(t, function->constants[index]);
}

static translate__value read_c(translator *t, const translate__bytecode *code) {
    return code->k ? read_constant(t, code->c) : read_slot(t, code->c);
}

static translate__value read_upvalue(translator *t, uint32_t index) {
    return translate__look_up(
        t, (orr_lua_lookup){ORR_LOOK_UP_UPVALUE, .owner = frame_of(t)->id, .index = index + 1});
}

static translate__value read_member(translator *t, translate__value owner,
                                    const translate__bytecode *code) {
    switch (code->opcode) {
    case OP_GETTABLE:
        return translate__get(t, owner, read_slot(t, code->c));
    case OP_GETI:
        return translate__get(t, owner, translate__integer(t, code->c));
    default:
        return translate__get(t, owner, read_constant(t, code->c));
    }
}

static translate__value calculate(translator *t, const translate__bytecode *code) {
    translate__value b = read_slot(t, code->b);
    switch (code->opcode) {
    case OP_ADDI:
        return translate__arithmetic(t, OP_ADD, b, translate__integer(t, code->immediate));
    case OP_SHRI:
        return translate__arithmetic(t, OP_SHL, b, translate__integer(t, -code->immediate));
    case OP_SHLI:
        return translate__arithmetic(t, OP_SHL, translate__integer(t, code->immediate), b);
    case OP_UNM:
        return translate__negate(t, b);
    case OP_BNOT:
        return translate__arithmetic(t, OP_BXOR, b, translate__integer(t, -1));
    case OP_NOT:
        return translate__boolean(!translate__is_true(b));
    case OP_LEN:
        return translate__length(t, b);
    default:
        return code->opcode >= OP_ADD
                   ? translate__arithmetic(t, code->opcode, b, read_slot(t, code->c))
                   : translate__arithmetic(t, code->opcode + (OP_ADD - OP_ADDK), b,
                                           read_constant(t, code->c));
    }
}

static const char *name_feature(translate__opcode opcode) {
    switch (opcode) {
    case OP_SETUPVAL:
    case OP_SETTABUP:
        return "writing to a variable or a table from outside the function";
    case OP_CONCAT:
        return "joining strings";
    case OP_SETLIST:
        return "making a list";
    case OP_CLOSURE:
        return "making a function";
    case OP_TBC:
        return "<close>";
    default:
        return "this statement";
    }
}

// For the bytecodes that do nothing but give slot A a value.
static translate__value evaluate(translator *t, const translate__bytecode *code) {
    if ((code->opcode >= OP_ADDI && code->opcode <= OP_SHR) ||
        (code->opcode >= OP_UNM && code->opcode <= OP_LEN)) {
        return calculate(t, code);
    }
    switch (code->opcode) {
    case OP_MOVE:
        return read_slot(t, code->b);
    case OP_LOADI:
        return translate__integer(t, code->immediate);
    case OP_LOADF:
        return translate__float(t, code->immediate);
    case OP_LOADK:
        return read_constant(t, code->index);
    case OP_LOADFALSE:
    case OP_LFALSESKIP:
    case OP_LOADTRUE:
        return translate__boolean(code->opcode == OP_LOADTRUE);
    case OP_GETUPVAL:
        return read_upvalue(t, code->b);
    case OP_GETTABUP:
        return read_member(t, read_upvalue(t, code->b), code);
    case OP_GETTABLE:
    case OP_GETI:
    case OP_GETFIELD:
        return read_member(t, read_slot(t, code->b), code);
    case OP_NEWTABLE:
        return translate__new_table(t);
    default:
        translate__exit(t, "%s is not translated", name_feature(code->opcode));
    }
}

static bool test(translator *t, const translate__bytecode *code) {
    translate__value a = read_slot(t, code->opcode == OP_TESTSET ? code->b : code->a);
    switch (code->opcode) {
    case OP_EQ:
    case OP_LT:
    case OP_LE:
        return translate__compare(t, code->opcode, a, read_slot(t, code->b));
    case OP_EQK:
        return translate__compare(t, OP_EQ, a, read_constant(t, code->b));
    case OP_EQI:
    case OP_LTI:
    case OP_LEI:
        return translate__compare(t, code->opcode - (OP_EQI - OP_EQ), a,
                                  translate__integer(t, code->immediate));
    case OP_GTI:
    case OP_GEI:
        return translate__compare(t, code->opcode - (OP_GTI - OP_LT),
                                  translate__integer(t, code->immediate), a);
    default:
        return translate__is_true(a);
    }
}

// The loop counts in integers if its start and its step are such. Returns whether it is skipped.
static bool prepare_loop(translator *t, uint32_t first) {
    translate__value start = read_slot(t, first);
    translate__value limit = read_slot(t, first + 1);
    translate__value step = read_slot(t, first + 2);
    bool is_whole = start.type == ORR_LUA_INTEGER && step.type == ORR_LUA_INTEGER;
    if (!is_whole) {
        start = translate__to_float(t, start);
        limit = translate__to_float(t, limit);
        step = translate__to_float(t, step);
    }
    if (translate__compare(t, OP_EQ, step, translate__integer(t, 0))) {
        translate__exit(t, "a loop's step is 0");
    }
    bool is_rising = translate__compare(t, OP_LT, translate__integer(t, 0), step);
    limit = is_whole ? translate__round(t, limit, !is_rising) : limit;
    if (translate__compare(t, OP_LT, is_rising ? limit : start, is_rising ? start : limit)) {
        return true;
    }
    write_slot(t, first, start);
    write_slot(t, first + 1, limit);
    write_slot(t, first + 2, step);
    write_slot(t, first + 3, read_slot(t, first));
    return false;
}

// The loop's body is a join, so its values have been settled in their own registers.
static bool repeat_loop(translator *t, uint32_t first) {
    translate__value counter = read_slot(t, first);
    uint32_t variable = place_of(t, first + 3);
    for (uint32_t i = 0; i < 3; i++) {
        translate__value value = read_slot(t, first + i);
        if (!translate__is_number(value) || value.at != place_of(t, first + i)) {
            translate__exit(t, "the bytecode is not valid");
        }
    }
    translate__operation next =
        counter.type == ORR_LUA_INTEGER ? TRANSLATE__IF_NEXT_INTEGER : TRANSLATE__IF_NEXT;
    bool repeats = translate__decide(t, next, counter.at, 0);
    t->state.values[variable] =
        (translate__value){counter.type, .at = (translate__register)variable};
    return repeats;
}

// `wanted` is one too many, or 0 for all. A result in a slot never lies below its new one.
static void write_results(translator *t, uint32_t first, uint32_t wanted,
                          translate__values results) {
    uint32_t count = wanted ? wanted - 1 : results.count;
    for (uint32_t i = 0; i < count; i++) {
        write_slot(t, first + i, translate__argument(results, i));
    }
    t->state.top = wanted ? 0 : place_of(t, first + count);
}

// Gives a call's results to the bytecode that made it.
static void finish_call(translator *t, translate__values results) {
    const translate__bytecode *code = bytecode_of(t);
    write_results(t, code->a, code->opcode == OP_TAILCALL ? 0 : code->c, results);
    frame_of(t)->position = code->next;
}

void translate__enter(translator *t, uint32_t id, uint32_t base, uint32_t argument_count) {
    const translate__function *function = translate__function_of(t, id);
    uint32_t depth = t->state.frames[0].function ? t->state.depth + 1 : 0;
    if (depth == TRANSLATE__MAX_DEPTH) {
        translate__exit(t, "calls are more than %d deep", TRANSLATE__MAX_DEPTH);
    }
    t->state.depth = depth;
    t->state.top = 0;
    t->state.frames[depth] = (translate__frame){function, id, base};
    if (function->is_variadic || function->slot_count > TRANSLATE__MAX_FUNCTION_SLOTS) {
        translate__exit(t, "a function takes `...`, or has too many variables");
    }
    for (uint32_t i = argument_count; i < function->parameter_count; i++) {
        write_slot(t, i, translate__nil());
    }
}

static translate__results call_built_in(translator *t, const char *name,
                                        translate__values arguments, translate__register first) {
    if (strcmp(name, "math.random") == 0) {
        return translate__call_method(t, "random", arguments, first);
    }
    if (strcmp(name, "ipairs") != 0) {
        return translate__one(translate__call_math(t, name, arguments));
    }
    if (arguments.count != 1) {
        translate__exit(t, "ipairs with %u arguments is not translated", arguments.count);
    }
    translate__value next = {ORR_LUA_BUILT_IN, .pointer = NEXT_ITEM};
    return (translate__results){{next, arguments.items[0], translate__integer(t, 0)}, 3};
}

static void call(translator *t, const translate__bytecode *code) {
    translate__value callee = read_slot(t, code->a);
    translate__values arguments = read_slots(t, code->a + 1, code->b);
    translate__register first =
        (translate__register)(place_of(t, code->a + TRANSLATE__MAX_RESULTS) -
                              TRANSLATE__MAX_RESULTS);
    translate__results results;
    if (callee.type == ORR_LUA_FUNCTION) {
        translate__enter(t, callee.id, place_of(t, code->a + 1), arguments.count);
        return;
    }
    if (callee.type == ORR_LUA_BUILT_IN) {
        results = call_built_in(t, callee.pointer, arguments, first);
    } else if (callee.type == ORR_LUA_METHOD &&
               translate__argument(arguments, 0).type == ORR_LUA_WORLD) {
        results = translate__call_method(
            t, callee.pointer, (translate__values){arguments.items + 1, arguments.count - 1},
            first);
    } else {
        translate__exit(t, "what is called is not a function");
    }
    finish_call(t, (translate__values){results.items, results.count});
}

// Returns false if it is the outermost function that returns.
static bool leave(translator *t, const translate__bytecode *code) {
    if (t->state.depth == 0) {
        translate__emit(t, (translate__instruction){TRANSLATE__RETURN});
        return false;
    }
    uint32_t count = code->opcode == OP_RETURN ? code->b : code->opcode == OP_RETURN1 ? 2 : 1;
    translate__values results = read_slots(t, code->a, count);
    t->state.frames[t->state.depth--] = (translate__frame){0};
    finish_call(t, results);
    return true;
}

static void call_iterator(translator *t, const translate__bytecode *code) {
    translate__value iterator = read_slot(t, code->a);
    translate__value last = read_slot(t, code->a + 2);
    translate__results results;
    if (translate__is_true(read_slot(t, code->a + 3))) {
        translate__exit(t, "a loop has a value to close");
    }
    if (iterator.type == ORR_LUA_LIST &&
        (last.type == ORR_LUA_NIL || last.type == ORR_LUA_INTEGER)) {
        translate__site site = {
            translate__list_next, 1, {ORR_LUA_INTEGER}, .may_find_nothing = true};
        last = last.type == ORR_LUA_NIL ? translate__integer(t, -1) : translate__to_entity(t, last);
        results = translate__one(
            translate__ask(t, site, (translate__values){(translate__value[]){iterator, last}, 2}));
    } else if (iterator.type == ORR_LUA_BUILT_IN && strcmp(iterator.pointer, NEXT_ITEM) == 0) {
        translate__value index = translate__arithmetic(t, OP_ADD, translate__to_integer(t, last),
                                                       translate__integer(t, 1));
        translate__value item = translate__get(t, read_slot(t, code->a + 1), index);
        results = item.type == ORR_LUA_NIL ? translate__one(item)
                                           : (translate__results){{index, item}, 2};
    } else {
        translate__exit(t, "a loop is not over numbers, ipairs or a list of entities");
    }
    write_results(t, code->a + 4, code->c + 1, (translate__values){results.items, results.count});
}

static void find_method(translator *t, const translate__bytecode *code) {
    translate__value owner = read_slot(t, code->b);
    translate__value name = read_c(t, code);
    translate__value method = owner.type == ORR_LUA_WORLD && name.type == ORR_LUA_STRING
                                  ? (translate__value){ORR_LUA_METHOD, .pointer = name.pointer}
                                  : translate__get(t, owner, name);
    if (method.type != ORR_LUA_METHOD && method.type != ORR_LUA_FUNCTION) {
        translate__exit(t, "what is called is not a function");
    }
    write_slot(t, code->a + 1, owner);
    write_slot(t, code->a, method);
}

// For the bytecodes that stay in their function. Returns whether the bytecode takes its `jump`.
static bool execute(translator *t, const translate__bytecode *code) {
    if (code->opcode >= OP_EQ && code->opcode <= OP_TESTSET) {
        bool skips = test(t, code) != code->k;
        if (!skips && code->opcode == OP_TESTSET) {
            write_slot(t, code->a, read_slot(t, code->b));
        }
        return skips;
    }
    switch (code->opcode) {
    case OP_LOADNIL:
        write_results(t, code->a, code->b + 2, (translate__values){0});
        return false;
    case OP_SETTABLE:
    case OP_SETFIELD: {
        translate__value owner = read_slot(t, code->a);
        translate__value key =
            code->opcode == OP_SETTABLE ? read_slot(t, code->b) : read_constant(t, code->b);
        translate__set(t, owner, key, read_c(t, code));
        return false;
    }
    case OP_SELF:
        find_method(t, code);
        return false;
    case OP_FORPREP:
        return prepare_loop(t, code->a);
    case OP_FORLOOP:
        return repeat_loop(t, code->a);
    case OP_TFORCALL:
        call_iterator(t, code);
        return false;
    case OP_TFORLOOP:
        write_slot(t, code->a + 2, read_slot(t, code->a + 4));
        return read_slot(t, code->a + 4).type != ORR_LUA_NIL;
    case OP_JMP:
    case OP_TFORPREP:
    case OP_CLOSE: // No path that is translated has anything to close.
        return false;
    default:
        write_slot(t, code->a, evaluate(t, code));
        return false;
    }
}

// A tail call is followed by a return of all its results, so it can be taken as any other call.
bool translate__step(translator *t) {
    const translate__bytecode *code = bytecode_of(t);
    if (code->opcode == OP_CALL || code->opcode == OP_TAILCALL) {
        call(t, code);
        return true;
    }
    if (code->opcode >= OP_RETURN && code->opcode <= OP_RETURN1) {
        return leave(t, code);
    }
    uint32_t next = execute(t, code) ? code->jump : code->next;
    if (next <= frame_of(t)->position) {
        translate__emit(t, (translate__instruction){TRANSLATE__POLL});
    }
    frame_of(t)->position = next;
    return true;
}

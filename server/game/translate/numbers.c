// Arithmetic, comparisons and `math`, with Lua's rules for when a result is an integer.
#include "translator.h"

#include <orrery/maths.h>

#include <string.h>

static translate__value apply(translator *t, orr_lua_type type, translate__operation operation,
                              translate__value b, translate__value c) {
    return translate__compute(t, type,
                              (translate__instruction){(uint16_t)operation, 0, b.at, c.at});
}

static translate__value apply_to_float(translator *t, translate__operation operation,
                                       translate__value value) {
    value = translate__to_float(t, value);
    return apply(t, ORR_LUA_FLOAT, operation, value, value);
}

static void check_number(translator *t, translate__value value) {
    if (value.type == ORR_LUA_NIL || value.type == ORR_LUA_BOOLEAN) {
        translate__exit_for_error(t, "nil or a boolean is used as a number");
    }
    if (!translate__is_number(value)) {
        translate__exit(t, "something else is used as a number");
    }
}

static bool is_looked_up(const translator *t, translate__value number) {
    return number.at >= TRANSLATE__FIRST_CONSTANT && !translate__known(t, number);
}

translate__value translate__to_float(translator *t, translate__value value) {
    check_number(t, value);
    if (value.type == ORR_LUA_FLOAT) {
        return value;
    }
    if (is_looked_up(t, value)) {
        return (translate__value){ORR_LUA_FLOAT, .at = (translate__register)(value.at + 1)};
    }
    const orr_word *known = translate__known(t, value);
    return known ? translate__float(t, (double)known->integer)
                 : apply(t, ORR_LUA_FLOAT, TRANSLATE__TO_FLOAT, value, value);
}

translate__value translate__to_integer(translator *t, translate__value value) {
    check_number(t, value);
    return value.type == ORR_LUA_INTEGER
               ? value
               : apply(t, ORR_LUA_INTEGER, TRANSLATE__TO_INTEGER, value, value);
}

static translate__value check_range(translator *t, translate__value value, int64_t min,
                                    int64_t max) {
    value = translate__to_integer(t, value);
    const orr_word *known = translate__known(t, value);
    if (!known || known->integer < min || known->integer > max) {
        translate__register low = translate__integer(t, min).at;
        translate__register high = translate__integer(t, max).at;
        translate__emit(t, (translate__instruction){TRANSLATE__CHECK_RANGE, value.at, low, high});
    }
    return value;
}

// Nil and false are no entity.
translate__value translate__to_entity(translator *t, translate__value value) {
    return translate__is_true(value) ? check_range(t, value, 0, TRANSLATE__MAX_ENTITY)
                                     : translate__integer(t, 0);
}

translate__value translate__negate(translator *t, translate__value value) {
    return value.type == ORR_LUA_INTEGER
               ? translate__arithmetic(t, OP_SUB, translate__integer(t, 0), value)
               : apply_to_float(t, TRANSLATE__NEGATE, value);
}

// Lua would give a float that no integer holds as it is, and that is an exit here.
translate__value translate__round(translator *t, translate__value value, bool up) {
    if (value.type == ORR_LUA_INTEGER) {
        return value;
    }
    value = apply_to_float(t, TRANSLATE__FLOOR, up ? translate__negate(t, value) : value);
    return translate__to_integer(t, up ? translate__negate(t, value) : value);
}

translate__value translate__arithmetic(translator *t, translate__opcode opcode, translate__value a,
                                       translate__value b) {
    static const struct {
        translate__operation of_integers; // MOVE where there is none
        translate__operation of_floats;
    } operations[] = {
        [OP_ADD] = {TRANSLATE__ADD_INTEGERS, TRANSLATE__ADD},
        [OP_SUB] = {TRANSLATE__SUBTRACT_INTEGERS, TRANSLATE__SUBTRACT},
        [OP_MUL] = {TRANSLATE__MULTIPLY_INTEGERS, TRANSLATE__MULTIPLY},
        [OP_MOD] = {TRANSLATE__MODULO_INTEGERS, TRANSLATE__MODULO},
        [OP_POW] = {.of_floats = TRANSLATE__POWER},
        [OP_DIV] = {.of_floats = TRANSLATE__DIVIDE},
        [OP_IDIV] = {TRANSLATE__DIVIDE_INTEGERS, TRANSLATE__DIVIDE},
        [OP_BAND] = {TRANSLATE__AND},
        [OP_BOR] = {TRANSLATE__OR},
        [OP_BXOR] = {TRANSLATE__XOR},
        [OP_SHL] = {TRANSLATE__SHIFT_LEFT},
        [OP_SHR] = {TRANSLATE__SHIFT_LEFT},
    };
    bool are_integers = a.type == ORR_LUA_INTEGER && b.type == ORR_LUA_INTEGER;
    if (operations[opcode].of_integers && (are_integers || !operations[opcode].of_floats)) {
        a = translate__to_integer(t, a);
        b = translate__to_integer(t, b);
        b = opcode == OP_SHR ? translate__negate(t, b) : b;
        return apply(t, ORR_LUA_INTEGER, operations[opcode].of_integers, a, b);
    }
    a = translate__to_float(t, a);
    b = translate__to_float(t, b);
    const orr_word *exponent = opcode == OP_POW ? translate__known(t, b) : NULL;
    if (exponent && exponent->number == 2) {
        return apply(t, ORR_LUA_FLOAT, TRANSLATE__MULTIPLY, a, a);
    }
    translate__value result = apply(t, ORR_LUA_FLOAT, operations[opcode].of_floats, a, b);
    return opcode == OP_IDIV ? apply_to_float(t, TRANSLATE__FLOOR, result) : result;
}

// Lua compares an integer with a float exactly, and not by rounding the integer.
static translate__value to_exact_float(translator *t, translate__value value) {
    if (value.type == ORR_LUA_INTEGER && !is_looked_up(t, value)) {
        check_range(t, value, -TRANSLATE__MAX_EXACT, TRANSLATE__MAX_EXACT);
    }
    return translate__to_float(t, value);
}

static bool compare_numbers(translator *t, translate__opcode opcode, translate__value a,
                            translate__value b) {
    if (a.type != ORR_LUA_INTEGER || b.type != ORR_LUA_INTEGER) {
        a = to_exact_float(t, a);
        b = to_exact_float(t, b);
        return translate__decide(t, TRANSLATE__IF_EQUAL + (opcode - OP_EQ), a.at, b.at);
    }
    const orr_word *x = translate__known(t, a);
    const orr_word *y = translate__known(t, b);
    if (x && y) {
        return x->integer == y->integer ? opcode != OP_LT
                                        : opcode != OP_EQ && x->integer < y->integer;
    }
    return translate__decide(t, TRANSLATE__IF_EQUAL_INTEGERS + (opcode - OP_EQ), a.at, b.at);
}

static bool is_member(translator *t, translate__value member, translate__value other) {
    uint32_t index = 0;
    if (other.type == ORR_LUA_STRING &&
        orr_find_member(member.pointer, orr_text(other.pointer), &index, NULL)) {
        other = translate__integer(t, index);
    } else if (other.type != ORR_LUA_MEMBER) {
        return false;
    } else if (other.pointer != member.pointer) {
        translate__exit(t, "members of two enums are compared");
    }
    return translate__decide(t, TRANSLATE__IF_EQUAL_INTEGERS, member.at, other.at);
}

bool translate__compare(translator *t, translate__opcode opcode, translate__value a,
                        translate__value b) {
    if (opcode != OP_EQ || (translate__is_number(a) && translate__is_number(b))) {
        return compare_numbers(t, opcode, a, b);
    }
    if (a.type == ORR_LUA_MEMBER || b.type == ORR_LUA_MEMBER) {
        return a.type == ORR_LUA_MEMBER ? is_member(t, a, b) : is_member(t, b, a);
    }
    if (a.type == ORR_LUA_COMPONENT && b.type == ORR_LUA_COMPONENT) {
        return a.id == b.id;
    }
    if (a.type > ORR_LUA_STRING && b.type > ORR_LUA_STRING) {
        translate__exit(t, "tables, functions or references are compared");
    }
    return a.type == b.type && a.flag == b.flag &&
           (a.type != ORR_LUA_STRING || strcmp(a.pointer, b.pointer) == 0);
}

static translate__value choose_extreme(translator *t, translate__values arguments, bool greatest) {
    translate__value best = arguments.items[0];
    check_number(t, best);
    for (uint32_t i = 1; i < arguments.count; i++) {
        translate__value next = arguments.items[i];
        best =
            compare_numbers(t, OP_LT, greatest ? best : next, greatest ? next : best) ? next : best;
    }
    return best;
}

static double tangent(double angle) {
    return orr_sin(angle) / orr_cos(angle);
}

static translate__value call_with_one(translator *t, const char *name, translate__value x) {
    static const struct {
        const char *name;
        double (*function)(double);
    } functions[] = {{"math.sin", orr_sin},
                     {"math.cos", orr_cos},
                     {"math.tan", tangent},
                     {"math.exp", orr_exp},
                     {"math.log", orr_log}};
    for (size_t i = 0; i < ORR_COUNT_OF(functions); i++) {
        if (strcmp(name, functions[i].name) == 0) {
            translate__value function = {.at = translate__pointer(t, &functions[i].function)};
            return apply(t, ORR_LUA_FLOAT, TRANSLATE__APPLY, translate__to_float(t, x), function);
        }
    }
    if (strcmp(name, "math.floor") == 0 || strcmp(name, "math.ceil") == 0) {
        return translate__round(t, x, strcmp(name, "math.ceil") == 0);
    }
    if (strcmp(name, "math.sqrt") == 0) {
        return apply_to_float(t, TRANSLATE__SQUARE_ROOT, x);
    }
    if (strcmp(name, "math.abs") != 0) {
        translate__exit(t, "%s is not translated", name);
    }
    if (x.type != ORR_LUA_INTEGER) {
        return apply_to_float(t, TRANSLATE__ABSOLUTE, x);
    }
    return compare_numbers(t, OP_LT, x, translate__integer(t, 0)) ? translate__negate(t, x) : x;
}

translate__value translate__call_math(translator *t, const char *name,
                                      translate__values arguments) {
    const translate__value *x = arguments.items;
    if ((strcmp(name, "math.max") == 0 || strcmp(name, "math.min") == 0) && arguments.count > 0) {
        return choose_extreme(t, arguments, strcmp(name, "math.max") == 0);
    }
    if (strcmp(name, "math.clamp") == 0 && arguments.count == 3) {
        translate__value raised = compare_numbers(t, OP_LT, x[0], x[1]) ? x[1] : x[0];
        return compare_numbers(t, OP_LT, x[2], raised) ? x[2] : raised;
    }
    if (strcmp(name, "math.atan") == 0 && (arguments.count == 1 || arguments.count == 2)) {
        translate__value rise = translate__to_float(t, x[0]);
        translate__value run =
            arguments.count == 2 ? translate__to_float(t, x[1]) : translate__float(t, 1);
        return apply(t, ORR_LUA_FLOAT, TRANSLATE__ARC_TANGENT, rise, run);
    }
    if (arguments.count != 1) {
        translate__exit(t, "%s with %u arguments is not translated", name, arguments.count);
    }
    return call_with_one(t, name, x[0]);
}

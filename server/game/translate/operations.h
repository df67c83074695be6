// What the instructions that only use registers do. Arithmetic is Lua's: integers wrap, and `//`
// and `%` round down.
//
// machine.c and lanes.c each expand these lists, with their own meanings of A, B and C.
#pragma once

#include "program.h"

#include <orrery/maths.h>

#include <math.h>

// Both take a divisor that is not 0. Dividing the least integer by -1 would trap.
static inline int64_t floor_quotient(int64_t a, int64_t b) {
    if (b == -1) {
        return (int64_t)(0 - (uint64_t)a);
    }
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

static inline int64_t floor_remainder(int64_t a, int64_t b) {
    int64_t rest = b == -1 ? 0 : a % b;
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static inline double float_remainder(double a, double b) {
    double rest = fmod(a, b);
    return (rest > 0 && b < 0) || (rest < 0 && b > 0) ? rest + b : rest;
}

static inline int64_t shift_left(int64_t bits, int64_t distance) {
    if (distance <= -64 || distance >= 64) {
        return 0;
    }
    return (int64_t)(distance < 0 ? (uint64_t)bits >> -distance : (uint64_t)bits << distance);
}

static inline bool to_integer(double number, int64_t *integer) {
    if (!(number >= -0x1p63 && number < 0x1p63)) {
        return false;
    }
    *integer = (int64_t)number;
    return (double)*integer == number;
}

// A u64 takes any integer's bits.
static inline bool can_hold(const orr_form *form, int64_t integer) {
    return form->size == sizeof integer || (integer >= form->min && integer <= (int64_t)form->max);
}

#define WRAPPING(operator) (int64_t)((uint64_t)B.integer operator(uint64_t) C.integer)

// clang-format off

// Each is a statement.
#define EACH_CALCULATION(X)                                                                        \
    X(MOVE, A.integer = B.integer)                                                                 \
    X(ADD_INTEGERS, A.integer = WRAPPING(+))                                                       \
    X(SUBTRACT_INTEGERS, A.integer = WRAPPING(-))                                                  \
    X(MULTIPLY_INTEGERS, A.integer = WRAPPING(*))                                                  \
    X(AND, A.integer = B.integer & C.integer)                                                      \
    X(OR, A.integer = B.integer | C.integer)                                                       \
    X(XOR, A.integer = B.integer ^ C.integer)                                                      \
    X(SHIFT_LEFT, A.integer = shift_left(B.integer, C.integer))                                    \
    X(ADD, A.number = B.number + C.number)                                                         \
    X(SUBTRACT, A.number = B.number - C.number)                                                    \
    X(MULTIPLY, A.number = B.number * C.number)                                                    \
    X(MODULO, A.number = float_remainder(B.number, C.number))                                      \
    X(POWER, A.number = C.number == 2 ? B.number * B.number : orr_pow(B.number, C.number))         \
    X(DIVIDE, A.number = B.number / C.number)                                                      \
    X(NEGATE, A.number = -B.number)                                                                \
    X(ABSOLUTE, A.number = fabs(B.number))                                                         \
    X(SQUARE_ROOT, A.number = sqrt(B.number))                                                      \
    X(FLOOR, A.number = floor(B.number))                                                           \
    X(APPLY, A.number = (*(double (*const *)(double))C.pointer)(B.number))                         \
    X(ARC_TANGENT, A.number = orr_atan2(B.number, C.number))                                       \
    X(TO_FLOAT, A.number = (double)B.integer)

// Each is a condition, and exits if that is false.
#define EACH_CHECK(X)                                                                              \
    X(MODULO_INTEGERS, C.integer && (A.integer = floor_remainder(B.integer, C.integer), true))     \
    X(DIVIDE_INTEGERS, C.integer && (A.integer = floor_quotient(B.integer, C.integer), true))      \
    X(TO_INTEGER, to_integer(B.number, &A.integer))                                                \
    X(CHECK_RANGE, (A.integer >= B.integer) & (A.integer <= C.integer))

// Each is a condition, and branches if that is true.
#define EACH_COMPARISON(X)                                                                         \
    X(IF_EQUAL_INTEGERS, A.integer == B.integer)                                                   \
    X(IF_LESS_INTEGERS, A.integer < B.integer)                                                     \
    X(IF_AT_MOST_INTEGERS, A.integer <= B.integer)                                                 \
    X(IF_EQUAL, A.number == B.number)                                                              \
    X(IF_LESS, A.number < B.number)                                                                \
    X(IF_AT_MOST, A.number <= B.number)

// clang-format on

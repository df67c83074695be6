// What connections had used of their rates when they ended. The next to come from the same origin
// takes that over, so that connecting anew, to any world, renews nothing. Any thread may use it.
#pragma once

#include <stdint.h>

enum {
    ORR_RATE_COUNT = 4 // commands, bytes, queries and joins
};

// When each rate will have made up for what was used, and for what was refused.
typedef struct {
    uint64_t paid_ns[ORR_RATE_COUNT];
    uint64_t forgiven_ns[ORR_RATE_COUNT];
} orr_debt;

typedef struct orr_debts orr_debts;

// NULL when out of memory.
orr_debts *orr_create_debts(void);
void orr_destroy_debts(orr_debts *debts);

void orr_leave_debt(orr_debts *debts, uint64_t origin, orr_debt debt, uint64_t now_ns);

// One connection's share of what was left, or else a debt that has been paid.
orr_debt orr_take_debt(orr_debts *debts, uint64_t origin, uint64_t now_ns);

// A table of fixed size, in sets. A set that is full forgets the debt that is nearest to being
// paid.
#include <host/debts.h>
#include <support/memory.h>

#include <pthread.h>
#include <stdlib.h>
#include <xxhash.h>

enum {
    SET_COUNT = 4096,
    ORIGINS_PER_SET = 4,
};

typedef struct {
    uint64_t origin;
    uint32_t count; // of the connections that have ended
    orr_debt mean;
} origin_debts;

struct orr_debts {
    pthread_mutex_t lock;
    origin_debts sets[SET_COUNT][ORIGINS_PER_SET];
};

orr_debts *orr_create_debts(void) {
    orr_debts *debts = calloc(1, sizeof *debts);
    if (debts) {
        pthread_mutex_init(&debts->lock, NULL);
    }
    return debts;
}

void orr_destroy_debts(orr_debts *debts) {
    if (debts) {
        pthread_mutex_destroy(&debts->lock);
        free(debts);
    }
}

static uint64_t last_paid_ns(const orr_debt *debt) {
    uint64_t last_ns = 0;
    for (size_t i = 0; i < ORR_RATE_COUNT; i++) {
        last_ns = ORR_MAX(last_ns, debt->paid_ns[i]);
        last_ns = ORR_MAX(last_ns, debt->forgiven_ns[i]);
    }
    return last_ns;
}

static uint64_t owed_until_ns(const origin_debts *entry) {
    return entry->count ? last_paid_ns(&entry->mean) : 0;
}

// The origin's entry, or else the one to give up for it.
static origin_debts *find_entry(orr_debts *debts, uint64_t origin) {
    origin_debts *set = debts->sets[XXH3_64bits(&origin, sizeof origin) % SET_COUNT];
    origin_debts *least = set;
    for (origin_debts *entry = set; entry < set + ORIGINS_PER_SET; entry++) {
        if (entry->origin == origin) {
            return entry;
        }
        least = owed_until_ns(entry) < owed_until_ns(least) ? entry : least;
    }
    return least;
}

static double left_ns(uint64_t paid_ns, uint64_t now_ns) {
    return paid_ns > now_ns ? (double)(paid_ns - now_ns) : 0;
}

static void add_to_mean(uint64_t *mean_ns, uint32_t count, uint64_t added_ns, uint64_t now_ns) {
    double total_ns = left_ns(*mean_ns, now_ns) * count + left_ns(added_ns, now_ns);
    *mean_ns = now_ns + (uint64_t)(total_ns / (count + 1));
}

void orr_leave_debt(orr_debts *debts, uint64_t origin, orr_debt debt, uint64_t now_ns) {
    if (last_paid_ns(&debt) <= now_ns) {
        return;
    }
    pthread_mutex_lock(&debts->lock);
    origin_debts *entry = find_entry(debts, origin);
    if (entry->origin != origin || owed_until_ns(entry) <= now_ns) {
        *entry = (origin_debts){origin};
    }
    for (size_t i = 0; i < ORR_RATE_COUNT; i++) {
        add_to_mean(&entry->mean.paid_ns[i], entry->count, debt.paid_ns[i], now_ns);
        add_to_mean(&entry->mean.forgiven_ns[i], entry->count, debt.forgiven_ns[i], now_ns);
    }
    entry->count++;
    pthread_mutex_unlock(&debts->lock);
}

orr_debt orr_take_debt(orr_debts *debts, uint64_t origin, uint64_t now_ns) {
    orr_debt debt = {0};
    pthread_mutex_lock(&debts->lock);
    origin_debts *entry = find_entry(debts, origin);
    if (entry->origin == origin && owed_until_ns(entry) > now_ns) {
        debt = entry->mean;
        entry->count--;
    }
    pthread_mutex_unlock(&debts->lock);
    return debt;
}

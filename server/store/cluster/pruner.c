#include "pruner.h"

#include <stdlib.h>
#include <string.h>

#define RETRY_NS (5 * ORR_SECOND_NS)

enum {
    MAX_FAILURES = 12
};

typedef struct store__purge {
    TAILQ_ENTRY(store__purge) link;
    store__address address;
    uint64_t sequence;
    uint64_t due_ns;
    uint32_t failure_count;
} store__purge;

static void enqueue(store__pruner *pruner, store__purge *purge, uint64_t delay_ns) {
    purge->due_ns = orr_monotonic_ns() + delay_ns;
    store__purge *before = TAILQ_LAST(&pruner->purges, store__purges);
    while (before && before->due_ns > purge->due_ns) {
        before = TAILQ_PREV(before, store__purges, link);
    }
    if (before) {
        TAILQ_INSERT_AFTER(&pruner->purges, before, purge, link);
    } else {
        TAILQ_INSERT_HEAD(&pruner->purges, purge, link);
    }
    pthread_cond_signal(&pruner->thread.wake);
}

// Finds the first purge that is due for this address, or with NULL for any.
static store__purge *find_due(const store__pruner *pruner, const store__address *address) {
    uint64_t now_ns = orr_monotonic_ns();
    for (store__purge *purge = TAILQ_FIRST(&pruner->purges); purge && purge->due_ns <= now_ns;
         purge = TAILQ_NEXT(purge, link)) {
        if (!address || strcmp(purge->address.subject.text, address->subject.text) == 0) {
            return purge;
        }
    }
    return NULL;
}

// Purges of one subject that are due become one, so a slow NATS does not make the list longer.
void store__purge_later(store__pruner *pruner, store__address address, uint64_t sequence,
                        uint64_t delay_ns) {
    ORR_LOCK_SCOPE(&pruner->lock);
    store__purge *purge = delay_ns ? NULL : find_due(pruner, &address);
    if (purge) {
        purge->sequence = ORR_MAX(purge->sequence, sequence);
    } else if ((purge = malloc(sizeof *purge)) != NULL) {
        *purge = (store__purge){.address = address, .sequence = sequence};
        enqueue(pruner, purge, delay_ns);
    }
}

// A purge that is given up does little harm, as the world's next one makes up for it.
static void run(store__pruner *pruner, store__purge *purge) {
    orr_error error;
    bool has_more;
    TAILQ_REMOVE(&pruner->purges, purge, link);
    pthread_mutex_unlock(&pruner->lock);
    bool purged = pruner->streams->nats->purge(pruner->streams->nats, purge->address,
                                               purge->sequence, &has_more, &error);
    purge->failure_count += !purged;
    if (purge->failure_count == MAX_FAILURES) {
        orr_prefix_error(&error, "the old messages of %s stay", purge->address.subject.text);
        store__warn(pruner->streams, &error);
    }
    pthread_mutex_lock(&pruner->lock);
    if (purged ? has_more : purge->failure_count < MAX_FAILURES) {
        enqueue(pruner, purge, purged ? 0 : RETRY_NS);
    } else {
        free(purge);
    }
}

static void *run_pruner(void *context) {
    store__pruner *pruner = context;
    ORR_LOCK_SCOPE(&pruner->lock);
    while (!pruner->thread.stopping) {
        store__purge *purge = find_due(pruner, NULL);
        if (purge) {
            run(pruner, purge);
        } else {
            orr_wait_until(&pruner->thread.wake, &pruner->lock, orr_monotonic_ns() + ORR_SECOND_NS);
        }
    }
    uint64_t deadline_ns = orr_monotonic_ns() + pruner->streams->desc.timeout_ns / 2;
    for (store__purge *purge;
         orr_monotonic_ns() < deadline_ns && (purge = find_due(pruner, NULL));) {
        run(pruner, purge);
    }
    return NULL;
}

bool store__start_pruner(store__pruner *pruner, orr_error *error) {
    TAILQ_INIT(&pruner->purges);
    return store__start_thread(&pruner->thread, run_pruner, pruner, error);
}

void store__stop_pruner(store__pruner *pruner) {
    store__stop_thread(&pruner->thread, &pruner->lock);
    for (store__purge *purge = TAILQ_FIRST(&pruner->purges), *next; purge; purge = next) {
        next = TAILQ_NEXT(purge, link);
        free(purge);
    }
}

// The requests that would hold the sender up.
#include "state.h"

#include <stdlib.h>
#include <string.h>

#define IDLE_NS SECOND_NS
#define MAX_BEHIND_NS (10 * SECOND_NS) // a new leader may take a moment to catch up

// Other than a prune, which the next makes up for, a purge that is forgotten leaves one message.
void store__purge_later(orr_cluster *cluster, store__address address, uint64_t sequence,
                        uint64_t delay_ns) {
    store__purge *purge = malloc(sizeof *purge);
    if (!purge) {
        return;
    }
    *purge = (store__purge){.address = address, .sequence = sequence};
    if (delay_ns) {
        purge->due_ns = store__now_ns() + delay_ns;
        TAILQ_INSERT_TAIL(&cluster->purges, purge, link);
    } else {
        TAILQ_INSERT_HEAD(&cluster->purges, purge, link);
        pthread_cond_signal(&cluster->clerk.wake);
    }
}

// A refusal may be of a second copy, or come from a leader that is behind. The head tells.
static void judge(store__chain *chain, const store__mark *head) {
    store__flight *flight = &chain->flight;
    uint64_t now_ns = store__now_ns();
    if (head->writer == flight->mark.writer && head->id == flight->mark.id) {
        store__land_flight(chain, head->sequence);
        return;
    }
    if (head->sequence >= flight->mark.after) {
        flight->behind_since_ns = 0;
    } else if (!flight->behind_since_ns) {
        flight->behind_since_ns = now_ns;
    }
    if (head->sequence > flight->mark.after ||
        (flight->behind_since_ns && now_ns > flight->behind_since_ns + MAX_BEHIND_NS)) {
        store__lose_chain(chain);
    } else if (flight->behind_since_ns) {
        store__retry_flight(chain,
                            &(orr_error){ORR_DAMAGED, "NATS lacks messages that it has acked"});
    } else {
        store__retry_flight(chain, NULL);
    }
}

static void look_into(orr_cluster *cluster, const store__chain *refused) {
    uint64_t id = refused->flight.mark.id;
    char world[sizeof refused->world];
    memcpy(world, refused->world, sizeof world);
    pthread_mutex_unlock(&cluster->base.lock);
    store__mark head;
    orr_error error;
    bool known = store__read_head(cluster, world, &head, &error);
    pthread_mutex_lock(&cluster->base.lock);
    store__chain *chain = store__flying_chain(cluster, id);
    if (chain && known) {
        judge(chain, &head);
    } else if (chain) {
        store__retry_flight(chain, &error);
    }
}

static const store__chain *first_refused(const orr_cluster *cluster) {
    const store__chain *chain;
    TAILQ_FOREACH(chain, &cluster->flying, queue_link) {
        if (chain->flight.refused) {
            break;
        }
    }
    return chain;
}

static bool run_purge(orr_cluster *cluster, store__purge *purge) {
    TAILQ_REMOVE(&cluster->purges, purge, link);
    pthread_mutex_unlock(&cluster->base.lock);
    bool purged = cluster->nats->purge(cluster->nats, store__place_of(&purge->address),
                                       purge->sequence, &(orr_error){0});
    free(purge);
    pthread_mutex_lock(&cluster->base.lock);
    return purged;
}

// As the store closes, it goes on with what is due until something fails.
void *store__run_clerk(void *context) {
    orr_cluster *cluster = context;
    pthread_mutex_lock(&cluster->base.lock);
    for (bool goes_on = true; goes_on;) {
        uint64_t now_ns = store__now_ns();
        const store__chain *refused = cluster->clerk.stopping ? NULL : first_refused(cluster);
        store__purge *purge = TAILQ_FIRST(&cluster->purges);
        if (refused) {
            look_into(cluster, refused);
        } else if (purge && purge->due_ns <= now_ns) {
            goes_on = run_purge(cluster, purge) || !cluster->clerk.stopping;
        } else if (cluster->clerk.stopping) {
            goes_on = false;
        } else {
            store__wait_until(&cluster->base, &cluster->clerk.wake, now_ns + IDLE_NS);
        }
    }
    pthread_mutex_unlock(&cluster->base.lock);
    return NULL;
}

// A journal's life in a cluster, as its owner sees it.
#include "state.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

store__chain *store__add_chain(orr_cluster *cluster, const char *world) {
    store__chain *chain = calloc(1, sizeof *chain);
    if (chain) {
        chain->base.store = &cluster->base;
        snprintf(chain->world, sizeof chain->world, "%s", world);
        chain->stream_index = store__stream_index(&cluster->desc, world);
        STAILQ_INIT(&chain->pieces);
        TAILQ_INSERT_TAIL(&cluster->chains, chain, link);
        store__wake_chain(chain);
    }
    return chain;
}

store__chain *store__find_chain(const orr_cluster *cluster, const char *world) {
    store__chain *chain;
    TAILQ_FOREACH(chain, &cluster->chains, link) {
        if (!chain->ended && !(chain->lost && chain->closed) && strcmp(chain->world, world) == 0) {
            break;
        }
    }
    return chain;
}

orr_journal *store__open_chain(orr_store *store, const char *world) {
    orr_cluster *cluster = (orr_cluster *)store;
    pthread_mutex_lock(&store->lock);
    store__chain *chain = store__find_chain(cluster, world);
    if (chain && chain->claimed) {
        chain->claimed = false;
    } else {
        chain = store__add_chain(cluster, world);
    }
    pthread_mutex_unlock(&store->lock);
    return chain ? &chain->base : NULL;
}

// After a lapse of the lease, only an append shows that the world was not taken meanwhile.
orr_journal_standing store__standing(const orr_journal *journal) {
    const store__chain *chain = (const store__chain *)journal;
    const orr_cluster *cluster = (const orr_cluster *)journal->store;
    if (chain->lost) {
        return ORR_JOURNAL_LOST;
    }
    return store__holds_lease(cluster) && chain->proven_term >= cluster->term
               ? ORR_JOURNAL_HELD
               : ORR_JOURNAL_IN_DOUBT;
}

bool store__add_piece(orr_journal *journal, orr_journal_chunk chunk) {
    store__chain *chain = (store__chain *)journal;
    store__piece *piece = malloc(sizeof *piece);
    if (piece) {
        piece->chunk = chunk;
        STAILQ_INSERT_TAIL(&chain->pieces, piece, link);
        chain->appended_count++;
        store__wake_chain(chain);
    }
    return piece != NULL;
}

void store__retire_chain(orr_journal *journal) {
    store__wake_chain((store__chain *)journal);
}

void store__close_chain(orr_journal *journal) {
    store__chain *chain = (store__chain *)journal;
    chain->closed = true;
    chain->claimed = false;
    store__wake_chain(chain);
}

void store__free_chain(store__chain *chain) {
    orr_cluster *cluster = (orr_cluster *)chain->base.store;
    TAILQ_REMOVE(&cluster->chains, chain, link);
    store__drop_pieces(chain);
    orr_buffer_free(&chain->flight.body);
    orr_buffer_free(&chain->flight.starts);
    orr_buffer_free(&chain->base.spare);
    ORR_FREE_ARRAY(NULL, &chain->starts);
    free(chain);
}

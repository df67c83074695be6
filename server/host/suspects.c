// The requests to blame if game code crashes the process. Their clients will send them again after
// the restart, and must not crash it a second time.
#include "state.h"

void host__suspect(orr_host *host, const host__session *session, uint64_t seq) {
    host__journal *journal = &host->journal;
    orr_suspect suspect = {.seq = seq};
    memcpy(suspect.secret_hash, session->secret_hash, sizeof suspect.secret_hash);
    pthread_mutex_lock(&host->suspects_lock);
    journal->in_request = journal->desc.append && ORR_PUSH(NULL, &journal->suspects, suspect);
    pthread_mutex_unlock(&host->suspects_lock);
}

orr_list orr_host_suspects(const orr_host *host) {
    const host__journal *journal = &host->journal;
    if (journal->in_request) {
        return (orr_list){&journal->suspects.items[journal->suspects.count - 1], 1};
    }
    return (orr_list){journal->suspects.items, (uint32_t)journal->suspects.count};
}

void orr_copy_suspects(orr_host *host, orr_buffer *out) {
    pthread_mutex_lock(&host->suspects_lock);
    orr_list suspects = orr_host_suspects(host);
    orr_buffer_append(out, suspects.items, suspects.count * sizeof(orr_suspect));
    pthread_mutex_unlock(&host->suspects_lock);
}

bool host__keep_culprits(orr_host *host, orr_list culprits) {
    const orr_suspect *items = culprits.items;
    for (uint32_t i = 0; i < culprits.count; i++) {
        const host__session *session = host__session_with(host, items[i].secret_hash);
        bool pending =
            session && (items[i].seq ? items[i].seq > session->last_seq : !session->joined);
        if (pending && !ORR_PUSH(NULL, &host->journal.culprits, items[i])) {
            return false;
        }
    }
    return true;
}

bool host__is_innocent(const orr_host *host, const host__session *session, uint64_t seq,
                       orr_error *error) {
    for (size_t i = 0; i < host->journal.culprits.count; i++) {
        const orr_suspect *culprit = &host->journal.culprits.items[i];
        if (culprit->seq == seq &&
            memcmp(culprit->secret_hash, session->secret_hash, ORR_IDENTITY_BYTES) == 0) {
            return ORR_FAIL(
                error, ORR_REJECTED,
                "the server crashed while it carried this out, so it is not tried again");
        }
    }
    return true;
}

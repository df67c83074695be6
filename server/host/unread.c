// The host keeps a reference to each part of a large snapshot, and so sees when the last connection
// has let go of it, be that one still open, closing, or held at the gate.
#include "state.h"

enum {
    LEAST_COUNTED_BYTES = 4096
};

void host__count_unread(orr_host *host, orr_shared *frames) {
    host__waiting *waiting = &host->waiting;
    bool is_new = frames && frames->size >= LEAST_COUNTED_BYTES;
    for (size_t i = 0; is_new && i < waiting->unread.count; i++) {
        is_new = waiting->unread.items[i] != frames;
    }
    if (is_new && ORR_PUSH(NULL, &waiting->unread, frames)) {
        waiting->unread_bytes += orr_shared_retain(frames)->size;
    }
}

void host__release_read(host__waiting *waiting) {
    size_t kept = 0;
    for (size_t i = 0; i < waiting->unread.count; i++) {
        orr_shared *frames = waiting->unread.items[i];
        if (atomic_load(&frames->references) > 1) {
            waiting->unread.items[kept++] = frames;
        } else {
            waiting->unread_bytes -= frames->size;
            orr_shared_release(frames);
        }
    }
    waiting->unread.count = kept;
}

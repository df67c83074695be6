// Gives free memory back to the system. glibc has a heap for each thread, and each would keep the
// most that it ever held. A world moves between threads, so the backlogs of its slow clients would
// come to be held once for every thread.
#include "state.h"

#include <malloc.h>

enum {
    TRIM_INTERVAL_MS = 5000,
    KEPT_BYTES = 1 << 20, // free, at the end of each heap
};

static void trim(uv_timer_t *timer) {
    (void)timer;
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

// A trim passes over the end of a thread's heap. Left alone, glibc would let that grow to twice the
// largest block that was ever freed.
void daemon__start_trimming(daemon__state *daemon) {
#ifdef __GLIBC__
    mallopt(M_MMAP_THRESHOLD, KEPT_BYTES);
    mallopt(M_TRIM_THRESHOLD, KEPT_BYTES);
#endif
    uv_timer_start(&daemon->trim_timer, trim, TRIM_INTERVAL_MS, TRIM_INTERVAL_MS);
}

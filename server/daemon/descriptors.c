// Sharing the process's descriptors. The system gives out the lowest free one, so the highest are
// kept from the sockets, and the very highest from the worlds too.
#include "state.h"

#include <store/files.h>

#include <sys/resource.h>

enum {
    SPARE_DESCRIPTORS = 16 // for saving, reloading, and going from one segment to the next
};

int daemon__share_descriptors(const orr_daemon_desc *desc) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    rlim_t count = (rlim_t)orr_count_descriptors().limit;
    rlim_t for_worlds = desc->data.path || desc->record_dir ? 3 * (rlim_t)desc->max_worlds : 0;
    return (int)(count - 1 - ORR_MIN(SPARE_DESCRIPTORS + for_worlds, count / 4));
}

// Worlds leave half to the sockets, or nobody could reach them.
bool daemon__check_descriptors(const daemon__state *daemon, uint32_t world_count,
                               orr_error *error) {
    const orr_daemon_desc *desc = daemon->desc;
    int64_t per_world = (desc->data.path != NULL) + (desc->record_dir != NULL);
    if (per_world == 0) {
        return true;
    }
    orr_descriptors descriptors = orr_count_descriptors();
    return (descriptors.headroom > SPARE_DESCRIPTORS &&
            world_count * per_world + SPARE_DESCRIPTORS <= descriptors.limit / 2) ||
           ORR_FAIL(error, ORR_FULL, "the server is near its limit of %d open files (ulimit -n)",
                    descriptors.limit);
}

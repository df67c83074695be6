// For a build without libnats.
#include "cluster/nats.h"

store__nats *store__connect(const char *urls, const orr_cluster_desc *desc, orr_error *error) {
    (void)urls;
    (void)desc;
    orr_set_error(error, ORR_BAD_ARGS,
                  "this build has no cluster: build it again with libnats (Debian's libnats-dev)");
    return NULL;
}

// For a build without libnats.
#include "cluster/nats.h"

#ifndef ORR_HAS_LIBNATS

bool orr_check_cluster_support(orr_error *error) {
    orr_set_error(error, ORR_BAD_ARGS,
                  "this build has no cluster: install libnats (Debian's libnats-dev), and build "
                  "again with -DORRERY_NATS=ON");
    return false;
}

store__nats *store__connect(const char *urls, const orr_cluster_desc *desc, orr_error *error) {
    (void)urls;
    (void)desc;
    (void)orr_check_cluster_support(error);
    return NULL;
}

#endif

// What the sockets of one loop have done. Any thread may read it.
#pragma once

#include <stdatomic.h>
#include <stdint.h>

typedef _Atomic uint64_t orr_tally;

typedef struct {
    orr_tally received_bytes; // as on the wire, with framing and TLS
    orr_tally sent_bytes;
    orr_tally accepted_count;
    orr_tally crowded_count;        // refused for too many connections from one address
    orr_tally foreign_origin_count; // refused for its Origin
    orr_tally plain_count;          // refused for want of TLS
    orr_tally failed_tls_count;     // a handshake failed, or a record was damaged
} orr_traffic;

// Only the loop's thread writes, so this needs no locked instruction.
static inline void orr_add_to_tally(orr_tally *tally, uint64_t amount) {
    atomic_store_explicit(tally, atomic_load_explicit(tally, memory_order_relaxed) + amount,
                          memory_order_relaxed);
}

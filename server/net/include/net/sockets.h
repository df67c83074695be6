// The client sockets of one libuv loop. Each turns out to speak raw TCP, WebSocket or HTTP, inside
// TLS or not. TCP and WebSocket become connections, which carry messages and look alike from here.
//
// Everything runs on the loop's thread. No callback is made from inside one of these calls.
#pragma once

#include <net/access.h>
#include <orrery/error.h>
#include <protocol/http.h>

#include <stdatomic.h>
#include <stdio.h>
#include <uv.h>

typedef struct orr_sockets orr_sockets;
typedef struct orr_connection orr_connection;

typedef _Atomic uint64_t orr_counter;

// What the sockets of one loop have done. Any thread may read it.
typedef struct {
    orr_counter received_bytes; // as on the wire, with framing and TLS
    orr_counter sent_bytes;
    orr_counter accepted_count;
    orr_counter crowded_count;        // refused for too many connections from one address
    orr_counter foreign_origin_count; // refused for its Origin
    orr_counter plain_count;          // refused for want of TLS
    orr_counter failed_tls_count;     // a handshake failed, or a record was damaged
} orr_traffic;

// Only the loop's thread writes, so this needs no locked instruction.
static inline void orr_add_to_counter(orr_counter *tally, uint64_t amount) {
    atomic_store_explicit(tally, atomic_load_explicit(tally, memory_order_relaxed) + amount,
                          memory_order_relaxed);
}

typedef struct {
    const char *authorization; // that header of the request, or NULL
    int status;
    const char *content_type;
    orr_buffer headers; // further headers, as whole lines
    orr_buffer body;
    FILE *file; // in place of `body`: a regular file, which is sent a piece at a time and closed
    bool is_static;            // `body` seldom changes, so it gets an ETag, as a file does
    bool is_for_other_origins; // adds the CORS header, for the pages that the access policy allows
} orr_http_reply;

// The paths that start with `prefix` take any method and a body, and may be answered later.
typedef struct {
    const char *prefix; // If it is NULL, there are no such paths.
    size_t max_body_bytes;

    // Judges a request by its head, so that no stranger's body is read.
    bool (*admit)(void *context, const orr_http_head *request, orr_error *error);

    // The request lasts until this returns, which is after orr_send_reply or orr_defer_reply.
    void (*serve)(void *context, orr_connection *connection, const orr_http_head *request);

    void (*write_refusal)(const orr_error *error, orr_http_reply *reply);
    void *context;
} orr_http_api;

typedef struct {
    // Returns what the other callbacks get as `owner`, or NULL to close the connection.
    void *(*on_open)(void *context, orr_connection *connection);
    void (*on_message)(void *owner, const uint8_t *message, size_t size);

    // The access policy refused the peer, or it broke the framing, was silent past
    // `hello_timeout_ms`, held part of a message for too long or stopped reading. Nothing more is
    // read; the owner says why and closes.
    void (*on_fault)(void *owner, const orr_error *error);

    // All that orr_send had to queue has been written.
    void (*on_drained)(void *owner);

    // The last callback, made exactly once however the connection ended.
    void (*on_close)(void *owner);

    // A GET, HEAD or OPTIONS of any path but /ws, without its query string. The reply starts as a
    // 404.
    void (*on_http)(void *context, const char *path, orr_http_reply *reply);

    void *context;
    orr_http_api api;

    orr_access *policy;   // must outlast the loop, and may be shared with other loops
    orr_traffic *traffic; // must outlast the loop, and belongs to it alone

    uint32_t max_message_bytes; // 0 for the most that the protocol allows
    uint32_t hello_timeout_ms;  // from accepting to the first whole message or HTTP request
    uint32_t stall_timeout_ms;  // bytes are waiting, and the peer takes none of them
    uint32_t close_timeout_ms;  // for a closing connection to take its last bytes
    bool avoids_io_uring;
} orr_sockets_desc;

orr_sockets *orr_create_sockets(uv_loop_t *loop, const orr_sockets_desc *desc);

// Takes over an accepted descriptor, and closes it on failure.
void orr_adopt_socket(orr_sockets *sockets, int descriptor);

// Closes every socket as orr_close_connection does, then frees itself and lets the loop end.
void orr_close_sockets(orr_sockets *sockets);

bool orr_connection_is_websocket(const orr_connection *connection);

// Returns a number that is shared by all who count as one address: an IPv4 address, or an IPv6 /64.
// Behind a trusted proxy, it goes by the client's address.
uint64_t orr_connection_subscriber(const orr_connection *connection);

// From now on its messages do not count against the access policy's `max_half_read_bytes`.
void orr_trust_connection(orr_connection *connection);

// Sends the frames in these buffers, in one write where the kernel takes them. What must wait is
// retained, not copied. Returns how many bytes are now queued; the caller bounds them.
size_t orr_send(orr_connection *connection, orr_shared *const *buffers, size_t count);

enum {
    ORR_MAX_WRITES = 64
};

typedef struct {
    orr_connection *connection;
    orr_shared *const *buffers;
    size_t buffer_count;
    size_t queued_bytes; // The result of orr_send.
} orr_write;

// Does orr_send for 1 to ORR_MAX_WRITES different connections of one loop. Where io_uring is
// allowed, all the small writes take one system call.
void orr_send_all(orr_write *writes, size_t count);

// Answers a request of the API, and closes. It frees the reply, which has no `file`.
void orr_send_reply(orr_connection *connection, orr_http_reply *reply);

// Sets `*waiting` to the connection, and to NULL once that takes no reply: it has had one, has
// closed, or has been refused with ORR_TIMEOUT after `stall_timeout_ms`.
void orr_defer_reply(orr_connection *connection, orr_connection **waiting);

// While paused no message is delivered, not even one that has already been read.
void orr_pause_reading(orr_connection *connection, bool paused);

// Delivers no more messages, writes what is queued, and closes. Harmless when repeated.
void orr_close_connection(orr_connection *connection);

// One non-blocking connection that carries messages, over raw TCP or WebSocket, with TLS or not.
#pragma once

#include <client/url.h>
#include <protocol/deframer.h>
#include <protocol/handshake.h>
#include <protocol/tls.h>

#include <netdb.h>

typedef enum {
    ORR_LINK_CLOSED,
    ORR_LINK_CONNECTING,
    ORR_LINK_UPGRADING,
    ORR_LINK_OPEN,
} orr_link_state;

// Closed when zeroed. Set the callback and `url` once; it can be opened again and again.
typedef struct {
    // `wire_size` counts the framing too. Returning false, with an error, fails the link.
    bool (*on_message)(void *context, const uint8_t *message, size_t size, size_t wire_size,
                       orr_error *error);
    void *context;
    orr_url url;

    orr_link_state state;
    int descriptor;
    uint32_t generation;
    const struct addrinfo *next_place; // to try if this one does not answer
    uint64_t heard_at_ms;              // when it was opened, or last gave bytes

    orr_websocket_key key;
    orr_http_head *response;
    orr_deframer deframer;

    orr_tls_stream *tls;
    orr_buffer output;
    orr_buffer sealed;    // under TLS, `output` comes here once this is empty
    size_t written_bytes; // of whichever goes to the socket
    orr_buffer early;     // messages that wait for the WebSocket handshake
} orr_link;

// Tries each of `places` in turn, which must last while it connects. `tls` is for a URL that
// needs it.
bool orr_open_link(orr_link *link, const struct addrinfo *places, orr_tls *tls, orr_error *error);
void orr_close_link(orr_link *link);

// Queues a message. A failure shows in the next orr_pump_link.
void orr_link_send(orr_link *link, const orr_buffer *message);

// Writes what the kernel takes.
void orr_flush_link(orr_link *link);

// Connects, reads and writes as far as it can without waiting. A broken connection is
// ORR_IO_FAILED. After any failure, close the link.
bool orr_pump_link(orr_link *link, orr_error *error);

size_t orr_link_backlog_bytes(const orr_link *link);
bool orr_link_wants_write(const orr_link *link);

// One socket, from accept to close: what it waits for, what it writes, and how it ends.
// reading.c and http.c read from it, and sockets.c runs all those of a loop.
#pragma once

#include "access.h"
#include "outbox.h"
#include "ring.h"

#include <net/sockets.h>

enum {
    NET_READ_BYTES = 64 << 10,
    NET_STAGED_BYTES = 64 << 10,
};

// In the order that a socket goes through them, skipping some.
typedef enum {
    NET_SOCKET_NEW,      // its first byte, inside TLS if need be, will tell what it speaks
    NET_SOCKET_OPENING,  // reading an HTTP request, or being refused
    NET_SOCKET_WAITING,  // for the API's reply
    NET_SOCKET_REPLYING, // sending the page that it asked for
    NET_SOCKET_OPEN,     // carrying messages
    NET_SOCKET_FAULTED,  // its owner is to send an error and close it
    NET_SOCKET_CLOSING,  // writing what is queued, then waiting for the peer to close
    NET_SOCKET_CLOSED,   // libuv is about to let go of it
} net__socket_state;

typedef struct {
    net__ip ip; // of the client behind a trusted proxy, once its request has been read
    net__quota quota;
    bool is_proxy;
    enum {
        NET_STRANGER, // its first message has yet to come
        NET_KNOWN,
        NET_TRUSTED, // what it has half sent is not counted
    } trust;
} net__peer;

// What has been read, and not yet delivered.
typedef struct {
    orr_http_head *request;
    orr_deframer deframer;
    orr_buffer held; // because of a pause
    bool is_in_body; // of a request that the API has admitted
    bool is_paused;
    bool is_resuming; // in the list of connections whose `held` is to be delivered
    bool has_ended;   // the peer has closed its half
    net__half_read half_read;
} net__input;

struct orr_connection {
    // All that orr_send touches comes first, to share a cache line.
    net__wire wire;
    net__socket_state state;
    bool is_broken;         // a write failed, so nothing more is written
    bool must_report_drain; // orr_send said that bytes are queued
    net__outbox outbox;

    orr_sockets *sockets;
    void *owner;
    uv_poll_t poll;
    int polled_events;
    uint16_t close_code;
    net__peer peer;
    net__input input;
    orr_connection **waiting; // see orr_defer_reply
    FILE *reply_file;
    size_t unread_bytes; // of `reply_file`

    uint64_t deadline_ms;       // for the first message, for a reply or for closing; else 0
    uint64_t stall_deadline_ms; // counts while bytes are queued

    LIST_ENTRY(orr_connection) in_all;
    LIST_ENTRY(orr_connection) in_resuming;
};

struct orr_sockets {
    orr_sockets_desc desc;
    uv_loop_t *loop;
    uv_timer_t sweep;
    uv_idle_t resume;
    net__evictions evictions;
    LIST_HEAD(, orr_connection) all;
    LIST_HEAD(, orr_connection) resuming;
    net__ring *ring; // NULL if each write takes a system call of its own
    bool is_closing;
    uint64_t turn_ms;        // the loop's time, which stands still for a turn
    uint64_t handshaking_ns; // spent in that turn

    uv_poll_cb on_ready; // libuv's callbacks for each connection, which sockets.c provides
    uv_close_cb on_closed;

    uint8_t scratch[NET_READ_BYTES]; // every read of the loop lands here
    uint8_t unsealed[NET_READ_BYTES + ORR_TLS_RECORD_BYTES];
    uint8_t staged[NET_STAGED_BYTES]; // the bytes of the sends that go through the ring
};

// Fails with ORR_FULL, or ORR_FORBIDDEN for want of TLS. Call it once the peer can be told why.
bool net__check_admission(const orr_connection *connection, orr_error *error);

// Polls for what the socket's state calls for. Costs nothing if that has not changed.
void net__update_polling(orr_connection *connection);

typedef enum {
    NET_MESSAGES,
    NET_VERBATIM,
    NET_PONG, // verbatim, and replaced by a later pong while it waits
} net__output_kind;

// Sends bytes of our own, such as an HTTP reply or a control frame, and frees the buffer.
void net__send_own(orr_connection *connection, net__output_kind kind, orr_buffer *bytes);

// Sends records that TLS made of its own accord, and frees the buffer.
void net__send_sealed(orr_connection *connection, orr_buffer *records);

// Writes what is queued. Once all has gone it tells the owner, or the peer if we are closing.
void net__flush_connection(orr_connection *connection);

// Tells the owner, who will close it. A connection that has no owner yet is closed at once.
void net__fault_connection(orr_connection *connection, uint16_t close_code, const orr_error *error);

// Closes without another read or write.
void net__abort_connection(orr_connection *connection);

// Reads once, and returns whether that gave bytes.
bool net__read_socket(orr_connection *connection);

// Delivers what a pause held back.
void net__deliver_held(orr_connection *connection);
void net__drop_input(net__input *input);

// Consumes `input` up to the end of an HTTP request, and answers it. Returns true after an upgrade.
bool net__read_request(orr_connection *connection, orr_incoming *input);

// For a request whose head is complete. Reading consumes `input`, and returns whether the request
// is done with.
bool net__is_for_api(const orr_connection *connection);
bool net__admit_to_api(orr_connection *connection);
bool net__read_for_api(orr_connection *connection, orr_incoming *input);

// Refuses a request of the API whose body or reply is overdue.
void net__time_out_request(orr_connection *connection);
void net__stop_waiting(orr_connection *connection);

// Sends the head of a reply with what there is of its body, and frees the buffer.
void net__begin_reply(orr_connection *connection, orr_buffer *output);

// Sends the next piece of a page, and closes after the last. Call it when the socket is writable.
void net__continue_reply(orr_connection *connection);

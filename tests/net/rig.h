// A listener and its sockets on loopback, and plain peers that talk to them, all on one thread.
#pragma once

#include <net/listener.h>
#include <net/sockets.h>
#include <support/errors.h>

#include <criterion/criterion.h>

#define NO_MASK "\0\0\0\0" // a WebSocket mask that leaves the payload readable
#define UPGRADE_HEADERS                                                                            \
    "Upgrade: websocket\r\nConnection: Upgrade\r\n"                                                \
    "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
#define UPGRADE_REQUEST "GET /ws HTTP/1.1\r\n" UPGRADE_HEADERS

#define SAY(descriptor, literal) say(descriptor, literal, sizeof(literal) - 1)
#define EXPECT_TO_HEAR(descriptor, literal) expect_to_hear(descriptor, literal, sizeof(literal) - 1)

// The suite's timeout ends a wait that is never met.
#define RUN_UNTIL(condition)                                                                       \
    while (!(condition)) {                                                                         \
        turn();                                                                                    \
    }

// What happened to one connection. On a fault it sends the code's name and closes.
typedef struct {
    orr_connection *connection;
    char messages[64]; // each followed by a comma
    bool pauses_on_message;
    orr_status fault;
    int drains;
    int closes;
} owner;

typedef struct {
    uv_loop_t loop;
    uint64_t now_ms; // what uv_now says
    orr_listener *listener;
    orr_sockets *sockets;
    orr_traffic traffic;
    orr_access *open_policy; // for a test that gives none
    owner owners[4];
    size_t owner_count;
    bool refuses_connections;
} test_rig;

extern test_rig rig;

// Only the access policy and the timeouts of `desc` are used.
void start_rig_with(orr_sockets_desc desc);
void start_rig(void);
void stop_rig(void);
void turn(void);

int open_socket(void);
void connect_socket(int descriptor);
int connect_peer(void);

// Each returns once the server has got a first message, "hi".
int connect_tcp_peer(void);
int connect_websocket_peer(void);
int greet_as_tcp(int descriptor);
int greet_as_websocket(int descriptor);

void say(int descriptor, const void *bytes, size_t size);
void say_plain(int descriptor, const void *bytes, size_t size); // even on a peer with TLS
void hear(int descriptor, void *bytes, size_t size);
void expect_to_hear(int descriptor, const void *bytes, size_t size);
void expect_upgrade(int descriptor);
void expect_end(int descriptor); // an orderly one, and then closes the descriptor

// One frame that holds `size` bytes of a pattern.
orr_shared *make_frame(size_t size);
size_t send_text(orr_connection *connection, const char *text);

// Sends more than the kernel takes. Returns the size of the message.
size_t overfill(orr_connection *connection);

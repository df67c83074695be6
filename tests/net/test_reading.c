#include "rig.h"

#include <unistd.h>

TestSuite(reading, .init = start_rig, .fini = stop_rig, .timeout = 300);

Test(reading, fragments_with_a_ping_between_a_byte_at_a_time) {
    static const char stream[] = UPGRADE_REQUEST "\x02\x82" NO_MASK "st"
                                                 "\x00\x82" NO_MASK "ee"
                                                 "\x89\x84" NO_MASK "ping"
                                                 "\x80\x81" NO_MASK "r";
    int peer = connect_peer();
    for (size_t i = 0; i < sizeof stream - 1; i++) {
        say(peer, &stream[i], 1);
    }
    expect_upgrade(peer);
    EXPECT_TO_HEAR(peer, "\x8a\4ping");
    close(peer);
    RUN_UNTIL(rig.owners[0].closes);
    cr_expect_str_eq(rig.owners[0].messages, "steer,");
}

Test(reading, a_frame_in_the_same_write_as_the_handshake) {
    int peer = connect_peer();
    SAY(peer, UPGRADE_REQUEST "\x82\x85" NO_MASK "hello");
    expect_upgrade(peer);
    cr_expect_str_eq(rig.owners[0].messages, "hello,");
}

static void expect_one_message_per_resume(void) {
    owner *self = &rig.owners[0];
    static const char *const steps[] = {"hi,x,", "hi,x,y,", "hi,x,y,z,"};
    RUN_UNTIL(strchr(self->messages, 'x'));
    for (size_t i = 0; i < 3; i++) {
        turn();
        cr_assert_str_eq(self->messages, steps[i]);
        orr_pause_reading(self->connection, false);
        cr_assert_str_eq(self->messages, steps[i], "a callback came from inside the call");
        turn();
    }
}

Test(reading, a_pause_holds_back_tcp_messages_that_were_read) {
    int peer = connect_tcp_peer();
    rig.owners[0].pauses_on_message = true;
    SAY(peer, "\0\0\0\1x\0\0\0\1y\0\0\0\1z\0\0");
    expect_one_message_per_resume();
    SAY(peer, "\0\1!");
    RUN_UNTIL(strchr(rig.owners[0].messages, '!'));
}

Test(reading, a_pause_holds_back_websocket_messages_that_were_read) {
    int peer = connect_websocket_peer();
    rig.owners[0].pauses_on_message = true;
    SAY(peer, "\x82\x81" NO_MASK "x\x82\x81" NO_MASK "y\x82\x81" NO_MASK "z");
    expect_one_message_per_resume();
}

Test(reading, an_oversized_tcp_message_is_refused) {
    int peer = connect_peer();
    SAY(peer, "\1\0\0\0");
    EXPECT_TO_HEAR(peer, "\0\0\0\x09too_large");
    expect_end(peer);
}

Test(reading, an_oversized_websocket_message_closes_with_1009) {
    int peer = connect_websocket_peer();
    SAY(peer, "\x82\xff\0\0\0\1\0\0\0\0" NO_MASK "x");
    EXPECT_TO_HEAR(peer, "\x82\x09too_large\x88\2\x03\xf1");
    expect_end(peer);
}

Test(reading, a_text_message_closes_with_1003) {
    int peer = connect_websocket_peer();
    SAY(peer, "\x81\x82" NO_MASK "{}");
    EXPECT_TO_HEAR(peer, "\x82\013bad_message\x88\2\x03\xeb");
    expect_end(peer);
}

Test(reading, tls_gets_an_alert) {
    int peer = connect_peer();
    SAY(peer, "\x16\3\1\0\1\1");
    EXPECT_TO_HEAR(peer, "\x15\3\3\0\2\2\x28");
    expect_end(peer);
    cr_expect_eq(rig.owner_count, 0);
}

static void expect_page_head(int peer) {
    char date[sizeof "Sun, 06 Nov 1994 08:49:37" - 1];
    EXPECT_TO_HEAR(peer, "HTTP/1.1 200 OK\r\nContent-Length: 3\r\nDate: ");
    hear(peer, date, sizeof date);
    EXPECT_TO_HEAR(peer, " GMT\r\nContent-Type: text/plain; charset=utf-8\r\n"
                         "X-Content-Type-Options: nosniff\r\nConnection: close\r\n\r\n");
}

static int request(const char *text) {
    int peer = connect_peer();
    say(peer, text, strlen(text));
    return peer;
}

Test(reading, http_get_gives_the_page) {
    int peer = request("GET /healthz?verbose HTTP/1.1\r\n\r\n");
    expect_page_head(peer);
    EXPECT_TO_HEAR(peer, "ok\n");
    expect_end(peer);
    cr_expect_eq(rig.owner_count, 0);
}

Test(reading, http_head_leaves_out_the_body) {
    int peer = request("HEAD /healthz HTTP/1.0\r\n\r\n");
    expect_page_head(peer);
    expect_end(peer);
}

Test(reading, http_refusals_have_their_statuses) {
    EXPECT_TO_HEAR(request("GET /missing HTTP/1.1\r\n\r\n"), "HTTP/1.1 404 ");
    EXPECT_TO_HEAR(request("POST / HTTP/1.1\r\n\r\n"), "HTTP/1.1 405 ");
    EXPECT_TO_HEAR(request("GET / HTTP/1.1\r\nContent-Length: 1\r\n\r\nx"), "HTTP/1.1 400 ");
    EXPECT_TO_HEAR(request("GET /ws HTTP/1.1\r\n\r\n"), "HTTP/1.1 426 ");
    EXPECT_TO_HEAR(request("NONSENSE"), "HTTP/1.1 400 ");
}

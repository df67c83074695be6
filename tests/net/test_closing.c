#include "rig.h"

TestSuite(closing, .fini = stop_rig, .timeout = 300);

Test(closing, what_is_queued_is_written_first) {
    start_rig_with((orr_sockets_desc){.close_timeout_ms = 50000});
    int peer = connect_tcp_peer();
    orr_shared *frame = make_frame(overfill(rig.owners[0].connection));
    orr_close_connection(rig.owners[0].connection);
    orr_close_connection(rig.owners[0].connection);
    send_text(rig.owners[0].connection, "too late");
    expect_to_hear(peer, frame->data, frame->size);
    expect_end(peer);
    orr_shared_release(frame);
}

Test(closing, the_last_error_survives_a_peer_that_keeps_writing) {
    start_rig_with((orr_sockets_desc){.close_timeout_ms = 50000});
    static const char flood[4 << 20] = {1};
    int peer = connect_peer();
    say(peer, flood, sizeof flood);
    EXPECT_TO_HEAR(peer, "\0\0\0\x09too_large");
    expect_end(peer);
}

Test(closing, a_websocket_close_is_echoed) {
    start_rig();
    int peer = connect_websocket_peer();
    SAY(peer, "\x88\x82" NO_MASK "\x0f\xa0\x82\x81" NO_MASK "x");
    EXPECT_TO_HEAR(peer, "\x88\2\x0f\xa0");
    expect_end(peer);
    cr_expect_str_eq(rig.owners[0].messages, "hi,");
}

Test(closing, a_server_that_stops_says_going_away) {
    start_rig();
    int peer = connect_websocket_peer();
    orr_close_sockets(rig.sockets);
    rig.sockets = NULL;
    EXPECT_TO_HEAR(peer, "\x88\2\x03\xe9");
    expect_end(peer);
}

Test(closing, a_connection_that_gets_no_owner_is_closed) {
    start_rig();
    rig.refuses_connections = true;
    int peer = connect_peer();
    SAY(peer, "\0\0\0\2hi");
    expect_end(peer);
}

Test(closing, a_peer_that_never_closes_is_dropped) {
    start_rig_with((orr_sockets_desc){.close_timeout_ms = 20});
    connect_tcp_peer();
    overfill(rig.owners[0].connection);
    orr_close_connection(rig.owners[0].connection);
    RUN_UNTIL(rig.owners[0].closes);
    cr_expect_eq(rig.owners[0].fault, ORR_OK);
}

Test(closing, only_those_who_have_not_spoken_time_out) {
    start_rig_with((orr_sockets_desc){.hello_timeout_ms = 100, .close_timeout_ms = 100});
    connect_tcp_peer();
    int silent = connect_peer();
    int mumbling = connect_peer();
    int browsing = connect_peer();
    SAY(mumbling, "\0\0");
    SAY(browsing, "GET / HTT");
    expect_end(silent);
    expect_end(browsing);
    EXPECT_TO_HEAR(mumbling, "\0\0\0\x08too_slow");
    cr_expect(rig.owners[0].fault == ORR_OK && rig.owners[0].closes == 0);
}

Test(closing, a_peer_that_stops_reading_is_too_slow) {
    start_rig_with((orr_sockets_desc){.stall_timeout_ms = 50, .close_timeout_ms = 20});
    connect_tcp_peer();
    overfill(rig.owners[0].connection);
    RUN_UNTIL(rig.owners[0].closes);
    cr_expect_eq(rig.owners[0].fault, ORR_TOO_SLOW);
}

Test(closing, a_peer_that_reads_slowly_is_not) {
    start_rig_with((orr_sockets_desc){.stall_timeout_ms = 200, .close_timeout_ms = 20});
    int peer = connect_tcp_peer();
    overfill(rig.owners[0].connection);
    static char piece[256 << 10];
    for (int i = 0; i < 20; i++) {
        uint64_t next_ms = uv_now(&rig.loop) + 30;
        hear(peer, piece, sizeof piece);
        RUN_UNTIL(uv_now(&rig.loop) >= next_ms);
    }
    cr_expect(rig.owners[0].fault == ORR_OK && rig.owners[0].drains == 0);
}

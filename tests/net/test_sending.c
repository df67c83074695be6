#include "tls_peer.h"

#include <protocol/frame.h>
#include <protocol/websocket.h>
#include <support/memory.h>

#include <unistd.h>

TestSuite(sending, .init = start_rig, .fini = stop_rig, .timeout = 300);
TestSuite(sealing, .init = start_tls_rig, .fini = stop_tls_rig, .timeout = 300);

enum {
    SEALING_OVERHEAD_BYTES = 4096, // at most, of what is sealed at a time
};

static void skip(int descriptor, size_t size) {
    void *bytes = malloc(size);
    hear(descriptor, bytes, size);
    free(bytes);
}

Test(sending, one_buffer_serves_both_transports) {
    int tcp = connect_tcp_peer();
    int websocket = connect_websocket_peer();
    orr_buffer frames = {0};
    orr_buffer_append(&frames, "\0\0\0\3one\0\0\0\3two", 14);
    orr_shared *shared = orr_share(&frames);
    cr_expect_eq(orr_send(rig.owners[0].connection, &shared, 1), 0);
    cr_expect_eq(orr_send(rig.owners[1].connection, &shared, 1), 0);
    cr_expect_eq(shared->references, 1);
    EXPECT_TO_HEAR(tcp, "\0\0\0\3one\0\0\0\3two");
    EXPECT_TO_HEAR(websocket, "\x82\3one\x82\3two");
    cr_expect_eq(rig.owners[0].drains + rig.owners[1].drains, 0);
    orr_shared_release(shared);
    orr_buffer_free(&frames);
}

// Up to 300 frames of mixed sizes, and what a peer is to hear of them.
static orr_shared *random_frames(unsigned *seed, bool is_websocket, orr_buffer *expected) {
    static const unsigned limits[] = {3, 200, 200, 9000, 70000};
    size_t limit = limits[(unsigned)rand_r(seed) % ORR_COUNT_OF(limits)];
    orr_buffer frames = {0};
    for (int count = rand_r(seed) % (limit > 200 ? 6 : 300); count > 0; count--) {
        size_t size = (size_t)rand_r(seed) % limit;
        orr_shared *frame = make_frame(size);
        orr_buffer_append(&frames, frame->data, frame->size);
        if (is_websocket) {
            orr_write_websocket_frame(expected, ORR_FROM_SERVER, ORR_WEBSOCKET_BINARY,
                                      frame->data + ORR_FRAME_HEADER_BYTES, size);
        } else {
            orr_buffer_append(expected, frame->data, frame->size);
        }
        orr_shared_release(frame);
    }
    orr_shared *shared = orr_share(&frames);
    orr_buffer_free(&frames);
    return shared;
}

static void expect_order_under_pressure(int peer, bool is_websocket) {
    unsigned seed = 1;
    orr_buffer expected = {0};
    size_t heard = 0;
    for (int round = 0; round < 60; round++) {
        orr_shared *buffers[150];
        size_t count = (size_t)rand_r(&seed) % (round % 20 ? 8 : ORR_COUNT_OF(buffers));
        for (size_t i = 0; i < count; i++) {
            buffers[i] = random_frames(&seed, is_websocket, &expected);
        }
        size_t queued = orr_send(rig.owners[0].connection, buffers, count);
        size_t unheard = expected.size - heard;
        cr_assert_leq(queued, unheard + (is_tls_peer(peer) ? SEALING_OVERHEAD_BYTES : 0));
        for (size_t i = 0; i < count; i++) {
            orr_shared_release(buffers[i]);
        }
        size_t appetite = (size_t)rand_r(&seed) % 1000000;
        size_t size = ORR_MIN(appetite, expected.size - heard);
        expect_to_hear(peer, expected.data + heard, size);
        heard += size;
    }
    expect_to_hear(peer, expected.data + heard, expected.size - heard);
    cr_expect_gt(rig.owners[0].drains, 0);
    cr_expect_eq(send_text(rig.owners[0].connection, ""), 0);
    orr_buffer_free(&expected);
}

Test(sending, tcp_keeps_its_order_when_the_kernel_takes_only_part) {
    expect_order_under_pressure(connect_tcp_peer(), false);
}

Test(sending, websocket_keeps_its_order_when_the_kernel_takes_only_part) {
    expect_order_under_pressure(connect_websocket_peer(), true);
}

Test(sealing, tcp_keeps_its_order_when_the_kernel_takes_only_part) {
    expect_order_under_pressure(greet_as_tcp(connect_tls_peer()), false);
}

Test(sealing, websocket_keeps_its_order_when_the_kernel_takes_only_part) {
    expect_order_under_pressure(greet_as_websocket(connect_tls_peer()), true);
}

// The peers read nothing until the kernel has stopped taking what the first is sent. By then the
// third has reset its socket.
static void expect_grouped_writes_in_order(void) {
    int peers[] = {connect_tcp_peer(), connect_websocket_peer(), connect_tcp_peer()};
    setsockopt(peers[2], SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    close(peers[2]);
    orr_buffer expected[2] = {0};
    unsigned seed = 1;
    for (int queued_count = 0; queued_count < 3;) {
        orr_shared *frame = make_frame((size_t)rand_r(&seed) % 9000);
        orr_write writes[3];
        for (size_t i = 0; i < 3; i++) {
            writes[i] = (orr_write){rig.owners[i].connection, &frame, 1};
        }
        orr_send_all(writes, 3);
        queued_count += writes[0].queued_bytes > 0;
        orr_buffer_append(&expected[0], frame->data, frame->size);
        orr_write_websocket_frame(&expected[1], ORR_FROM_SERVER, ORR_WEBSOCKET_BINARY,
                                  frame->data + ORR_FRAME_HEADER_BYTES,
                                  frame->size - ORR_FRAME_HEADER_BYTES);
        orr_shared_release(frame);
    }
    for (size_t i = 0; i < 2; i++) {
        expect_to_hear(peers[i], expected[i].data, expected[i].size);
        orr_buffer_free(&expected[i]);
    }
    RUN_UNTIL(rig.owners[0].drains == 1 && rig.owners[2].closes == 1);
    cr_expect_eq(rig.owners[0].closes + rig.owners[1].closes, 0);
}

Test(sending, grouped_writes_keep_their_order_and_survive_a_reset) {
    expect_grouped_writes_in_order();
}

Test(sending, grouped_writes_do_the_same_without_io_uring) {
    stop_rig();
    start_rig_with((orr_sockets_desc){.close_timeout_ms = 200, .avoids_io_uring = true});
    expect_grouped_writes_in_order();
}

Test(sealing, what_waits_is_shared_and_is_written_before_a_close) {
    int peer = greet_as_tcp(connect_tls_peer());
    orr_shared *frame = make_frame(8 << 20);
    cr_expect_gt(orr_send(rig.owners[0].connection, &frame, 1), 0);
    cr_expect_eq(frame->references, 2);
    expect_to_hear(peer, frame->data, frame->size - 100000);
    orr_close_connection(rig.owners[0].connection);
    expect_to_hear(peer, frame->data + frame->size - 100000, 100000);
    orr_shared_release(frame);
}

Test(sending, drained_comes_once_all_is_written) {
    int peer = connect_tcp_peer();
    size_t size = overfill(rig.owners[0].connection);
    turn();
    cr_expect_eq(rig.owners[0].drains, 0);
    skip(peer, ORR_FRAME_HEADER_BYTES + size);
    cr_expect_eq(rig.owners[0].drains, 1);
}

Test(sending, a_reset_halfway_through_closes_only_that_client_once) {
    int leaver = connect_tcp_peer();
    int stayer = connect_tcp_peer();
    orr_shared *snapshot = make_frame(8 << 20);
    cr_assert_gt(orr_send(rig.owners[0].connection, &snapshot, 1), 0);
    cr_assert_gt(orr_send(rig.owners[1].connection, &snapshot, 1), 0);
    skip(leaver, snapshot->size / 2);
    setsockopt(leaver, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    close(leaver);
    RUN_UNTIL(rig.owners[0].closes);
    expect_to_hear(stayer, snapshot->data, snapshot->size);
    cr_expect_eq(rig.owners[0].closes, 1);
    cr_expect_eq(rig.owners[1].closes, 0);
    cr_expect_eq(snapshot->references, 1);
    orr_shared_release(snapshot);
}

Test(sending, a_last_message_is_read_even_if_a_write_fails_first) {
    int peer = connect_tcp_peer();
    cr_assert_eq(send(peer, "\0\0\0\3bye", 7, 0), 7);
    close(peer);
    for (int i = 0; i < 3; i++) {
        send_text(rig.owners[0].connection, "delta");
    }
    cr_expect_eq(rig.owners[0].closes, 0, "a callback came from inside orr_send");
    RUN_UNTIL(rig.owners[0].closes);
    cr_expect_str_eq(rig.owners[0].messages, "hi,bye,");
}

Test(sending, a_peer_that_pings_and_never_reads_gets_only_the_last_pong) {
    int peer = connect_websocket_peer();
    size_t size = overfill(rig.owners[0].connection);
    for (int i = 0; i < 1000; i++) {
        SAY(peer, "\x89\x83" NO_MASK "old");
    }
    SAY(peer, "\x89\x84" NO_MASK "last\x82\x81" NO_MASK "!");
    RUN_UNTIL(strchr(rig.owners[0].messages, '!'));
    send_text(rig.owners[0].connection, "end");
    skip(peer, ORR_WEBSOCKET_MAX_HEADER_BYTES + size);
    EXPECT_TO_HEAR(peer, "\x8a\4last\x82\3end");
}

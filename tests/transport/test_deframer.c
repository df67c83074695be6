#include <protocol/deframer.h>
#include <protocol/frame.h>
#include <support/memory.h>

#include <criterion/criterion.h>

#define BYTES(literal) ((orr_incoming){(const uint8_t *)(literal), sizeof(literal) - 1})
#define NO_MASK "\0\0\0\0" // a mask that leaves the payload readable

static orr_deframer deframer;
static orr_error error;

static void read_websocket(void) {
    cr_assert(orr_deframe_websocket(&deframer));
}

static void reset(void) {
    orr_reset_deframer(&deframer);
}

TestSuite(tcp, .fini = reset);
TestSuite(websocket, .init = read_websocket, .fini = reset);

static orr_deframed first_of(orr_incoming input) {
    return orr_deframe(&deframer, &input, &error);
}

static void append_frame(orr_buffer *frames, const uint8_t *message, size_t size) {
    size_t start = orr_begin_frame(frames);
    orr_buffer_append(frames, message, size);
    orr_end_frame(frames, start);
}

// The messages in `stream`, fed `piece_size` bytes at a time, as TCP frames.
static orr_buffer deframe_in_pieces(const orr_buffer *stream, size_t piece_size) {
    orr_buffer frames = {0};
    for (orr_incoming rest = {stream->data, stream->size}; rest.size > 0;) {
        orr_incoming piece = orr_take_incoming(&rest, piece_size);
        orr_deframed arrival;
        while ((arrival = orr_deframe(&deframer, &piece, &error)).kind == ORR_ARRIVED_MESSAGE) {
            append_frame(&frames, arrival.data, arrival.size);
        }
        cr_assert(arrival.kind == ORR_ARRIVED_NOTHING && piece.size == 0);
    }
    return frames;
}

static void expect_any_cut_to_give_the_same_messages(void) {
    static const size_t sizes[] = {0, 1, 125, 126, 4095, 4097, 65535, 65536, 3};
    static uint8_t content[65536];
    for (size_t i = 0; i < sizeof content; i++) {
        content[i] = (uint8_t)(i * 7 + i / 251);
    }
    orr_buffer frames = {0};
    orr_buffer websocket = {0};
    for (size_t i = 0; i < ORR_COUNT_OF(sizes); i++) {
        append_frame(&frames, content, sizes[i]);
        orr_write_websocket_frame(&websocket, deframer.direction, ORR_WEBSOCKET_BINARY, content,
                                  sizes[i]);
    }
    static const size_t cuts[] = {1, 2, 3, 5, 13, 4096, 65536, SIZE_MAX};
    for (size_t i = 0; i < ORR_COUNT_OF(cuts); i++) {
        orr_buffer got = deframe_in_pieces(deframer.websocket ? &websocket : &frames, cuts[i]);
        cr_assert_eq(got.size, frames.size, "in pieces of %zu", cuts[i]);
        cr_assert_arr_eq(got.data, frames.data, frames.size);
        cr_assert_eq(deframer.pieces.capacity, 0, "memory is kept between messages");
        orr_buffer_free(&got);
    }
    orr_buffer_free(&frames);
    orr_buffer_free(&websocket);
}

Test(tcp, any_cut_gives_the_same_messages) {
    expect_any_cut_to_give_the_same_messages();
}

Test(tcp, a_whole_message_is_not_copied) {
    orr_incoming input = BYTES("\0\0\0\2hi");
    cr_assert_eq(first_of(input).data, input.data + ORR_FRAME_HEADER_BYTES);
}

Test(tcp, a_claimed_length_takes_no_memory) {
    cr_assert_eq(first_of(BYTES("\x00\xff\xff\xffxyz")).kind, ORR_ARRIVED_NOTHING);
    cr_assert_leq(deframer.pieces.capacity, 16);
}

Test(tcp, a_client_may_not_send_16_mebibytes) {
    cr_assert_eq(first_of(BYTES("\1\0\0\0")).kind, ORR_ARRIVED_FAULT);
    cr_assert_eq(error.code, ORR_TOO_LARGE);
}

Test(tcp, a_server_may_send_16_mebibytes) {
    deframer.direction = ORR_FROM_SERVER;
    cr_assert_eq(first_of(BYTES("\1\0\0\0")).kind, ORR_ARRIVED_NOTHING);
}

Test(websocket, any_cut_gives_the_same_messages_from_a_client) {
    expect_any_cut_to_give_the_same_messages();
}

Test(websocket, any_cut_gives_the_same_messages_from_a_server) {
    deframer.direction = ORR_FROM_SERVER;
    expect_any_cut_to_give_the_same_messages();
}

Test(websocket, a_claimed_length_takes_no_memory) {
    orr_incoming input = BYTES("\x82\xff\0\0\0\0\0\xff\xff\xff" NO_MASK "xyz");
    cr_assert_eq(first_of(input).kind, ORR_ARRIVED_NOTHING);
    cr_assert_leq(deframer.pieces.capacity, 16);
}

Test(websocket, a_lowered_limit_needs_only_the_length_however_it_is_cut) {
    static const uint8_t stream[] = "\x82\x82" NO_MASK "ok\x02\x81" NO_MASK "a\x80\xfe\0\xc8";
    deframer.max_message_bytes = 200;
    for (size_t cut = 1; cut < sizeof stream; cut++) {
        size_t message_count = 0;
        orr_deframed arrival = {0};
        for (orr_incoming rest = {stream, sizeof stream - 1}; rest.size > 0;) {
            cr_assert_eq(arrival.kind, ORR_ARRIVED_NOTHING);
            orr_incoming piece = orr_take_incoming(&rest, cut);
            while ((arrival = orr_deframe(&deframer, &piece, &error)).kind == ORR_ARRIVED_MESSAGE) {
                message_count++;
            }
        }
        cr_assert(message_count == 1 && arrival.close_code == ORR_CLOSE_TOO_BIG, "cut %zu", cut);
        reset();
        read_websocket();
    }
}

Test(websocket, an_empty_last_fragment_ends_the_message) {
    orr_deframed arrival = first_of(BYTES("\x02\x82" NO_MASK "hi\x80\x80" NO_MASK));
    cr_assert(arrival.kind == ORR_ARRIVED_MESSAGE && arrival.size == 2);
    cr_assert_arr_eq(arrival.data, "hi", 2);
}

Test(websocket, a_pong_is_skipped) {
    orr_deframed arrival = first_of(BYTES("\x8a\x81" NO_MASK "p\x82\x81" NO_MASK "m"));
    cr_assert(arrival.kind == ORR_ARRIVED_MESSAGE && arrival.data[0] == 'm');
}

Test(websocket, a_close_gives_its_code) {
    orr_deframed arrival = first_of(BYTES("\x88\x84" NO_MASK "\x0f\xa0ok"));
    cr_assert(arrival.kind == ORR_ARRIVED_CLOSE && arrival.close_code == 4000);
}

Test(websocket, each_violation_has_its_close_code) {
    const struct {
        const char *name;
        orr_incoming input;
        uint16_t close_code;
    } cases[] = {
        {"no mask", BYTES("\x82\x01x"), 1002},
        {"reserved bit", BYTES("\xc2\x80" NO_MASK), 1002},
        {"unknown opcode", BYTES("\x83\x80" NO_MASK), 1002},
        {"unknown control opcode", BYTES("\x8b\x80" NO_MASK), 1002},
        {"stray continuation", BYTES("\x80\x80" NO_MASK), 1002},
        {"message inside a message", BYTES("\x02\x80" NO_MASK "\x82\x80" NO_MASK), 1002},
        {"fragmented ping", BYTES("\x09\x80" NO_MASK), 1002},
        {"long ping", BYTES("\x89\xfe\x00\x7e" NO_MASK), 1002},
        {"half a close code", BYTES("\x88\x81" NO_MASK "\x03"), 1002},
        {"reserved close code", BYTES("\x88\x82" NO_MASK "\x03\xed"), 1002},
        {"close reason not UTF-8", BYTES("\x88\x83" NO_MASK "\x03\xe8\xff"), 1007},
        {"text", BYTES("\x81\x82" NO_MASK "{}"), 1003},
        {"too large", BYTES("\x82\xff\0\0\0\0\1\0\0\0" NO_MASK "x"), 1009},
        {"too large in sum",
         BYTES("\x02\x81" NO_MASK "x\x80\xff\0\0\0\0\0\xff\xff\xff" NO_MASK "x"), 1009},
    };
    for (size_t i = 0; i < ORR_COUNT_OF(cases); i++) {
        orr_deframed arrival = first_of(cases[i].input);
        cr_expect_eq(arrival.kind, ORR_ARRIVED_FAULT, "%s", cases[i].name);
        cr_expect_eq(arrival.close_code, cases[i].close_code, "%s", cases[i].name);
        cr_expect_eq(error.code, cases[i].close_code == 1009 ? ORR_TOO_LARGE : ORR_BAD_MESSAGE);
        reset();
        read_websocket();
    }
}

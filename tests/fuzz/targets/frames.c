// A socket's bytes. The first two of the input choose the transport, and the size of a read.
// However the bytes are cut, the same must arrive.
#include "targets.h"

#include <protocol/deframer.h>
#include <support/memory.h>

#include <stdlib.h>
#include <string.h>

// Returns whether there may be more to read.
static bool take_read(orr_deframer *deframer, orr_incoming read, orr_buffer *transcript) {
    while (true) {
        orr_error error;
        orr_deframed arrival = orr_deframe(deframer, &read, &error);
        if (arrival.kind == ORR_ARRIVED_NOTHING) {
            ORR_ASSERT(read.size == 0);
            return true;
        }
        orr_buffer_append(transcript, &arrival.kind, sizeof arrival.kind);
        if (arrival.kind == ORR_ARRIVED_FAULT) {
            check_refusal(&error);
        }
        if (arrival.kind == ORR_ARRIVED_FAULT || arrival.kind == ORR_ARRIVED_CLOSE) {
            return false;
        }
        orr_buffer_append(transcript, &arrival.size, sizeof arrival.size);
        orr_buffer_append(transcript, arrival.data, arrival.size);
    }
}

static orr_buffer transcribe(uint8_t mode, orr_incoming stream, size_t read_size) {
    orr_deframer deframer = {.direction = mode & 1 ? ORR_FROM_SERVER : ORR_FROM_CLIENT};
    ORR_ASSERT(!(mode & 2) || orr_deframe_websocket(&deframer));
    orr_buffer transcript = {0};
    for (bool open = true; open && stream.size > 0;) {
        orr_incoming read = orr_take_incoming(&stream, read_size);
        uint8_t *copy = malloc(read.size); // so that a look past it, or back at it, is caught
        memcpy(copy, read.data, read.size);
        open = take_read(&deframer, (orr_incoming){copy, read.size}, &transcript);
        free(copy);
    }
    orr_reset_deframer(&deframer);
    return transcript;
}

void fuzz_frames(orr_bytes input) {
    if (input.size < 2) {
        return;
    }
    orr_incoming stream = {input.data + 2, input.size - 2};
    orr_buffer whole = transcribe(input.data[0], stream, SIZE_MAX);
    orr_buffer cut = transcribe(input.data[0], stream, input.data[1] + 1U);
    ORR_ASSERT(whole.size == cut.size);
    ORR_ASSERT(whole.size == 0 || memcmp(whole.data, cut.data, whole.size) == 0);
    orr_buffer_free(&whole);
    orr_buffer_free(&cut);
}

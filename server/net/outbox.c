#include "outbox.h"

#include <support/errors.h>

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

enum {
    // Copying this much costs less than having the kernel walk a list of pieces.
    COPY_LIMIT_BYTES = 8192,
    MAX_PIECES = 128,
    SEAL_LIMIT_BYTES = 4 * ORR_TLS_RECORD_BYTES,
    SEND_FLAGS = MSG_NOSIGNAL | MSG_DONTWAIT,
};

static size_t wire_size(net__output output) {
    size_t size = 0;
    for (size_t offset = 0; offset < output.buffer->size;) {
        net__frame frame;
        offset = net__next_frame(output.framing, output.buffer, offset, &frame);
        size += frame.header_size + frame.payload_size;
    }
    return size;
}

// What one system call writes. Headers and small payloads are copied, so that they join into one
// piece; large payloads are pointed at.
typedef struct {
    size_t size;
    size_t piece_count;
    size_t copied_bytes;
    bool ends_in_copy;
    bool is_full; // something did not fit
    struct iovec pieces[MAX_PIECES];
    uint8_t copies[COPY_LIMIT_BYTES];
} write_batch;

static inline void begin_batch(write_batch *batch) {
    batch->size = 0;
    batch->piece_count = 0;
    batch->copied_bytes = 0;
    batch->ends_in_copy = false;
    batch->is_full = false;
}

static inline void add_bytes(write_batch *batch, const uint8_t *bytes, size_t size, bool copy) {
    if (size == 0) {
        return;
    }
    if (copy) {
        bytes = memcpy(batch->copies + batch->copied_bytes, bytes, size);
        batch->copied_bytes += size;
    }
    if (copy && batch->ends_in_copy) {
        batch->pieces[batch->piece_count - 1].iov_len += size;
    } else {
        batch->pieces[batch->piece_count++] = (struct iovec){(void *)bytes, size};
    }
    batch->ends_in_copy = copy;
    batch->size += size;
}

// Adds the frames from `offset` on while there is room, less the first `skipped` bytes.
static inline void add_output(write_batch *batch, net__output output, size_t offset,
                              size_t skipped) {
    while (offset < output.buffer->size) {
        size_t room = COPY_LIMIT_BYTES - batch->copied_bytes;
        if (batch->piece_count + 2 > MAX_PIECES || room < NET_MAX_HEADER_BYTES) {
            batch->is_full = true;
            return;
        }
        net__frame frame;
        offset = net__next_frame(output.framing, output.buffer, offset, &frame);
        size_t header_skipped = ORR_MIN(skipped, frame.header_size);
        size_t payload_skipped = skipped - header_skipped;
        size_t payload_size = frame.payload_size - payload_skipped;
        add_bytes(batch, frame.header + header_skipped, frame.header_size - header_skipped, true);
        add_bytes(batch, frame.payload + payload_skipped, payload_size,
                  payload_size <= room - NET_MAX_HEADER_BYTES);
        skipped = 0;
    }
}

// Takes a count or a negated errno. Returns how many bytes the kernel took, or -1 if the socket is
// broken.
static inline ssize_t count_result(const net__wire *wire, ssize_t result) {
    if (result < 0) {
        return result == -EAGAIN || result == -EINTR ? 0 : -1;
    }
    orr_add_to_counter(wire->sent_bytes, (uint64_t)result);
    return result;
}

static inline ssize_t count_written(const net__wire *wire, ssize_t written) {
    return count_result(wire, written < 0 ? -errno : written);
}

static inline ssize_t send_batch(write_batch *batch, const net__wire *wire) {
    ssize_t written = 0;
    if (batch->piece_count == 1) {
        written = send(wire->descriptor, batch->pieces[0].iov_base, batch->size, SEND_FLAGS);
    } else if (batch->piece_count > 1) {
        struct msghdr header = {.msg_iov = batch->pieces, .msg_iovlen = batch->piece_count};
        written = sendmsg(wire->descriptor, &header, SEND_FLAGS);
    }
    return count_written(wire, written);
}

// Moves the outputs to the front once most of the array is behind them.
static void compact(net__outbox *outbox) {
    size_t first = outbox->first;
    size_t count = outbox->outputs.count - first;
    if (count == 0) {
        ORR_ASSERT(outbox->written_bytes == 0);
        ORR_FREE_ARRAY(NULL, &outbox->outputs);
        outbox->waiting_pong = 0;
        outbox->first = 0;
    } else if (first >= count) {
        memcpy(outbox->outputs.items, outbox->outputs.items + first, count * sizeof(net__output));
        outbox->outputs.count = count;
        outbox->waiting_pong -= ORR_MIN(outbox->waiting_pong, first);
        outbox->first = 0;
    }
}

static void advance(net__outbox *outbox, size_t written) {
    outbox->queued_bytes -= written;
    outbox->written_bytes += written;
    while (outbox->first < outbox->outputs.count) {
        net__output output = outbox->outputs.items[outbox->first];
        net__frame frame;
        size_t next_offset =
            net__next_frame(output.framing, output.buffer, outbox->frame_offset, &frame);
        if (outbox->written_bytes < frame.header_size + frame.payload_size) {
            break;
        }
        outbox->written_bytes -= frame.header_size + frame.payload_size;
        outbox->frame_offset = next_offset;
        if (next_offset == output.buffer->size) {
            orr_shared_release(output.buffer);
            outbox->first++;
            outbox->frame_offset = 0;
        }
    }
    compact(outbox);
}

static bool enqueue(net__outbox *outbox, net__output output) {
    if (output.buffer->size == 0) {
        return true;
    }
    if (output.is_pong && outbox->waiting_pong > outbox->first) {
        net__output *older = &outbox->outputs.items[outbox->waiting_pong];
        outbox->queued_bytes -= older->buffer->size;
        orr_shared_release(older->buffer);
        *older = output;
    } else if (!ORR_PUSH(NULL, &outbox->outputs, output)) {
        return false;
    } else if (output.is_pong) {
        outbox->waiting_pong = outbox->outputs.count - 1;
    }
    orr_shared_retain(output.buffer);
    outbox->queued_bytes += wire_size(output);
    return true;
}

static bool enqueue_all(net__outbox *outbox, net__transport framing, orr_shared *const *buffers,
                        size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!enqueue(outbox, (net__output){buffers[i], framing})) {
            return false;
        }
    }
    return true;
}

static void batch_queue(write_batch *batch, const net__outbox *outbox) {
    const net__output *outputs = outbox->outputs.items;
    begin_batch(batch);
    add_output(batch, outputs[outbox->first], outbox->frame_offset, outbox->written_bytes);
    for (size_t i = outbox->first + 1; i < outbox->outputs.count && !batch->is_full; i++) {
        add_output(batch, outputs[i], 0, 0);
    }
}

static bool flush_plain(net__outbox *outbox, const net__wire *wire) {
    while (outbox->first < outbox->outputs.count) {
        write_batch batch;
        batch_queue(&batch, outbox);
        ssize_t written = send_batch(&batch, wire);
        if (written < 0) {
            return false;
        }
        advance(outbox, (size_t)written);
        if ((size_t)written < batch.size) {
            break;
        }
    }
    return true;
}

// Moves the front of the queue into `sealed`, which is empty.
static void seal_some(net__outbox *outbox, orr_tls_stream *tls) {
    write_batch batch;
    batch_queue(&batch, outbox);
    size_t taken = 0;
    for (size_t i = 0; i < batch.piece_count && taken < SEAL_LIMIT_BYTES; i++) {
        size_t size = ORR_MIN(batch.pieces[i].iov_len, SEAL_LIMIT_BYTES - taken);
        orr_seal(tls, batch.pieces[i].iov_base, size, &outbox->sealed);
        taken += size;
    }
    advance(outbox, taken);
    outbox->queued_bytes += outbox->sealed.size;
}

static bool flush_sealed(net__outbox *outbox, const net__wire *wire) {
    orr_buffer *sealed = &outbox->sealed;
    while (outbox->queued_bytes > 0) {
        if (sealed->size == 0) {
            seal_some(outbox, wire->tls);
        }
        if (sealed->failed) {
            return false;
        }
        ssize_t written =
            count_written(wire, send(wire->descriptor, sealed->data, sealed->size, SEND_FLAGS));
        if (written < 0) {
            return false;
        }
        outbox->queued_bytes -= (size_t)written;
        sealed->size -= (size_t)written;
        if (sealed->size > 0) {
            memmove(sealed->data, sealed->data + written, sealed->size);
            return true;
        }
    }
    orr_buffer_free(sealed);
    return true;
}

// Queues what follows the first `written` bytes of the buffers. The outbox must be empty.
static bool enqueue_rest(net__outbox *outbox, net__transport framing, orr_shared *const *buffers,
                         size_t count, ssize_t written) {
    if (written < 0 || !enqueue_all(outbox, framing, buffers, count)) {
        return false;
    }
    advance(outbox, (size_t)written);
    return true;
}

bool net__outbox_send(net__outbox *outbox, const net__wire *wire, net__transport framing,
                      orr_shared *const *buffers, size_t count) {
    if (outbox->queued_bytes > 0) {
        return enqueue_all(outbox, framing, buffers, count);
    }
    if (wire->tls) {
        return enqueue_all(outbox, framing, buffers, count) && flush_sealed(outbox, wire);
    }
    write_batch batch;
    begin_batch(&batch);
    for (size_t i = 0; i < count && !batch.is_full; i++) {
        add_output(&batch, (net__output){buffers[i], framing}, 0, 0);
    }
    ssize_t written = send_batch(&batch, wire);
    bool took_batch = written == (ssize_t)batch.size;
    if (took_batch && !batch.is_full) {
        return true;
    }
    return enqueue_rest(outbox, framing, buffers, count, written) &&
           (!took_batch || flush_plain(outbox, wire));
}

size_t net__stage_frames(uint8_t *room, size_t room_bytes, const net__wire *wire,
                         orr_shared *const *buffers, size_t count) {
    size_t size = 0;
    room_bytes = ORR_MIN(room_bytes, COPY_LIMIT_BYTES);
    for (size_t i = 0; i < count; i++) {
        for (size_t offset = 0; offset < buffers[i]->size;) {
            net__frame frame;
            offset = net__next_frame(wire->transport, buffers[i], offset, &frame);
            if (frame.header_size + frame.payload_size > room_bytes - size) {
                return 0;
            }
            memcpy(room + size, frame.header, frame.header_size);
            memcpy(room + size + frame.header_size, frame.payload, frame.payload_size);
            size += frame.header_size + frame.payload_size;
        }
    }
    return size;
}

bool net__outbox_finish_send(net__outbox *outbox, const net__wire *wire, orr_shared *const *buffers,
                             size_t count, size_t size, ssize_t result) {
    ssize_t written = count_result(wire, result);
    return written == (ssize_t)size ||
           enqueue_rest(outbox, wire->transport, buffers, count, written);
}

bool net__outbox_queue_pong(net__outbox *outbox, orr_shared *pong) {
    return enqueue(outbox, (net__output){pong, NET_TCP, .is_pong = true});
}

bool net__outbox_flush(net__outbox *outbox, const net__wire *wire) {
    return wire->tls ? flush_sealed(outbox, wire) : flush_plain(outbox, wire);
}

bool net__outbox_add_sealed(net__outbox *outbox, const orr_buffer *records) {
    orr_buffer_append(&outbox->sealed, records->data, records->size);
    outbox->queued_bytes += records->size;
    return !records->failed && !outbox->sealed.failed;
}

void net__outbox_clear(net__outbox *outbox) {
    for (size_t i = outbox->first; i < outbox->outputs.count; i++) {
        orr_shared_release(outbox->outputs.items[i].buffer);
    }
    ORR_FREE_ARRAY(NULL, &outbox->outputs);
    orr_buffer_free(&outbox->sealed);
    *outbox = (net__outbox){0};
}

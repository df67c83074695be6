#include <protocol/buffer.h>
#include <support/memory.h>

#include <stdlib.h>
#include <string.h>

uint8_t *orr_buffer_room(orr_buffer *buffer, size_t size) {
    size_t wanted = buffer->size + ORR_MAX(size, 1);
    if (!buffer->failed && wanted > buffer->capacity) {
        buffer->failed = !orr_grow_array(NULL, &buffer->data, &buffer->capacity, wanted, 1);
    }
    return buffer->failed ? NULL : buffer->data + buffer->size;
}

void orr_buffer_append(orr_buffer *buffer, const void *bytes, size_t size) {
    uint8_t *room = size ? orr_buffer_room(buffer, size) : NULL;
    if (room) {
        memcpy(room, bytes, size);
        buffer->size += size;
    }
}

void orr_buffer_clear(orr_buffer *buffer) {
    buffer->size = 0;
    buffer->failed = false;
}

void orr_buffer_free(orr_buffer *buffer) {
    free(buffer->data);
    *buffer = (orr_buffer){0};
}

orr_shared *orr_share(const orr_buffer *buffer) {
    orr_shared *shared = buffer->failed ? NULL : malloc(sizeof *shared + buffer->size);
    if (!shared) {
        return NULL;
    }
    atomic_init(&shared->references, 1);
    shared->size = buffer->size;
    if (buffer->size) {
        memcpy(shared->data, buffer->data, buffer->size);
    }
    return shared;
}

orr_shared *orr_shared_retain(orr_shared *shared) {
    atomic_fetch_add_explicit(&shared->references, 1, memory_order_relaxed);
    return shared;
}

void orr_shared_release(orr_shared *shared) {
    if (shared && atomic_fetch_sub_explicit(&shared->references, 1, memory_order_acq_rel) == 1) {
        free(shared);
    }
}

#include "mutate.h"

#include <protocol/pack.h>
#include <protocol/unpack.h>
#include <support/memory.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_PIECES = 256,
    GROWTH_BYTES = 32,
};

typedef struct {
    unsigned seed;
    msgpack_zone *zone;
    msgpack_object donor; // another piece, to borrow values from
} mutation;

static uint32_t pick(mutation *job, size_t count) {
    return (uint32_t)((size_t)rand_r(&job->seed) % count);
}

// A map is taken as its keys and values in turn, which is how it lies in memory.
static msgpack_object *children_of(const msgpack_object *value, uint32_t *count) {
    *count = orr_item_count(value) + 2 * orr_key_count(value);
    return value->type == MSGPACK_OBJECT_MAP ? (msgpack_object *)value->via.map.ptr
                                             : value->via.array.ptr;
}

static msgpack_object *pick_within(mutation *job, msgpack_object *value) {
    uint32_t count;
    msgpack_object *children = children_of(value, &count);
    if (count == 0 || pick(job, 6) == 0) {
        return value;
    }
    bool avoid_keys = value->type == MSGPACK_OBJECT_MAP && pick(job, 5) != 0;
    return pick_within(job, &children[pick(job, count) | avoid_keys]);
}

static msgpack_object edge_value(mutation *job) {
    static const double floats[] = {NAN, INFINITY, -0.0, 0.5, 3, -1e9, 3e38, 1e300, 1e-40};
    static const uint8_t bits[] = {0, 1, 4, 7, 8, 15, 16, 26, 28, 31, 32, 53, 62, 63};
    uint64_t power = (uint64_t)1 << bits[pick(job, sizeof bits)];
    const msgpack_object values[] = {
        {MSGPACK_OBJECT_NIL},
        {MSGPACK_OBJECT_MAP},
        {MSGPACK_OBJECT_ARRAY},
        {MSGPACK_OBJECT_BOOLEAN, {.boolean = pick(job, 2)}},
        {MSGPACK_OBJECT_POSITIVE_INTEGER, {.u64 = pick(job, 24)}},
        {MSGPACK_OBJECT_POSITIVE_INTEGER, {.u64 = power - pick(job, 3)}},
        {MSGPACK_OBJECT_NEGATIVE_INTEGER, {.u64 = -power}},
        {MSGPACK_OBJECT_FLOAT64, {.f64 = floats[pick(job, ORR_COUNT_OF(floats))]}},
    };
    return values[pick(job, ORR_COUNT_OF(values))];
}

static void change_bytes(mutation *job, const char **bytes, uint32_t *size) {
    uint8_t *copy = orr_zone_allocate(job->zone, *size + GROWTH_BYTES);
    memcpy(copy, *size ? *bytes : "", *size);
    *size = (uint32_t)LLVMFuzzerMutate(copy, *size, *size + GROWTH_BYTES);
    *bytes = (const char *)copy;
}

// Drops an entry, or repeats one.
static void change_length(mutation *job, msgpack_object *value) {
    uint32_t count;
    const msgpack_object *children = children_of(value, &count);
    uint32_t width = value->type == MSGPACK_OBJECT_MAP ? 2 : 1;
    uint32_t at = pick(job, count / width) * width;
    uint32_t kept = pick(job, 2) ? at : at + width;
    uint32_t resumed = kept == at ? at + width : at;
    msgpack_object *copy = orr_zone_allocate(job->zone, (count + width) * sizeof *copy);
    memcpy(copy, children, kept * sizeof *copy);
    memcpy(copy + kept, children + resumed, (count - resumed) * sizeof *copy);
    value->via.array = (msgpack_object_array){(kept + count - resumed) / width, copy};
}

static void change_value(mutation *job, msgpack_object *value) {
    bool in_kind = pick(job, 3) != 0;
    if (in_kind && value->type == MSGPACK_OBJECT_BIN) {
        change_bytes(job, &value->via.bin.ptr, &value->via.bin.size);
    } else if (in_kind && value->type == MSGPACK_OBJECT_STR && pick(job, 2)) {
        change_bytes(job, &value->via.str.ptr, &value->via.str.size);
    } else if (in_kind && orr_item_count(value) + orr_key_count(value) > 0) {
        change_length(job, value);
    } else {
        *value = pick(job, 2) ? edge_value(job) : *pick_within(job, &job->donor);
    }
}

static void append_changed(mutation *job, piece changed, orr_bytes donor, orr_buffer *out) {
    orr_unpacked body;
    orr_unpacked other;
    orr_error error;
    if (!orr_unpack(changed.body.data, changed.body.size, SIZE_MAX, &body, &error)) {
        return;
    }
    bool has_donor = orr_unpack(donor.data, donor.size, SIZE_MAX, &other, &error);
    job->donor = has_donor ? other.root : (msgpack_object){0};
    job->zone = body.zone;
    change_value(job, pick_within(job, &body.root));
    orr_buffer packed = {0};
    orr_pack_object(&packed, &body.root);
    append_piece(out, (piece){changed.head, bytes_of(&packed)});
    orr_buffer_free(&packed);
    orr_free_unpacked(&body);
    if (has_donor) {
        orr_free_unpacked(&other);
    }
}

bool mutate_pieces(orr_bytes input, uint32_t head_size, unsigned seed, orr_buffer *out) {
    piece pieces[MAX_PIECES];
    size_t count = 0;
    while (count < MAX_PIECES && take_piece(&input, head_size, &pieces[count])) {
        count++;
    }
    if (count == 0) {
        return false;
    }
    mutation job = {seed};
    size_t chosen = pick(&job, count);
    const piece *donor = &pieces[pick(&job, count)];
    uint32_t way = pick(&job, 10);
    for (size_t i = 0; i < count; i++) {
        if (i != chosen) {
            append_piece(out, pieces[i]);
        } else if (way == 0) {
            append_piece(out, *donor);
            append_piece(out, pieces[i]);
        } else if (way == 1) {
            append_piece(out, (piece){donor->head, pieces[i].body});
        } else if (way != 2) { // which drops it
            append_changed(&job, pieces[i], donor->body, out);
        }
    }
    return out->size > 0;
}

#include "acks.h"

#include <protocol/pack.h>
#include <support/errors.h>

#include <stdlib.h>

struct orr_kept_ack {
    orr_ack ack;
    orr_buffer packed_result;
    orr_unpacked result;
    TAILQ_ENTRY(orr_kept_ack) in_order;
};

void orr_read_error(const msgpack_object *map, orr_error *error) {
    orr_string name = orr_as_string(orr_get_key(map, "code"));
    orr_string message = orr_as_string(orr_get_key(map, "message"));
    orr_status code = name.text ? orr_status_named(name.text, name.size) : ORR_BAD_MESSAGE;
    orr_set_error(error, code == ORR_OK ? ORR_BAD_MESSAGE : code, "%.*s", (int)message.size,
                  message.text ? message.text : "");
}

void orr_read_ack(const msgpack_object *message, orr_ack *ack) {
    *ack = (orr_ack){.result = orr_get_key(message, "result")};
    orr_as_unsigned(orr_get_key(message, "seq"), &ack->seq);
    orr_as_unsigned(orr_get_key(message, "tick"), &ack->tick);
    const msgpack_object *refusal = orr_get_key(message, "error");
    if (refusal) {
        orr_read_error(refusal, &ack->error);
    }
}

static void destroy_ack(orr_kept_ack *kept) {
    if (kept) {
        orr_free_unpacked(&kept->result);
        orr_buffer_free(&kept->packed_result);
        free(kept);
    }
}

static orr_kept_ack *unlink_ack(orr_acks *acks, orr_kept_ack *kept) {
    if (kept) {
        TAILQ_REMOVE(&acks->kept, kept, in_order);
        acks->count--;
    }
    return kept;
}

void orr_init_acks(orr_acks *acks) {
    *acks = (orr_acks){0};
    TAILQ_INIT(&acks->kept);
}

void orr_free_acks(orr_acks *acks) {
    for (orr_kept_ack *kept = TAILQ_FIRST(&acks->kept); kept;) {
        orr_kept_ack *next = TAILQ_NEXT(kept, in_order);
        destroy_ack(kept);
        kept = next;
    }
    destroy_ack(acks->taken);
    orr_init_acks(acks);
}

static bool copy_result(orr_kept_ack *kept, orr_error *error) {
    orr_buffer *packed = &kept->packed_result;
    orr_pack_object(packed, kept->ack.result);
    kept->ack.result = &kept->result.root;
    return (!packed->failed || ORR_FAIL_MEMORY(error)) &&
           orr_unpack(packed->data, packed->size, SIZE_MAX, &kept->result, error);
}

bool orr_keep_ack(orr_acks *acks, const orr_ack *ack, orr_error *error) {
    orr_kept_ack *kept = calloc(1, sizeof *kept);
    if (!kept) {
        return ORR_FAIL_MEMORY(error);
    }
    kept->ack = *ack;
    if (ack->result && !copy_result(kept, error)) {
        destroy_ack(kept);
        return false;
    }
    TAILQ_INSERT_TAIL(&acks->kept, kept, in_order);
    if (++acks->count > ORR_MAX_KEPT_ACKS) {
        destroy_ack(unlink_ack(acks, TAILQ_FIRST(&acks->kept)));
    }
    return true;
}

const orr_ack *orr_take_ack(orr_acks *acks, uint64_t seq) {
    orr_kept_ack *kept = TAILQ_FIRST(&acks->kept);
    while (kept && seq != 0 && kept->ack.seq != seq) {
        kept = TAILQ_NEXT(kept, in_order);
    }
    destroy_ack(acks->taken);
    acks->taken = unlink_ack(acks, kept);
    return kept ? &kept->ack : NULL;
}

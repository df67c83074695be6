#include <sessions/session.h>

#include <stdlib.h>
#include <string.h>

// One spare input is kept this long, and n of them for 1/n^2 of it. A skip that proves wrong costs
// a miss; whatever the jitter, that is fewer than one in e times this many ticks.
enum {
    PATIENCE_TICKS = 90
};

orr_session *orr_create_session(orr_role role, uint32_t client, const uint8_t *identity,
                                const uint8_t *secret_hash) {
    orr_session *session = malloc(sizeof *session);
    if (!session) {
        return NULL;
    }
    *session = (orr_session){.role = role,
                             .client = client,
                             .joined = role != ORR_PLAYER,
                             .rates.admin = role == ORR_ADMIN,
                             .login.identified = identity != NULL};
    if (identity) {
        memcpy(session->login.identity, identity, ORR_IDENTITY_BYTES);
    }
    memcpy(session->login.secret_hash, secret_hash, ORR_IDENTITY_BYTES);
    return session;
}

void orr_destroy_session(orr_session *session) {
    if (!session) {
        return;
    }
    for (size_t i = 0; i < session->acks.ring.count; i++) {
        orr_shared_release(session->acks.ring.items[i].frame);
    }
    ORR_FREE_ARRAY(NULL, &session->acks.ring);
    orr_shared_release(session->login.args);
    orr_shared_release(session->login.claims);
    orr_shared_release(session->dismissal.message);
    orr_clear_inputs(&session->inputs);
    free(session);
}

// Out of memory, the ack is not kept, and a request that is sent again will find it expired.
void orr_keep_ack(orr_session *session, orr_kept_ack ack) {
    orr_kept_acks *acks = &session->acks;
    acks->last_seq = ORR_MAX(acks->last_seq, ack.seq);
    if (ack.frame && ORR_EXTEND(NULL, &acks->ring, acks->next + 1)) {
        orr_shared_release(acks->ring.items[acks->next].frame);
        acks->ring.items[acks->next] = (orr_kept_ack){ack.seq, orr_shared_retain(ack.frame)};
        acks->next = (acks->next + 1) % ORR_MAX_UNACKED;
    }
}

orr_shared *orr_find_kept_ack(const orr_session *session, uint64_t seq) {
    for (size_t i = 0; i < session->acks.ring.count; i++) {
        if (session->acks.ring.items[i].seq == seq) {
            return session->acks.ring.items[i].frame;
        }
    }
    return NULL;
}

static orr_request *take_at(orr_input_buffer *buffer, uint32_t index) {
    orr_request *taken = buffer->waiting[index];
    buffer->count--;
    for (uint32_t i = index; i < buffer->count; i++) {
        buffer->waiting[i] = buffer->waiting[i + 1];
    }
    return taken;
}

static bool say_the_same(const orr_request *one, const orr_request *other) {
    const msgpack_object *a = orr_request_key(one, "args");
    const msgpack_object *b = orr_request_key(other, "args");
    return a && b ? msgpack_object_equal(*a, *b) : a == b;
}

// It skips one that the next repeats, so that a tap of a key is not lost; or else the oldest.
static void skip_one(orr_input_buffer *buffer) {
    uint32_t index = 0;
    while (index + 1 < buffer->count &&
           !say_the_same(buffer->waiting[index], buffer->waiting[index + 1])) {
        index++;
    }
    orr_destroy_request(take_at(buffer, index + 1 < buffer->count ? index : 0));
    buffer->spare_ticks = 0;
}

void orr_push_input(orr_input_buffer *buffer, orr_request *input) {
    if (buffer->count == ORR_MAX_WAITING_INPUTS) {
        skip_one(buffer);
    }
    buffer->waiting[buffer->count++] = input;
}

orr_request *orr_pop_input(orr_input_buffer *buffer) {
    uint32_t spare = buffer->count > 0 ? buffer->count - 1 : 0;
    buffer->least_spare = buffer->spare_ticks > 0 ? ORR_MIN(buffer->least_spare, spare) : spare;
    buffer->spare_ticks = spare > 0 ? buffer->spare_ticks + 1 : 0;
    if (buffer->spare_ticks * buffer->least_spare * buffer->least_spare >= PATIENCE_TICKS) {
        skip_one(buffer);
    }
    return buffer->count > 0 ? take_at(buffer, 0) : NULL;
}

void orr_clear_inputs(orr_input_buffer *buffer) {
    for (uint32_t i = 0; i < buffer->count; i++) {
        orr_destroy_request(buffer->waiting[i]);
    }
    buffer->count = buffer->spare_ticks = 0;
}

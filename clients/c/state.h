// What a client is made of. client.c keeps it connected, messages.c reads what the server says,
// requests.c writes what the user asks, acks.c keeps the answers, and waiting.c blocks.
#pragma once

#include "acks.h"
#include "link.h"
#include "pending.h"

#include <orrery/client.h>
#include <protocol/decoder.h>

struct orr_client {
    orr_client_desc desc; // without its strings and payload, which are in `hello_keys`
    orr_client_status status;
    orr_error failure; // why it ended, or why it is resuming

    struct addrinfo *places;
    orr_link link;
    uint64_t pinged_at_ms;

    orr_buffer hello_keys; // all but `resume`
    size_t hello_key_count;
    orr_buffer session; // the secret of the last welcome, as msgpack

    uint64_t retry_at_ms;
    uint64_t give_up_at_ms;
    uint32_t backoff_ms;

    orr_decoder *decoder;
    orr_pending pending;
    orr_acks acks;
    uint64_t awaited_seq; // its ack is kept even if there is a callback
};

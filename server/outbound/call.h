// One call as HTTP: the request that it becomes, and the answer that a response becomes.
#pragma once

#include "fetcher.h"

#include <outbound/services.h>
#include <threads/queue.h>

#include <sys/queue.h>

enum {
    OUTBOUND__KEY_BYTES = 16
};

typedef struct outbound__call {
    orr_queue_link link;
    orr_entry entry; // Its payload is `bytes`.
    uint64_t queued_ns;

    // Preparing fills these in.
    uint64_t timeout_ns; // It is 0 if the game gave none.
    char key[2 * OUTBOUND__KEY_BYTES + 1];
    orr_buffer url;
    orr_buffer headers; // These are the same in each attempt.
    char *body;

    uint64_t attempt_ns; // When the attempt under way began, or else when the next one may.
    uint32_t attempt_count;
    outbound__fetch fetch;
    LIST_ENTRY(outbound__call) in_flight;

    // What the game is told if nothing better comes.
    int status;
    orr_buffer answer;

    uint8_t bytes[];
} outbound__call;

// NULL when out of memory.
outbound__call *outbound__copy_call(const orr_entry *entry);
void outbound__free_call(outbound__call *call); // End its fetch first.

bool outbound__prepare_call(outbound__call *call, const orr_service_desc *service,
                            orr_error *error);

// As outbound__begin_fetch.
bool outbound__begin_attempt(outbound__call *call, const orr_service_desc *service,
                             outbound__fetcher *fetcher, uint64_t timeout_ns);

// Makes an answer of the finished fetch, unless that has no status and an earlier one had.
void outbound__note_response(outbound__call *call);

// A call is ready, in flight or delayed, and goes round those until it has an answer that a retry
// would not change, or its time is up.
#include "call.h"

#include <sim/calls.h>
#include <support/memory.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MILLISECOND_NS (ORR_SECOND_NS / 1000)

enum {
    FIRST_BACKOFF_MS = 100,
    LONGEST_BACKOFF_MS = 5000,
    SWEEP_MS = 50,

    // An attempt may take this long, or a third of its call's time if that is more.
    ATTEMPT_SECONDS = 10,
};

typedef struct {
    const orr_services *all;
    const orr_service_desc *desc;
    pthread_t thread;
    bool has_thread;
    orr_queue arrivals; // Closing it ends the thread.
    orr_call_meters meters;
    _Atomic uint64_t waiting_bytes;

    // Only the thread uses these.
    outbound__fetcher fetcher;
    orr_fifo ready;
    LIST_HEAD(, outbound__call) in_flight;
    orr_fifo delayed;
    uint64_t sweep_ns;
    uint64_t failure_count; // It counts attempts.
    uint64_t failure_ns;    // When the last one was.
} service;

struct orr_services {
    const orr_services_desc *desc;
    orr_services_owner owner;
    atomic_bool is_stopped;
    _Atomic uint64_t refused_count;
    size_t count;
    service list[];
};

bool orr_check_service(const orr_service_desc *desc, orr_error *error) {
    for (const char *at = desc->token; at && *at; at++) {
        if (*at <= ' ' || *at > '~') {
            return ORR_FAIL(error, ORR_BAD_ARGS, "its token must be one word of ASCII");
        }
    }
    return orr_check_service_name(orr_text(desc->name), error) &&
           outbound__check_url(desc->url, true, error);
}

// So that trouble cannot flood the log, it gets the 1st, 2nd, 4th, 8th... time.
static bool is_worth_logging(uint64_t count) {
    return (count & (count - 1)) == 0;
}

// Answering

static void answer(const orr_services *services, const orr_entry *entry, orr_bytes detail) {
    orr_receipt receipt = {ORR_RECEIPT_ANSWERED, entry->incarnation, entry->number, detail};
    services->owner.on_answer(services->owner.context, entry->from, &receipt);
}

static void answer_with_cause(const orr_services *services, const orr_entry *entry,
                              const char *cause) {
    orr_arena arena = {0};
    answer(services, entry, orr_pack_answer(&arena, 0, NULL, cause));
    orr_free_arena(&arena);
}

static void uncount(service *to, size_t size) {
    to->meters.waiting_count--;
    to->waiting_bytes -= size;
}

// `cause` is for a call that has had no attempt. The meters never lag behind what the game knows.
static void finish(service *to, outbound__call *call, const char *cause) {
    uncount(to, call->entry.payload.size);
    if (call->attempt_count == 0) {
        answer_with_cause(to->all, &call->entry, cause);
    } else {
        answer(to->all, &call->entry, (orr_bytes){call->answer.data, (uint32_t)call->answer.size});
    }
    outbound__free_call(call);
}

static void give_up(service *to, outbound__call *call, const char *cause) {
    to->meters.failed_count++;
    finish(to, call, cause);
}

// Trying

static uint64_t deadline_of(const outbound__call *call) {
    return call->queued_ns + call->timeout_ns;
}

// A 409 with Retry-After is how a service says that it is still busy with this key.
static bool is_worth_retrying(const outbound__fetch *fetch) {
    int status = fetch->status;
    return status == 0 || status == 408 || status == 425 || status == 429 || status >= 500 ||
           (status == 409 && outbound__retry_after_seconds(fetch) > 0);
}

// The key spreads out the calls that failed together.
static uint64_t backoff_ns_of(const outbound__call *call) {
    uint64_t most_ms = ORR_MIN((uint64_t)FIRST_BACKOFF_MS << ORR_MIN(call->attempt_count - 1, 16),
                               LONGEST_BACKOFF_MS);
    uint64_t chance = strtoull(call->key + sizeof call->key - 9, NULL, 16);
    uint64_t backoff_ns = (most_ms - chance % (most_ms / 2)) * MILLISECOND_NS;
    return ORR_MAX(backoff_ns, outbound__retry_after_seconds(&call->fetch) * ORR_SECOND_NS);
}

// The count starts again after a minute with no failure.
static void log_failure(service *to, const outbound__fetch *fetch, uint64_t now_ns) {
    to->failure_count = now_ns - to->failure_ns > 60 * ORR_SECOND_NS ? 1 : to->failure_count + 1;
    to->failure_ns = now_ns;
    orr_error cause = fetch->trouble;
    if (cause.code == ORR_OK) {
        orr_set_error(&cause, ORR_IO_FAILED, "HTTP %d", fetch->status);
    }
    if (is_worth_logging(to->failure_count)) {
        orr_log_line(to->all->owner.log, "warning", "service %s: %s (failure %" PRIu64 ")",
                     to->desc->name, cause.message, to->failure_count);
    }
}

static void end_request(service *to, outbound__call *call) {
    outbound__end_fetch(&to->fetcher, &call->fetch);
    LIST_REMOVE(call, in_flight);
    to->meters.in_flight_count--;
}

static void end_attempt(service *to, outbound__call *call) {
    uint64_t now_ns = orr_monotonic_ns();
    to->meters.request_ns += now_ns - call->attempt_ns;
    outbound__note_response(call);
    bool is_final = !is_worth_retrying(&call->fetch);
    if (!is_final || call->fetch.trouble.code != ORR_OK) {
        log_failure(to, &call->fetch, now_ns);
    }
    call->attempt_ns = now_ns + backoff_ns_of(call);
    end_request(to, call);
    if (is_final) {
        to->meters.answered_count++;
        finish(to, call, NULL);
    } else {
        orr_fifo_push(&to->delayed, &call->link);
    }
}

static void begin_attempt(service *to, outbound__call *call, uint64_t now_ns) {
    uint64_t most_ns = ORR_MAX(ATTEMPT_SECONDS * ORR_SECOND_NS, call->timeout_ns / 3);
    call->attempt_ns = now_ns;
    call->attempt_count++;
    to->meters.request_count++;
    to->meters.in_flight_count++;
    LIST_INSERT_HEAD(&to->in_flight, call, in_flight);
    if (!outbound__begin_attempt(call, to->desc, &to->fetcher,
                                 ORR_MIN(most_ns, deadline_of(call) - now_ns))) {
        end_attempt(to, call);
    }
}

// None begins in a call's last moments, when the service might act and its answer come too late.
static void begin_attempts(service *to) {
    while (to->ready.count > 0 && to->meters.in_flight_count < to->all->desc->max_in_flight) {
        outbound__call *call = orr_fifo_pop(&to->ready);
        uint64_t now_ns = orr_monotonic_ns();
        if (now_ns + ORR_MIN(ORR_SECOND_NS, call->timeout_ns / 4) < deadline_of(call)) {
            begin_attempt(to, call, now_ns);
        } else {
            call->attempt_ns = deadline_of(call);
            orr_fifo_push(&to->delayed, &call->link);
        }
    }
}

// Goes through the calls once, and keeps the order of those that are ready.
static void sweep(service *to, orr_fifo *calls, uint64_t now_ns) {
    for (size_t left = calls->count; left > 0; left--) {
        outbound__call *call = orr_fifo_pop(calls);
        if (now_ns >= deadline_of(call)) {
            give_up(to, call, "its time was up before it could be sent");
        } else {
            orr_fifo_push(call->attempt_ns <= now_ns ? &to->ready : &to->delayed, &call->link);
        }
    }
}

static void take_arrivals(service *to, orr_fifo arrivals) {
    for (outbound__call *call; (call = orr_fifo_pop(&arrivals)) != NULL;) {
        orr_error error;
        if (!outbound__prepare_call(call, to->desc, &error)) {
            give_up(to, call, error.message);
            continue;
        }
        if (call->timeout_ns == 0) {
            call->timeout_ns = (uint64_t)(to->all->desc->timeout_seconds * 1e9);
        }
        orr_fifo_push(&to->ready, &call->link);
    }
}

static void free_calls(orr_fifo *calls) {
    for (outbound__call *call; (call = orr_fifo_pop(calls)) != NULL;) {
        outbound__free_call(call);
    }
}

static void take_turn(service *to) {
    uint64_t now_ns = orr_monotonic_ns();
    if (now_ns >= to->sweep_ns) {
        sweep(to, &to->ready, now_ns);
        sweep(to, &to->delayed, now_ns);
        to->sweep_ns = now_ns + SWEEP_MS * MILLISECOND_NS;
    }
    begin_attempts(to);
    bool has_idle_calls = to->ready.count > 0 || to->delayed.count > 0;
    outbound__fetch *fetch =
        outbound__await_fetch(&to->fetcher, has_idle_calls ? to->sweep_ns : ORR_NO_DEADLINE);
    if (fetch) {
        end_attempt(to, (outbound__call *)((char *)fetch - offsetof(outbound__call, fetch)));
    }
}

static void *run(void *context) {
    service *to = context;
    bool is_stopping;
    orr_fifo arrivals = orr_queue_take_all(&to->arrivals, &is_stopping);
    while (!is_stopping) {
        take_arrivals(to, arrivals);
        take_turn(to);
        arrivals = orr_queue_take_all(&to->arrivals, &is_stopping);
    }
    while (!LIST_EMPTY(&to->in_flight)) {
        outbound__call *call = LIST_FIRST(&to->in_flight);
        end_request(to, call);
        orr_fifo_push(&arrivals, &call->link);
    }
    free_calls(&arrivals);
    free_calls(&to->ready);
    free_calls(&to->delayed);
    return NULL;
}

// Sending

static bool queue_call(service *to, const orr_entry *entry, orr_error *error) {
    uint64_t count = ++to->meters.waiting_count;
    uint64_t size = atomic_fetch_add(&to->waiting_bytes, entry->payload.size) + entry->payload.size;
    bool fits = count <= ORR_MAX_WAITING_CALLS && size <= ORR_MAX_WAITING_CALL_BYTES;
    outbound__call *call = fits ? outbound__copy_call(entry) : NULL;
    if (call && orr_queue_try_push(&to->arrivals, &call->link, SIZE_MAX)) {
        return true;
    }
    free(call);
    uncount(to, entry->payload.size);
    to->meters.failed_count++;
    return fits ? ORR_FAIL_MEMORY(error)
                : ORR_FAIL(error, ORR_FULL, "too many calls wait for \"%s\"", entry->to);
}

void orr_send_call(orr_services *services, const orr_entry *entry) {
    size_t index = 0;
    while (index < services->count && strcmp(services->list[index].desc->name, entry->to) != 0) {
        index++;
    }
    orr_error error;
    bool is_queued =
        index < services->count
            ? queue_call(&services->list[index], entry, &error)
            : ORR_FAIL(&error, ORR_BAD_ARGS, "the server has no --service %s=URL", entry->to);
    if (is_queued || services->is_stopped) {
        return;
    }
    if (is_worth_logging(++services->refused_count)) {
        orr_log_line(services->owner.log, "warning", "world %s: a call was not sent: %s",
                     entry->from, error.message);
    }
    answer_with_cause(services, entry, error.message);
}

// Starting and stopping

static bool start_service(service *to, orr_error *error) {
    const orr_services_owner *owner = &to->all->owner;
    if (!outbound__open_fetcher(&to->fetcher, owner->ca_path, error)) {
        return false;
    }
    orr_init_queue(&to->arrivals, outbound__wake_fetcher, &to->fetcher);
    if (to->desc->token && outbound__is_exposed(to->desc->url)) {
        orr_log_line(owner->log, "warning",
                     "service %s: without https://, whoever is on the way can read its token",
                     to->desc->name);
    }
    to->has_thread = pthread_create(&to->thread, NULL, run, to) == 0;
    return to->has_thread ||
           ORR_FAIL(error, ORR_NO_MEMORY, "cannot start a thread for service %s", to->desc->name);
}

orr_services *orr_start_services(const orr_services_desc *desc, orr_services_owner owner,
                                 orr_error *error) {
    orr_services *services = calloc(1, sizeof *services + desc->count * sizeof(service));
    if (!services) {
        (void)ORR_FAIL_MEMORY(error);
        return NULL;
    }
    services->desc = desc;
    services->owner = owner;
    services->count = desc->count;
    for (size_t i = 0; i < desc->count; i++) {
        services->list[i] = (service){services, &desc->list[i]};
        if (!start_service(&services->list[i], error)) {
            orr_destroy_services(services);
            return NULL;
        }
    }
    return services;
}

const orr_call_meters *orr_meters_of_service(const orr_services *services, size_t index) {
    return &services->list[index].meters;
}

void orr_stop_services(orr_services *services) {
    for (size_t i = 0; services && i < services->count; i++) {
        service *to = &services->list[i];
        services->is_stopped = true;
        if (to->has_thread) {
            orr_close_queue(&to->arrivals);
            pthread_join(to->thread, NULL);
            to->has_thread = false;
        }
    }
}

void orr_destroy_services(orr_services *services) {
    orr_stop_services(services);
    for (size_t i = 0; services && i < services->count; i++) {
        outbound__close_fetcher(&services->list[i].fetcher);
    }
    free(services);
}

#include "scope.h"
#include "snapshots.h"

#include <protocol/frame.h>
#include <protocol/pack.h>
#include <support/prefetch.h>
#include <support/work.h>

#include <stdlib.h>

#define HEARTBEAT_NS 2000000000U

enum {
    SUBSCRIBERS_PER_BATCH = 32,
    WARMED_MEMBERS = 160,       // Beyond this many, the processor fetches ahead by itself.
    MEMBERS_PER_THREAD = 60000, // about 2 ms of work; for less, a helper costs too much CPU
};

struct orr_fanout {
    fanout__frame frame;
    fanout__snapshots snapshots;
    ORR_ARRAY_OF(orr_send_scratch *) scratches; // By thread; the first is the world's own.
    ORR_ARRAY_OF(orr_subscriber *) subscribers;
    size_t member_count;  // Of all the windows, before this send.
    uint32_t admin_count; // It leaves out those who are idle.
    uint32_t idle_count;
    bool stale;

    // The replica's frame and reset numbers at the last send.
    uint64_t sent_frame;
    uint64_t sent_reset;

    uint64_t sent_ns;      // Of the last send or heartbeat.
    uint64_t next_wait_ns; // When the first `wait` is due.
    uint64_t former_bytes; // What was sent to those who have unsubscribed.
};

static orr_send_scratch *own_scratch(const orr_fanout *fanout) {
    return fanout->scratches.items[0];
}

orr_send_scratch *orr_create_send_scratch(void) {
    orr_send_scratch *scratch = calloc(1, sizeof *scratch);
    if (scratch) {
        *scratch = (orr_send_scratch){orr_create_encoder(), orr_create_view_scratch()};
    }
    if (scratch && (!scratch->encoder || !scratch->views)) {
        orr_destroy_send_scratch(scratch);
        return NULL;
    }
    return scratch;
}

void orr_destroy_send_scratch(orr_send_scratch *scratch) {
    if (scratch) {
        orr_destroy_encoder(scratch->encoder);
        orr_destroy_view_scratch(scratch->views);
        ORR_FREE_ARRAY(NULL, &scratch->events);
        orr_buffer_free(&scratch->out);
        free(scratch);
    }
}

// Returns how many threads have a scratch, which is fewer than were wanted when out of memory.
static uint32_t provide_scratches(orr_fanout *fanout, uint32_t count) {
    while (fanout->scratches.count < count) {
        orr_send_scratch *scratch = orr_create_send_scratch();
        if (!scratch || !ORR_PUSH(NULL, &fanout->scratches, scratch)) {
            orr_destroy_send_scratch(scratch);
            break;
        }
    }
    return (uint32_t)ORR_MIN(fanout->scratches.count, count);
}

orr_fanout *orr_create_fanout(const orr_fanout_desc *desc, orr_fanout_source source) {
    orr_fanout *fanout = calloc(1, sizeof *fanout);
    if (!fanout) {
        return NULL;
    }
    fanout->frame = (fanout__frame){*desc, source, orr_create_interest()};
    if (!fanout->frame.interest || provide_scratches(fanout, 1) == 0) {
        orr_destroy_fanout(fanout);
        return NULL;
    }
    if (desc->members_per_thread == 0) {
        fanout->frame.desc.members_per_thread = MEMBERS_PER_THREAD;
    }
    orr_attach_interest(fanout->frame.interest, source.scene, source.sim, source.mirror);
    fanout->snapshots = (fanout__snapshots){&fanout->frame, own_scratch(fanout)};
    TAILQ_INIT(&fanout->snapshots.queue);
    TAILQ_INIT(&fanout->snapshots.streams);
    fanout->sent_frame = source.scene->replica->frame_number;
    fanout->sent_reset = source.scene->replica->reset_number;
    return fanout;
}

void orr_destroy_fanout(orr_fanout *fanout) {
    if (fanout) {
        ORR_ASSERT(fanout->subscribers.count == 0 && fanout->admin_count == 0);
        fanout__free_snapshots(&fanout->snapshots);
        orr_destroy_interest(fanout->frame.interest);
        orr_buffer_free(&fanout->frame.finishing);
        for (size_t i = 0; i < fanout->scratches.count; i++) {
            orr_destroy_send_scratch(fanout->scratches.items[i]);
        }
        ORR_FREE_ARRAY(NULL, &fanout->scratches);
        ORR_FREE_ARRAY(NULL, &fanout->subscribers);
        free(fanout);
    }
}

void orr_change_fanout_source(orr_fanout *fanout, orr_fanout_source source) {
    for (size_t i = 0; i < fanout->subscribers.count; i++) {
        orr_clear_view(&fanout->subscribers.items[i]->view);
        fanout->subscribers.items[i]->knows_finish &= orr_is_finished(source.sim);
    }
    fanout->frame.source = source;
    orr_attach_interest(fanout->frame.interest, source.scene, source.sim, source.mirror);
    fanout->sent_reset = UINT64_MAX; // No replica has that number.
    fanout->stale = true;
}

void orr_set_finishing(orr_fanout *fanout, orr_buffer message) {
    orr_buffer_free(&fanout->frame.finishing);
    fanout->frame.finishing = message;
}

bool orr_subscribe(orr_fanout *fanout, orr_subscriber *subscriber) {
    subscriber->fanout = fanout;
    subscriber->index = fanout->subscribers.count;
    subscriber->schema_hash = fanout->frame.source.scene->schema->hash;
    bool added = ORR_PUSH(NULL, &fanout->subscribers, subscriber);
    subscriber->is_idle = added && subscriber->role == ORR_ADMIN;
    fanout->idle_count += subscriber->is_idle;
    return added;
}

void orr_unsubscribe(orr_subscriber *subscriber) {
    orr_fanout *fanout = subscriber->fanout;
    ORR_ASSERT(fanout->subscribers.items[subscriber->index] == subscriber);
    orr_subscriber *last = fanout->subscribers.items[--fanout->subscribers.count];
    last->index = subscriber->index;
    fanout->subscribers.items[last->index] = last;
    fanout->former_bytes += subscriber->outbox.sent_bytes;
    fanout->idle_count -= subscriber->is_idle;
    fanout->admin_count -= subscriber->role == ORR_ADMIN && !subscriber->is_idle;
    if (fanout->admin_count == 0 && fanout->frame.source.mirror) {
        orr_mirror_everything(fanout->frame.source.mirror, false);
    }
    fanout__leave_stream(&fanout->snapshots, subscriber);
    fanout__dequeue_snapshot(&fanout->snapshots, subscriber);
    orr_clear_view(&subscriber->view);
    orr_free_recycler(&subscriber->own_parts);
    subscriber->state = ORR_UNSUBSCRIBED;
}

void orr_end_idleness(orr_subscriber *subscriber) {
    subscriber->fanout->idle_count -= subscriber->is_idle;
    subscriber->fanout->admin_count += subscriber->is_idle;
    subscriber->is_idle = false;
}

bool orr_is_watched(const orr_fanout *fanout) {
    return fanout->subscribers.count > fanout->idle_count;
}

void orr_request_snapshot(orr_subscriber *subscriber, bool urgent) {
    ORR_ASSERT(subscriber->state != ORR_STREAMING && subscriber->state != ORR_UNSUBSCRIBED);
    orr_end_idleness(subscriber);
    subscriber->catch_up.urgent |= urgent;
    fanout__queue_snapshot(&subscriber->fanout->snapshots, subscriber);
}

void orr_suspend_subscriber(orr_subscriber *subscriber) {
    ORR_ASSERT(subscriber->state != ORR_STREAMING && subscriber->state != ORR_UNSUBSCRIBED);
    subscriber->state = ORR_SUSPENDED;
    fanout__dequeue_snapshot(&subscriber->fanout->snapshots, subscriber);
}

void orr_report_backlog(orr_subscriber *subscriber, size_t backlog_bytes) {
    subscriber->outbox.backlog_bytes = backlog_bytes;
    if (subscriber->state == ORR_BEHIND && backlog_bytes == 0) {
        orr_request_snapshot(subscriber, false);
    }
}

void orr_mark_stale(orr_fanout *fanout) {
    fanout->stale = true;
}

bool orr_is_stale(const orr_fanout *fanout) {
    return fanout->stale;
}

bool orr_is_up_to_date(const orr_subscriber *subscriber) {
    return subscriber->state == ORR_CURRENT && !subscriber->fanout->stale;
}

orr_scope orr_subscriber_scope(const orr_subscriber *subscriber) {
    orr_scope scope = fanout__scope_of(&subscriber->fanout->frame, subscriber);
    scope.has_all_accounts = subscriber->role == ORR_ADMIN;
    scope.exact_owner = subscriber->view.exact ? subscriber->client : 0;
    return scope;
}

void orr_address_events(orr_fanout *fanout) {
    orr_judge_events(fanout->frame.interest);
}

static void fail_everyone(orr_fanout *fanout) {
    fanout->stale = true;
    for (size_t i = 0; i < fanout->subscribers.count; i++) {
        fanout->subscribers.items[i]->outbox.failed |= !fanout->subscribers.items[i]->is_idle;
    }
}

void orr_skip_send(orr_fanout *fanout) {
    fail_everyone(fanout);
    orr_finish_views(fanout->frame.interest);
}

// A mirror does the work for a feature only from the first snapshot of someone who has that.
static bool widen_mirror(const orr_fanout *fanout, orr_mirror *mirror) {
    bool wants_exact = false;
    const orr_subscriber *waiting;
    TAILQ_FOREACH(waiting, &fanout->snapshots.queue, catch_up.link) {
        orr_mirror_replica(mirror)->makes_patches |= (waiting->features & ORR_FEATURE_PATCHES) != 0;
        wants_exact |= waiting->role == ORR_PLAYER && waiting->features & ORR_FEATURE_EXACT;
    }
    return (fanout->admin_count == 0 || orr_mirror_everything(mirror, true)) &&
           (!wants_exact || orr_mirror_exact(mirror));
}

static void send_snapshots(orr_fanout *fanout) {
    orr_mirror *mirror = fanout->frame.source.mirror;
    if (mirror && !widen_mirror(fanout, mirror)) {
        fail_everyone(fanout); // That has emptied the mirror.
    }
    fanout__send_snapshots(&fanout->snapshots);
}

void orr_prepare_send(orr_fanout *fanout) {
    fanout__frame *frame = &fanout->frame;
    const orr_replica *replica = frame->source.scene->replica;
    frame->has_changes = fanout->sent_frame != replica->frame_number;
    frame->was_reset = fanout->sent_reset != replica->reset_number;
    fanout->sent_frame = replica->frame_number;
    fanout->sent_reset = replica->reset_number;
    fanout->sent_ns = frame->desc.clock->now_ns;
    fanout->stale = false;
    fanout__outdate_snapshots(&fanout->snapshots);
    fanout->member_count = 0;
    for (size_t i = 0; i < fanout->subscribers.count; i++) {
        fanout__prepare_delta(frame, fanout->subscribers.items[i]);
        fanout->member_count += fanout->subscribers.items[i]->view.member_count;
    }
    orr_prepare_views(frame->interest);
}

void orr_encode_send(const orr_fanout *fanout, orr_subscriber *subscriber,
                     orr_send_scratch *scratch) {
    fanout__encode_delta(&fanout->frame, subscriber, scratch);
}

void orr_deliver_send(orr_fanout *fanout) {
    fanout__cache shared = {0};
    for (size_t i = 0; i < fanout->subscribers.count; i++) {
        orr_subscriber *subscriber = fanout->subscribers.items[i];
        fanout__deliver_delta(&fanout->frame, subscriber, &shared, own_scratch(fanout));
        if (subscriber->state == ORR_NEEDS_SNAPSHOT) {
            fanout__queue_snapshot(&fanout->snapshots, subscriber);
        }
    }
    fanout__clear_cache(&shared);
    send_snapshots(fanout);
    orr_finish_views(fanout->frame.interest);
}

// Whatever is a subscriber's own has left the cache, and each pointer to it would be a wait. In
// these loops the waits overlap.
static void warm_subscribers(orr_subscriber *const *subscribers, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        orr_warm_bytes(subscribers[i], offsetof(orr_subscriber, catch_up));
    }
    for (uint32_t i = 0; i < count; i++) {
        // An I/O thread may still hold this one, so it is not read.
        orr_prefetch_bytes(subscribers[i]->own_parts.last, subscribers[i]->own_parts.capacity);
        orr_warm_bytes(subscribers[i]->view.window, sizeof(orr_window));
    }
    for (uint32_t i = 0; i < count; i++) {
        const orr_window *window = subscribers[i]->view.window;
        if (window) {
            size_t member_count = ORR_MIN(window->kept.count, WARMED_MEMBERS);
            orr_warm_bytes(window->kept.items, member_count * sizeof(repl__member));
            orr_warm_bytes(window->born.items, 1);
            orr_warm_bytes(window->fresh.items, 1);
            orr_warm_bytes(window->gone.items, window->gone.count * sizeof(repl__former_member));
            orr_warm_bytes(window->free_slots.items, 1);
        }
    }
}

static void encode_some(void *context, uint32_t first, uint32_t end, uint32_t thread) {
    const orr_fanout *fanout = context;
    orr_subscriber *const *subscribers = fanout->subscribers.items;
    for (uint32_t i = first; i < end; i++) {
        if ((i - first) % SUBSCRIBERS_PER_BATCH == 0) {
            warm_subscribers(subscribers + i, ORR_MIN(end - i, SUBSCRIBERS_PER_BATCH));
        }
        orr_encode_send(fanout, subscribers[i], fanout->scratches.items[thread]);
    }
}

void orr_send_state(orr_fanout *fanout) {
    orr_prepare_send(fanout);
    const orr_sim *sim = fanout->frame.source.sim;
    orr_executor executor = sim ? orr_executor_of(orr_sim_world(sim)) : (orr_executor){0};
    size_t useful_count = fanout->member_count / fanout->frame.desc.members_per_thread;
    uint32_t thread_count = (uint32_t)ORR_MAX(ORR_MIN(useful_count, executor.thread_count), 1);
    orr_share_work(executor, &(orr_work){
                                 .item_count = (uint32_t)fanout->subscribers.count,
                                 .batch_size = SUBSCRIBERS_PER_BATCH,
                                 .thread_count = provide_scratches(fanout, thread_count),
                                 .run = encode_some,
                                 .context = fanout,
                             });
    orr_deliver_send(fanout);
}

bool orr_serve_snapshots(orr_fanout *fanout) {
    if (!fanout->stale) {
        send_snapshots(fanout);
        return false;
    }
    bool urgent = false;
    orr_subscriber *subscriber;
    TAILQ_FOREACH(subscriber, &fanout->snapshots.queue, catch_up.link) {
        urgent |= subscriber->catch_up.urgent;
        subscriber->catch_up.urgent = false;
    }
    return urgent;
}

void orr_send_heartbeats(orr_fanout *fanout) {
    if (fanout->frame.desc.clock->now_ns < fanout->sent_ns + HEARTBEAT_NS) {
        return;
    }
    fanout->sent_ns = fanout->frame.desc.clock->now_ns;
    for (size_t i = 0; i < fanout->subscribers.count; i++) {
        orr_subscriber *subscriber = fanout->subscribers.items[i];
        if (subscriber->state == ORR_CURRENT && subscriber->outbox.backlog_bytes == 0) {
            fanout__send_kept_events(&fanout->frame, subscriber, own_scratch(fanout));
        }
    }
}

// No delta may come before a snapshot, so `wait` messages take the place of heartbeats until then.
static void send_wait(orr_fanout *fanout, orr_subscriber *subscriber) {
    uint64_t now_ns = fanout->frame.desc.clock->now_ns;
    orr_buffer *out = &own_scratch(fanout)->out;
    if (subscriber->wait_due_ns <= now_ns) {
        if (subscriber->wait_due_ns && subscriber->outbox.backlog_bytes == 0) {
            orr_end_frame(out, orr_begin_message(out, "wait", 0));
            orr_send_written(subscriber, out);
        }
        subscriber->wait_due_ns = now_ns + HEARTBEAT_NS;
    }
    fanout->next_wait_ns = ORR_MIN(fanout->next_wait_ns, subscriber->wait_due_ns);
}

void orr_finish_fanout_run(orr_fanout *fanout) {
    fanout__finish_snapshot_run(&fanout->snapshots, fanout->subscribers.items,
                                fanout->subscribers.count);
    fanout->next_wait_ns = ORR_NEVER;
    for (size_t i = 0; i < fanout->subscribers.count; i++) {
        orr_subscriber *subscriber = fanout->subscribers.items[i];
        if (subscriber->state == ORR_SUSPENDED || subscriber->state == ORR_NEEDS_SNAPSHOT) {
            send_wait(fanout, subscriber);
        } else {
            subscriber->wait_due_ns = 0;
        }
    }
}

uint64_t orr_fanout_due_ns(const orr_fanout *fanout) {
    uint64_t due_ns = fanout__snapshots_due_ns(&fanout->snapshots, fanout->stale);
    uint64_t alive_ns = ORR_MIN(fanout->next_wait_ns, fanout->sent_ns + HEARTBEAT_NS);
    return fanout->subscribers.count > 0 ? ORR_MIN(due_ns, alive_ns) : due_ns;
}

bool orr_is_backed_up(const orr_fanout *fanout) {
    for (size_t i = 0; i < fanout->subscribers.count; i++) {
        const orr_subscriber *subscriber = fanout->subscribers.items[i];
        if (subscriber->state == ORR_STREAMING ||
            (subscriber->state == ORR_CURRENT && subscriber->outbox.backlog_bytes > 0)) {
            return true;
        }
    }
    return false;
}

uint64_t orr_fanout_sent_bytes(const orr_fanout *fanout) {
    uint64_t total = fanout->former_bytes;
    for (size_t i = 0; i < fanout->subscribers.count; i++) {
        total += fanout->subscribers.items[i]->outbox.sent_bytes;
    }
    return total;
}

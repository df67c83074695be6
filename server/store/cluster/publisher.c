#include "publisher.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ACK_TIMEOUT_NS (2 * ORR_SECOND_NS)
#define RETRY_NS (ORR_SECOND_NS / 5)
#define SCAN_NS (ORR_SECOND_NS / 20)
#define DOWN_AFTER_NS (5 * ORR_SECOND_NS) // longer than NATS usually takes to elect a leader

typedef store__cluster_journal cluster_journal;

// The lists

static void move_to(cluster_journal *journal, store__cluster_journals *list) {
    if (journal->list) {
        TAILQ_REMOVE(journal->list, journal, in_list);
    }
    journal->list = list;
    if (list) {
        TAILQ_INSERT_TAIL(list, journal, in_list);
    }
}

static void make_ready(cluster_journal *journal) {
    move_to(journal, &journal->publisher->ready);
    pthread_cond_signal(&journal->publisher->sender.wake);
}

void store__wake_journal(orr_journal *base) {
    cluster_journal *journal = (cluster_journal *)base;
    store__publisher *publisher = journal->publisher;
    if (journal->list) {
        return;
    }
    uint64_t log_due_ns = store__log_due_ns(&publisher->log);
    if (!store__offer_to_log(&publisher->log, &journal->appender)) {
        make_ready(journal);
    } else if (store__log_due_ns(&publisher->log) < log_due_ns) {
        pthread_cond_signal(&publisher->sender.wake);
    }
}

bool store__append_to_cluster_journal(orr_journal *base, orr_journal_chunk chunk) {
    cluster_journal *journal = (cluster_journal *)base;
    if (!store__add_chunk(&journal->appender, chunk)) {
        return false;
    }
    store__count_append(&journal->publisher->log, &journal->appender);
    store__wake_journal(base);
    return true;
}

void store__wake_journals(void *publisher) {
    cluster_journal *journal;
    TAILQ_FOREACH(journal, &((store__publisher *)publisher)->all, in_all) {
        store__wake_journal(&journal->appender.base);
    }
}

// Acks come in about the order of the list, so the search is short.
static cluster_journal *find_sent(const store__publisher *publisher, uint64_t id) {
    cluster_journal *journal = TAILQ_FIRST(&publisher->sent);
    while (journal && journal->appender.outgoing.mark.id != id) {
        journal = TAILQ_NEXT(journal, in_list);
    }
    return journal;
}

store__cluster_journal *store__find_journal(const store__publisher *publisher, const char *world) {
    cluster_journal *journal;
    TAILQ_FOREACH(journal, &publisher->all, in_all) {
        const store__appender *appender = &journal->appender;
        if (!appender->ended && !(appender->lost && appender->closed) &&
            strcmp(appender->world, world) == 0) {
            break;
        }
    }
    return journal;
}

static void free_journal(cluster_journal *journal) {
    move_to(journal, NULL);
    TAILQ_REMOVE(&journal->publisher->all, journal, in_all);
    store__free_appender(&journal->appender);
    free(journal);
}

// Answers

// `failure` is NULL, or has the code ORR_OK, if there is none any more.
static void set_failure(cluster_journal *journal, const orr_error *failure) {
    bool fails = failure && failure->code != ORR_OK;
    if (fails || journal->failure.code != ORR_OK) {
        journal->failure = fails ? *failure : (orr_error){ORR_OK};
        orr_error named = journal->failure;
        orr_prefix_error(&named, "world %s", journal->appender.world);
        store__set_fault(journal->publisher->store, &journal->fault, fails ? &named : NULL);
        store__report_change(&journal->appender.base);
    }
}

static void retry(cluster_journal *journal, const orr_error *failure) {
    journal->is_refused = false;
    journal->is_answered = true;
    journal->resend_ns = orr_monotonic_ns() + RETRY_NS;
    set_failure(journal, failure);
}

// `sequence` is where the message is stored, or 0 if another node has taken the world.
static void settle(cluster_journal *journal, uint64_t sequence) {
    store__publisher *publisher = journal->publisher;
    ORR_ASSERT(journal->list == &publisher->sent);
    if (sequence && !journal->appender.outgoing.is_assignment) {
        publisher->lease->streams->states[journal->stream_index] = STREAM_ANSWERS;
    }
    if (sequence) {
        store__message_stored(&journal->appender, sequence);
    } else {
        store__world_lost(&journal->appender);
    }
    store__leave_log(&publisher->log, &journal->appender);
    set_failure(journal, NULL);
    move_to(journal, NULL);
    store__wake_journal(&journal->appender.base);
    publisher->progress_ns = orr_monotonic_ns();
    pthread_cond_broadcast(&publisher->progress);
}

// `sequence` is where the log's message is stored, or 0 if it may not be.
static void settle_log(store__publisher *publisher, uint64_t sequence) {
    if (sequence) {
        store__log_message_stored(&publisher->log, sequence);
    } else {
        store__end_log(&publisher->log);
    }
    if (!TAILQ_EMPTY(&publisher->log.waiting)) {
        pthread_cond_signal(&publisher->sender.wake);
    }
}

static void take_ack(void *context, const store__message *ack) {
    store__publisher *publisher = context;
    orr_error error;
    uint64_t sequence;
    bool stored = store__read_ack(ack, &sequence, &error);
    uint64_t id = strtoull(strrchr(ack->subject, '.') + 1, NULL, 10);
    ORR_LOCK_SCOPE(&publisher->store->lock);
    if (id && id == publisher->log.outgoing.id) {
        settle_log(publisher, stored ? sequence : 0);
        return;
    }
    cluster_journal *journal = id ? find_sent(publisher, id) : NULL;
    if (journal && stored) {
        settle(journal, sequence);
    } else if (journal && error.code == ORR_REPLACED) {
        journal->is_refused = true;
        pthread_cond_signal(&publisher->resolver.wake);
    } else if (journal) {
        retry(journal, &error);
    }
}

// An ack may come while the lock is released, and the journal may even be freed.
static void resolve(store__publisher *publisher, const cluster_journal *refused) {
    uint64_t id = refused->appender.outgoing.mark.id;
    store__name world = store__make_name("%s", refused->appender.world);
    pthread_mutex_unlock(&publisher->store->lock);
    store__mark head;
    orr_error error;
    bool is_known = store__read_head(publisher->lease->streams, world.text, &head, &error);
    pthread_mutex_lock(&publisher->store->lock);
    cluster_journal *journal = find_sent(publisher, id);
    if (!journal) {
        return;
    }
    // A damaged head is a stranger's message, which has come after this node's own.
    store__refusal refusal = is_known
                                 ? store__judge_refusal(&journal->appender.outgoing, &head, &error)
                             : error.code == ORR_DAMAGED ? REFUSAL_LOST
                                                         : REFUSAL_RETRY;
    if (refusal == REFUSAL_RETRY) {
        retry(journal, &error);
    } else {
        settle(journal, refusal == REFUSAL_STORED ? head.sequence : 0);
    }
}

static void *run_resolver(void *context) {
    store__publisher *publisher = context;
    ORR_LOCK_SCOPE(&publisher->store->lock);
    while (!publisher->resolver.stopping) {
        const cluster_journal *journal = TAILQ_FIRST(&publisher->sent);
        while (journal && !journal->is_refused) {
            journal = TAILQ_NEXT(journal, in_list);
        }
        if (journal) {
            resolve(publisher, journal);
        } else {
            pthread_cond_wait(&publisher->resolver.wake, &publisher->store->lock);
        }
    }
    return NULL;
}

// Sending

static bool send_message(const store__lease *lease, store__message message, uint64_t id,
                         orr_error *error) {
    store__name acks = store__node_subject(&lease->streams->desc, "ack", lease->node);
    store__name reply = store__make_name("%s.%" PRIu64, acks.text, id);
    message.reply = reply.text;
    return lease->streams->nats->publish(lease->streams->nats, &message, error);
}

// Only the sender fills a message's buffers or frees a journal, so it can release the lock here.
static void publish(store__publisher *publisher, cluster_journal *journal) {
    store__outgoing outgoing = journal->appender.outgoing;
    pthread_mutex_unlock(&publisher->store->lock);
    store__address address = store__outgoing_address(&journal->appender);
    store__name mark = store__write_mark(&outgoing.mark);
    store__message message = {
        .subject = address.subject.text,
        .mark = outgoing.is_assignment ? NULL : mark.text,
        .starts = (const char *)outgoing.starts.data,
        .body = {outgoing.body.data, outgoing.body.size},
        .sequence = outgoing.mark.after,
    };
    orr_error error;
    bool sent = send_message(publisher->lease, message, outgoing.mark.id, &error);
    pthread_mutex_lock(&publisher->store->lock);
    if (!sent && journal->appender.outgoing.mark.id) {
        retry(journal, &error);
    }
}

static void serve_log(store__publisher *publisher, uint64_t now_ns) {
    const store__lease *lease = publisher->lease;
    store__log_writer *log = &publisher->log;
    if (!store__prepare_log_message(log, ++publisher->last_id, now_ns)) {
        return;
    }
    store__mark outgoing = log->outgoing;
    store__address address = store__log_address(&lease->streams->desc, lease->node, log->number);
    pthread_mutex_unlock(&publisher->store->lock);
    store__name mark = store__write_mark(&outgoing);
    store__message message = {
        .subject = address.subject.text,
        .mark = mark.text,
        .body = {log->body.data, log->body.size},
        .sequence = outgoing.after,
    };
    bool sent = send_message(lease, message, outgoing.id, &(orr_error){0});
    pthread_mutex_lock(&publisher->store->lock);
    if (!sent && log->outgoing.id) {
        settle_log(publisher, 0);
    }
}

static void serve(store__publisher *publisher, cluster_journal *journal) {
    store__appender *appender = &journal->appender;
    move_to(journal, NULL);
    if (appender->ended || appender->lost) {
        if (appender->closed && journal->appender.waiter_count == 0) {
            ORR_ASSERT(journal->fault.code == ORR_OK);
            free_journal(journal);
        }
        return;
    }
    // A claim names no log, or loading the world would read all of this node's log for nothing.
    uint64_t log = journal->is_claim ? 0 : store__open_log_number(&publisher->log);
    if (!appender->outgoing.mark.id &&
        store__prepare_message(appender, publisher->last_id + 1, log)) {
        publisher->last_id++;
    }
    if (!appender->outgoing.mark.id && appender->chunks.count == 0) {
        return;
    }
    move_to(journal, &publisher->sent);
    journal->is_refused = false;
    journal->is_answered = false;
    journal->resend_ns = orr_monotonic_ns() + ACK_TIMEOUT_NS;
    if (appender->outgoing.mark.id) {
        publish(publisher, journal);
    } else {
        retry(journal, &(orr_error){ORR_NO_MEMORY, "out of memory for the journal"});
    }
}

// The first cause stays, as NATS tells only the last of all its objections.
static void note_silence(cluster_journal *journal) {
    store__nats *nats = journal->publisher->lease->streams->nats;
    orr_error failure = journal->failure;
    if (failure.code == ORR_OK) {
        nats->explain_silence(nats, store__outgoing_address(&journal->appender).subject.text,
                              &failure);
    }
    set_failure(journal, &failure);
}

static void resend_overdue(store__publisher *publisher, uint64_t now_ns) {
    for (cluster_journal *journal = TAILQ_FIRST(&publisher->sent), *next; journal; journal = next) {
        next = TAILQ_NEXT(journal, in_list);
        if (!journal->is_refused && now_ns >= journal->resend_ns) {
            if (!journal->is_answered) {
                note_silence(journal);
            }
            make_ready(journal);
        }
    }
}

static bool is_done(const store__publisher *publisher, uint64_t now_ns) {
    uint64_t timeout_ns = publisher->lease->streams->desc.timeout_ns;
    return publisher->sender.stopping &&
           (TAILQ_EMPTY(&publisher->all) || now_ns > publisher->progress_ns + timeout_ns);
}

static void *run_sender(void *context) {
    store__publisher *publisher = context;
    uint64_t scan_ns = 0;
    ORR_LOCK_SCOPE(&publisher->store->lock);
    for (uint64_t now_ns; !is_done(publisher, now_ns = orr_monotonic_ns());) {
        uint64_t log_due_ns = store__log_due_ns(&publisher->log);
        if (now_ns >= scan_ns) {
            resend_overdue(publisher, now_ns);
            scan_ns = now_ns + SCAN_NS;
        } else if (now_ns >= log_due_ns) {
            serve_log(publisher, now_ns);
        } else if (TAILQ_EMPTY(&publisher->ready)) {
            orr_wait_until(&publisher->sender.wake, &publisher->store->lock,
                           ORR_MIN(scan_ns, log_due_ns));
        } else {
            serve(publisher, TAILQ_FIRST(&publisher->ready));
        }
    }
    return NULL;
}

// A journal's life

store__cluster_journal *store__add_journal(store__publisher *publisher, const char *world) {
    cluster_journal *journal = malloc(sizeof *journal);
    if (journal) {
        *journal = (cluster_journal){{{publisher->store}, publisher->lease, publisher->pruner},
                                     publisher,
                                     store__stream_index(&publisher->lease->streams->desc, world)};
        snprintf(journal->appender.world, sizeof journal->appender.world, "%s", world);
        TAILQ_INSERT_TAIL(&publisher->all, journal, in_all);
        make_ready(journal);
    }
    return journal;
}

static bool has_stored(const store__appender *appender, uint64_t chunk_count) {
    if (appender->closed || appender->base.retired) {
        return appender->ended;
    }
    return appender->proven_term > 0 && appender->stored_count >= chunk_count;
}

// The wait counts from when the message was first sent, so a world that cannot be stored keeps only
// its first caller waiting.
bool store__await_journal(store__cluster_journal *journal, orr_error *error) {
    const store__appender *appender = &journal->appender;
    uint64_t goal = appender->appended_count;
    uint64_t deadline_ns =
        DOWN_AFTER_NS +
        (appender->outgoing.mark.id ? appender->outgoing.first_sent_ns : orr_monotonic_ns());
    journal->appender.waiter_count++;
    store__wake_journal(&journal->appender.base);
    while (!appender->lost && !has_stored(appender, goal) && orr_monotonic_ns() < deadline_ns) {
        orr_wait_until(&journal->publisher->progress, &appender->base.store->lock, deadline_ns);
    }
    journal->appender.waiter_count--;
    store__wake_journal(&journal->appender.base);
    if (appender->lost) {
        return ORR_FAIL(error, ORR_REPLACED, "another node has taken the world");
    }
    return has_stored(appender, goal) ||
           ORR_FAIL(error, ORR_IO_FAILED, "%s",
                    journal->failure.code ? journal->failure.message : "NATS does not answer");
}

void store__close_cluster_journal(orr_journal *base) {
    cluster_journal *journal = (cluster_journal *)base;
    journal->appender.closed = true;
    journal->is_claim = false;
    store__wake_journal(base);
}

// Health

bool store__check_cluster_journal(orr_journal *base, orr_error *error) {
    const cluster_journal *journal = (cluster_journal *)base;
    ORR_LOCK_SCOPE(&base->store->lock);
    return journal->failure.code == ORR_OK ||
           orr_monotonic_ns() <= journal->appender.outgoing.first_sent_ns + DOWN_AFTER_NS ||
           ORR_FAIL(error, journal->failure.code, "%s", journal->failure.message);
}

// Succeeds only if there are no journals. The reason is a journal's fault, or else `otherwise`.
static bool check_none_left(const store__publisher *publisher, const char *otherwise,
                            orr_error *error) {
    const cluster_journal *journal = TAILQ_FIRST(&publisher->all);
    while (journal && journal->fault.code == ORR_OK) {
        journal = TAILQ_NEXT(journal, in_all);
    }
    return TAILQ_EMPTY(&publisher->all) ||
           ORR_FAIL(error, ORR_IO_FAILED, "%s", journal ? journal->fault.message : otherwise);
}

static bool is_stalled(const cluster_journal *journal, uint64_t now_ns) {
    return journal->failure.code != ORR_OK ||
           (journal->list == &journal->publisher->sent &&
            now_ns > journal->appender.outgoing.first_sent_ns + ORR_SECOND_NS);
}

bool store__check_publisher(const store__publisher *publisher, orr_error *error) {
    ORR_LOCK_SCOPE(&publisher->store->lock);
    uint64_t now_ns = orr_monotonic_ns();
    const cluster_journal *journal = TAILQ_FIRST(&publisher->all);
    while (journal && is_stalled(journal, now_ns)) {
        journal = TAILQ_NEXT(journal, in_all);
    }
    return journal ||
           check_none_left(publisher, "NATS has kept a write waiting for a second", error);
}

// Starting and stopping

bool store__start_publisher(store__publisher *publisher, orr_error *error) {
    const store__streams *streams = publisher->lease->streams;
    store__name acks = store__node_subject(&streams->desc, "ack", publisher->lease->node);
    publisher->acks = streams->nats->subscribe(
        streams->nats, store__make_name("%s.*", acks.text).text, take_ack, publisher, error);
    return publisher->acks &&
           store__start_thread(&publisher->sender, run_sender, publisher, error) &&
           store__start_thread(&publisher->resolver, run_resolver, publisher, error);
}

void store__stop_publisher(store__publisher *publisher) {
    pthread_mutex_lock(&publisher->store->lock);
    publisher->progress_ns = orr_monotonic_ns();
    pthread_mutex_unlock(&publisher->store->lock);
    store__stop_thread(&publisher->sender, &publisher->store->lock);
    publisher->lease->streams->nats->unsubscribe(publisher->acks);
    store__stop_thread(&publisher->resolver, &publisher->store->lock);
}

bool store__free_journals(store__publisher *publisher, orr_error *error) {
    bool is_whole = check_none_left(publisher, "NATS is too slow", error);
    for (cluster_journal *journal = TAILQ_FIRST(&publisher->all), *next; journal; journal = next) {
        next = TAILQ_NEXT(journal, in_all);
        free_journal(journal);
    }
    store__free_log_writer(&publisher->log);
    return is_whole;
}

#include "log_writer.h"

#include <protocol/pack.h>

#define INTERVAL_NS (ORR_SECOND_NS / 80) // between messages: the most that sharing delays an ack
#define ACK_TIMEOUT_NS ORR_SECOND_NS
#define REOPEN_NS ORR_SECOND_NS
#define QUIET_NS (10 * ORR_SECOND_NS) // after which a log that is not worth its cost is ended

enum {
    MIN_BUSY_WORLDS = 8,
    BUSY_APPENDS = 5, // in a second
    MAX_PIECE_BYTES = 4 << 10,
    MAX_SHARED_BYTES = 64 << 10, // of one world, which its journal lacks

    // The ages of a world's oldest piece, in messages of the log. Its own message is due somewhere
    // between the first two, so that worlds which began together do not all send theirs together.
    MIN_DUE_AGE = 192,
    MAX_DUE_AGE = 320,
    MAX_AGE = KEPT_LOG_MESSAGES - 16,
    REVIEW_INTERVAL = 16,
};

void store__init_log_writer(store__log_writer *log, const store__lease *lease,
                            void (*wake)(orr_journal *journal)) {
    *log = (store__log_writer){lease, wake};
    TAILQ_INIT(&log->members);
    TAILQ_INIT(&log->waiting);
    TAILQ_INIT(&log->sent);
}

void store__free_log_writer(store__log_writer *log) {
    orr_buffer_free(&log->body);
    orr_buffer_free(&log->pieces);
}

void store__count_append(store__log_writer *log, store__appender *appender) {
    store__sharing *sharing = &appender->sharing;
    uint64_t now_ns = orr_monotonic_ns();
    if (now_ns < log->barred_until_ns) {
        return;
    }
    uint64_t second = now_ns / ORR_SECOND_NS;
    if (log->second != second) {
        log->second = second;
        log->busy_count = 0;
    }
    if (sharing->second != second) {
        sharing->second = second;
        sharing->append_count = 0;
    }
    if (++sharing->append_count == BUSY_APPENDS && ++log->busy_count == MIN_BUSY_WORLDS) {
        log->wanted_until_ns = now_ns + QUIET_NS;
    }
}

void store__bar_log(store__log_writer *log) {
    log->wanted_until_ns = 0;
    log->barred_until_ns = orr_monotonic_ns() + QUIET_NS;
}

uint64_t store__open_log_number(const store__log_writer *log) {
    return log->sequence ? log->number : 0;
}

// Who is in the log

static void move_to(store__appender *appender, store__appenders *list) {
    store__sharing *sharing = &appender->sharing;
    if (sharing->list) {
        TAILQ_REMOVE(sharing->list, appender, sharing.in_list);
    }
    sharing->list = list;
    if (list) {
        TAILQ_INSERT_TAIL(list, appender, sharing.in_list);
    }
}

static void let_go(const store__log_writer *log, store__appender *appender) {
    move_to(appender, NULL);
    log->wake(&appender->base);
}

static void remove_member(store__log_writer *log, store__appender *appender) {
    TAILQ_REMOVE(&log->members, appender, sharing.in_members);
    appender->sharing.is_member = false;
}

static uint64_t age_of(const store__log_writer *log, const store__appender *member) {
    return log->message_count - member->sharing.first_message;
}

static bool is_own_message_due(const store__log_writer *log, const store__appender *appender) {
    uint64_t due_age = MIN_DUE_AGE + appender->head.id % (MAX_DUE_AGE - MIN_DUE_AGE);
    return appender->sharing.is_member && age_of(log, appender) >= due_age;
}

// All of a world's pieces must fit one message of its journal.
static bool may_share(const store__log_writer *log, const store__appender *appender) {
    size_t max_bytes = ORR_MIN(MAX_SHARED_BYTES, log->lease->streams->max_body_bytes / 2);
    size_t size;
    return log->number && appender->head.log == log->number &&
           store__measure_piece(appender, &size) && size <= MAX_PIECE_BYTES &&
           appender->shared.size_bytes + size <= max_bytes && !is_own_message_due(log, appender);
}

bool store__offer_to_log(store__log_writer *log, store__appender *appender) {
    if (appender->sharing.list == &log->sent) {
        return true;
    }
    if (!may_share(log, appender)) {
        move_to(appender, NULL);
        return false;
    }
    if (!appender->sharing.list && appender->chunks.count > appender->shared.count) {
        move_to(appender, &log->waiting);
    }
    return true;
}

// A world that is lost to a stranger's message still needs its pieces, so none may be dropped.
void store__leave_log(store__log_writer *log, store__appender *appender) {
    if (appender->sharing.is_member) {
        remove_member(log, appender);
        if (appender->lost) {
            store__end_log(log);
        }
    }
}

void store__end_log(store__log_writer *log) {
    ORR_ASSERT(log->number);
    log->ended_number = log->number;
    log->number = 0;
    log->sequence = 0;
    log->outgoing.id = 0;
    log->earliest_ns = orr_monotonic_ns() + REOPEN_NS;
    for (store__appender *appender; (appender = TAILQ_FIRST(&log->waiting)) != NULL;) {
        let_go(log, appender);
    }
    for (store__appender *appender; (appender = TAILQ_FIRST(&log->members)) != NULL;) {
        remove_member(log, appender);
        let_go(log, appender);
    }
    ORR_ASSERT(TAILQ_EMPTY(&log->sent));
}

// The next message

uint64_t store__log_due_ns(const store__log_writer *log) {
    if (log->outgoing.id) {
        return log->sent_ns + ACK_TIMEOUT_NS;
    }
    if (log->number) {
        return TAILQ_EMPTY(&log->waiting) ? log->wanted_until_ns : log->earliest_ns;
    }
    return log->wanted_until_ns > log->earliest_ns ? log->earliest_ns : UINT64_MAX;
}

static void add_piece(store__log_writer *log, store__appender *appender) {
    if (!appender->sharing.is_member) {
        appender->sharing.is_member = true;
        appender->sharing.first_message = log->message_count;
        TAILQ_INSERT_TAIL(&log->members, appender, sharing.in_members);
    }
    store__take_piece(appender, &log->pieces);
    move_to(appender, &log->sent);
}

// Those that do not fit wait for the next message, and if they wait long, their pieces grow too
// large to share. So more than a log can carry goes to the journals' streams.
static size_t add_pieces(store__log_writer *log) {
    size_t max_bytes = log->lease->streams->max_body_bytes;
    size_t full_bytes = max_bytes - ORR_MIN(max_bytes / 2, MAX_PIECE_BYTES);
    size_t count = 0;
    orr_buffer_clear(&log->pieces);
    for (store__appender *appender;
         log->pieces.size < full_bytes && (appender = TAILQ_FIRST(&log->waiting)) != NULL;) {
        if (may_share(log, appender)) {
            add_piece(log, appender);
            count++;
        } else {
            let_go(log, appender);
        }
    }
    return count;
}

static bool must_end(const store__log_writer *log, uint64_t now_ns) {
    const store__appender *oldest = TAILQ_FIRST(&log->members);
    return log->outgoing.id || now_ns >= log->wanted_until_ns ||
           (oldest && age_of(log, oldest) >= MAX_AGE);
}

// The first message is empty, and no journal names the log until that is stored. So each piece
// follows some message, and cannot be stored once the log has been removed.
bool store__prepare_log_message(store__log_writer *log, uint64_t id, uint64_t now_ns) {
    if (log->number && must_end(log, now_ns)) {
        store__end_log(log);
        return false;
    }
    if (!log->number && (now_ns >= log->wanted_until_ns || !log->lease->streams->has_logs)) {
        log->earliest_ns = now_ns + REOPEN_NS;
        return false;
    }
    size_t count = add_pieces(log);
    if (log->number && count == 0) {
        return false;
    }
    log->number = log->number ? log->number : id;
    orr_buffer_clear(&log->body);
    orr_pack_array(&log->body, count);
    orr_pack_buffer(&log->body, &log->pieces);
    if (log->body.failed) {
        store__end_log(log);
        return false;
    }
    log->outgoing = (store__mark){log->lease->node, id, log->sequence};
    log->sent_ns = now_ns;
    log->earliest_ns = now_ns + INTERVAL_NS;
    return true;
}

// A world that has gone quiet is not offered again, so it must be woken for its own message.
static void review_members(const store__log_writer *log) {
    store__appender *member;
    TAILQ_FOREACH(member, &log->members, sharing.in_members) {
        if (is_own_message_due(log, member)) {
            log->wake(&member->base);
        }
    }
}

void store__log_message_stored(store__log_writer *log, uint64_t sequence) {
    log->sequence = sequence;
    log->outgoing.id = 0;
    log->message_count++;
    for (store__appender *appender; (appender = TAILQ_FIRST(&log->sent)) != NULL;) {
        store__piece_stored(appender);
        let_go(log, appender);
    }
    if (log->message_count % REVIEW_INTERVAL == 0) {
        review_members(log);
    }
}

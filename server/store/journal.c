// One queue and two threads. The writer goes ahead, so that an fsync holds up no confirmation that
// does not need it. The syncer follows, and frees what it has synced:
//
//     first ... | unconfirmed ... | unwritten ...
//
// After a failed fsync the kernel may have dropped the pages, so the writer starts again from the
// first entry, which is why entries keep their bytes until then.
#include "entries.h"
#include "system.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define SECOND_NS UINT64_C(1000000000)
#define RETRY_NS (SECOND_NS / 10)
#define MAX_UNSYNCED_NS (5 * SECOND_NS) // then confirmations wait for the disk

struct orr_store {
    orr_store_desc desc;
    int lock_descriptor;
    pthread_t threads[2];
    int thread_count;

    pthread_mutex_t lock;
    pthread_cond_t may_write;
    pthread_cond_t may_sync;
    STAILQ_HEAD(, store__entry) entries;
    store__entry *unconfirmed;
    store__entry *unwritten;
    store__entry *last_written; // NULL if all that is written has been synced
    bool sync_wanted;
    bool write_failing;
    bool sync_failing;
    orr_error failure;
    bool closing;
    bool abandoned;
};

static uint64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * SECOND_NS + (uint64_t)now.tv_nsec;
}

// The static functions from here on are called under the lock, but for the threads' own.

static void wait_until(orr_store *store, pthread_cond_t *condition, uint64_t due_ns) {
    struct timespec due = {(time_t)(due_ns / SECOND_NS), (long)(due_ns % SECOND_NS)};
    pthread_cond_clockwait(condition, &store->lock, CLOCK_MONOTONIC, &due);
}

static void wake_both(orr_store *store) {
    pthread_cond_signal(&store->may_write);
    pthread_cond_signal(&store->may_sync);
}

static bool is_failing(const orr_store *store) {
    return store->write_failing || store->sync_failing;
}

// `error` is NULL after a success.
static void note_outcome(orr_store *store, bool *failing, const orr_error *error) {
    bool was_failing = is_failing(store);
    *failing = error != NULL;
    if (error) {
        store->failure = *error;
    }
    if (was_failing != is_failing(store) && store->desc.on_trouble) {
        store->desc.on_trouble(store->desc.context, error);
    }
}

// Tries once more as the store closes, and then gives up.
static void wait_to_retry(orr_store *store, pthread_cond_t *condition) {
    if (store->closing) {
        store->abandoned = true;
        wake_both(store);
    }
    for (uint64_t due_ns = now_ns() + RETRY_NS; !store->closing && now_ns() < due_ns;) {
        wait_until(store, condition, due_ns);
    }
}

static void confirm_next(orr_store *store) {
    const store__entry *entry = store->unconfirmed;
    orr_journal *journal = entry->journal;
    store->unconfirmed = STAILQ_NEXT(entry, link);
    if (journal->on_confirmed && entry->chunk.position > journal->confirmed_position) {
        journal->confirmed_position = entry->chunk.position;
        journal->on_confirmed(journal->context);
    }
}

static bool is_written(const store__entry *entry) {
    return entry && entry->written;
}

static void confirm_written(orr_store *store) {
    if (!store->last_written) {
        return;
    }
    bool trusted = !store->desc.sync_always && !store->sync_failing &&
                   now_ns() - STAILQ_FIRST(&store->entries)->queued_ns < MAX_UNSYNCED_NS;
    while (trusted && is_written(store->unconfirmed) && !store->unconfirmed->chunk.must_sync) {
        confirm_next(store);
    }
    if (is_written(store->unconfirmed) || store->sync_failing || store->closing) {
        store->sync_wanted = true;
        pthread_cond_signal(&store->may_sync);
    }
}

static bool is_done(const orr_store *store) {
    return store->abandoned || (store->closing && STAILQ_EMPTY(&store->entries));
}

static void write_next(orr_store *store) {
    store__entry *entry = store->unwritten;
    orr_error error;
    pthread_mutex_unlock(&store->lock);
    bool written = store__write_entry(entry, &error);
    pthread_mutex_lock(&store->lock);
    if (store->unwritten != entry) {
        return; // the syncer has sent it back
    }
    note_outcome(store, &store->write_failing, written ? NULL : &error);
    if (written) {
        entry->written = true;
        store->last_written = entry;
        store->unwritten = STAILQ_NEXT(entry, link);
        confirm_written(store);
    } else {
        wait_to_retry(store, &store->may_write);
    }
}

static void *run_writer(void *context) {
    orr_store *store = context;
    pthread_mutex_lock(&store->lock);
    while (!is_done(store)) {
        if (store->unwritten && !(store->last_written && store__is_barrier(store->last_written))) {
            write_next(store);
        } else {
            pthread_cond_wait(&store->may_write, &store->lock);
        }
    }
    pthread_mutex_unlock(&store->lock);
    return NULL;
}

// Returns the last entry that was synced, or NULL. The lock is released meanwhile.
static store__entry *sync_written(orr_store *store, uint64_t round, orr_error *error) {
    store__entry *entry = STAILQ_FIRST(&store->entries);
    store__entry *last = store->last_written;
    store__entry *synced = NULL;
    pthread_mutex_unlock(&store->lock);
    while (synced != last && store__sync_entry(entry, round, error)) {
        store__finish_entry(entry, store->desc.kept_segment_count);
        synced = entry;
        entry = entry == last ? NULL : STAILQ_NEXT(entry, link);
    }
    pthread_mutex_lock(&store->lock);
    return synced;
}

static void release_through(orr_store *store, const store__entry *last) {
    for (bool more = last != NULL; more;) {
        store__entry *entry = STAILQ_FIRST(&store->entries);
        more = entry != last;
        if (store->unconfirmed == entry) {
            confirm_next(store);
        }
        if (store->last_written == entry) {
            store->last_written = NULL;
        }
        STAILQ_REMOVE_HEAD(&store->entries, link);
        if (entry->chunk.has_snapshot && !entry->journal->spare.data) {
            entry->journal->spare = entry->chunk.bytes;
            entry->chunk.bytes = (orr_buffer){0};
        }
        store__free_entry(entry);
    }
}

static void write_again(orr_store *store) {
    store__entry *entry;
    STAILQ_FOREACH(entry, &store->entries, link) {
        entry->written = false;
    }
    store->unwritten = STAILQ_FIRST(&store->entries);
    store->last_written = NULL;
}

static void sync_once(orr_store *store, uint64_t round) {
    orr_error error = {0};
    release_through(store, sync_written(store, round, &error));
    note_outcome(store, &store->sync_failing, error.code ? &error : NULL);
    if (error.code) {
        write_again(store);
        wait_to_retry(store, &store->may_sync);
    }
    confirm_written(store);
    pthread_cond_signal(&store->may_write);
}

static void *run_syncer(void *context) {
    orr_store *store = context;
    uint64_t due_ns = now_ns() + SECOND_NS;
    pthread_mutex_lock(&store->lock);
    for (uint64_t round = 1; !is_done(store); round++) {
        if (!store->sync_wanted && now_ns() < due_ns) {
            wait_until(store, &store->may_sync, due_ns);
            continue;
        }
        due_ns = now_ns() + SECOND_NS;
        store->sync_wanted = false;
        if (store->last_written) {
            sync_once(store, round);
        }
    }
    pthread_mutex_unlock(&store->lock);
    return NULL;
}

static void enqueue(orr_store *store, store__entry *entry) {
    entry->queued_ns = now_ns();
    STAILQ_INSERT_TAIL(&store->entries, entry, link);
    store->unconfirmed = store->unconfirmed ? store->unconfirmed : entry;
    store->unwritten = store->unwritten ? store->unwritten : entry;
    pthread_cond_signal(&store->may_write);
}

orr_store *orr_open_store(const orr_store_desc *desc, orr_error *error) {
    orr_store *store = malloc(sizeof *store);
    if (!store) {
        (void)ORR_FAIL_MEMORY(error);
        return NULL;
    }
    *store = (orr_store){
        .desc = *desc,
        .lock_descriptor = store__lock_folder(desc->path, error),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .may_write = PTHREAD_COND_INITIALIZER,
        .may_sync = PTHREAD_COND_INITIALIZER,
    };
    STAILQ_INIT(&store->entries);
    if (store->lock_descriptor < 0) {
        free(store);
        return NULL;
    }
    store->thread_count += pthread_create(&store->threads[0], NULL, run_writer, store) == 0;
    store->thread_count +=
        store->thread_count && pthread_create(&store->threads[1], NULL, run_syncer, store) == 0;
    if (store->thread_count < 2) {
        orr_close_store(store, error);
        orr_set_error(error, ORR_NO_MEMORY, "cannot start the threads that write the journal");
        return NULL;
    }
    return store;
}

bool orr_close_store(orr_store *store, orr_error *error) {
    pthread_mutex_lock(&store->lock);
    store->closing = true;
    store->sync_wanted = true;
    wake_both(store);
    pthread_mutex_unlock(&store->lock);
    for (int i = 0; i < store->thread_count; i++) {
        pthread_join(store->threads[i], NULL);
    }
    bool whole = STAILQ_EMPTY(&store->entries);
    if (!whole) {
        *error = store->failure;
    }
    for (store__entry *entry; (entry = STAILQ_FIRST(&store->entries)) != NULL;) {
        STAILQ_REMOVE_HEAD(&store->entries, link);
        store__free_entry(entry);
    }
    close(store->lock_descriptor);
    free(store);
    return whole;
}

bool orr_check_store(orr_store *store, orr_error *error) {
    pthread_mutex_lock(&store->lock);
    bool failing = is_failing(store);
    bool slow = store->unconfirmed && now_ns() - store->unconfirmed->queued_ns > SECOND_NS;
    if (failing) {
        *error = store->failure;
    } else if (slow) {
        orr_set_error(error, ORR_IO_FAILED,
                      "%.200s: the disk has kept a write waiting for a second", store->desc.path);
    }
    pthread_mutex_unlock(&store->lock);
    return !failing && !slow;
}

orr_journal *orr_open_journal(orr_store *store, const char *world,
                              void (*on_confirmed)(void *context), void *context) {
    orr_journal *journal = malloc(sizeof *journal);
    char *folder = strdup(orr_make_path("%s/%s", store->desc.path, world).text);
    if (!journal || !folder) {
        free(journal);
        free(folder);
        return NULL;
    }
    *journal = (orr_journal){store, folder, .on_confirmed = on_confirmed, .context = context};
    return journal;
}

bool orr_append(orr_journal *journal, orr_journal_chunk chunk) {
    if (journal->retired) {
        orr_buffer_free(&chunk.bytes);
        return true;
    }
    store__entry *entry = malloc(sizeof *entry);
    store__segment *segment = chunk.begins_segment ? malloc(sizeof *segment) : journal->segment;
    if (!entry || !segment) {
        free(entry);
        free(chunk.begins_segment ? segment : NULL);
        return false;
    }
    *entry = (store__entry){.journal = journal, .chunk = chunk, .segment = segment};
    if (chunk.begins_segment) {
        *segment = (store__segment){.descriptor = -1};
        entry->superseded = journal->segment;
        journal->segment = segment;
    }
    entry->offset = segment->size;
    segment->size += chunk.bytes.size;
    pthread_mutex_lock(&journal->store->lock);
    enqueue(journal->store, entry);
    pthread_mutex_unlock(&journal->store->lock);
    return true;
}

uint64_t orr_confirmed_position(const orr_journal *journal) {
    return journal->confirmed_position;
}

orr_buffer orr_take_spare_buffer(orr_journal *journal) {
    pthread_mutex_lock(&journal->store->lock);
    orr_buffer spare = journal->spare;
    journal->spare = (orr_buffer){0};
    pthread_mutex_unlock(&journal->store->lock);
    orr_buffer_clear(&spare);
    return spare;
}

void orr_retire_journal(orr_journal *journal, bool keep) {
    pthread_mutex_lock(&journal->store->lock);
    journal->retired = true;
    journal->kept = keep;
    journal->retirement =
        (store__entry){.journal = journal, .chunk = {.position = UINT64_MAX, .must_sync = true}};
    enqueue(journal->store, &journal->retirement);
    pthread_mutex_unlock(&journal->store->lock);
}

void orr_close_journal(orr_journal *journal, orr_journal_ending ending) {
    orr_store *store = journal->store;
    pthread_mutex_lock(&store->lock);
    journal->on_confirmed = NULL;
    journal->ending = ending;
    journal->last_entry = (store__entry){.journal = journal, .superseded = journal->segment};
    enqueue(store, &journal->last_entry);
    pthread_mutex_unlock(&store->lock);
}

// One queue and two threads. The writer goes ahead, so that an fsync holds up no confirmation that
// does not need it. The syncer follows, and frees what it has synced:
//
//     first ... | unconfirmed ... | unwritten ...
//
// After a failed fsync the kernel may have dropped the pages, so the writer starts again from the
// first entry, which is why entries keep their bytes until then.
#include "queue.h"

#define RETRY_NS (SECOND_NS / 10)
#define MAX_UNSYNCED_NS (5 * SECOND_NS) // then confirmations wait for the disk

// The static functions are called under the lock, but for the threads' own.

static void wake_both(store__folder *folder) {
    pthread_cond_signal(&folder->may_write);
    pthread_cond_signal(&folder->may_sync);
}

static bool is_failing(const store__folder *folder) {
    return folder->write_failing || folder->sync_failing;
}

// `error` is NULL after a success.
static void note_outcome(store__folder *folder, bool *failing, const orr_error *error) {
    bool was_failing = is_failing(folder);
    *failing = error != NULL;
    if (error) {
        folder->failure = *error;
    }
    if (was_failing != is_failing(folder)) {
        store__tell_trouble(&folder->base, error);
    }
}

// Tries once more as the store closes, and then gives up.
static void wait_to_retry(store__folder *folder, pthread_cond_t *condition) {
    if (folder->closing) {
        folder->abandoned = true;
        wake_both(folder);
    }
    for (uint64_t due_ns = store__now_ns() + RETRY_NS;
         !folder->closing && store__now_ns() < due_ns;) {
        store__wait_until(&folder->base, condition, due_ns);
    }
}

static void confirm_next(store__folder *folder) {
    const store__entry *entry = folder->unconfirmed;
    orr_journal *journal = &entry->journal->base;
    folder->unconfirmed = STAILQ_NEXT(entry, link);
    if (entry->chunk.position > journal->confirmed_position) {
        journal->confirmed_position = entry->chunk.position;
        store__tell_news(journal);
    }
}

static bool is_written(const store__entry *entry) {
    return entry && entry->written;
}

static void confirm_written(store__folder *folder) {
    if (!folder->last_written) {
        return;
    }
    bool trusted = !folder->base.desc.sync_always && !folder->sync_failing &&
                   store__now_ns() - STAILQ_FIRST(&folder->entries)->queued_ns < MAX_UNSYNCED_NS;
    while (trusted && is_written(folder->unconfirmed) && !folder->unconfirmed->chunk.must_sync) {
        confirm_next(folder);
    }
    if (is_written(folder->unconfirmed) || folder->sync_failing || folder->closing) {
        folder->sync_wanted = true;
        pthread_cond_signal(&folder->may_sync);
    }
}

static bool is_done(const store__folder *folder) {
    return folder->abandoned || (folder->closing && STAILQ_EMPTY(&folder->entries));
}

static void write_next(store__folder *folder) {
    store__entry *entry = folder->unwritten;
    orr_error error;
    pthread_mutex_unlock(&folder->base.lock);
    bool written = store__write_entry(entry, &error);
    pthread_mutex_lock(&folder->base.lock);
    if (folder->unwritten != entry) {
        return; // the syncer has sent it back
    }
    note_outcome(folder, &folder->write_failing, written ? NULL : &error);
    if (written) {
        entry->written = true;
        folder->last_written = entry;
        folder->unwritten = STAILQ_NEXT(entry, link);
        confirm_written(folder);
    } else {
        wait_to_retry(folder, &folder->may_write);
    }
}

static void *run_writer(void *context) {
    store__folder *folder = context;
    pthread_mutex_lock(&folder->base.lock);
    while (!is_done(folder)) {
        if (folder->unwritten &&
            !(folder->last_written && store__is_barrier(folder->last_written))) {
            write_next(folder);
        } else {
            pthread_cond_wait(&folder->may_write, &folder->base.lock);
        }
    }
    pthread_mutex_unlock(&folder->base.lock);
    return NULL;
}

// Returns the last entry that was synced, or NULL. The lock is released meanwhile.
static store__entry *sync_written(store__folder *folder, uint64_t round, orr_error *error) {
    store__entry *entry = STAILQ_FIRST(&folder->entries);
    store__entry *last = folder->last_written;
    store__entry *synced = NULL;
    pthread_mutex_unlock(&folder->base.lock);
    while (synced != last && store__sync_entry(entry, round, error)) {
        store__finish_entry(entry, folder->base.desc.kept_segment_count);
        synced = entry;
        entry = entry == last ? NULL : STAILQ_NEXT(entry, link);
    }
    pthread_mutex_lock(&folder->base.lock);
    return synced;
}

static void release_through(store__folder *folder, const store__entry *last) {
    for (bool more = last != NULL; more;) {
        store__entry *entry = STAILQ_FIRST(&folder->entries);
        more = entry != last;
        if (folder->unconfirmed == entry) {
            confirm_next(folder);
        }
        if (folder->last_written == entry) {
            folder->last_written = NULL;
        }
        STAILQ_REMOVE_HEAD(&folder->entries, link);
        store__recycle(&entry->journal->base, &entry->chunk);
        store__free_entry(entry);
    }
}

static void write_again(store__folder *folder) {
    store__entry *entry;
    STAILQ_FOREACH(entry, &folder->entries, link) {
        entry->written = false;
    }
    folder->unwritten = STAILQ_FIRST(&folder->entries);
    folder->last_written = NULL;
}

static void sync_once(store__folder *folder, uint64_t round) {
    orr_error error = {0};
    release_through(folder, sync_written(folder, round, &error));
    note_outcome(folder, &folder->sync_failing, error.code ? &error : NULL);
    if (error.code) {
        write_again(folder);
        wait_to_retry(folder, &folder->may_sync);
    }
    confirm_written(folder);
    pthread_cond_signal(&folder->may_write);
}

static void *run_syncer(void *context) {
    store__folder *folder = context;
    uint64_t due_ns = store__now_ns() + SECOND_NS;
    pthread_mutex_lock(&folder->base.lock);
    for (uint64_t round = 1; !is_done(folder); round++) {
        if (!folder->sync_wanted && store__now_ns() < due_ns) {
            store__wait_until(&folder->base, &folder->may_sync, due_ns);
            continue;
        }
        due_ns = store__now_ns() + SECOND_NS;
        folder->sync_wanted = false;
        if (folder->last_written) {
            sync_once(folder, round);
        }
    }
    pthread_mutex_unlock(&folder->base.lock);
    return NULL;
}

void store__enqueue(store__folder *folder, store__entry *entry) {
    entry->queued_ns = store__now_ns();
    STAILQ_INSERT_TAIL(&folder->entries, entry, link);
    folder->unconfirmed = folder->unconfirmed ? folder->unconfirmed : entry;
    folder->unwritten = folder->unwritten ? folder->unwritten : entry;
    pthread_cond_signal(&folder->may_write);
}

bool store__start_queue(store__folder *folder, orr_error *error) {
    folder->thread_count += pthread_create(&folder->threads[0], NULL, run_writer, folder) == 0;
    folder->thread_count +=
        folder->thread_count && pthread_create(&folder->threads[1], NULL, run_syncer, folder) == 0;
    return folder->thread_count == 2 ||
           ORR_FAIL(error, ORR_NO_MEMORY, "cannot start the threads that write the journal");
}

bool store__stop_queue(store__folder *folder, orr_error *error) {
    pthread_mutex_lock(&folder->base.lock);
    folder->closing = true;
    folder->sync_wanted = true;
    wake_both(folder);
    pthread_mutex_unlock(&folder->base.lock);
    for (int i = 0; i < folder->thread_count; i++) {
        pthread_join(folder->threads[i], NULL);
    }
    bool whole = STAILQ_EMPTY(&folder->entries);
    if (!whole) {
        *error = folder->failure;
    }
    for (store__entry *entry; (entry = STAILQ_FIRST(&folder->entries)) != NULL;) {
        STAILQ_REMOVE_HEAD(&folder->entries, link);
        store__free_entry(entry);
    }
    return whole;
}

bool store__check_queue(orr_store *store, orr_error *error) {
    store__folder *folder = (store__folder *)store;
    pthread_mutex_lock(&folder->base.lock);
    bool failing = is_failing(folder);
    bool slow = folder->unconfirmed && store__now_ns() - folder->unconfirmed->queued_ns > SECOND_NS;
    if (failing) {
        *error = folder->failure;
    } else if (slow) {
        orr_set_error(error, ORR_IO_FAILED,
                      "%.200s: the disk has kept a write waiting for a second",
                      folder->base.desc.path);
    }
    pthread_mutex_unlock(&folder->base.lock);
    return !failing && !slow;
}

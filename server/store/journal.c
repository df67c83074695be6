// What all kinds of store have in common.
#include "backend.h"

#include <threads/clock.h>

#include <string.h>

#define LEAST_REPORT_GAP_NS (5 * ORR_SECOND_NS) // while one spell of trouble lasts

void store__report_change(const orr_journal *journal) {
    if (journal->on_change) {
        journal->on_change(journal->context);
    }
}

void store__report_trouble(orr_store *store, const orr_error *error) {
    store->reported = error ? *error : (orr_error){0};
    store->reported_ns = orr_monotonic_ns();
    if (store->desc.on_trouble) {
        store->desc.on_trouble(store->desc.context, error);
    }
}

// The first cause may have passed, while another keeps the trouble going.
static bool is_news(const orr_store *store, const orr_error *error) {
    return error && error->code != ORR_OK && strcmp(error->message, store->reported.message) != 0 &&
           orr_monotonic_ns() >= store->reported_ns + LEAST_REPORT_GAP_NS;
}

void store__set_fault(orr_store *store, orr_error *fault, const orr_error *error) {
    bool had_any = store->fault_count > 0;
    ORR_ASSERT(had_any || fault->code == ORR_OK);
    store->fault_count -= fault->code != ORR_OK;
    *fault = error ? *error : (orr_error){0};
    store->fault_count += fault->code != ORR_OK;
    if (had_any != (store->fault_count > 0) || is_news(store, error)) {
        store__report_trouble(store, error);
    }
}

void store__recycle(orr_journal *journal, orr_journal_chunk *chunk) {
    if (chunk->has_snapshot && !journal->spare.data) {
        journal->spare = chunk->bytes;
        chunk->bytes = (orr_buffer){0};
    }
    orr_buffer_free(&chunk->bytes);
}

bool store__start_thread(store__thread *thread, void *(*run)(void *), void *context,
                         orr_error *error) {
    thread->running = pthread_create(&thread->handle, NULL, run, context) == 0;
    return thread->running ||
           ORR_FAIL(error, ORR_NO_MEMORY, "cannot start the threads that write the journal");
}

void store__stop_thread(store__thread *thread, pthread_mutex_t *lock) {
    pthread_mutex_lock(lock);
    thread->stopping = true;
    pthread_cond_signal(&thread->wake);
    pthread_mutex_unlock(lock);
    if (thread->running) {
        pthread_join(thread->handle, NULL);
    }
}

bool orr_close_store(orr_store *store, orr_error *error) {
    return store->backend->close(store, error);
}

bool orr_check_store(orr_store *store, orr_error *error) {
    return store->backend->check(store, error);
}

orr_journal *orr_open_journal(orr_store *store, const char *world, void (*on_change)(void *context),
                              void *context) {
    orr_journal *journal = store->backend->open_journal(store, world);
    if (journal) {
        ORR_LOCK_SCOPE(&store->lock);
        journal->on_change = on_change;
        journal->context = context;
    }
    return journal;
}

bool orr_append(orr_journal *journal, orr_journal_chunk chunk) {
    ORR_LOCK_SCOPE(&journal->store->lock);
    if (journal->retired || orr_ownership_of(journal) == ORR_JOURNAL_LOST) {
        orr_buffer_free(&chunk.bytes);
        return true;
    }
    return journal->store->backend->append(journal, chunk);
}

uint64_t orr_confirmed_position(const orr_journal *journal) {
    return journal->confirmed_position;
}

orr_ownership orr_ownership_of(const orr_journal *journal) {
    const store__backend *backend = journal->store->backend;
    return backend->ownership ? backend->ownership(journal) : ORR_JOURNAL_HELD;
}

bool orr_check_journal(orr_journal *journal, orr_error *error) {
    return journal->store->backend->check_journal(journal, error);
}

orr_buffer orr_take_spare_buffer(orr_journal *journal) {
    ORR_LOCK_SCOPE(&journal->store->lock);
    orr_buffer spare = journal->spare;
    journal->spare = (orr_buffer){0};
    orr_buffer_clear(&spare);
    return spare;
}

void orr_retire_journal(orr_journal *journal, bool keep) {
    orr_store *store = journal->store;
    ORR_LOCK_SCOPE(&store->lock);
    journal->retired = true;
    journal->keeps_segments = keep;
    store->backend->retire(journal);
}

void orr_close_journal(orr_journal *journal, orr_journal_ending ending) {
    orr_store *store = journal->store;
    ORR_LOCK_SCOPE(&store->lock);
    journal->on_change = NULL;
    journal->ending = ending;
    store->backend->close_journal(journal);
}

void orr_note_crash(orr_store *store, const char *world, orr_file_bytes note) {
    store->backend->note_crash(store, world, note);
}

bool orr_list_journal(orr_store *store, const char *world, orr_segment_numbers *numbers,
                      orr_error *error) {
    return store->backend->list(store, world, numbers, error);
}

bool orr_load_segment(orr_store *store, const char *world, uint64_t number, orr_file_bytes *bytes,
                      orr_error *error) {
    return store->backend->load(store, world, number, bytes, error);
}

bool orr_load_crashes(orr_store *store, const char *world, orr_file_bytes *bytes,
                      orr_error *error) {
    *bytes = (orr_file_bytes){0};
    return store->backend->load_crashes(store, world, bytes, error);
}

orr_file_path orr_segment_name(const orr_store *store, const char *world, uint64_t number) {
    return store->backend->name(store, world, number);
}

bool orr_set_journal_aside(orr_store *store, const char *world, orr_file_path *aside,
                           orr_error *error) {
    aside->text[0] = '\0';
    return !store->backend->set_aside || store->backend->set_aside(store, world, aside, error);
}

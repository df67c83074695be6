// What each kind of store provides. journal.c implements <store/journal.h> on top of it.
//
// To add a store, make a folder beside folder/ and cluster/. Begin its two structs with `orr_store`
// and `orr_journal`, fill in a `store__backend`, and declare the function that opens it in
// include/store. Then add it to IN_EACH_STORE in tests/store/test_stores.c.
#pragma once

#include <store/journal.h>
#include <threads/lock.h>
#include <threads/queue.h>

// Each call does what its namesake in <store/journal.h> promises.
typedef struct {
    bool (*close)(orr_store *store, orr_error *error);
    bool (*check)(orr_store *store, orr_error *error);
    orr_journal *(*open_journal)(orr_store *store, const char *world);

    // The calls of this group run on a world's thread, under the store's lock, and must not wait.
    bool (*append)(orr_journal *journal, orr_journal_chunk chunk);
    void (*retire)(orr_journal *journal);
    void (*close_journal)(orr_journal *journal);

    bool (*check_journal)(orr_journal *journal, orr_error *error);
    void (*note_crash)(orr_store *store, const char *world, orr_file_bytes note);
    bool (*list)(orr_store *store, const char *world, orr_segment_numbers *numbers,
                 orr_error *error);
    bool (*load)(orr_store *store, const char *world, uint64_t number, orr_file_bytes *bytes,
                 orr_error *error);
    bool (*load_crashes)(orr_store *store, const char *world, orr_file_bytes *bytes,
                         orr_error *error);
    orr_file_path (*name)(const orr_store *store, const char *world, uint64_t number);

    // NULL in a store that no other server shares. It must take no lock.
    orr_ownership (*ownership)(const orr_journal *journal);

    // NULL in a store that cannot save segments from pruning.
    bool (*set_aside)(orr_store *store, const char *world, orr_file_path *aside, orr_error *error);
} store__backend;

struct orr_store {
    const store__backend *backend;
    orr_store_desc desc;
    pthread_mutex_t lock;

    // Under the lock.
    uint32_t fault_count;
    orr_error reported; // the last cause of trouble that the owner was told
    uint64_t reported_ns;
};

// All but `confirmed_position` is under the store's lock.
struct orr_journal {
    orr_store *store;
    atomic_uint_fast64_t confirmed_position; // the backend raises it, and reports the change
    orr_buffer spare;
    void (*on_change)(void *context);
    void *context;
    bool retired;
    bool keeps_segments; // once it has been retired
    orr_journal_ending ending;
};

// Call these under the store's lock, which keeps the owners' callbacks in order.
void store__report_change(const orr_journal *journal);
void store__report_trouble(orr_store *store, const orr_error *error);

// Sets or, for NULL, clears one of the store's faults. Trouble lasts while there is any.
void store__set_fault(orr_store *store, orr_error *fault, const orr_error *error);

// Keeps the buffer of a snapshot for the next, and frees any other. Call it under the store's lock.
void store__recycle(orr_journal *journal, orr_journal_chunk *chunk);

// A thread that waits on `wake`, and ends once it sees `stopping`. It starts out zeroed, which on
// Linux is also how a condition variable is initialized.
typedef struct {
    pthread_t handle;
    pthread_cond_t wake;
    bool running;
    bool stopping;
} store__thread;

bool store__start_thread(store__thread *thread, void *(*run)(void *), void *context,
                         orr_error *error);
void store__stop_thread(store__thread *thread, pthread_mutex_t *lock);

// Telling which requests were running when game code crashed.
#pragma once

#include <host/journal.h>
#include <orrery/threads.h>
#include <store/journal.h>

// From another thread: blames what the host is carrying out, as if that had crashed.
void orr_blame_stuck_host(orr_host *host, orr_store *store, const char *world);

// What a crash on this thread is noted as while it recovers a world. NULL ends that.
typedef struct {
    orr_store *store;
    const char *world;
    orr_suspect suspect;
} orr_blamed_recovery;
void orr_blame_recovery(const orr_blamed_recovery *recovery);

// orr_threads_executor, with helpers whose crash is blamed as that of their world's own thread.
orr_executor orr_blaming_executor(orr_threads *threads);

// Waiting jobs are in a binary heap by due time. One idle thread sleeps until the first is due,
// and the others until they are called, so a tick wakes one thread.
#include "pool.h"

#include <support/errors.h>
#include <support/memory.h>

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

#define NS_PER_SECOND 1000000000U
#define SIGNAL_STACK_BYTES (64 << 10)
#define BLOCKED_NS (NS_PER_SECOND / 2)

enum {
    MAX_EXTRA_WORKERS = 64
};

struct daemon__pool {
    pthread_mutex_t lock;
    pthread_cond_t first_changed; // the timekeeper waits on this
    pthread_cond_t needed;        // the other idle threads, on this
    bool has_timekeeper;
    bool stopping;
    ORR_ARRAY_OF(daemon__job *) heap;
    size_t job_count; // the heap has room for all, running or not
    size_t running_count;
    uint64_t last_start_ns; // of any job's run
    ORR_ARRAY_OF(pthread_t) threads;
    size_t max_thread_count;
    sigset_t blocked_signals; // by each worker, whichever thread starts it
};

uint64_t daemon__now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static void put(daemon__pool *pool, size_t place, daemon__job *job) {
    pool->heap.items[place] = job;
    job->place = place;
}

// Moves the job up or down from this place to where it belongs.
static void settle(daemon__pool *pool, size_t place, daemon__job *job) {
    daemon__job **heap = pool->heap.items;
    for (; place > 0 && heap[(place - 1) / 2]->due_ns > job->due_ns; place = (place - 1) / 2) {
        put(pool, place, heap[(place - 1) / 2]);
    }
    for (size_t child; (child = 2 * place + 1) < pool->heap.count; place = child) {
        child += child + 1 < pool->heap.count && heap[child + 1]->due_ns < heap[child]->due_ns;
        if (heap[child]->due_ns >= job->due_ns) {
            break;
        }
        put(pool, place, heap[child]);
    }
    put(pool, place, job);
}

static void take_out(daemon__pool *pool, daemon__job *job) {
    daemon__job *last = pool->heap.items[--pool->heap.count];
    if (last != job) {
        settle(pool, job->place, last);
    }
}

static void call_for(daemon__pool *pool, const daemon__job *job) {
    if (job->place == 0) {
        pthread_cond_signal(pool->has_timekeeper ? &pool->first_changed : &pool->needed);
    }
}

static void run_first(daemon__pool *pool, uint64_t now_ns) {
    daemon__job *job = pool->heap.items[0];
    take_out(pool, job);
    job->running = true;
    job->woken = false;
    pool->running_count++;
    pool->last_start_ns = now_ns;
    if (pool->heap.count > 0 && !pool->has_timekeeper) {
        pthread_cond_signal(&pool->needed);
    }
    pthread_mutex_unlock(&pool->lock);
    uint64_t due_ns = job->run(job->context, now_ns);
    now_ns = daemon__now_ns();
    pthread_mutex_lock(&pool->lock);
    job->running = false;
    pool->running_count--;
    if (job->retired) {
        pthread_mutex_unlock(&pool->lock);
        job->destroy(job->context);
        pthread_mutex_lock(&pool->lock);
        return;
    }
    job->due_ns = job->woken ? now_ns : ORR_MAX(due_ns, now_ns);
    settle(pool, pool->heap.count++, job);
    if (pool->has_timekeeper) {
        call_for(pool, job);
    }
}

static void keep_time(daemon__pool *pool, uint64_t due_ns) {
    struct timespec due = {(time_t)(due_ns / NS_PER_SECOND), (long)(due_ns % NS_PER_SECOND)};
    pool->has_timekeeper = true;
    pthread_cond_clockwait(&pool->first_changed, &pool->lock, CLOCK_MONOTONIC, &due);
    pool->has_timekeeper = false;
}

static void *work(void *context) {
    daemon__pool *pool = context;
    char signal_stack[SIGNAL_STACK_BYTES]; // so that a job's stack overflow can be handled
    stack_t old_stack;
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, &old_stack);
    pthread_mutex_lock(&pool->lock);
    while (!pool->stopping) {
        uint64_t due_ns = pool->heap.count ? pool->heap.items[0]->due_ns : UINT64_MAX;
        uint64_t now_ns = daemon__now_ns();
        if (due_ns <= now_ns) {
            run_first(pool, now_ns);
        } else if (due_ns != UINT64_MAX && !pool->has_timekeeper) {
            keep_time(pool, due_ns);
        } else {
            pthread_cond_wait(&pool->needed, &pool->lock);
        }
    }
    pthread_mutex_unlock(&pool->lock);
    sigaltstack(&old_stack, NULL);
    return NULL;
}

static bool start_worker(daemon__pool *pool) {
    sigset_t own_signals;
    pthread_sigmask(SIG_SETMASK, &pool->blocked_signals, &own_signals);
    bool started = pthread_create(&pool->threads.items[pool->threads.count], NULL, work, pool) == 0;
    pthread_sigmask(SIG_SETMASK, &own_signals, NULL);
    pool->threads.count += started;
    return started;
}

// One that cannot start is tried again at the next call.
void daemon__unblock_pool(daemon__pool *pool) {
    pthread_mutex_lock(&pool->lock);
    uint64_t now_ns = daemon__now_ns();
    bool is_blocked = pool->running_count == pool->threads.count && pool->heap.count > 0 &&
                      pool->heap.items[0]->due_ns <= now_ns &&
                      now_ns >= pool->last_start_ns + BLOCKED_NS;
    if (is_blocked && pool->threads.count < pool->max_thread_count) {
        start_worker(pool);
    }
    pthread_mutex_unlock(&pool->lock);
}

daemon__pool *daemon__start_pool(uint32_t thread_count, orr_error *error) {
    daemon__pool *pool = malloc(sizeof *pool);
    if (pool) {
        *pool = (daemon__pool){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                               PTHREAD_COND_INITIALIZER};
        pool->max_thread_count = (size_t)thread_count + MAX_EXTRA_WORKERS;
        pthread_sigmask(SIG_BLOCK, NULL, &pool->blocked_signals);
    }
    bool started = pool && ORR_RESERVE(NULL, &pool->threads, pool->max_thread_count);
    for (uint32_t i = 0; started && i < thread_count; i++) {
        started = start_worker(pool);
    }
    if (!started) {
        orr_set_error(error, ORR_NO_MEMORY, "cannot start %u worker threads", thread_count);
        daemon__stop_workers(pool);
        daemon__destroy_pool(pool);
        return NULL;
    }
    return pool;
}

void daemon__stop_workers(daemon__pool *pool) {
    if (!pool) {
        return;
    }
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->first_changed);
    pthread_cond_broadcast(&pool->needed);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < pool->threads.count; i++) {
        pthread_join(pool->threads.items[i], NULL);
    }
}

void daemon__destroy_pool(daemon__pool *pool) {
    if (pool) {
        ORR_FREE_ARRAY(NULL, &pool->threads);
        ORR_FREE_ARRAY(NULL, &pool->heap);
        free(pool);
    }
}

bool daemon__add_job(daemon__pool *pool, daemon__job *job) {
    pthread_mutex_lock(&pool->lock);
    bool added = ORR_RESERVE(NULL, &pool->heap, pool->job_count + 1);
    if (added) {
        pool->job_count++;
        job->due_ns = daemon__now_ns();
        settle(pool, pool->heap.count++, job);
        call_for(pool, job);
    }
    pthread_mutex_unlock(&pool->lock);
    return added;
}

void daemon__wake_job(daemon__pool *pool, daemon__job *job) {
    uint64_t now_ns = daemon__now_ns();
    pthread_mutex_lock(&pool->lock);
    job->woken = true;
    if (!job->running && job->due_ns > now_ns) {
        job->due_ns = now_ns;
        settle(pool, job->place, job);
        call_for(pool, job);
    }
    pthread_mutex_unlock(&pool->lock);
}

void daemon__retire_job(daemon__pool *pool, daemon__job *job) {
    pthread_mutex_lock(&pool->lock);
    bool idle = !job->running;
    job->retired = true;
    pool->job_count--;
    if (idle) {
        take_out(pool, job);
    }
    pthread_mutex_unlock(&pool->lock);
    if (idle) {
        job->destroy(job->context);
    }
}

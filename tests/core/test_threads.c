// The ready-made executor.
#include <orrery/threads.h>

#include <criterion/criterion.h>

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>

TestSuite(threads, .timeout = 300);

static void meet(void *barrier) {
    pthread_barrier_wait(barrier);
}

Test(threads, every_helper_that_is_asked_for_comes) {
    orr_threads *threads = orr_create_threads(4, &(orr_error){0});
    orr_executor executor = orr_threads_executor(threads);
    cr_assert_eq(executor.thread_count, 4);
    for (uint32_t round = 0; round < 30; round++) {
        pthread_barrier_t barrier;
        pthread_barrier_init(&barrier, NULL, round % 4 + 1);
        executor.run(executor.context, round % 4, meet, &barrier);
        pthread_barrier_destroy(&barrier);
    }
    orr_destroy_threads(threads);
}

typedef struct {
    orr_executor executor;
    sem_t entered;
    sem_t released;
} stuck_world;

static void get_stuck(void *job) {
    stuck_world *stuck = job;
    sem_post(&stuck->entered);
    sem_wait(&stuck->released);
}

static void *tick_stuck_world(void *context) {
    stuck_world *stuck = context;
    stuck->executor.run(stuck->executor.context, 1, get_stuck, stuck);
    return NULL;
}

static void count_call(void *calls) {
    ++*(atomic_int *)calls;
}

Test(threads, a_world_does_not_wait_for_helpers_that_another_holds) {
    orr_threads *threads = orr_create_threads(2, &(orr_error){0});
    stuck_world stuck = {orr_threads_executor(threads)};
    sem_init(&stuck.entered, 0, 0);
    sem_init(&stuck.released, 0, 0);
    pthread_t ticker;
    cr_assert_eq(pthread_create(&ticker, NULL, tick_stuck_world, &stuck), 0);
    sem_wait(&stuck.entered);
    sem_wait(&stuck.entered);

    atomic_int calls = 0;
    stuck.executor.run(stuck.executor.context, 1, count_call, &calls);

    sem_post(&stuck.released);
    sem_post(&stuck.released);
    pthread_join(ticker, NULL);
    orr_destroy_threads(threads);
    cr_assert_eq(calls, 1);
}

Test(threads, too_many_are_refused) {
    orr_error error;
    cr_assert_null(orr_create_threads(ORR_MAX_THREADS + 1, &error));
    cr_assert_not_null(strstr(error.message, "at most 64 threads"));
}

// The fan-out alone, with no host.
#include "field.h"

#include <orrery/threads.h>
#include <support/work.h>

#include <pthread.h>

enum {
    SUBSCRIBER_COUNT = 24,
    PLAYER_COUNT = 20,
    THING_COUNT = 300,
    FRAME_COUNT = 60,
};

typedef struct {
    rig *test;
    field_parts parts;
    orr_clock clock;
    orr_fanout *fanout;
    orr_subscriber subscribers[SUBSCRIBER_COUNT];
    orr_entity things[THING_COUNT];
    uint64_t seed;
} sender;

static void subscribe_all(sender *run) {
    for (uint32_t i = 0; i < SUBSCRIBER_COUNT; i++) {
        orr_role other_role = i < SUBSCRIBER_COUNT - 2 ? ORR_SPECTATOR : ORR_ADMIN;
        run->subscribers[i] = (orr_subscriber){
            i < PLAYER_COUNT ? ORR_PLAYER : other_role, i % 2 ? ORR_PACKED : ORR_PLAIN,
            i < PLAYER_COUNT ? i + 1 : 0, i / 2 & ORR_ALL_FEATURES};
        cr_assert(orr_subscribe(run->fanout, &run->subscribers[i]));
        orr_request_snapshot(&run->subscribers[i], false);
    }
}

// A third of the players get a window, a third a mask, and the rest see everything.
static void start_sender(sender *run) {
    *run = (sender){.seed = 1};
    rig *test = run->test = create_field((orr_host_limits){0}, &run->parts);
    orr_destroy_host(test->host);
    test->host = NULL;
    run->fanout = orr_create_fanout(
        &(orr_fanout_desc){&run->clock, 1 << 20, .members_per_thread = 1},
        (orr_fanout_source){orr_live_scene(test->live), test->sim, orr_live_mirror(test->live)});
    for (uint32_t i = 0; i < THING_COUNT; i++) {
        run->things[i] = spawn_at(test, &run->parts, (float)(i % 20), (float)(i % 17));
    }
    orr_live_begin_tick(test->live);
    for (uint32_t id = 1; id <= PLAYER_COUNT; id++) {
        orr_buffer result = {0};
        cr_assert(
            orr_live_apply(test->live, &(orr_input){ORR_INPUT_JOIN, id}, &result, &(orr_error){0}));
        orr_buffer_free(&result);
    }
    orr_live_finish_tick(test->live);
    for (uint32_t id = 1; id <= PLAYER_COUNT; id++) {
        orr_entity player = orr_player_of(test->sim, id);
        if (id % 3 == 0) {
            cr_assert(orr_add_view(test->sim, &(orr_view_desc){player, run->things[id], 5, 1}));
        } else if (id % 3 == 1) {
            cr_assert_eq(orr_set_hidden(test->sim, player, run->things[id], true), ORR_OK);
        }
    }
    subscribe_all(run);
}

static void stir_and_capture(sender *run) {
    orr_world *world = run->test->world;
    orr_live_begin_tick(run->test->live);
    for (uint32_t n = 0; n < 30; n++) {
        orr_entity thing = run->things[pick(&run->seed, THING_COUNT)];
        uint32_t id = pick(&run->seed, PLAYER_COUNT) + 1;
        place at = {(float)pick(&run->seed, 20)};
        at.y = (float)pick(&run->seed, 20);
        orr_set(world, thing, run->parts.position, &at);
        if (n % 10 == 0) {
            orr_set(world, thing, ORR_OWNER, &id);
            orr_set(world, thing, run->parts.wallet, &n);
            orr_emit(world, &(orr_event){run->parts.bang, &n, n ? 0 : id, thing});
            run->subscribers[id - 1].input += id % 2;
        }
    }
    orr_live_finish_tick(run->test->live);
    orr_address_events(run->fanout);
    cr_assert(orr_live_publish(run->test->live));
}

static void stop_sender(sender *run) {
    for (size_t i = 0; i < SUBSCRIBER_COUNT; i++) {
        orr_unsubscribe(&run->subscribers[i]);
        ORR_FREE_ARRAY(NULL, &run->subscribers[i].outbox.buffers);
    }
    orr_destroy_fanout(run->fanout);
    destroy_rig(run->test);
}

typedef struct {
    sender *run;
    size_t first;
} half;

// It goes backwards, with a new scratch for each subscriber.
static void *encode_half(void *context) {
    const half *job = context;
    for (size_t i = job->first + SUBSCRIBER_COUNT / 2; i-- > job->first;) {
        orr_send_scratch *scratch = orr_create_send_scratch();
        orr_encode_send(job->run->fanout, &job->run->subscribers[i], scratch);
        orr_destroy_send_scratch(scratch);
    }
    return NULL;
}

static void send_on_two_threads(sender *run) {
    half first = {run, 0};
    pthread_t thread;
    orr_prepare_send(run->fanout);
    cr_assert_eq(pthread_create(&thread, NULL, encode_half, &first), 0);
    encode_half(&(half){run, SUBSCRIBER_COUNT / 2});
    pthread_join(thread, NULL);
    orr_deliver_send(run->fanout);
}

static void take_same_bytes(orr_subscriber_outbox *one, orr_subscriber_outbox *other) {
    cr_assert(!one->failed && !other->failed && one->buffers.count > 0);
    cr_assert_eq(one->buffers.count, other->buffers.count);
    for (size_t i = 0; i < one->buffers.count; i++) {
        const orr_shared *a = one->buffers.items[i];
        const orr_shared *b = other->buffers.items[i];
        CHECK(a->size == b->size && memcmp(a->data, b->data, a->size) == 0, "the bytes differ");
    }
    orr_release_buffers(&one->buffers);
    orr_release_buffers(&other->buffers);
}

Test(fanout, the_bytes_do_not_depend_on_the_order_the_scratch_or_the_thread) {
    sender in_order;
    sender apart;
    start_sender(&in_order);
    start_sender(&apart);
    for (int frame = 0; frame < FRAME_COUNT; frame++) {
        stir_and_capture(&in_order);
        stir_and_capture(&apart);
        orr_send_state(in_order.fanout);
        send_on_two_threads(&apart);
        for (size_t i = 0; i < SUBSCRIBER_COUNT; i++) {
            take_same_bytes(&in_order.subscribers[i].outbox, &apart.subscribers[i].outbox);
        }
    }
    cr_assert(apart.subscribers[0].view.mask && apart.subscribers[2].view.window);
    stop_sender(&in_order);
    stop_sender(&apart);
}

typedef struct {
    orr_threads *threads;
    int run_count;
} counted_threads;

static void count_and_run(void *context, uint32_t helper_count, void (*work)(void *job),
                          void *job) {
    counted_threads *counted = context;
    counted->run_count++;
    orr_threads_executor(counted->threads).run(counted->threads, helper_count, work, job);
}

Test(fanout, a_send_on_the_worlds_threads_has_the_same_bytes) {
    sender alone;
    sender helped;
    start_sender(&alone);
    start_sender(&helped);
    counted_threads counted = {orr_create_threads(3, &(orr_error){0})};
    orr_set_executor(helped.test->world, (orr_executor){count_and_run, &counted, 3});
    for (int frame = 0; frame < FRAME_COUNT; frame++) {
        stir_and_capture(&alone);
        stir_and_capture(&helped);
        orr_send_state(alone.fanout);
        orr_send_state(helped.fanout);
        for (size_t i = 0; i < SUBSCRIBER_COUNT; i++) {
            take_same_bytes(&alone.subscribers[i].outbox, &helped.subscribers[i].outbox);
        }
    }
    cr_assert_eq(counted.run_count, FRAME_COUNT - 1); // The first frame is a snapshot.
    stop_sender(&alone);
    stop_sender(&helped);
    orr_destroy_threads(counted.threads);
}

// Both players see everything, and in this game no feature changes the public part. The first frame
// is a snapshot, which private components keep them from sharing.
Test(fanout, a_player_with_exact_values_still_shares_the_public_part) {
    sender run;
    start_sender(&run);
    orr_subscriber *pair[] = {&run.subscribers[1], &run.subscribers[7]};
    pair[0]->features = ORR_FEATURE_EXACT;
    pair[1]->features = ORR_ALL_FEATURES;
    for (int frame = 0; frame < 3; frame++) {
        orr_live_begin_tick(run.test->live);
        for (size_t i = 0; i < 2; i++) {
            orr_set(run.test->world, run.things[i], ORR_OWNER, &pair[i]->client);
            orr_set(run.test->world, run.things[i], run.parts.position,
                    &(place){(float)frame + 0.1F});
        }
        orr_live_finish_tick(run.test->live);
        cr_assert(orr_live_publish(run.test->live));
        orr_send_state(run.fanout);
        const orr_buffers *one = &pair[0]->outbox.buffers;
        const orr_buffers *other = &pair[1]->outbox.buffers;
        cr_assert(one->count == 2 && other->count == 2);
        cr_assert(frame == 0 || one->items[0] == other->items[0]);
        for (size_t i = 0; i < SUBSCRIBER_COUNT; i++) {
            orr_release_buffers(&run.subscribers[i].outbox.buffers);
        }
    }
    stop_sender(&run);
}

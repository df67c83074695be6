#include "fixture.h"

#include <support/engine.h>

#include <inttypes.h>

static orr_signal Hit;

static bool note_hit(orr_world *from, const orr_event *event, void *context) {
    note("%s%d@%" PRIu64, (const char *)context, number_at(event->args), orr_current_tick(from));
    return number_at(event->args) >= 0;
}

static void declare(void) {
    set_up();
    Hit = orr_define_signal(world, &(orr_signal_desc){.name = "Hit", .fields = NUMBER});
    cr_assert(orr_add_receiver(world, Hit, note_hit, "a"));
}

TestSuite(signals, .init = declare, .fini = tear_down);

#define HIT(number) (&(orr_event){Hit, &(int32_t){number}})

static void watch(const orr_event *event, void *context) {
    (void)context;
    note("sent%d:%u:%" PRIu64, number_at(event->args), event->client, event->about);
}

Test(signals, receivers_go_in_order_until_one_stops_the_event) {
    orr_receiver second = orr_add_receiver(world, Hit, note_hit, "b");
    orr_watch_events(world, watch, NULL);
    OK(orr_emit(world, HIT(1)));
    OK(orr_emit(world, HIT(-1)));
    NOTED("a1@0 b1@0 sent1:0:0 a-1@0");
    OK(orr_queue_event(world, HIT(-2)));
    orr_remove_receiver(world, second);
    OK(orr_queue_event(world, &(orr_event){Hit, .client = 7, .about = 9}));
    NOTED("");
    OK(orr_tick(world));
    NOTED("a-2@1 a0@1 sent0:7:9");
}

Test(signals, a_local_one_reaches_no_client) {
    orr_signal local = orr_define_signal(world, &(orr_signal_desc){"Local", NUMBER, .local = true});
    orr_add_receiver(world, local, note_hit, "local");
    orr_watch_events(world, watch, NULL);
    OK(orr_emit(world, &(orr_event){local}));
    NOTED("local0@0");
}

static void queue_one(orr_chunk *chunk) {
    note("system");
    orr_queue_event(chunk->world, HIT(5));
}

Test(signals, what_a_system_queues_arrives_in_the_same_tick) {
    OK(orr_add_system(world, &(orr_system_desc){.name = "sender", .run = queue_one}));
    orr_start_timer(world, HIT(1), 1);
    OK(orr_tick(world));
    NOTED("a1@1 system a5@1");
}

static bool echo(orr_world *from, const orr_event *event, void *context) {
    (context ? orr_emit : orr_queue_event)(from, event);
    return true;
}

Test(signals, a_receiver_that_queues_its_own_signal_does_not_hold_up_the_tick) {
    orr_add_receiver(world, Hit, echo, NULL);
    OK(orr_queue_event(world, HIT(1)));
    OK(orr_tick(world));
    NOTED("a1@1 a1@1");
}

Test(signals, a_receiver_that_emits_its_own_signal_is_stopped) {
    orr_add_receiver(world, Hit, echo, "at once");
    OK(orr_emit(world, HIT(1)));
    FAILED(ORR_MISUSE, "64 deep");
}

static bool misbehave(orr_world *from, const orr_event *event, void *context) {
    (void)event;
    FAILS(orr_sync(from), ORR_MISUSE, "receiver");
    orr_remove_receiver(from, *(orr_receiver *)context);
    orr_set_name(from, orr_spawn(from), "twin");
    orr_set_name(from, orr_spawn(from), "twin");
    return true;
}

Test(signals, a_timer_fires_once_even_if_its_receivers_round_is_refused) {
    static orr_receiver self;
    self = orr_add_receiver(world, Hit, misbehave, &self);
    orr_start_timer(world, HIT(1), 1);
    orr_start_timer(world, HIT(2), 1);
    FAILS(orr_tick(world), ORR_BAD_ARGS, "twin");
    OK(orr_tick(world));
    NOTED("a1@1 a2@1");
    cr_assert_eq(orr_count_world(world).entities, 0);
}

Test(signals, timers_fire_by_tick_then_in_order_of_starting_unless_cancelled) {
    orr_entity ids[4];
    OK(orr_spawn_many(world, 4, NULL, ids));
    for (int i = 0; i < 4; i++) {
        OK(orr_destroy(world, ids[i])); // so that the timers get falling ids
    }
    SYNC();
    orr_entity late = orr_start_timer(world, HIT(1), 3);
    orr_entity cancelled = orr_start_timer(world, HIT(2), 2);
    orr_start_timer(world, HIT(3), 2);
    orr_start_timer(world, HIT(4), 2);
    orr_start_timer(world, HIT(5), UINT64_MAX);
    OK(orr_tick(world));
    cr_assert_eq(orr_ticks_left(world, late), 2);
    OK(orr_cancel_timer(world, cancelled));
    for (int i = 0; i < 4; i++) {
        OK(orr_tick(world));
    }
    NOTED("a3@2 a4@2 a1@3");
    OK(orr_cancel_timer(world, late));
}

Test(signals, a_rollback_takes_back_timers_and_cancellations) {
    orr_entity timer = orr_start_timer(world, HIT(1), 1);
    SYNC();
    uint64_t before = orr_hash(world);
    OK(orr_begin(world));
    OK(orr_cancel_timer(world, timer));
    OK(orr_emit(world, HIT(2)));
    OK(orr_queue_event(world, HIT(3)));
    orr_rollback(world);
    cr_assert_eq(orr_hash(world), before);
    OK(orr_tick(world));
    NOTED("a1@1");
}

Test(signals, what_a_command_sends_is_watched_in_the_same_tick) {
    orr_watch_events(world, watch, NULL);
    OK(orr_begin_tick(world));
    OK(orr_begin(world));
    OK(orr_queue_event(world, HIT(1)));
    OK(orr_emit(world, HIT(2)));
    NOTED("");
    OK(orr_commit(world));
    OK(orr_finish_tick(world));
    NOTED("a2@1 sent2:0:0 a1@1 sent1:0:0");
}

Test(signals, clearing_the_world_cancels_its_timers) {
    orr_start_timer(world, HIT(1), 1);
    SYNC();
    orr_start_timer(world, HIT(2), 1);
    OK(orr_clear(world));
    OK(orr_tick(world));
    NOTED("");
}

Test(signals, misuse_is_named) {
    FAILS(orr_queue_event(world, &(orr_event){A}), ORR_BAD_ARGS, "\"A\" is not a signal");
    cr_assert_eq(orr_add_receiver(world, 999, note_hit, NULL), 0);
    FAILED(ORR_BAD_ARGS, "999 is not a signal");
    FAILS(orr_cancel_timer(world, spawn()), ORR_BAD_ARGS, "not a timer");
}

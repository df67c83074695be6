// Players behind a network that takes 150 ms ± 30 ms each way, and keeps the order, as TCP does.
// Each has a clock of its own, sends an input a tick, and shoots at where it draws the target.
#include "range.h"

#include <math.h>

#define TICK_MS (1000.0 / 30)

enum {
    PLAYERS = 8,
    TICKS = 1800,
    SETTLING_TICKS = 30,
    DRAWING_DELAY_MS = 215, // the slowest way down, and the tick that it interpolates towards
};

typedef struct {
    double arrival_ms;
    range_input input;
    double seen_tick;
} sent_input;

typedef struct {
    client *user;
    double next_send_ms;
    double interval_ms;
    sent_input sent[TICKS + 100];
    uint64_t sent_count;
    uint64_t delivered_count;
    double state_arrival_ms[TICKS + 1];
    orr_point target[TICKS + 1];
    uint32_t good_count; // of ticks
} player;

static unsigned short generator[3];

static double between(double low, double high) {
    return low + erand48(generator) * (high - low);
}

static double arrival_after(double previous_ms, double now_ms) {
    return fmax(previous_ms, now_ms + between(120, 180));
}

static void take_turn(player *one, double now_ms) {
    sent_input *next = &one->sent[one->sent_count++];
    double drawn = (now_ms - DRAWING_DELAY_MS) / TICK_MS;
    if (drawn > SETTLING_TICKS && one->sent_count % 10 == 0) {
        size_t earlier = (size_t)drawn;
        CHECK(one->state_arrival_ms[earlier + 1] <= now_ms, "it drew a state that had not come");
        const orr_point *from = &one->target[earlier];
        double share = drawn - (double)earlier;
        next->input =
            (range_input){(float)(from[0].x + (from[1].x - from[0].x) * share),
                          (float)(from[0].y + (from[1].y - from[0].y) * share), .shoot = true};
        next->seen_tick = drawn;
    }
    next->arrival_ms = arrival_after(one->sent_count > 1 ? next[-1].arrival_ms : 0, now_ms);
}

static void send_until(player *one, double now_ms) {
    while (one->next_send_ms <= now_ms) {
        take_turn(one, one->next_send_ms);
        one->next_send_ms += one->interval_ms;
    }
    while (one->delivered_count < one->sent_count &&
           one->sent[one->delivered_count].arrival_ms <= now_ms) {
        const sent_input *next = &one->sent[one->delivered_count++];
        send_input(one->user, one->delivered_count, next->input, next->seen_tick);
    }
}

// The input that a tick consumes counts among those buffered.
static void run_tick(rig *test, player *players, uint64_t tick) {
    double now_ms = (double)tick * TICK_MS;
    uint64_t applied[PLAYERS];
    for (size_t i = 0; i < PLAYERS; i++) {
        send_until(&players[i], now_ms);
        applied[i] = players[i].user->applied_input;
    }
    run_ticks(test, 1);
    for (size_t i = 0; i < PLAYERS; i++) {
        player *one = &players[i];
        one->good_count += tick > SETTLING_TICKS && one->user->applied_input > applied[i] &&
                           one->delivered_count - applied[i] <= 3;
        one->target[tick] = replicated_target(one->user);
        one->state_arrival_ms[tick] = arrival_after(one->state_arrival_ms[tick - 1], now_ms);
    }
}

static uint32_t count_shots(const player *one) {
    uint32_t count = 0;
    for (uint64_t i = 0; i < one->user->applied_input; i++) {
        count += one->sent[i].input.shoot;
    }
    return count;
}

static void play(unsigned short seed) {
    generator[0] = generator[1] = generator[2] = seed;
    rig *test = create_rig(&(orr_sim_desc){&range_game}, (orr_host_limits){0});
    player *players = calloc(PLAYERS, sizeof *players);
    for (size_t i = 0; i < PLAYERS; i++) {
        players[i].user = add_client(test, (client){.encoding = ORR_PACKED});
        players[i].next_send_ms = between(0, TICK_MS);
        players[i].interval_ms = TICK_MS * between(0.9999, 1.0001);
    }
    for (uint64_t tick = 1; tick <= TICKS; tick++) {
        run_tick(test, players, tick);
    }
    for (size_t i = 0; i < PLAYERS; i++) {
        double share = players[i].good_count / (double)(TICKS - SETTLING_TICKS);
        range_tally tally = tally_of(players[i].user);
        cr_log_info("seed %d: %.2f%% good ticks; %u of %u shots hit, %u with no compensation", seed,
                    100 * share, tally.hits, tally.shots, tally.plain_hits);
        cr_assert_geq(share, 0.99, "seed %d: %g", seed, share);
        // A miss repeats a shot with its old aim, which is one more shot and no more hits.
        cr_assert_geq(tally.hits, (TICKS - 2 * SETTLING_TICKS) / 10);
        cr_assert_eq(tally.hits, count_shots(&players[i]), "seed %d", seed);
        cr_assert_eq(tally.plain_hits, 0);
    }
    free(players);
    destroy_rig(test);
}

Test(fair_play, inputs_are_fresh_and_shots_hit_what_was_drawn) {
    for (unsigned short seed = 1; seed <= 3; seed++) {
        play(seed);
    }
}

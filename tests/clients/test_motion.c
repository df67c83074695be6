#include "server.h"
#include "server_clock.h"
#include "trails.h"

#include <math.h>

TestSuite(motion, .fini = clean_up, .timeout = 300);

// The clock, on a made-up network

typedef struct {
    double late_share; // of frames at which the next state had not come
    double slowest;    // the pace of drawn time otherwise, where 1 is the server's
    double fastest;
    double worst_estimate; // in ticks
    double mean_lag_s;     // of drawn time behind the server's
} viewing;

// A minute at 30 Hz and 120 frames a second, of which the first three seconds are not judged.
static viewing view(double delay_s, double jitter_s, unsigned ticks_per_state) {
    client__server_clock clock = {0};
    client__restart_clock(&clock, 30, 0);
    client__note_round_trip(&clock, 2 * delay_s);
    viewing seen = {.slowest = INFINITY};
    unsigned seed = 1;
    uint64_t next_tick = 300;
    double arrives_s = 10 + delay_s;
    double before = 0;
    for (int frame = 10 * 120; frame < 70 * 120; frame++) {
        double now_s = frame / 120.0;
        while (arrives_s <= now_s) {
            client__note_tick(&clock, next_tick, now_s);
            next_tick += ticks_per_state;
            double jitter = jitter_s * (2.0 * rand_r(&seed) / RAND_MAX - 1);
            arrives_s = (double)next_tick / 30 + delay_s + jitter;
        }
        double drawn = client__advance_drawn_tick(&clock, now_s);
        bool is_late = drawn == (double)clock.tick;
        if (frame >= 13 * 120) {
            double pace = (drawn - before) * 4;
            double error_ticks = fabs(client__estimate_tick(&clock, now_s) - now_s * 30);
            seen.late_share += is_late / (57.0 * 120);
            seen.mean_lag_s += (now_s - drawn / 30) / (57.0 * 120);
            seen.slowest = is_late ? seen.slowest : fmin(seen.slowest, pace);
            seen.fastest =
                is_late || before == floor(before) ? seen.fastest : fmax(seen.fastest, pace);
            seen.worst_estimate = fmax(seen.worst_estimate, error_ticks);
        }
        before = drawn;
    }
    return seen;
}

Test(motion, drawn_time_is_even_and_close_behind_under_jitter) {
    for (unsigned gap = 1; gap <= 3; gap += 2) {
        viewing seen = view(0.075, 0.030, gap);
        cr_expect_lt(seen.late_share, 0.01);
        cr_expect(seen.slowest > 0.89 && seen.fastest < 1.11, "%g %g", seen.slowest, seen.fastest);
        cr_expect_lt(seen.worst_estimate, 0.5);
        cr_expect_lt(seen.mean_lag_s, 0.075 + gap / 30.0 + 0.060);
    }
}

Test(motion, a_steady_network_costs_little_more_than_one_state) {
    viewing seen = view(0.010, 0, 1);
    cr_expect_eq(seen.late_share, 0);
    cr_expect_lt(seen.mean_lag_s, 0.010 + 1 / 30.0 + 0.015);
}

Test(motion, the_clock_stops_with_the_world_and_follows_a_seek) {
    client__server_clock clock = {0};
    client__restart_clock(&clock, 30, 0);
    client__note_tick(&clock, 90, 3);
    cr_expect_float_eq(client__estimate_tick(&clock, 3.1), 93, 1e-9);
    client__note_tick(&clock, 90, 5);
    cr_expect_eq(client__estimate_tick(&clock, 5), 90);
    cr_expect_eq(client__advance_drawn_tick(&clock, 5), 90);
    client__note_tick(&clock, 20, 6);
    cr_expect_float_eq(client__advance_drawn_tick(&clock, 6), 19, 0.2);
}

// Trails, on a scripted replica

typedef struct {
    float x;
    double turn;
    uint8_t hp;
} Pose;

static orr_decoder *decoder;
static client__trails trails = {{"Pose", .angle = "turn", .jump = 50}};

static void change(orr_entity entity, uint64_t previous_tick, orr_payload delta) {
    feed(decoder, delta);
    cr_assert(
        client__extend_trail(&trails, orr_decoded_replica(decoder), entity, previous_tick, 0));
}

static Pose pose_at(orr_entity entity, double tick) {
    Pose pose = {.x = -1};
    client__read_trail(&trails, entity, tick, &pose);
    return pose;
}

// clang-format off
Test(motion, a_trail_waits_glides_turns_jumps_and_goes) {
    decoder = orr_create_decoder(NULL);
    feed(decoder, ORR_JSON({"t": "schema", "schema": {"components": {"Pose": {
        "fields": [["x", "f32"], ["turn", "f64"], ["hp", "u8"]]}}}}));
    feed(decoder, ORR_JSON({"t": "snapshot", "tick": 1, "entities": [
        [2, {"Pose": {"x": 0, "turn": 3, "hp": 1}}], [3, {"Pose": {"x": 7, "turn": 0, "hp": 1}}]]}));
    cr_assert(client__restart_trails(&trails, orr_decoded_replica(decoder)));

    change(2, 8, ORR_JSON({"t": "delta", "tick": 10, "set": [[2, {"Pose": {"x": 10, "turn": -3}}]]}));
    cr_expect_eq(pose_at(2, 0).x, 0);
    cr_expect_eq(pose_at(2, 7.5).x, 0);
    cr_expect_eq(pose_at(2, 8.5).x, 2.5);
    cr_expect_float_eq(pose_at(2, 9).turn, M_PI, 1e-9);

    change(2, 10, ORR_JSON({"t": "delta", "tick": 11, "set": [[2, {"Pose": {"x": 100}}]]}));
    cr_expect_eq(pose_at(2, 10.9).x, 10);
    cr_expect_eq(pose_at(2, 11).x, 100);

    change(2, 11, ORR_JSON({"t": "delta", "tick": 11, "set": [[2, {"Pose": {"x": 20}}]]}));
    cr_expect_eq(pose_at(2, 10.5).x, 15, "an edit while paused replaces its tick's sample");

    change(2, 11, ORR_JSON({"t": "delta", "tick": 12, "gone": [2]}));
    cr_expect_eq(pose_at(2, 11).x, -1);
    cr_expect_eq(pose_at(3, 11).x, 7);
    client__free_trails(&trails);
    orr_destroy_decoder(decoder);
}
// clang-format on

// Both, on the real server

enum {
    KEPT_TICKS = 1024,
};

typedef struct {
    float x, y;
} Position;

typedef struct {
    orr_client *client;
    orr_entity entity;
    Position path[KEPT_TICKS];
} witness;

static void note_position(void *context) {
    witness *seen = context;
    orr_replica *replica = orr_client_replica(seen->client);
    orr_replica_get(replica, seen->entity, "Position",
                    &seen->path[orr_replica_tick(replica) % KEPT_TICKS], sizeof(Position));
}

Test(motion, what_is_drawn_lies_between_the_states_that_came) {
    static witness seen;
    orr_client_desc desc = {.token = ADMIN_TOKEN,
                            .interpolate = ORR_INTERPOLATE({"Position"}, {"Absent"}),
                            .on_state = note_position,
                            .context = &seen};
    orr_client *client = seen.client = start_client("tcp", start_server(NULL), desc);
    const orr_client_status *status = orr_client_get_status(client);
    const orr_ack *ack = expect_success(client, orr_client_query(client, "Position", &error));
    cr_assert(orr_as_unsigned(orr_get_item(orr_get_item(ack->result, 0), 0), &seen.entity));
    uint64_t first_tick = status->tick + 1;
    WAIT_UNTIL(client, status->tick > first_tick);
    stall_server(client); // The clock then starts over, a little before what it has drawn.
    for (int between = 0; between < 20;) {
        wait_once(client);
        uint64_t tick = (uint64_t)status->drawn_tick;
        double share = status->drawn_tick - (double)tick;
        cr_assert(tick <= status->tick && status->server_tick >= (double)status->tick);
        if (tick >= first_tick && share > 0) {
            Position drawn;
            float from = seen.path[tick % KEPT_TICKS].x;
            float to = seen.path[(tick + 1) % KEPT_TICKS].x;
            cr_assert(orr_client_get_drawn(client, seen.entity, "Position", &drawn, sizeof drawn));
            cr_assert_float_eq(drawn.x, from + (to - from) * share, 1e-3);
            between += from != to;
        }
    }
    cr_expect_gt(status->round_trip_ms, 0);
}

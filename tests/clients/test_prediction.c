#include "prediction.h"
#include "server.h"

#include <protocol/json.h>

#include <math.h>

TestSuite(prediction, .fini = clean_up, .timeout = 300);

// On a scripted replica, at 10 Hz

static orr_decoder *decoder;
static client__prediction ahead;
static orr_entity predicted;

static void push(void *context, void *const *values, const void *input, double dt) {
    (void)context;
    *(float *)values[0] += (float)(*(const float *)input * dt);
}

static void receive(double at_s, uint64_t applied, orr_payload state) {
    feed(decoder, state);
    client__keep_inputs(&ahead, applied + 1, UINT64_MAX);
    predicted = client__reconcile(&ahead, orr_decoded_replica(decoder), 7, predicted, at_s);
}

static void send_push(double at_s, uint64_t number) {
    orr_buffer args = {0};
    cr_assert(orr_pack_json_text(&args, "{\"push\": 10}", &error));
    cr_assert(client__predict_input(&ahead, number, &args, at_s));
    orr_buffer_free(&args);
}

static float drawn_at(double at_s) {
    float x = NAN;
    cr_assert(client__draw_prediction(&ahead, "Runner", at_s, &x));
    return x;
}

// clang-format off
static void start(void) {
    decoder = orr_create_decoder(NULL);
    feed(decoder, ORR_JSON({"t": "schema", "schema": {"input": {"fields": [["push", "f32"]]}, "components": {
        "Owner": {"fields": [["client", "u32"]]}, "Runner": {"fields": [["x", "f32"]]}}}}));
    orr_prediction_desc desc = {ORR_INTERPOLATE({"Runner", .jump = 50}), push};
    cr_assert(client__init_prediction(&ahead, &desc, &error));
    cr_assert(client__fit_prediction(&ahead, orr_decoded_replica(decoder),
                                     orr_decoded_schema(decoder)->input, &error));
    ahead.tick_s = 0.1;
    receive(0, 0, ORR_JSON({"t": "snapshot", "tick": 1, "entities": [
        [2, {"Runner": {"x": 9}, "Owner": {"client": 8}}], [3, {"Owner": {"client": 7}}],
        [5, {"Runner": {"x": 30}, "Owner": {"client": 7}}],
        [4, {"Runner": {"x": 0}, "Owner": {"client": 7}}]]}));
}

static void stop(void) {
    client__free_prediction(&ahead);
    orr_destroy_decoder(decoder);
}

Test(prediction, an_input_glides_at_once_and_a_state_that_agrees_changes_nothing, .init = start,
     .fini = stop) {
    cr_assert_eq(predicted, 4);
    send_push(1.0, 1);
    cr_expect_float_eq(drawn_at(1.05), 0.5, 1e-5);
    send_push(1.1, 2);
    receive(1.12, 1, ORR_JSON({"t": "delta", "tick": 2, "set": [[4, {"Runner": {"x": 1}}]]}));
    cr_expect_float_eq(drawn_at(1.15), 1.5, 1e-5);
    cr_expect_eq(drawn_at(9), 2);
}

Test(prediction, a_correction_fades_and_a_jump_does_not, .init = start, .fini = stop) {
    send_push(1, 1);
    receive(2, 0, ORR_JSON({"t": "delta", "tick": 2, "set": [[4, {"Runner": {"x": 10}}]]}));
    cr_expect_float_eq(drawn_at(2), 1, 1e-5);
    cr_expect_float_eq(drawn_at(2.1), 11 - 10 / M_E, 1e-4);
    receive(2.1, 1, ORR_JSON({"t": "delta", "tick": 3, "set": [[4, {"Runner": {"x": 12}}]]}));
    cr_expect_float_eq(drawn_at(2.1), 11 - 10 / M_E, 1e-4);
    receive(2.2, 1, ORR_JSON({"t": "delta", "tick": 4, "set": [[4, {"Runner": {"x": 99}}]]}));
    cr_expect_eq(drawn_at(2.2), 99);
}

Test(prediction, another_entity_is_a_fresh_start, .init = start, .fini = stop) {
    send_push(1, 1);
    receive(1.01, 0, ORR_JSON({"t": "delta", "tick": 2, "gone": [4]}));
    cr_expect(predicted == 5 && drawn_at(1.01) == 31);
    receive(1.02, 0, ORR_JSON({"t": "delta", "tick": 3, "gone": [5]}));
    cr_expect_eq(predicted, 0);
}

Test(prediction, only_the_latest_256_inputs_are_run_again, .init = start, .fini = stop) {
    for (uint64_t number = 1; number <= 400; number++) {
        send_push(1, number);
    }
    receive(2, 0, ORR_JSON({"t": "delta", "tick": 2}));
    cr_expect_eq(drawn_at(2), 256);
}
// clang-format on

// On the real server

typedef struct {
    double seen;
    float x;
} Runner;

typedef struct {
    bool fire;
    int16_t gear;
    uint8_t keys[2];
    float push;
} duel_input;

static void run(void *context, void *const *values, const void *input, double dt) {
    (void)context;
    (void)dt;
    ((Runner *)values[0])->x += ((const duel_input *)input)->push;
}

static float drawn_x(const orr_client *client) {
    Runner runner;
    orr_entity own = orr_client_get_status(client)->predicted;
    cr_assert(orr_client_get_drawn(client, own, "Runner", &runner, sizeof runner));
    return runner.x;
}

static float sent_x(const orr_client *client) {
    Runner runner;
    orr_entity own = orr_client_get_status(client)->predicted;
    cr_assert(orr_replica_get(orr_client_replica(client), own, "Runner", &runner, sizeof runner));
    return runner.x;
}

Test(prediction, the_players_entity_moves_before_the_server_has_ticked) {
    int port = start_duel(NULL);
    orr_client *admin = join_as_admin(port);
    orr_client *client =
        join("tcp", port, (orr_client_desc){.predict = {ORR_INTERPOLATE({"Runner"}), run}});
    const orr_client_status *status = orr_client_get_status(client);
    expect_success(admin, orr_client_control(admin, "pause", ORR_NO_PAYLOAD, &error));
    for (int i = 0; i < 2; i++) {
        cr_assert(orr_client_send_input(client, ORR_JSON({"push" : 0.0625}), &error));
    }
    WAIT_UNTIL(client, drawn_x(client) == 0.125F);
    cr_expect_eq(sent_x(client), 0);

    // The server may skip or repeat an input, and the prediction then comes to agree with it.
    expect_success(admin, orr_client_control(admin, "resume", ORR_NO_PAYLOAD, &error));
    WAIT_UNTIL(client, status->applied_input == 2);
    cr_assert(orr_client_set_input(client, ORR_JSON({"push" : 0}), &error));
    WAIT_UNTIL(client, status->applied_input > 2 && drawn_x(client) == sent_x(client));
    cr_expect_gt(sent_x(client), 0);
}

Test(prediction, what_cannot_be_predicted_is_refused_by_name) {
    orr_client_desc desc = {.predict = {ORR_INTERPOLATE({"Name"})}};
    cr_expect(!orr_connect(&desc, &error) && strstr(error.message, "`step`"));
    desc.predict.step = run;
    cr_expect_eq(wait_for_end(start_client("tcp", start_duel(NULL), desc)), ORR_BAD_ARGS);
    cr_expect(strstr(error.message, "Name has a string"), "%s", error.message);
}

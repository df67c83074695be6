#include "support/compare.h"

#include <games/games.h>
#include <sim/sim.h>

#include <math.h>

typedef struct {
    orr_component score;
    orr_signal cheer;
} handles;

typedef enum {
    ACCEPT,
    REJECT,
    MISUSE,
} ending;

static void play(orr_call *call) {
    const handles *game = call->context;
    uint32_t points = (uint32_t)(orr_random(call->world) * 1000);
    orr_entity spawned = orr_spawn_with(call->world, ORR_VALUES({game->score, &points}));
    orr_set(call->world, call->player, game->score, &points);
    orr_add_view(call->sim, &(orr_view_desc){call->player, spawned, 5});
    orr_emit(call->world, &(orr_event){game->cheer});
    orr_reply(call, &points);
    if (*(const uint8_t *)call->args == REJECT) {
        orr_reject(call, "not %s", "now");
    } else if (*(const uint8_t *)call->args == MISUSE) {
        orr_set(call->world, 999, game->score, NULL);
    }
}

static void join(orr_call *call) {
    orr_spawn(call->world);
    orr_remember(call->sim, call->player);
    if (*(const bool *)call->args) {
        orr_reject(call, "no cheats");
    }
}

static void declare(orr_sim *sim) {
    orr_world *world = orr_sim_world(sim);
    handles *game = orr_sim_memory(sim, sizeof *game);
    game->score = orr_define(world, &(orr_component_desc){"Score", ORR_FIELDS({"points", "u32"})});
    game->cheer = orr_define_signal(world, &(orr_signal_desc){"cheer"});
    orr_add_command(sim, &(orr_command_desc){"play", ORR_FIELDS({"ending", "u8"}),
                                             .result = ORR_FIELDS({"points", "u32"}), .run = play,
                                             .context = game});
    orr_set_callbacks(
        sim, &(orr_callbacks){.on_join = join, .join_args = ORR_FIELDS({"cheat", "bool"})});
}

static const orr_game dice = {"dice", "1", declare};
static const uint8_t identity[ORR_IDENTITY_BYTES] = {7};

static orr_sim *start(const orr_game *game, const orr_param *params, size_t count,
                      orr_error *error) {
    orr_sim *sim = orr_create_sim(&(orr_sim_desc){game, {.seed = 1}, params, count}, error);
    cr_assert(!sim || orr_start_sim(sim, error), "%s", error->message);
    return sim;
}

static bool run(orr_sim *sim, uint32_t client, const void *args, orr_error *error) {
    return orr_run_command(sim, orr_sim_commands(sim, &(size_t){0}), client, args, 0,
                           (orr_reply_writer){0}, error);
}

Test(commands, one_that_rejects_or_fails_leaves_no_trace) {
    orr_error error;
    orr_sim *tried = start(&dice, NULL, 0, &error);
    orr_sim *clean = start(&dice, NULL, 0, &error);
    cr_assert(orr_join(tried, 1, NULL, &(bool){false}, &error));
    cr_assert(orr_join(clean, 1, NULL, &(bool){false}, &error));
    uint64_t before = orr_hash(orr_sim_world(tried));

    cr_assert_not(run(tried, 1, &(uint8_t){REJECT}, &error));
    cr_assert(error.code == ORR_REJECTED && strcmp(error.message, "not now") == 0);
    cr_assert_not(run(tried, 1, &(uint8_t){MISUSE}, &error));
    cr_assert(error.code == ORR_REJECTED && !strstr(error.message, "999"), "%s", error.message);
    cr_assert_eq(orr_game_error_count(tried), 1);
    cr_assert_eq(orr_hash(orr_sim_world(tried)), before);

    cr_assert(run(tried, 1, &(uint8_t){ACCEPT}, &error) &&
              run(clean, 1, &(uint8_t){ACCEPT}, &error));
    cr_assert_neq(orr_hash(orr_sim_world(tried)), before);
    cr_assert_eq(orr_hash(orr_sim_world(tried)), orr_hash(orr_sim_world(clean)));
    orr_destroy_sim(tried);
    orr_destroy_sim(clean);
}

Test(players, a_refused_join_leaves_no_trace) {
    orr_error error;
    orr_sim *sim = start(&dice, NULL, 0, &error);
    uint64_t before = orr_hash(orr_sim_world(sim));
    cr_assert_not(orr_join(sim, 1, &(orr_credentials){identity}, &(bool){true}, &error));
    cr_assert_str_eq(error.message, "no cheats");
    cr_assert(orr_hash(orr_sim_world(sim)) == before && !orr_player_of(sim, 1));
    cr_assert_eq(orr_remembered_client(sim, identity), 0);
    orr_destroy_sim(sim);
}

// A search through the ids between them would not end in time.
Test(players, those_present_are_listed_in_order_whatever_came_before, .timeout = 300) {
    orr_error error;
    orr_sim *sim = start(&dice, NULL, 0, &error);
    uint32_t ids[] = {4000000000, 7, 2000000000, 9, 3};
    for (size_t i = 0; i < ORR_COUNT_OF(ids); i++) {
        cr_assert(orr_join(sim, ids[i], &(orr_credentials){identity}, &(bool){false}, &error));
    }
    cr_assert_not(orr_join(sim, 8, NULL, &(bool){true}, &error));
    orr_leave(sim, 7);
    orr_destroy(orr_sim_world(sim), orr_player_of(sim, 9));
    orr_sync(orr_sim_world(sim));
    orr_sim *copy = orr_create_sim(&(orr_sim_desc){&dice}, &error);
    cr_assert(orr_copy_sim(copy, sim, NULL, &error), "%s", error.message);

    uint32_t expected[] = {0, 3, 2000000000, 4000000000, 0};
    for (size_t i = 0; i < 1000; i++) {
        cr_assert_eq(orr_next_present_client(sim, expected[i % 4]), expected[i % 4 + 1]);
        cr_assert_eq(orr_next_present_client(copy, expected[i % 4]), expected[i % 4 + 1]);
    }
    orr_destroy_sim(copy);
    orr_destroy_sim(sim);
}

static bool append(void *buffer, const void *bytes, size_t size) {
    orr_buffer_append(buffer, bytes, size);
    return true;
}

Test(players, only_one_with_an_identity_is_remembered_and_that_survives_a_load) {
    orr_error error;
    orr_sim *sim = start(&dice, NULL, 0, &error);
    cr_assert(orr_join(sim, 1, NULL, &(bool){false}, &error));
    cr_assert(orr_join(sim, 2, &(orr_credentials){identity}, &(bool){false}, &error));
    orr_entity player = orr_player_of(sim, 2);
    orr_leave(sim, 1);
    orr_leave(sim, 2);
    orr_buffer image = {0};
    cr_assert_eq(orr_save(orr_sim_world(sim), append, &image), ORR_OK);
    orr_destroy_sim(sim);

    sim = orr_create_sim(&(orr_sim_desc){&dice}, &error);
    cr_assert(orr_load_sim(sim, image.data, image.size, NULL, &error), "%s", error.message);
    cr_assert(orr_rebuild_sim(sim, true, &error), "%s", error.message);
    cr_assert(orr_remembered_client(sim, identity) == 2 && orr_last_client(sim) == 2);
    cr_assert(orr_player_of(sim, 2) == player && !orr_is_present(sim, 2) && !orr_player_of(sim, 1));
    orr_buffer_free(&image);
    orr_destroy_sim(sim);
}

Test(params, a_wrong_one_is_named_with_what_would_be_right) {
    const char *const cases[][3] = {
        {"entites", "5", "(did you mean \"entities\"?); swarm has entities, size, radius, motion"},
        {"entities", "-1", "a whole number from 0 to 100000000, not \"-1\""},
        {"size", "nan", "a number from 10 to 1000000000"},
        {"motion", "", "one of straight, steering, idle"},
    };
    for (size_t i = 0; i < ORR_COUNT_OF(cases); i++) {
        orr_error error;
        cr_assert_null(start(&orr_swarm, &(orr_param){cases[i][0], cases[i][1]}, 1, &error));
        cr_assert_not_null(strstr(error.message, cases[i][2]), "%s", error.message);
    }
}

static void declare_open_ranges(orr_sim *sim) {
    orr_integer_param(sim, "any", 0, INT64_MIN, INT64_MAX);
    orr_integer_param(sim, "few", 0, INT64_MIN, 3);
    orr_number_param(sim, "many", 1, 0.5, INFINITY);
}

Test(params, an_open_end_of_a_range_is_not_shown) {
    const char *const cases[][3] = {
        {"any", "x", "must be a whole number, not"},
        {"few", "4", "must be a whole number of at most 3, not"},
        {"many", "0", "must be a number of at least 0.5, not"},
    };
    const orr_game game = {"ranges", "1", declare_open_ranges};
    for (size_t i = 0; i < ORR_COUNT_OF(cases); i++) {
        orr_error error;
        cr_assert_null(start(&game, &(orr_param){cases[i][0], cases[i][1]}, 1, &error));
        cr_assert_not_null(strstr(error.message, cases[i][2]), "%s", error.message);
    }
}

static void *count_calls(void *count, void *block, size_t old_size, size_t new_size) {
    (void)old_size;
    ++*(size_t *)count;
    if (new_size == 0) {
        free(block);
        return NULL;
    }
    return realloc(block, new_size);
}

Test(swarm, a_tick_makes_no_call_to_the_allocator_once_warm) {
    const char *const motions[] = {"straight", "steering", "idle"};
    for (size_t i = 0; i < ORR_COUNT_OF(motions); i++) {
        size_t call_count = 0;
        orr_error error;
        orr_sim_desc desc = {&orr_swarm,
                             {.allocator = {count_calls, &call_count}},
                             &(orr_param){"motion", motions[i]},
                             1};
        orr_sim *sim = orr_create_sim(&desc, &error);
        cr_assert(sim && orr_start_sim(sim, &error) && orr_join(sim, 1, NULL, NULL, &error));
        size_t warm_count = 0;
        for (int tick = 0; tick < 60; tick++) {
            warm_count = tick <= 3 ? call_count : warm_count;
            orr_begin_tick(orr_sim_world(sim));
            cr_assert(run(sim, 1, (float[]){(float)tick, 3}, &error));
            orr_finish_tick(orr_sim_world(sim));
        }
        cr_assert(warm_count > 0 && call_count == warm_count);
        orr_destroy_sim(sim);
    }
}

typedef struct {
    float velocity[2];
    uint16_t hp;
} sample;

// The benchmarks' figures mean something only if the game is as busy as it says.
Test(swarm, moves_turns_and_changes_at_the_stated_rates) {
    enum {
        COUNT = 2000,
        TICKS = 120
    };
    orr_error error;
    orr_sim *sim =
        start(&orr_swarm, (orr_param[]){{"entities", "2000"}, {"size", "500"}}, 2, &error);
    orr_world *world = orr_sim_world(sim);
    sample last[COUNT] = {0};
    double turns = 0;
    double hurts = 0;
    double sums[3] = {0};
    for (int tick = 0; tick <= TICKS; tick++, orr_tick(world)) {
        for (orr_entity i = 0; i < COUNT; i++) {
            const float *at = orr_get(world, i + 2, orr_find_component(world, "Position"));
            const float *velocity = orr_get(world, i + 2, orr_find_component(world, "Velocity"));
            const uint16_t *hp = orr_get(world, i + 2, orr_find_component(world, "Health"));
            double speed = hypotf(velocity[0], velocity[1]);
            CHECK(speed > 19.99 && speed < 100.01, "a speed of %g", speed);
            CHECK(fminf(at[0], at[1]) >= 0 && fmaxf(at[0], at[1]) <= 500, "outside the walls");
            turns += tick && fabsf(velocity[0]) != fabsf(last[i].velocity[0]);
            hurts += tick && *hp != last[i].hp;
            sums[0] += velocity[0];
            sums[1] += velocity[1];
            sums[2] += speed;
            last[i] = (sample){{velocity[0], velocity[1]}, *hp};
        }
    }
    cr_assert_float_eq(turns / COUNT / TICKS, 1.0 / 60, 0.001);
    cr_assert_float_eq(hurts / COUNT / TICKS, 1.0 / 100, 0.001);
    cr_assert(fabs(sums[0]) + fabs(sums[1]) < 4.0 * COUNT * TICKS);
    cr_assert_float_eq(sums[2] / COUNT / (TICKS + 1), 60, 1.5);
    orr_destroy_sim(sim);
}

// Translated and interpreted runs have the same hashes, errors, warnings and draws.
// ORRERY_TEST_SEEDS=20000 makes a long run.
#include "random_games.h"
#include "twins.h"

#include <stdio.h>
#include <stdlib.h>

static void play_random_games(uint32_t first, uint32_t count, orr_translating when,
                              game_kind kind) {
    uint64_t translated = 0;
    uint64_t interpreted = 0;
    uint64_t parallel = 0;
    uint64_t line_count = 0;
    for (uint32_t seed = first; seed < first + count; seed++) {
        char *source = make_random_game(seed, kind);
        twins both;
        start_twins_from(&both, source, when);
        tick_twins(&both, 3);
        translated += count_calls(&both, "random").translated;
        interpreted += count_calls(&both, "random").interpreted;
        parallel += count_calls(&both, "random").parallel;
        line_count += both.line_count;
        end_twins(&both);
        free(source);
    }
    cr_log_info("%lu calls were translated and %lu interpreted, with %lu errors and warnings",
                translated, interpreted, line_count);
    cr_assert(translated > interpreted / 2 && interpreted > 0 && line_count > 0);
    cr_assert(parallel > 0 || when != ORR_TRANSLATE_ALWAYS || kind != OF_ALL_KINDS);
}

Test(same_results, in_random_systems) {
    play_random_games(1, seed_count(1200 / SYSTEMS_A_GAME), ORR_TRANSLATE_ALWAYS, OF_ALL_KINDS);
}

Test(same_results, in_random_systems_that_run_in_lanes) {
    play_random_games(2000000, seed_count(200) / 10, ORR_TRANSLATE_ALWAYS, FOR_LANES);
}

Test(same_results, in_random_systems_that_go_back_and_forth_to_the_interpreter) {
    play_random_games(1000000, seed_count(200) / 5, ORR_TRANSLATE_IF_FASTER, OF_ALL_KINDS);
}

// Each of the systems that are named must be translated for all its calls.
static void play_example(const char *name, const char *const *params, int player_count,
                         const char *const *systems) {
    char path[4096];
    snprintf(path, sizeof path, "%s/examples/%s", SOURCE_FOLDER, name);
    twins both;
    start_twins(&both, path, params, ORR_TRANSLATE_ALWAYS);
    for (int i = 0; i < player_count; i++) {
        orr_error error;
        char guest[32];
        snprintf(guest, sizeof guest, "player %d", i);
        cr_assert(orr_rehearse_join(both.interpreted.rehearsal, guest, NULL, &error), "%s: %s",
                  name, error.message);
        cr_assert(orr_rehearse_join(both.translated.rehearsal, guest, NULL, &error));
    }
    tick_twins(&both, player_count ? 120 : 20);
    for (; *systems; systems++) {
        orr_call_counts counts = count_calls(&both, *systems);
        cr_expect(counts.translated > 0 && counts.interpreted == 0, "%s: %s", *systems,
                  counts.remark);
    }
    end_twins(&both);
}

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

Test(same_results, in_the_models) {
    play_example("wolf-sheep", NULL, 0, WORDS("graze", "hunt"));
    play_example("schelling", WORDS("size=24"), 0, WORDS("move", "judge"));
    play_example("network-epidemic", NULL, 0, WORDS("spread"));
    play_example("epidemic", NULL, 0, WORDS(NULL));
}

Test(same_results, in_the_games) {
    play_example("survival", WORDS("monsters=200", "daylight=0", "scatter=true"), 8,
                 WORDS("think", "walk", "sky"));
    play_example("swarm", WORDS("entities=200", "size=100"), 1, WORDS("wander", "move", "hurt"));
    play_example("arena", NULL, 2, WORDS(NULL));
    play_example("flags", NULL, 4, WORDS("\"run", "\"tag", "\"take"));
    play_example("forage", NULL, 2, WORDS("forage"));
}

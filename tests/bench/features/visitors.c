// Saves a world that many players have visited, each under an identity of its own. That many
// connections to a server would take longer than the benchmark that wants the world.
#include <loader/loader.h>
#include <persistence/outputs.h>

#include <err.h>
#include <stdlib.h>
#include <string.h>

static bool visit(orr_sim *sim, uint32_t count, orr_error *error) {
    orr_begin_sim_tick(sim);
    for (uint32_t client = 1; client <= count; client++) {
        uint8_t identity[ORR_IDENTITY_BYTES] = {0};
        memcpy(identity + 1, &client, sizeof client);
        if (!orr_join(sim, client, &(orr_credentials){identity}, orr_join_type(sim)->defaults,
                      error)) {
            return false;
        }
        orr_leave(sim, client);
    }
    orr_finish_sim_tick(sim);
    return true;
}

int main(int argc, char **argv) {
    if (argc != 6) {
        errx(2, "usage: bench_visitors GAME FEATURE SIZE CROWD FILE");
    }
    orr_error error;
    orr_code *code = orr_load_code(argv[1], NULL, (orr_printer){0}, (orr_game_inputs){0}, &error);
    if (!code) {
        errx(1, "%s", error.message);
    }
    orr_param params[] = {{"feature", argv[2]}, {"size", argv[3]}, {"crowd", argv[4]}};
    orr_sim_desc desc = {orr_code_game(code), {.rate_hz = 100}, params, ORR_COUNT_OF(params)};
    orr_sim *sim = orr_create_sim(&desc, &error);
    if (!sim || !orr_start_sim(sim, &error) ||
        !visit(sim, (uint32_t)strtoul(argv[3], NULL, 10), &error)) {
        errx(1, "%s", error.message);
    }
    orr_live *live = orr_create_live(sim, &error);
    if (!live || !orr_save_snapshot(live, argv[5], &error)) {
        errx(1, "%s", error.message);
    }
    orr_destroy_live(live);
    orr_release_code(code);
    return 0;
}

#include <history/salvage.h>
#include <tools/options.h>

#include <stdlib.h>
#include <string.h>

const orr_flag orr_params_flag[] = {
    {"set", "KEY=VALUE", ORR_MEMBER(orr_sim_options, params), "a game parameter; may be repeated"},
    {0},
};

const orr_flag orr_sim_flags[] = {
    {"rate", "HZ", ORR_MEMBER(orr_sim_options, desc.world.rate_hz), "ticks a second", "30", 0.01,
     10000},
    {"seed", "N", ORR_MEMBER(orr_sim_options, desc.world.seed), "of the world's random numbers",
     "1", 0, 0x1p64},
    {.group = orr_params_flag},
    {0},
};

const orr_param *orr_split_params(orr_command_line *line, orr_words words, orr_error *error) {
    orr_param *params = calloc(words.count + 1, sizeof *params);
    bool split = orr_free_with_line(line, params, error);
    for (size_t i = 0; split && i < words.count; i++) {
        size_t size = strcspn(words.items[i], "=");
        char *name = strndup(words.items[i], size);
        params[i] = (orr_param){name, words.items[i] + size + 1};
        split = orr_free_with_line(line, name, error);
    }
    return split ? params : NULL;
}

bool orr_split_sim_params(orr_command_line *line, orr_sim_options *sim, orr_error *error) {
    sim->desc.params = orr_split_params(line, sim->params, error);
    sim->desc.param_count = sim->params.count;
    return sim->desc.params != NULL;
}

const char *orr_chosen_game(const orr_common_options *common) {
    const char *operand = orr_operand(common->line, 0);
    return operand ? operand : common->game;
}

// A server logs what its game prints, since that may be a client's text.
orr_code *orr_load_game(const orr_common_options *common, const char *name, orr_error *error) {
    const char *fallback = common->own_game ? common->own_game->name : "swarm";
    bool logged = common->is_server || common->log == ORR_JSON_LOG;
    orr_printer printer = {logged ? orr_log_print : NULL, (void *)&common->log,
                           logged ? orr_log_warning : NULL};
    orr_game_inputs inputs = {common->inputs.items, common->inputs.count};
    orr_code *code =
        orr_load_code(name ? name : fallback, common->own_game, printer, inputs, error);
    if (code && common->interpret) {
        orr_interpret_code(code);
    }
    return code;
}

void orr_warn_of_unread_inputs(const orr_common_options *common, const orr_code *code) {
    for (size_t i = 0; i < common->inputs.count; i++) {
        if (!orr_has_read_input(code, i)) {
            orr_log_line(common->log, "warning",
                         "--input %s: the game has read no file of that name",
                         common->inputs.items[i]);
        }
    }
}

bool orr_load_game_for(const orr_common_options *common, const char *path, const char *wanted,
                       const char *name, orr_code **code, orr_error *error) {
    *code = NULL;
    if (!name && !orr_find_built_in(wanted, common->own_game)) {
        return true;
    }
    *code = orr_load_game(common, name ? name : wanted, error);
    if (!*code || strcmp(orr_code_game(*code)->name, wanted) == 0 ||
        strcmp(wanted, ORR_UNKNOWN_GAME) == 0) {
        return *code != NULL;
    }
    orr_set_error(error, ORR_MISUSE, "%.200s: it holds a world of the game %s, not %s", path,
                  wanted, orr_code_game(*code)->name);
    // A script is named after its file or folder, so a copy of the same game has another name.
    if (orr_code_script(*code) && !orr_find_built_in(wanted, common->own_game)) {
        orr_log_line(common->log, "warning", "%s; they are taken for the same", error->message);
        return true;
    }
    orr_release_code(*code);
    *code = NULL;
    return false;
}

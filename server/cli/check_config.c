// `orrery serve --check-config`. It opens no port and locks no folder, so it can run beside the
// server whose settings it checks.
#include "secrets.h"
#include "source.h"

#include <protocol/address.h>
#include <store/files.h>

#include <string.h>
#include <unistd.h>

// One that is not there is made at the start, in the folder above it.
static bool check_folder(const char *flag, const char *path, orr_error *error) {
    if (!path) {
        return true;
    }
    orr_path file = orr_make_path("%s/check", path);
    if (access(path, F_OK) != 0) {
        size_t size = strlen(path);
        while (size > 1 && path[size - 1] == '/') {
            size--;
        }
        file = orr_make_path("%.*s", (int)size, path);
    }
    return orr_check_writable(file.text, error) || ORR_FAIL_IN(error, "%s", flag);
}

static bool check_outputs(const settings *values, orr_error *error) {
    return check_folder("--data", values->data, error) &&
           check_folder("--record-dir", values->record_dir, error) &&
           (!values->record || orr_check_writable(values->record, error));
}

static bool check_access(const settings *values, orr_error *error) {
    secrets keys;
    bool valid =
        cli__read_secrets(values, &keys, error) &&
        orr_parse_address(values->listen, strlen(values->listen), NULL, &(orr_address){0}, error);
    cli__free_secrets(&keys);
    return valid;
}

static orr_code *load_code(const settings *values, orr_error *error) {
    if (!values->from) {
        return cli__load_chosen_code(values, error);
    }
    saved_world saved;
    orr_code *code = NULL;
    if (cli__open_saved(&saved, values->from, values, AS_NEEDED, error)) {
        code = cli__load_code_to_continue(values, &saved, error);
    }
    cli__close_saved(&saved);
    return code;
}

// Declaring the game checks its parameters.
static bool check_game(const settings *values, orr_error *error) {
    orr_code *code = load_code(values, error);
    orr_sim_desc desc = {code ? orr_code_game(code) : NULL,
                         {.seed = values->seed, .rate_hz = values->rate_hz},
                         values->params.items,
                         values->params.count};
    orr_sim *sim = code ? orr_create_sim(&desc, error) : NULL;
    bool declared = sim != NULL;
    orr_destroy_sim(sim);
    orr_release_code(code);
    return declared;
}

exit_code cli__check_config(const settings *values, orr_error *error) {
    exit_code code = cli__check_world_settings(values, error);
    if (code != FINE) {
        return code;
    }
    if (!check_access(values, error) || !check_outputs(values, error) ||
        !check_game(values, error)) {
        return exit_code_of(error);
    }
    cli__print_given(stdout, values);
    puts("# the settings are fine");
    return FINE;
}

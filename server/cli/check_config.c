// `orrery serve --check-config`. It opens no port and locks no folder, so it can run beside the
// server whose settings it checks.
#include "entrance.h"
#include "source.h"

#include <protocol/address.h>
#include <store/files.h>

#include <libgen.h>
#include <string.h>
#include <unistd.h>

// One that is not there will be made in the folder above it, and with `parents` that too.
static bool check_folder(const char *path, bool parents, orr_error *error) {
    orr_path folder = orr_make_path("%s", path);
    for (bool climbs = true; climbs && access(folder.text, F_OK) != 0; climbs = parents) {
        orr_path below = folder;
        folder = orr_make_path("%s", dirname(below.text));
        parents &= strcmp(folder.text, ".") != 0;
    }
    return orr_check_writable(orr_make_path("%s/check", folder.text).text, error);
}

static bool check_outputs(const settings *values, orr_error *error) {
    if (values->data && !check_folder(values->data, true, error)) {
        return ORR_FAIL_IN(error, "--data");
    }
    if (values->record_dir && !check_folder(values->record_dir, false, error)) {
        return ORR_FAIL_IN(error, "--record-dir");
    }
    return !values->record || orr_check_writable(values->record, error);
}

static bool check_access(const settings *values, orr_error *error) {
    entrance way_in;
    bool valid =
        cli__open_entrance(values, &way_in, error) &&
        orr_parse_address(values->listen, strlen(values->listen), NULL, &(orr_address){0}, error);
    cli__close_entrance(&way_in);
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

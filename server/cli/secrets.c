#include "secrets.h"
#include "text_file.h"

#include <stdlib.h>
#include <string.h>

static bool read_admin_token(const settings *values, secrets *keys, orr_error *error) {
    const char *variable = getenv("ORRERY_ADMIN_TOKEN");
    if (values->admin_token_file) {
        keys->admin_token = cli__read_secret_file(values->admin_token_file, error);
        return keys->admin_token || ORR_FAIL_IN(error, "--admin-token-file");
    }
    if (variable && variable[0]) {
        keys->admin_token = strdup(variable);
        return keys->admin_token || ORR_FAIL_MEMORY(error);
    }
    return true;
}

bool cli__read_secrets(const settings *values, secrets *keys, orr_error *error) {
    *keys = (secrets){0};
    return read_admin_token(values, keys, error);
}

void cli__free_secrets(secrets *keys) {
    free(keys->admin_token);
}

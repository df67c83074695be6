#include "entrance.h"
#include "text_file.h"

#include <stdlib.h>
#include <string.h>

static bool read_admin_token(const settings *values, entrance *way_in, orr_error *error) {
    const char *variable = getenv("ORRERY_ADMIN_TOKEN");
    if (values->admin_token_file) {
        way_in->admin_token = cli__read_secret_file(values->admin_token_file, error);
        return way_in->admin_token || ORR_FAIL_IN(error, "--admin-token-file");
    }
    if (variable && variable[0]) {
        way_in->admin_token = strdup(variable);
        return way_in->admin_token || ORR_FAIL_MEMORY(error);
    }
    return true;
}

static orr_door *create_door(const settings *values, orr_error *error) {
    if (values->tls_key && !values->tls_cert) {
        orr_set_error(error, ORR_BAD_ARGS, "--tls-key goes with --tls-cert");
        return NULL;
    }
    orr_door_desc desc = {
        .tls_certificate_path = values->tls_cert,
        .tls_key_path = values->tls_key,
        .allows_plain = values->allow_plain,
        .allowed_origins = values->allowed_origins,
        .trusted_proxies = values->trusted_proxies,
        .max_connections_per_address = (uint32_t)values->max_connections_per_address,
    };
    return orr_create_door(&desc, error);
}

bool cli__open_entrance(const settings *values, entrance *way_in, orr_error *error) {
    *way_in = (entrance){.door = create_door(values, error)};
    time_t expiry = way_in->door ? orr_certificate_expiry(way_in->door) : 0;
    if (expiry && expiry < time(NULL)) {
        orr_log_line(values->log, "warning", "%s has expired, so clients will refuse it",
                     values->tls_cert);
    }
    return way_in->door && read_admin_token(values, way_in, error);
}

void cli__close_entrance(entrance *way_in) {
    free(way_in->admin_token);
    orr_destroy_door(way_in->door);
}

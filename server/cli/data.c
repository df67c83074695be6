#include "data.h"

#include <daemon/log.h>

#include <string.h>

static void log_trouble(void *context, const orr_error *error) {
    (void)context;
    if (error) {
        orr_log_line("error", "%s; the worlds wait until that works", error->message);
    } else {
        orr_log_line("info", "the data folder works again");
    }
}

bool cli__open_data(const settings *values, orr_data *data, orr_error *error) {
    *data = (orr_data){
        .path = values->data,
        .snapshot_seconds = values->snapshot_seconds,
        .unload_seconds = values->unload_seconds,
        .max_stored_worlds = (uint32_t)values->max_stored_worlds,
        .accept_changes = values->accept_changes,
        .lossy = values->lossy,
    };
    bool always = strcmp(values->sync, "always") == 0;
    if (!always && strcmp(values->sync, "second") != 0) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "--sync: expected second or always, got \"%.80s\"",
                        values->sync);
    }
    if (!values->data) {
        return !always || ORR_FAIL(error, ORR_BAD_ARGS, "--sync goes with --data");
    }
    data->store = orr_open_store(
        &(orr_store_desc){values->data, always, (uint32_t)values->kept_segments, log_trouble},
        error);
    return data->store != NULL;
}

bool cli__close_data(const orr_data *data, orr_error *error) {
    return !data->store || orr_close_store(data->store, error) ||
           ORR_FAIL_IN(error, "the last unconfirmed ticks were not stored");
}

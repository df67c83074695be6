#include "data.h"

#include <daemon/log.h>

static void log_trouble(void *context, const orr_error *error) {
    const orr_data *data = context;
    if (error) {
        orr_log_line(data->log, "error", "%s; the worlds wait until that works", error->message);
    } else {
        orr_log_line(data->log, "info", "the data folder works again");
    }
}

bool cli__open_data(const settings *values, orr_data *data, orr_error *error) {
    *data = (orr_data){
        .path = values->data,
        .log = values->log,
        .snapshot_seconds = values->snapshot_seconds,
        .unload_seconds = values->unload_seconds,
        .max_stored_worlds = (uint32_t)values->max_stored_worlds,
        .accept_changes = values->accept_changes,
        .lossy = values->lossy,
    };
    if (!values->data) {
        return true;
    }
    data->store =
        orr_open_store(&(orr_store_desc){values->data, values->sync == SYNC_ALWAYS,
                                         (uint32_t)values->kept_segments, log_trouble, data},
                       error);
    return data->store != NULL;
}

bool cli__close_data(const orr_data *data, orr_error *error) {
    return !data->store || orr_close_store(data->store, error) ||
           ORR_FAIL_IN(error, "the last unconfirmed ticks were not stored");
}

// What libnats leaves out of a stream's description.
#include "cluster/layout.h"
#include "link.h"

#include <jansson.h>

static void take_answer(void *info, const store__message *answer) {
    *(json_t **)info = json_loadb((const char *)answer->body.data, answer->body.size, 0, NULL);
}

// libnats does not tell a server's version. From 2.10 on, a description has the time, "ts".
bool store__find_traits(store__nats *nats, const char *stream, store__traits *traits,
                        orr_error *error) {
    store__name subject = store__make_name("$JS.API.STREAM.INFO.%s", stream);
    json_t *info = NULL;
    if (!nats->request(nats, &(store__message){subject.text},
                       REQUEST_TIMEOUT_MS * UINT64_C(1000000), take_answer, &info, error)) {
        return false;
    }
    const json_t *config = json_object_get(info, "config");
    bool is_described = config != NULL;
    bool is_replicated = json_integer_value(json_object_get(config, "num_replicas")) > 1;
    *traits = (store__traits){
        .has_old_replicas = is_replicated && !json_object_get(info, "ts"),
        .holds_keys = json_integer_value(json_object_get(config, "max_msgs_per_subject")) == 1,
    };
    json_decref(info);
    return is_described ||
           ORR_FAIL(error, ORR_IO_FAILED, "NATS does not describe the stream %s", stream);
}

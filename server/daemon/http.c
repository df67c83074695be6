#include "state.h"

static void answer_text(orr_http_reply *reply, const char *text) {
    reply->status = 200;
    reply->content_type = "text/plain; charset=utf-8";
    orr_buffer_clear(&reply->body);
    orr_buffer_append(&reply->body, text, strlen(text));
}

static void answer_readiness(const daemon__loop *loop, orr_http_reply *reply) {
    orr_store *store = loop->daemon->desc->data.store;
    bool ready = !store || orr_check_store(store, &(orr_error){0});
    answer_text(reply,
                ready ? "ok\n" : "stalled: the data folder's disk is full, failing or slow\n");
    reply->status = ready ? 200 : 503;
}

void daemon__answer_http(void *loop, const char *path, orr_http_reply *reply) {
    // The port opens once the world is loaded, and closes as the server begins to stop.
    if (strcmp(path, "/healthz") == 0) {
        answer_text(reply, "ok\n");
    } else if (strcmp(path, "/readyz") == 0) {
        answer_readiness(loop, reply);
    } else if (strcmp(path, "/") == 0) {
        answer_text(reply, "This is an Orrery server. Connect to /ws, or run `orreryctl watch`.\n");
    }
}

#include "state.h"

static void answer_text(orr_http_reply *reply, const char *text) {
    reply->status = 200;
    reply->content_type = "text/plain; charset=utf-8";
    orr_buffer_clear(&reply->body);
    orr_buffer_append(&reply->body, text, strlen(text));
}

void daemon__answer_http(void *loop, const char *path, orr_http_reply *reply) {
    (void)loop;
    // The port opens once the world is loaded, and closes as the server begins to stop.
    if (strcmp(path, "/healthz") == 0 || strcmp(path, "/readyz") == 0) {
        answer_text(reply, "ok\n");
    } else if (strcmp(path, "/") == 0) {
        answer_text(reply, "This is an Orrery server. Connect to /ws, or run `orreryctl watch`.\n");
    }
}

#include "http_pages.h"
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

static const char *game_path(const orr_daemon_desc *desc) {
    return desc->code ? orr_code_path(desc->code) : NULL;
}

void daemon__log_pages(const orr_daemon_desc *desc, const char *address) {
    const char *scheme = orr_certificate_expiry(desc->door) ? "https" : "http";
    if (daemon__assets[0].name) {
        orr_log_line(desc->log, "info", "the inspector is at %s://%s/", scheme, address);
    }
    if (daemon__has_public(game_path(desc))) {
        orr_log_line(desc->log, "info", "the game's page is at %s://%s/play/", scheme, address);
    }
}

void daemon__answer_http(void *loop, const char *path, orr_http_reply *reply) {
    const orr_daemon_desc *desc = ((daemon__loop *)loop)->daemon->desc;
    // The port opens once the world is loaded, and closes as the server begins to stop.
    if (strcmp(path, "/healthz") == 0) {
        answer_text(reply, "ok\n");
    } else if (strcmp(path, "/readyz") == 0) {
        answer_readiness(loop, reply);
    } else if (strcmp(path, "/worlds") == 0) {
        daemon__serve_worlds(((daemon__loop *)loop)->daemon, reply);
    } else if (strcmp(path, "/play/orrery.js") == 0) {
        daemon__serve_client_library(reply);
    } else if (strcmp(path, "/play") == 0 || strncmp(path, "/play/", strlen("/play/")) == 0) {
        daemon__serve_public(game_path(desc), path + strlen("/play"), reply);
    } else if (path[0] == '/') {
        daemon__serve_inspector(path + 1, reply);
    }
}

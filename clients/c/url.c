#include <client/url.h>
#include <support/errors.h>

#include <stdio.h>
#include <string.h>

// What follows the prefix, or NULL.
static const char *after(const char *prefix, const char *text) {
    return strncasecmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

// It goes into an HTTP request as it is.
static bool is_fit_for_a_request(const char *path) {
    for (; *path; path++) {
        if (*path <= ' ' || *path > '~') {
            return false;
        }
    }
    return true;
}

bool orr_parse_url(const char *text, orr_url *url, orr_error *error) {
    if (after("wss://", text)) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "TLS (wss://) is not supported");
    }
    const char *websocket = after("ws://", text);
    const char *authority = websocket ? websocket : after("tcp://", text);
    if (!authority) {
        return ORR_FAIL(error, ORR_BAD_ARGS,
                        "\"%.80s\" is not a URL: write tcp://HOST:PORT or ws://HOST:PORT/ws", text);
    }
    size_t size = strcspn(authority, "/");
    if (!orr_parse_address(authority, size, websocket ? "80" : "7777", &url->address, error)) {
        return false;
    }
    const char *path = strcmp(authority + size, "/") == 0 ? "" : authority + size;
    if (!websocket && path[0]) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "a tcp:// URL has no path, but got \"%.80s\"", path);
    }
    if (strlen(path) >= sizeof url->path || !is_fit_for_a_request(path)) {
        return ORR_FAIL(error, ORR_BAD_ARGS,
                        "a URL's path is under %zu characters of ASCII, without spaces",
                        sizeof url->path);
    }
    url->is_websocket = websocket != NULL;
    snprintf(url->authority, sizeof url->authority, "%.*s", (int)size, authority);
    snprintf(url->path, sizeof url->path, "%s", path[0] ? path : "/ws");
    return true;
}

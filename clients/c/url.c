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

typedef struct {
    const char *prefix;
    const char *default_port;
} url_scheme;

static const url_scheme *scheme_of(const orr_url *url) {
    static const url_scheme schemes[2][2] = {
        {{"tcp://", "7777"}, {"tls://", "7777"}},
        {{"ws://", "80"}, {"wss://", "443"}},
    };
    return &schemes[url->is_websocket][url->is_tls];
}

static bool read_path(const char *path, orr_url *url, orr_error *error) {
    if (!url->is_websocket && strcmp(path, "/") != 0) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "a %s URL has no path, but got \"%.80s\"",
                        scheme_of(url)->prefix, path);
    }
    size_t size = strcspn(path, "?");
    int whole_size = snprintf(url->path, sizeof url->path, "%.*s%s%s", (int)size, path,
                              path[size - 1] == '/' ? "ws" : "", path + size);
    return ((size_t)whole_size < sizeof url->path && is_fit_for_a_request(path)) ||
           ORR_FAIL(error, ORR_BAD_ARGS,
                    "a URL's path is under %zu characters of ASCII, without spaces",
                    sizeof url->path);
}

bool orr_parse_url(const char *text, orr_url *url, orr_error *error) {
    url->is_websocket = after("ws://", text) || after("wss://", text);
    url->is_tls = after("tls://", text) || after("wss://", text);
    const char *authority = after(scheme_of(url)->prefix, text);
    if (!authority) {
        return ORR_FAIL(error, ORR_BAD_ARGS,
                        "\"%.80s\" is not a URL: write tcp://HOST:PORT or ws://HOST:PORT/ws, or "
                        "for TLS tls:// or wss://",
                        text);
    }
    size_t size = strcspn(authority, "/");
    snprintf(url->authority, sizeof url->authority, "%.*s", (int)size, authority);
    return orr_parse_address(authority, size, scheme_of(url)->default_port, &url->address, error) &&
           read_path(authority[size] ? authority + size : "/", url, error);
}

orr_url_text orr_format_url(const orr_url *url) {
    orr_url_text whole;
    bool is_ipv6 = strchr(url->address.host, ':') != NULL;
    snprintf(whole.text, sizeof whole.text, is_ipv6 ? "%s[%s]:%s%s" : "%s%s:%s%s",
             scheme_of(url)->prefix, url->address.host, url->address.port,
             url->is_websocket ? url->path : "");
    return whole;
}

#include <client/url.h>
#include <support/memory.h>

#include <criterion/criterion.h>

static void expect_url(const char *text, bool is_websocket, const char *port, const char *path) {
    orr_url url;
    orr_error error;
    cr_assert(orr_parse_url(text, &url, &error), "%s", error.message);
    cr_expect_eq(url.is_websocket, is_websocket);
    cr_expect_str_eq(url.address.port, port);
    cr_expect_str_eq(url.path, path);
}

Test(url, has_defaults) {
    expect_url("tcp://localhost", false, "7777", "/ws");
    expect_url("ws://localhost/", true, "80", "/ws");
    expect_url("WS://[::1]:81/game/ws?a=b", true, "81", "/game/ws?a=b");
    expect_url("tls://localhost", false, "7777", "/ws");
    expect_url("wss://localhost/game/?a=b", true, "443", "/game/ws?a=b");
}

Test(url, refuses_what_is_malformed) {
    const char *malformed[] = {"localhost:7777", "http://localhost",  "tls://localhost/a",
                               "tcp://",         "tcp://localhost/a", "ws://localhost/a\r\nB: c",
                               "ws://a\r\nB: c/"};
    for (size_t i = 0; i < ORR_COUNT_OF(malformed); i++) {
        orr_url url;
        orr_error error = {0};
        cr_expect_not(orr_parse_url(malformed[i], &url, &error), "%s", malformed[i]);
        cr_expect_eq(error.code, ORR_BAD_ARGS);
    }
}

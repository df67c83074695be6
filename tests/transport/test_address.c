#include <protocol/address.h>
#include <support/memory.h>

#include <criterion/criterion.h>

static void expect_address(const char *text, const char *host, const char *port) {
    orr_address address;
    orr_error error;
    cr_assert(orr_parse_address(text, strlen(text), "7777", &address, &error), "%s", error.message);
    cr_expect_str_eq(address.host, host);
    cr_expect_str_eq(address.port, port);
}

Test(address, splits_host_and_port) {
    expect_address("127.0.0.1:0", "127.0.0.1", "0");
    expect_address("localhost:65535", "localhost", "65535");
    expect_address("[::1]:80", "::1", "80");
}

Test(address, takes_the_default_port) {
    expect_address("localhost", "localhost", "7777");
    expect_address("[::1]", "::1", "7777");
}

Test(address, refuses_what_is_malformed) {
    const char *malformed[] = {"",     "host",   ":80",     "host:",  "host:65536", "host:-1",
                               "h:8x", "::1:80", "[::1]80", "[::1:8", "[]:80",      "a b:80"};
    for (size_t i = 0; i < ORR_COUNT_OF(malformed); i++) {
        orr_address address;
        orr_error error = {0};
        cr_expect_not(orr_parse_address(malformed[i], strlen(malformed[i]), NULL, &address, &error),
                      "%s", malformed[i]);
        cr_expect_eq(error.code, ORR_BAD_ARGS);
    }
}

#include <protocol/address.h>
#include <support/errors.h>
#include <support/text.h>

#include <stdlib.h>
#include <string.h>

// Copies `text` if it is not empty, fits, and holds only `allowed` characters.
static bool copy_made_of(orr_string text, const char *allowed, char *copy, size_t capacity) {
    if (text.size == 0 || text.size >= capacity) {
        return false;
    }
    memcpy(copy, text.text, text.size);
    copy[text.size] = '\0';
    return strspn(copy, allowed) == text.size;
}

static orr_string between(const char *start, const char *end) {
    return (orr_string){.text = start, .size = (uint32_t)(end - start)};
}

bool orr_parse_address(const char *text, size_t size, const char *default_port,
                       orr_address *address, orr_error *error) {
    static const char host_characters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                          "0123456789.-_:%";
    const char *end = text + size;
    orr_string whole = between(text, end);
    const char *bracket = size && text[0] == '[' ? memchr(text, ']', size) : NULL;
    const char *colon = memchr(text, ':', size);
    const char *host_end = bracket ? bracket + 1 : colon ? colon : end;
    orr_string host = bracket ? between(text + 1, bracket) : between(text, host_end);
    bool is_complete = host_end == end ? default_port != NULL : *host_end == ':';
    if (!is_complete || !copy_made_of(host, host_characters, address->host, sizeof address->host)) {
        return ORR_FAIL(error, ORR_BAD_ARGS,
                        "\"%.*s\" is not an address: write HOST:PORT, such as 127.0.0.1:7777 or "
                        "[::1]:7777",
                        ORR_QUOTED(whole));
    }
    orr_string port = host_end == end ? between(default_port, strchr(default_port, '\0'))
                                      : between(host_end + 1, end);
    if (!copy_made_of(port, "0123456789", address->port, sizeof address->port) ||
        strtol(address->port, NULL, 10) > UINT16_MAX) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "the port of \"%.*s\" is not a number up to 65535",
                        ORR_QUOTED(whole));
    }
    return true;
}

#include "token.h"

#include "values.h"

#include <protocol/token_file.h>
#include <support/errors.h>

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_loopback(const char *host) {
    struct in_addr four;
    struct in6_addr six;
    return strcasecmp(host, "localhost") == 0 ||
           (inet_pton(AF_INET, host, &four) == 1 && ntohl(four.s_addr) >> 24 == IN_LOOPBACKNET) ||
           (inet_pton(AF_INET6, host, &six) == 1 && IN6_IS_ADDR_LOOPBACK(&six));
}

// The file at `token->source`, less what an editor may put around the text.
static bool read_token(admin_token *token) {
    FILE *file = fopen(token->source, "re");
    if (!file) {
        return false;
    }
    char content[sizeof token->text] = "";
    size_t end = fread(content, 1, sizeof content - 1, file);
    fclose(file);
    while (end > 0 && isspace((unsigned char)content[end - 1])) {
        content[--end] = '\0';
    }
    const char *start = after_byte_order_mark(content);
    snprintf(token->text, sizeof token->text, "%s", start + strspn(start, " \t\r\n"));
    return true;
}

bool find_admin_token(const orr_url *url, admin_token *token, orr_error *error) {
    const char *text = getenv("ORRERY_ADMIN_TOKEN");
    const char *path = getenv("ORRERY_ADMIN_TOKEN_FILE");
    token->text[0] = '\0';
    if (path && path[0]) {
        snprintf(token->source, sizeof token->source, "%s", path);
        if (!read_token(token)) {
            return ORR_FAIL(error, ORR_IO_FAILED, "cannot read %s: %s", path, strerror(errno));
        }
        return token->text[0] || ORR_FAIL(error, ORR_IO_FAILED, "%s holds no token", path);
    }
    if (text && text[0]) {
        snprintf(token->source, sizeof token->source, "ORRERY_ADMIN_TOKEN");
        return (size_t)snprintf(token->text, sizeof token->text, "%s", text) < sizeof token->text ||
               ORR_FAIL(error, ORR_TOO_LARGE, "ORRERY_ADMIN_TOKEN is over %zu bytes",
                        sizeof token->text - 1);
    }
    // The generated token is for the server on this machine, and must not go to another.
    if (is_loopback(url->address.host) &&
        orr_token_path(url->address.port, token->source, sizeof token->source)) {
        read_token(token);
    }
    return true;
}

// The URLs of the servers, as libnats needs them in order to do what they say.
#include "link.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    FIRST_DECODING_VERSION = 0x030900 // of libnats, that takes "%40" in a URL for "@"
};

static void append_text(orr_buffer *out, const char *text) {
    orr_buffer_append(out, text, strlen(text));
}

static void append_percent_sign(orr_buffer *out) {
    append_text(out, nats_GetVersionNumber() >= FIRST_DECODING_VERSION ? "%25" : "%");
}

// libnats splits credentials at a colon, and pastes them into JSON as they are.
static void append_decoded(orr_buffer *out, uint8_t byte) {
    if (byte == '%') {
        append_percent_sign(out);
    } else if (byte <= ' ' || strchr(":\"\\", byte)) {
        char escape[sizeof "\\u0000"];
        snprintf(escape, sizeof escape, "\\u%04x", byte);
        append_text(out, escape);
    } else {
        orr_buffer_append(out, &byte, 1);
    }
}

// A percent sign that starts no escape stands for itself.
static void append_url(orr_buffer *out, const char *url) {
    const char *host = strrchr(url, '@');
    for (; host && url < host; url++) {
        if (url[0] != '%') {
            orr_buffer_append(out, url, 1);
        } else if (isxdigit((uint8_t)url[1]) && isxdigit((uint8_t)url[2])) {
            append_decoded(out, (uint8_t)strtoul((char[]){url[1], url[2], '\0'}, NULL, 16));
            url += 2;
        } else {
            append_percent_sign(out);
        }
    }
    orr_buffer_append(out, url, strlen(url) + 1);
}

// `texts` holds `count` URLs, each with its NUL.
static natsStatus set_list(natsOptions *options, const orr_buffer *texts, int count) {
    const char **servers = texts->failed ? NULL : calloc((size_t)count + 1, sizeof *servers);
    if (!servers) {
        return NATS_NO_MEMORY;
    }
    const char *text = (const char *)texts->data;
    for (int i = 0; i < count; i++) {
        servers[i] = text;
        text += strlen(text) + 1;
    }
    natsStatus status = natsOptions_SetServers(options, servers, count);
    free(servers);
    return status;
}

// libnats 3.4 ignores the scheme. It has one setting for all servers, so one "tls://" makes them
// all need TLS.
natsStatus store__set_servers(natsOptions *options, const char *urls) {
    char *copy = strdup(urls);
    if (!copy) {
        return NATS_NO_MEMORY;
    }
    orr_buffer texts = {0};
    int count = 0;
    bool needs_tls = false;
    for (char *rest = copy, *url; (url = strtok_r(rest, ", ", &rest)) != NULL; count++) {
        append_url(&texts, url);
        needs_tls |= strncasecmp(url, "tls://", strlen("tls://")) == 0;
    }
    natsStatus status = set_list(options, &texts, count);
    if (status == NATS_OK && needs_tls) {
        status = natsOptions_SetSecure(options, true);
    }
    orr_buffer_free(&texts);
    free(copy);
    return status;
}

// Opening the connection: its servers, its security and its timeouts.
#include "link.h"

#include <protocol/http.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    RECONNECT_WAIT_MS = 100,
    MAX_UNANSWERED_PINGS = 3,
    MAX_FIRST_ATTEMPTS = 4,
    FIRST_DECODING_VERSION = 0x030900, // of libnats, that takes "%40" in a URL for "@"
};

static void append_percent_sign(orr_buffer *out) {
    orr_write_strings(out, nats_GetVersionNumber() >= FIRST_DECODING_VERSION ? "%25" : "%", NULL);
}

// libnats splits credentials at a colon, and pastes them into JSON as they are.
static void append_decoded(orr_buffer *out, uint8_t byte) {
    if (byte == '%') {
        append_percent_sign(out);
    } else if (byte <= ' ' || strchr(":\"\\", byte)) {
        char escape[sizeof "\\u0000"];
        snprintf(escape, sizeof escape, "\\u%04x", byte);
        orr_write_strings(out, escape, NULL);
    } else {
        orr_buffer_append(out, &byte, 1);
    }
}

// A percent sign that starts no escape stands for itself.
static void append_url(orr_buffer *out, const char *url) {
    const char *host = strrchr(url, '@');
    for (; host && url < host; url++) {
        int escaped = orr_percent_escape(url);
        if (escaped >= 0) {
            append_decoded(out, (uint8_t)escaped);
            url += 2;
        } else if (*url == '%') {
            append_percent_sign(out);
        } else {
            orr_buffer_append(out, url, 1);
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
static natsStatus set_servers(natsOptions *options, const char *urls) {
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

static void close_link(store__nats *nats) {
    store__link *link = (store__link *)nats;
    jsCtx_Destroy(link->jetstream);
    natsConnection_Destroy(link->connection);
    free(link);
}

// Without a handler libnats prints to stderr. An error that matters also makes a request fail.
static void ignore_error(natsConnection *connection, natsSubscription *handle, natsStatus status,
                         void *context) {
    (void)connection;
    (void)handle;
    (void)status;
    (void)context;
}

static natsStatus set_security(natsOptions *options, const orr_cluster_desc *desc) {
    natsStatus status = NATS_OK;
    if (desc->credentials_path) {
        status = natsOptions_SetUserCredentialsFromFiles(options, desc->credentials_path, NULL);
    }
    if (status == NATS_OK && (desc->authority_path || desc->certificate_path)) {
        status = natsOptions_SetSecure(options, true);
    }
    if (status == NATS_OK && desc->authority_path) {
        status = natsOptions_LoadCATrustedCertificates(options, desc->authority_path);
    }
    if (status == NATS_OK && desc->certificate_path) {
        const char *key_path = desc->key_path ? desc->key_path : desc->certificate_path;
        status = natsOptions_LoadCertificatesChain(options, desc->certificate_path, key_path);
    }
    return status;
}

// None of these calls can fail, given valid arguments.
static void set_timeouts(natsOptions *options, int64_t timeout_ms) {
    natsOptions_SetTimeout(options, timeout_ms);
    natsOptions_SetMaxReconnect(options, -1);
    natsOptions_SetReconnectWait(options, RECONNECT_WAIT_MS);
    natsOptions_SetReconnectJitter(options, RECONNECT_WAIT_MS, RECONNECT_WAIT_MS);
    natsOptions_SetPingInterval(options, timeout_ms / 2);
    natsOptions_SetMaxPingsOut(options, MAX_UNANSWERED_PINGS);
    natsOptions_SetWriteDeadline(options, timeout_ms * 5 / 2);
    natsOptions_SetFailRequestsOnDisconnect(options, true);
    natsOptions_SetErrorHandler(options, ignore_error, NULL);
}

// One attempt's timeout suits a reconnect, but a start can wait for longer.
static natsStatus connect_first(natsConnection **connection, natsOptions *options) {
    natsStatus status = NATS_TIMEOUT;
    for (int i = 0; i < MAX_FIRST_ATTEMPTS && status == NATS_TIMEOUT; i++) {
        status = natsConnection_Connect(connection, options);
    }
    return status;
}

static natsStatus open_link(store__link *link, const char *urls, const orr_cluster_desc *desc) {
    natsOptions *options = NULL;
    natsStatus status = natsOptions_Create(&options);
    if (status == NATS_OK) {
        set_timeouts(options, link->timeout_ms);
        status = set_servers(options, urls);
    }
    if (status == NATS_OK) {
        status = set_security(options, desc);
    }
    if (status == NATS_OK) {
        status = connect_first(&link->connection, options);
    }
    if (status == NATS_OK) {
        jsOptions waiting = {.Wait = link->timeout_ms};
        status = natsConnection_JetStream(&link->jetstream, link->connection, &waiting);
    }
    natsOptions_Destroy(options);
    return status;
}

bool orr_check_cluster_support(orr_error *error) {
    (void)error;
    return true;
}

store__nats *store__connect(const char *urls, const orr_cluster_desc *desc, orr_error *error) {
    store__link *link = calloc(1, sizeof *link);
    if (!link) {
        (void)ORR_FAIL_MEMORY(error);
        return NULL;
    }
    link->timeout_ms = (int64_t)(desc->timeout_ns / 1000000);
    link->table.close = close_link;
    store__add_message_calls(&link->table);
    store__add_stream_calls(&link->table);
    natsStatus status = open_link(link, urls, desc);
    if (status != NATS_OK) {
        orr_set_error(error, ORR_IO_FAILED, "cannot connect to NATS: %s",
                      store__explain_status(status));
        close_link(&link->table);
        return NULL;
    }
    return &link->table;
}

// A connection that speaks HTTP: its one request is refused, gets a page, or upgrades it.
#include "connection.h"

#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

#define ALLOW_HEADER "Allow: GET, HEAD, OPTIONS\r\n"

enum {
    PIECE_BYTES = 64 << 10
};

typedef enum {
    REPLY_WHOLE,
    REPLY_HEAD,
    REPLY_OPTIONS, // has the status of the page, since load balancers check health with it
    REPLY_NOT_ALLOWED,
} reply_kind;

// Pages

static void allow_time(orr_connection *connection) {
    const orr_sockets *sockets = connection->sockets;
    connection->deadline_ms = uv_now(sockets->loop) + sockets->desc.stall_timeout_ms;
}

static reply_kind reply_kind_for(const orr_http_head *request) {
    static const char *const methods[] = {
        [REPLY_WHOLE] = "GET", [REPLY_HEAD] = "HEAD", [REPLY_OPTIONS] = "OPTIONS"};
    reply_kind kind = REPLY_WHOLE;
    while (kind < REPLY_NOT_ALLOWED && strcmp(orr_http_method(request), methods[kind]) != 0) {
        kind++;
    }
    return kind;
}

// RFC 9110, section 13. A proxy that compresses a page weakens its tag, which If-None-Match
// overlooks and If-Match does not.
static void set_tag(const orr_http_head *request, orr_http_reply *page, const char *weak_tag) {
    const char *tag = weak_tag + strlen("W/");
    orr_write_strings(&page->headers, "ETag: ", tag, "\r\n", NULL);
    if (orr_http_header(request, "If-Match") && !orr_http_header_lists(request, "If-Match", tag) &&
        !orr_http_header_lists(request, "If-Match", "*")) {
        page->status = 412;
    } else if (orr_http_header_lists(request, "If-None-Match", tag) ||
               orr_http_header_lists(request, "If-None-Match", weak_tag) ||
               orr_http_header_lists(request, "If-None-Match", "*")) {
        page->status = 304;
    }
}

// Gives the page a tag that changes with it, if it can have one. Returns the size to announce,
// which in a 304 is that of the page.
static size_t describe(const orr_http_head *request, orr_http_reply *page) {
    char tag[80];
    struct stat file;
    size_t size = page->body.size;
    if (page->file && fstat(fileno(page->file), &file) != 0) {
        page->status = 500;
        return 0;
    }
    if (page->file) {
        size = (size_t)file.st_size;
        snprintf(tag, sizeof tag, "W/\"%zx-%jx.%lx\"", size, (uintmax_t)file.st_ctim.tv_sec,
                 (unsigned long)file.st_ctim.tv_nsec);
        set_tag(request, page, tag);
    } else if (page->is_static) {
        snprintf(tag, sizeof tag, "W/\"%jx\"", (uintmax_t)XXH3_64bits(page->body.data, size));
        set_tag(request, page, tag);
    }
    return page->status == 412 ? 0 : size;
}

static void allow_other_origins(const orr_connection *connection, orr_buffer *headers) {
    const orr_access *policy = connection->sockets->desc.policy;
    if (policy->origins.count == 0) {
        orr_write_strings(headers, "Access-Control-Allow-Origin: *\r\n", NULL);
        return;
    }
    const char *origin = orr_http_header(connection->input.request, "Origin");
    if (origin && !strpbrk(origin, "\r\n") &&
        net__allows_origin(policy, connection->input.request)) {
        orr_write_strings(headers, "Access-Control-Allow-Origin: ", origin, "\r\n", NULL);
    }
    orr_write_strings(headers, "Vary: Origin\r\n", NULL);
}

static orr_http_reply find_page(const orr_connection *connection, reply_kind kind) {
    const orr_sockets_desc *desc = &connection->sockets->desc;
    const char *path = orr_http_path(connection->input.request);
    orr_http_reply page = {.status = 404, .content_type = "text/plain; charset=utf-8"};
    page.authorization = orr_http_header(connection->input.request, "Authorization");
    if (kind == REPLY_OPTIONS && (strcmp(path, "*") == 0 || strcmp(path, NET_UPGRADE_PATH) == 0)) {
        page.status = 200;
    } else {
        desc->on_http(desc->context, path, &page);
    }
    if (page.status == 404 && page.body.size == 0) {
        orr_write_strings(&page.body, "not found\n", NULL);
    }
    if (page.is_for_other_origins) {
        allow_other_origins(connection, &page.headers);
    }
    if (kind == REPLY_OPTIONS) {
        orr_write_strings(&page.headers, ALLOW_HEADER, NULL);
    }
    return page;
}

static void send_page(orr_connection *connection, reply_kind kind) {
    orr_http_reply page = find_page(connection, kind);
    size_t size = kind == REPLY_OPTIONS ? 0 : describe(connection->input.request, &page);
    size_t sent_size = kind == REPLY_WHOLE && page.status != 304 ? size : 0;
    orr_buffer_append(&page.headers, "", 1);
    connection->reply_file = page.file;

    orr_buffer output = {0};
    if (page.body.failed || page.headers.failed) {
        orr_write_http_refusal(&output, connection->input.request, 500, "", "out of memory");
    } else {
        orr_write_http_head(&output, page.status, page.content_type, size,
                            (const char *)page.headers.data);
        orr_buffer_append(&output, page.body.data, page.file ? 0 : sent_size);
        connection->unread_bytes = page.file ? sent_size : 0;
    }
    orr_buffer_free(&page.body);
    orr_buffer_free(&page.headers);
    net__begin_reply(connection, &output);
}

void net__begin_reply(orr_connection *connection, orr_buffer *output) {
    if (connection->state < NET_SOCKET_REPLYING) {
        connection->state = NET_SOCKET_REPLYING;
        allow_time(connection);
    }
    net__send_own(connection, NET_VERBATIM, output);
    net__continue_reply(connection);
    net__update_polling(connection);
}

void net__continue_reply(orr_connection *connection) {
    if (connection->state != NET_SOCKET_REPLYING || connection->outbox.queued_bytes > 0) {
        return;
    }
    orr_buffer piece = {0};
    size_t size = ORR_MIN(connection->unread_bytes, PIECE_BYTES);
    uint8_t *room = size > 0 ? orr_buffer_room(&piece, size) : NULL;
    piece.size = room ? fread(room, 1, size, connection->reply_file) : 0;
    if (piece.size == 0) { // if the file has shrunk, the peer sees that the body is short
        orr_buffer_free(&piece);
        orr_close_connection(connection);
        return;
    }
    connection->unread_bytes -= piece.size;
    allow_time(connection);
    net__send_own(connection, NET_VERBATIM, &piece);
}

// Requests

static void refuse(orr_connection *connection, int status, const char *headers,
                   const char *reason) {
    orr_buffer reply = {0};
    orr_write_http_refusal(&reply, connection->input.request, status, headers, reason);
    net__send_own(connection, NET_VERBATIM, &reply);
    orr_close_connection(connection);
}

static void upgrade(orr_connection *connection) {
    const orr_sockets_desc *desc = &connection->sockets->desc;
    if (!net__allows_origin(desc->policy, connection->input.request)) {
        orr_add_to_counter(&desc->traffic->foreign_origin_count, 1);
        refuse(connection, 403, "", "pages from this Origin are not allowed to connect");
        return;
    }
    orr_buffer reply = {0};
    connection->wire.transport =
        net__upgrade(connection->input.request, &connection->input.deframer, &reply);
    net__send_own(connection, NET_VERBATIM, &reply);
    if (connection->wire.transport == NET_TCP) {
        orr_close_connection(connection);
    }
}

// Whatever runs the server must be able to check its health, from anywhere and without TLS.
static bool is_health_check(const char *path) {
    return strcmp(path, "/healthz") == 0 || strcmp(path, "/readyz") == 0;
}

static void answer_request(orr_connection *connection) {
    orr_access *policy = connection->sockets->desc.policy;
    const orr_http_head *request = connection->input.request;
    const char *path = orr_http_path(request);
    reply_kind kind = reply_kind_for(request);
    orr_error error;
    if (connection->peer.is_proxy) { // from here on the connection counts as its client's
        connection->peer.ip = net__forwarded_ip(policy, connection->peer.ip, request);
        connection->peer.quota = net__count_connection(policy, connection->peer.ip);
    }
    if (net__is_for_api(connection)) {
        connection->input.is_in_body = net__admit_to_api(connection);
    } else if (kind == REPLY_NOT_ALLOWED) {
        refuse(connection, 405, ALLOW_HEADER, "only GET, HEAD and OPTIONS are served");
    } else if (orr_http_has_body(request)) {
        refuse(connection, 400, "", "a request may not have a body");
    } else if (strcmp(path, NET_UPGRADE_PATH) == 0 && kind != REPLY_OPTIONS) {
        upgrade(connection);
    } else if (!is_health_check(path) && !net__check_admission(connection, &error)) {
        refuse(connection, error.code == ORR_FULL ? 429 : 403, "", error.message);
    } else {
        send_page(connection, kind);
    }
}

bool net__read_request(orr_connection *connection, orr_incoming *input) {
    orr_error error;
    if (!connection->input.is_in_body &&
        !orr_parse_http_head(connection->input.request, input, &error)) {
        int status = error.code == ORR_TOO_LARGE ? 431 : error.code == ORR_NO_MEMORY ? 500 : 400;
        refuse(connection, status, "", error.message);
    } else if (orr_http_head_is_complete(connection->input.request)) {
        if (!connection->input.is_in_body) {
            answer_request(connection);
        }
        if (!connection->input.is_in_body || net__read_for_api(connection, input)) {
            orr_destroy_http_head(connection->input.request);
            connection->input.request = NULL;
        }
    }
    return connection->state == NET_SOCKET_OPENING && !connection->input.request;
}

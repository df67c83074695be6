#include "replying.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum {
    PIECE_BYTES = 64 << 10
};

void orr_drop_reply(orr_connection *connection) {
    if (connection->file) {
        fclose(connection->file);
        connection->file = NULL;
    }
}

static void allow_time(orr_connection *connection) {
    const orr_sockets *sockets = connection->sockets;
    connection->deadline_ms = uv_now(sockets->loop) + sockets->desc.stall_timeout_ms;
}

// Gives it a tag that changes when the file does, and returns its size.
static size_t describe_file(const orr_http_head *request, orr_http_reply *page) {
    struct stat file;
    if (fstat(fileno(page->file), &file) != 0) {
        page->status = 500;
        return 0;
    }
    char tag[80];
    snprintf(tag, sizeof tag, "\"%jx-%jx.%lx\"", (uintmax_t)file.st_size,
             (uintmax_t)file.st_ctim.tv_sec, (unsigned long)file.st_ctim.tv_nsec);
    orr_write_strings(&page->headers, "ETag: ", tag, "\r\n", NULL);
    if (orr_http_header_lists(request, "If-None-Match", tag)) {
        page->status = 304;
    }
    return (size_t)file.st_size;
}

static void allow_other_origins(const orr_connection *connection, orr_buffer *headers) {
    const orr_door *door = connection->sockets->desc.door;
    if (door->origins.count == 0) {
        orr_write_strings(headers, "Access-Control-Allow-Origin: *\r\n", NULL);
        return;
    }
    const char *origin = orr_http_header(connection->request, "Origin");
    if (origin && !strpbrk(origin, "\r\n") && orr_allows_origin(door, connection->request)) {
        orr_write_strings(headers, "Access-Control-Allow-Origin: ", origin, "\r\n", NULL);
    }
    orr_write_strings(headers, "Vary: Origin\r\n", NULL);
}

void orr_begin_reply(orr_connection *connection, bool with_body) {
    const orr_sockets_desc *desc = &connection->sockets->desc;
    orr_http_reply page = {.status = 404, .content_type = "text/plain; charset=utf-8"};
    desc->on_http(desc->context, orr_http_path(connection->request), &page);
    if (page.status == 404 && page.body.size == 0) {
        orr_write_strings(&page.body, "not found\n", NULL);
    }
    if (page.is_for_other_origins) {
        allow_other_origins(connection, &page.headers);
    }
    size_t size = page.file ? describe_file(connection->request, &page) : page.body.size;
    orr_buffer_append(&page.headers, "", 1);
    connection->file = page.file;

    orr_buffer output = {0};
    if (page.body.failed || page.headers.failed) {
        orr_write_http_refusal(&output, 500, "", "out of memory");
    } else {
        orr_write_http_head(&output, page.status, page.content_type, size,
                            (const char *)page.headers.data);
        orr_buffer_append(&output, page.body.data, with_body ? page.body.size : 0);
        connection->unread_bytes = page.file && with_body && page.status == 200 ? size : 0;
    }
    orr_buffer_free(&page.body);
    orr_buffer_free(&page.headers);
    connection->state = ORR_SOCKET_REPLYING;
    allow_time(connection);
    orr_send_own(connection, ORR_PARCEL_VERBATIM, &output);
    orr_continue_reply(connection);
    orr_update_polling(connection);
}

void orr_continue_reply(orr_connection *connection) {
    if (connection->state != ORR_SOCKET_REPLYING || connection->outbox.queued_bytes > 0) {
        return;
    }
    orr_buffer piece = {0};
    size_t size = ORR_MIN(connection->unread_bytes, PIECE_BYTES);
    uint8_t *room = size > 0 ? orr_buffer_room(&piece, size) : NULL;
    piece.size = room ? fread(room, 1, size, connection->file) : 0;
    if (piece.size == 0) { // if the file has shrunk, the peer sees that the body is short
        orr_buffer_free(&piece);
        orr_close_connection(connection);
        return;
    }
    connection->unread_bytes -= piece.size;
    allow_time(connection);
    orr_send_own(connection, ORR_PARCEL_VERBATIM, &piece);
}

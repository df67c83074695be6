// A request of the HTTP API, which unlike one for a page has a body and waits for its reply.
#include "connection.h"

#include <support/errors.h>

#include <string.h>

void net__stop_waiting(orr_connection *connection) {
    if (connection->waiting) {
        *connection->waiting = NULL;
        connection->waiting = NULL;
    }
}

// A large body goes out as a page does, at the pace of its reader.
void orr_send_reply(orr_connection *connection, orr_http_reply *reply) {
    const orr_http_head *request = connection->input.request;
    bool is_head = request && strcmp(orr_http_method(request), "HEAD") == 0;
    orr_buffer output = {0};
    orr_buffer_append(&reply->headers, "", 1);
    if (reply->body.failed || reply->headers.failed) {
        orr_write_http_head(&output, 500, "text/plain", 0, "");
    } else {
        orr_write_http_head(&output, reply->status, reply->content_type, reply->body.size,
                            (const char *)reply->headers.data);
        orr_buffer_append(&output, reply->body.data, is_head ? 0 : reply->body.size);
    }
    orr_buffer_free(&reply->body);
    orr_buffer_free(&reply->headers);
    net__stop_waiting(connection);
    net__begin_reply(connection, &output);
}

void orr_defer_reply(orr_connection *connection, orr_connection **waiting) {
    const orr_sockets *sockets = connection->sockets;
    *waiting = connection;
    connection->waiting = waiting;
    connection->state = NET_SOCKET_WAITING;
    connection->deadline_ms = uv_now(sockets->loop) + sockets->desc.stall_timeout_ms;
    net__update_polling(connection);
}

static void refuse(orr_connection *connection, const orr_error *error) {
    orr_http_reply reply = {0};
    connection->sockets->desc.api.write_refusal(error, &reply);
    orr_send_reply(connection, &reply);
}

void net__time_out_request(orr_connection *connection) {
    const orr_sockets_desc *desc = &connection->sockets->desc;
    orr_error error;
    if (connection->state == NET_SOCKET_WAITING) {
        orr_set_error(&error, ORR_TIMEOUT,
                      "no answer came within %u ms; the request may still be carried out",
                      desc->stall_timeout_ms);
    } else {
        orr_set_error(&error, ORR_BAD_MESSAGE, "the body did not come within %u ms",
                      desc->hello_timeout_ms);
    }
    refuse(connection, &error);
}

bool net__is_for_api(const orr_connection *connection) {
    const char *prefix = connection->sockets->desc.api.prefix;
    return prefix && strncmp(orr_http_path(connection->input.request), prefix, strlen(prefix)) == 0;
}

bool net__admit_to_api(orr_connection *connection) {
    const orr_http_api *api = &connection->sockets->desc.api;
    orr_http_head *request = connection->input.request;
    orr_error error;
    if (!net__check_admission(connection, &error)) {
        error.code = error.code == ORR_FULL ? ORR_RATE_LIMITED : error.code;
    } else if (api->admit(api->context, request, &error) &&
               orr_parse_http_body(request, &(orr_incoming){0}, api->max_body_bytes, &error)) {
        connection->peer.trust = NET_TRUSTED;
        if (orr_http_is_1_1(request) && orr_http_header_lists(request, "Expect", "100-continue")) {
            orr_buffer go_on = {0};
            orr_write_strings(&go_on, "HTTP/1.1 100 Continue\r\n\r\n", NULL);
            net__send_own(connection, NET_VERBATIM, &go_on);
        }
        return connection->state == NET_SOCKET_OPENING;
    }
    refuse(connection, &error);
    return false;
}

bool net__read_for_api(orr_connection *connection, orr_incoming *input) {
    const orr_http_api *api = &connection->sockets->desc.api;
    orr_http_head *request = connection->input.request;
    orr_error error;
    if (!orr_parse_http_body(request, input, api->max_body_bytes, &error)) {
        refuse(connection, &error);
    } else if (orr_http_body(request)) {
        api->serve(api->context, connection, request);
    }
    return connection->state != NET_SOCKET_OPENING;
}

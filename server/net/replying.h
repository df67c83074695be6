// Answering an HTTP request for a page, a little at each turn of the loop.
#pragma once

#include "connection.h"

#define ORR_ALLOW_HEADER "Allow: GET, HEAD, OPTIONS\r\n"

typedef enum {
    ORR_REPLY_WHOLE,
    ORR_REPLY_HEAD,
    ORR_REPLY_OPTIONS, // has the status of the page, since load balancers check health with it
    ORR_REPLY_NOT_ALLOWED,
} orr_reply_kind;

orr_reply_kind orr_reply_kind_for(const orr_http_head *request);

// Asks the owner for the page. The connection closes once all of it has gone.
void orr_begin_reply(orr_connection *connection, orr_reply_kind kind);

// Call it when the socket can be written to.
void orr_continue_reply(orr_connection *connection);

void orr_drop_reply(orr_connection *connection);

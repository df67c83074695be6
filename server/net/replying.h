// Answering an HTTP request for a page, a little at each turn of the loop.
#pragma once

#include "connection.h"

// Asks the owner for the page. The connection closes once all of it has gone.
void orr_begin_reply(orr_connection *connection, bool with_body);

// Call it when the socket can be written to.
void orr_continue_reply(orr_connection *connection);

void orr_drop_reply(orr_connection *connection);

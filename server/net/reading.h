// Reading from one socket: finding out what it speaks, then delivering what it says.
#pragma once

#include "connection.h"

// One read. True if it gave bytes.
bool orr_read_socket(orr_connection *connection);

// Delivers what a pause held back.
void orr_deliver_held(orr_connection *connection);

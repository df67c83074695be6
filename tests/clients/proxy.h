// A TCP proxy on loopback for one connection at a time, which can mistreat it.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

typedef struct {
    atomic_bool drops_replies; // until the connection ends
    atomic_bool refuses;       // closes the connection, and each new one
    atomic_int cut_after;      // ends each connection once it has passed on this many bytes, or 0
} proxy_faults;

extern proxy_faults faults;

// Returns its own port.
int start_proxy(int server_port);
void stop_proxy(void);

// HOST:PORT, as people write it.
#pragma once

#include <orrery/error.h>

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char host[256]; // without the brackets of an IPv6 address
    char port[6];   // "0" to "65535"
} orr_address;

// Takes HOST:PORT or [IPV6]:PORT. The port may be left out if `default_port` is not NULL.
bool orr_parse_address(const char *text, size_t size, const char *default_port,
                       orr_address *address, orr_error *error);

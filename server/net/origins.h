// The origins of web pages (RFC 6454), and patterns for them.
#pragma once

#include <protocol/address.h>

typedef struct {
    char scheme[32];     // empty in the pattern "*"
    orr_address address; // the port is filled in for http and https
    bool has_wildcard;   // "*." came before the host
} orr_origin;

// Takes SCHEME://HOST[:PORT] with or without a last slash, SCHEME://*.HOST[:PORT], "null" or "*".
bool orr_parse_origin(const char *text, size_t size, orr_origin *origin);

bool orr_origin_matches(const orr_origin *origin, const orr_origin *pattern);

// Whether the page came from the server that this Host header names.
bool orr_origin_is_at(const orr_origin *origin, const char *host);

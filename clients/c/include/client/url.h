// Where a server is: tcp://HOST[:PORT] or ws://HOST[:PORT][/PATH], or over TLS tls:// or wss://.
#pragma once

#include <protocol/address.h>

#define ORR_DEFAULT_URL "tcp://127.0.0.1:7777"

typedef struct {
    bool is_websocket;
    bool is_tls;
    orr_address address;
    char authority[272]; // HOST[:PORT] as it was written
    char path[1024];     // "ws" is added if it named only a folder
} orr_url;

bool orr_parse_url(const char *text, orr_url *url, orr_error *error);

typedef struct {
    char text[2048];
} orr_url_text;

// With the port and the path spelled out, so that equal URLs give equal text.
orr_url_text orr_format_url(const orr_url *url);

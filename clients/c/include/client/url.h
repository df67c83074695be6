// Where a server is: tcp://HOST[:PORT] or ws://HOST[:PORT][/PATH].
#pragma once

#include <protocol/address.h>

#define ORR_DEFAULT_URL "tcp://127.0.0.1:7777"

typedef struct {
    bool is_websocket;
    orr_address address;
    char authority[272]; // HOST[:PORT] as it was written
    char path[1024];     // "/ws" if there was none
} orr_url;

bool orr_parse_url(const char *text, orr_url *url, orr_error *error);

// What a browser is served: the inspector, and a game's own page.
#pragma once

#include <net/sockets.h>

// A file that the build has put into the program.
typedef struct {
    const char *name;
    const uint8_t *bytes;
    size_t size;
} daemon__asset;

// Ends with a NULL name, which comes at once in a build without Node.
extern const daemon__asset daemon__assets[];

// http_inspector.c. These leave the reply as it is if they have no such file.
void daemon__serve_inspector(const char *name, bool in_cluster, orr_http_reply *reply);
void daemon__serve_client_library(orr_http_reply *reply);

// http_public.c. `path` is what follows "/play" in the URL, and `game` is the path of the
// game's code, or NULL.
void daemon__serve_public(const char *game, const char *path, orr_http_reply *reply);
bool daemon__has_public(const char *game);

// http_types.c
const char *daemon__content_type(const char *name);

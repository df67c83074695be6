#include "http_pages.h"

#include <protocol/http.h>

#include <string.h>

// The page holds the admin token and shows what players wrote, so it may run only its own script,
// make no markup from a string, and speak only to this server. In a cluster it must also follow a
// world to any node, even one that joins later.
#define POLICY                                                                                     \
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; "           \
    "img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "                \
    "require-trusted-types-for 'script'; connect-src 'self'"

#define NOT_BUILT "was built without Node, so it has no inspector and no orrery.js.\n"

static bool serve_asset(const char *name, orr_http_reply *reply) {
    for (const daemon__asset *asset = daemon__assets; asset->name; asset++) {
        if (strcmp(asset->name, name) == 0) {
            reply->status = 200;
            reply->is_static = true;
            reply->content_type = daemon__content_type(name);
            orr_buffer_append(&reply->body, asset->bytes, asset->size);
            orr_write_strings(&reply->headers, "Cache-Control: no-cache\r\n", NULL);
            return true;
        }
    }
    return false;
}

void daemon__serve_inspector(const char *name, bool in_cluster, orr_http_reply *reply) {
    if (serve_asset(name[0] ? name : "index.html", reply)) {
        orr_write_strings(&reply->headers, POLICY, in_cluster ? " ws: wss:" : "",
                          "\r\nReferrer-Policy: no-referrer\r\n", NULL);
    } else if (!name[0]) {
        reply->status = 200;
        orr_write_strings(&reply->body, "This Orrery server " NOT_BUILT,
                          "Install Node and npm and build it again, or run `orreryctl watch`.\n",
                          NULL);
    }
}

void daemon__serve_client_library(orr_http_reply *reply) {
    if (!serve_asset("orrery.js", reply)) {
        orr_write_strings(&reply->body, "This server " NOT_BUILT, NULL);
    }
}

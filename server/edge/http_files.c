// A game's `public` folder. A path is opened one name at a time, following no link and refusing any
// name that starts with a dot, so it cannot lead out of the folder however that changes meanwhile.
#include "http.h"

#include <protocol/http.h>
#include <support/memory.h>

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define UTF8 "; charset=utf-8"

static const struct {
    const char *extension;
    const char *type;
} types[] = {
    {".html", "text/html" UTF8},
    {".htm", "text/html" UTF8},
    {".css", "text/css" UTF8},
    {".js", "text/javascript" UTF8},
    {".mjs", "text/javascript" UTF8},
    {".txt", "text/plain" UTF8},
    {".json", "application/json"},
    {".map", "application/json"},
    {".webmanifest", "application/manifest+json"},
    {".wasm", "application/wasm"},
    {".svg", "image/svg+xml"},
    {".png", "image/png"},
    {".jpg", "image/jpeg"},
    {".jpeg", "image/jpeg"},
    {".gif", "image/gif"},
    {".webp", "image/webp"},
    {".avif", "image/avif"},
    {".ico", "image/x-icon"},
    {".woff", "font/woff"},
    {".woff2", "font/woff2"},
    {".ttf", "font/ttf"},
    {".mp3", "audio/mpeg"},
    {".ogg", "audio/ogg"},
    {".wav", "audio/wav"},
    {".mp4", "video/mp4"},
    {".webm", "video/webm"},
    {".gltf", "model/gltf+json"},
    {".glb", "model/gltf-binary"},
};

const char *edge__content_type(const char *name) {
    const char *extension = strrchr(name, '.');
    for (size_t i = 0; extension && i < ORR_COUNT_OF(types); i++) {
        if (strcasecmp(extension, types[i].extension) == 0) {
            return types[i].type;
        }
    }
    return "application/octet-stream";
}

typedef char file_name[NAME_MAX + 1];

// Undoes the percent-encoding of one name, and moves `path` to the slash or the end after it.
static bool read_name(const char **path, file_name name) {
    size_t size = 0;
    for (const char *at = *path; *at && *at != '/'; *path = ++at) {
        char decoded = *at;
        int escaped = orr_percent_escape(at);
        if (escaped >= 0) {
            decoded = (char)escaped;
            at += 2;
        }
        if (decoded == '\0' || decoded == '/' || size == NAME_MAX) {
            return false;
        }
        name[size++] = decoded;
    }
    name[size] = '\0';
    return name[0] != '.';
}

// Closes `folder`. Opening a pipe would wait for its writer, but for O_NONBLOCK.
static int descend(int folder, const char *name, int flags) {
    int inner = folder < 0 ? -1 : openat(folder, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC | flags);
    if (folder >= 0) {
        close(folder);
    }
    return inner;
}

// A game that is one file has the folder beside that file.
static int open_public(const char *game) {
    if (!game) {
        return -1;
    }
    int folder = open(game, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) {
        char parent[PATH_MAX];
        const char *slash = strrchr(game, '/');
        snprintf(parent, sizeof parent, "%.*s.", slash ? (int)(slash + 1 - game) : 0, game);
        folder = open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC);
    }
    return descend(folder, "public", O_DIRECTORY);
}

bool edge__has_public(const char *game) {
    int folder = open_public(game);
    return folder >= 0 && close(folder) == 0;
}

// Leaves the last name in `name`.
static int open_inside(int folder, const char *path, file_name name) {
    while (folder >= 0 && *path == '/') {
        path++;
        if (!read_name(&path, name)) {
            close(folder);
            return -1;
        }
        if (!name[0] && !*path) {
            snprintf(name, sizeof(file_name), "index.html");
        }
        folder = descend(folder, name, O_NOFOLLOW | O_NOCTTY);
    }
    return folder;
}

// A page's relative links need the slash. The redirect is relative too, for the sake of proxies.
static void redirect_to_folder(const char *path, orr_http_reply *reply) {
    const char *slash = strrchr(path, '/');
    reply->status = 302;
    orr_write_strings(&reply->headers, "Location: ./", slash ? slash + 1 : "play", "/\r\n", NULL);
}

void edge__serve_public(const char *game, const char *path, orr_http_reply *reply) {
    int folder = open_public(game);
    if (folder < 0) {
        orr_write_strings(&reply->body, "This game has no public/ folder.\n", NULL);
        return;
    }
    file_name name = "";
    int descriptor = open_inside(folder, path, name);
    struct stat found = {0};
    if (descriptor < 0) {
        return;
    }
    if (fstat(descriptor, &found) == 0 && S_ISREG(found.st_mode)) {
        reply->file = fdopen(descriptor, "rb");
    } else if (S_ISDIR(found.st_mode) && (!path[0] || path[strlen(path) - 1] != '/')) {
        redirect_to_folder(path, reply);
    }
    if (!reply->file) {
        close(descriptor);
        return;
    }
    reply->status = 200;
    reply->content_type = edge__content_type(name);
    orr_write_strings(&reply->headers, "Cache-Control: no-cache\r\n", NULL);
}

#include "http_pages.h"

#include <support/memory.h>

#include <string.h>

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

const char *daemon__content_type(const char *name) {
    const char *extension = strrchr(name, '.');
    for (size_t i = 0; extension && i < ORR_COUNT_OF(types); i++) {
        if (strcasecmp(extension, types[i].extension) == 0) {
            return types[i].type;
        }
    }
    return "application/octet-stream";
}

// The linker leads each of these calls here: see CMakeLists.txt.
#include "failing.h"

#include <jansson.h>
#include <msgpack.h>

#include <errno.h>

static size_t countdown;

void fail_allocation(size_t number) {
    json_set_alloc_funcs(malloc, free);
    countdown = number;
}

bool stop_failing(void) {
    bool reached = countdown == 0;
    countdown = 0;
    return reached;
}

static bool is_its_turn(void) {
    if (countdown == 0 || --countdown > 0) {
        return false;
    }
    errno = ENOMEM;
    return true;
}

#define WRAP(type, name, parameters, arguments, failure)                                           \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters {                                                                \
        return is_its_turn() ? (failure) : __real_##name arguments;                                \
    }

WRAP(void *, malloc, (size_t size), (size), NULL)
WRAP(void *, calloc, (size_t count, size_t size), (count, size), NULL)
WRAP(void *, realloc, (void *block, size_t size), (block, size), NULL)
WRAP(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size), NULL)
WRAP(char *, strdup, (const char *text), (text), NULL)
WRAP(char *, strndup, (const char *text, size_t size), (text, size), NULL)
WRAP(void *, msgpack_zone_malloc_expand, (msgpack_zone * zone, size_t size), (zone, size), NULL)
WRAP(msgpack_unpack_return, msgpack_unpack,
     (const char *data, size_t size, size_t *offset, msgpack_zone *zone, msgpack_object *result),
     (data, size, offset, zone, result), MSGPACK_UNPACK_NOMEM_ERROR)

// With chunks this small, nearly every use of a zone has to allocate.
WRAP(msgpack_zone *, msgpack_zone_new, (size_t size), (size < 8 ? size : 8), NULL)

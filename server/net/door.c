#include "door_state.h"

#include <support/errors.h>

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_SURPLUS_PER_ADDRESS = 64,
};

// Settings

// Moves `list` to its next item, and returns the size of that; 0 after the last.
static size_t next_item(const char **list) {
    static const char separators[] = ", \t\r\n";
    *list += strspn(*list, separators);
    return strcspn(*list, separators);
}

static bool read_origins(orr_door *door, const char *list, orr_error *error) {
    for (size_t size; list && (size = next_item(&list)); list += size) {
        orr_origin origin;
        if (!orr_parse_origin(list, size, &origin)) {
            return ORR_FAIL(error, ORR_BAD_ARGS,
                            "\"%.*s\" is not an origin: write SCHEME://HOST[:PORT] with no path, "
                            "such as https://example.com or https://*.example.com",
                            (int)ORR_MIN(size, 80), list);
        }
        if (!ORR_PUSH(NULL, &door->origins, origin)) {
            return ORR_FAIL_MEMORY(error);
        }
    }
    return true;
}

static bool read_proxies(orr_door *door, const char *list, orr_error *error) {
    for (size_t size; list && (size = next_item(&list)); list += size) {
        orr_ip_range range;
        if (!orr_parse_ip_range(list, size, &range)) {
            return ORR_FAIL(error, ORR_BAD_ARGS,
                            "\"%.*s\" is not a proxy's address: write an IP address or a range, "
                            "such as 127.0.0.1, 10.0.0.0/8 or fd00::/8",
                            (int)ORR_MIN(size, 80), list);
        }
        if (!ORR_PUSH(NULL, &door->proxies, range)) {
            return ORR_FAIL_MEMORY(error);
        }
    }
    return true;
}

static bool read_certificate(orr_door *door, const orr_door_desc *desc, orr_error *error) {
    if (!desc->tls_certificate_path) {
        return !desc->tls_key_path ||
               ORR_FAIL(error, ORR_BAD_ARGS, "a TLS key needs its certificate too");
    }
    door->requires_tls = !desc->allows_plain;
    door->certificate_path = strdup(desc->tls_certificate_path);
    door->key_path = strdup(desc->tls_key_path ? desc->tls_key_path : desc->tls_certificate_path);
    if (!door->certificate_path || !door->key_path) {
        return ORR_FAIL_MEMORY(error);
    }
    door->tls = orr_create_server_tls(door->certificate_path, door->key_path, error);
    return door->tls != NULL;
}

orr_door *orr_create_door(const orr_door_desc *desc, orr_error *error) {
    orr_door *door = malloc(sizeof *door);
    if (!door) {
        (void)ORR_FAIL_MEMORY(error);
        return NULL;
    }
    *door = (orr_door){.max_connections_per_address = desc->max_connections_per_address,
                       .max_hello_bytes = desc->max_hello_bytes,
                       .max_half_read_bytes = desc->max_half_read_bytes,
                       .lock = PTHREAD_MUTEX_INITIALIZER};
    TAILQ_INIT(&door->of_strangers.holders);
    TAILQ_INIT(&door->of_clients.holders);
    if (!read_origins(door, desc->allowed_origins, error) ||
        !read_proxies(door, desc->trusted_proxies, error) || !read_certificate(door, desc, error)) {
        orr_destroy_door(door);
        return NULL;
    }
    return door;
}

void orr_destroy_door(orr_door *door) {
    if (door) {
        ORR_ASSERT(!door->crowds);
        orr_release_tls(door->tls);
        free(door->certificate_path);
        free(door->key_path);
        ORR_FREE_ARRAY(NULL, &door->origins);
        ORR_FREE_ARRAY(NULL, &door->proxies);
        free(door);
    }
}

// TLS

bool orr_reload_certificate(orr_door *door, orr_error *error) {
    if (!door->certificate_path) {
        return true;
    }
    orr_tls *fresh = orr_create_server_tls(door->certificate_path, door->key_path, error);
    if (!fresh) {
        return false;
    }
    if (orr_tls_expiry(fresh) < time(NULL)) {
        orr_release_tls(fresh);
        return ORR_FAIL(error, ORR_BAD_ARGS, "the TLS certificate %s has expired",
                        door->certificate_path);
    }
    pthread_mutex_lock(&door->lock);
    orr_tls *old = door->tls;
    door->tls = fresh;
    pthread_mutex_unlock(&door->lock);
    orr_release_tls(old);
    return true;
}

time_t orr_certificate_expiry(orr_door *door) {
    pthread_mutex_lock(&door->lock);
    time_t expiry = door->tls ? orr_tls_expiry(door->tls) : 0;
    pthread_mutex_unlock(&door->lock);
    return expiry;
}

orr_tls_stream *orr_open_door_stream(orr_door *door) {
    pthread_mutex_lock(&door->lock);
    orr_tls_stream *stream = orr_accept_tls(door->tls);
    pthread_mutex_unlock(&door->lock);
    return stream;
}

// Proxies and origins

bool orr_is_trusted_proxy(const orr_door *door, orr_ip ip) {
    for (size_t i = 0; i < door->proxies.count; i++) {
        if (orr_ip_is_in(ip, door->proxies.items[i])) {
            return true;
        }
    }
    return false;
}

// Each proxy appends the address that it saw, so whatever comes before the last stranger's is that
// stranger's own invention.
orr_ip orr_forwarded_ip(const orr_door *door, orr_ip proxy, const orr_http_head *request) {
    orr_ip client = proxy;
    size_t cursor = 0;
    for (const char *list; (list = orr_next_http_header(request, "X-Forwarded-For", &cursor));) {
        for (size_t size; (size = next_item(&list)); list += size) {
            orr_ip hop;
            if (!orr_parse_ip(list, size, &hop)) {
                client = proxy;
            } else if (!orr_is_trusted_proxy(door, hop)) {
                client = hop;
            }
        }
    }
    return client;
}

bool orr_allows_origin(const orr_door *door, const orr_http_head *request) {
    const char *text = orr_http_header(request, "Origin");
    if (door->origins.count == 0 || !text) {
        return true;
    }
    orr_origin origin;
    if (!orr_parse_origin(text, strlen(text), &origin)) {
        origin = (orr_origin){0}; // which only "*" matches
    }
    for (size_t i = 0; i < door->origins.count; i++) {
        if (orr_origin_matches(&origin, &door->origins.items[i])) {
            return true;
        }
    }
    const char *host = orr_http_host(request);
    return host && orr_origin_is_at(&origin, host);
}

// Connections by address

typedef struct {
    orr_ip subscriber;
    uint32_t within_count;
    uint32_t surplus_count;
} crowd;

static int compare_crowds(const void *left, const void *right) {
    return memcmp(left, right, sizeof(orr_ip));
}

static crowd *find_crowd(const orr_door *door, orr_ip ip) {
    crowd *const *found = tfind(&(crowd){orr_subscriber_of(ip)}, &door->crowds, compare_crowds);
    return found ? *found : NULL;
}

static crowd *add_crowd(orr_door *door, orr_ip ip) {
    crowd *added = malloc(sizeof *added);
    if (added) {
        *added = (crowd){orr_subscriber_of(ip)};
    }
    if (added && !tsearch(added, &door->crowds, compare_crowds)) {
        free(added);
        return NULL;
    }
    return added;
}

orr_place orr_take_place(orr_door *door, orr_ip ip) {
    if (door->max_connections_per_address == 0 || orr_is_trusted_proxy(door, ip)) {
        return ORR_PLACE_UNCOUNTED;
    }
    pthread_mutex_lock(&door->lock);
    crowd *joined = find_crowd(door, ip);
    joined = joined ? joined : add_crowd(door, ip);
    orr_place place = ORR_PLACE_NONE;
    if (joined && joined->within_count < door->max_connections_per_address) {
        joined->within_count++;
        place = ORR_PLACE_WITHIN;
    } else if (joined && joined->surplus_count < MAX_SURPLUS_PER_ADDRESS) {
        joined->surplus_count++;
        place = ORR_PLACE_SURPLUS;
    }
    pthread_mutex_unlock(&door->lock);
    return place;
}

void orr_give_up_place(orr_door *door, orr_ip ip, orr_place place) {
    if (place != ORR_PLACE_WITHIN && place != ORR_PLACE_SURPLUS) {
        return;
    }
    pthread_mutex_lock(&door->lock);
    crowd *left = find_crowd(door, ip);
    ORR_ASSERT(left);
    left->within_count -= place == ORR_PLACE_WITHIN;
    left->surplus_count -= place == ORR_PLACE_SURPLUS;
    if (left->within_count + left->surplus_count == 0) {
        tdelete(left, &door->crowds, compare_crowds);
        free(left);
    }
    pthread_mutex_unlock(&door->lock);
}

#include "destination.h"

#include "payload.h"

#include <protocol/pack.h>
#include <support/errors.h>

static void forget_places(orr_destination *destination) {
    if (destination->places) {
        freeaddrinfo(destination->places);
        destination->places = NULL;
    }
}

bool orr_aim_at_server(orr_destination *destination, const char *url, orr_error *error) {
    forget_places(destination);
    if (!orr_parse_url(url, &destination->url, error)) {
        return false;
    }
    const orr_address *address = &destination->url.address;
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int result = getaddrinfo(address->host, address->port, &hints, &destination->places);
    return result == 0 || ORR_FAIL(error, ORR_IO_FAILED, "cannot find the host \"%s\": %s",
                                   address->host, gai_strerror(result));
}

void orr_aim_at_world(orr_destination *destination, const msgpack_object *world) {
    orr_buffer_clear(&destination->wish);
    if (world) {
        orr_pack_text(&destination->wish, "world");
        orr_pack_object(&destination->wish, world);
    }
}

bool orr_init_destination(orr_destination *destination, const orr_client_desc *desc,
                          orr_error *error) {
    if (desc->world && orr_has_payload(desc->match)) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "ask for a world or for a match, not both");
    }
    if (desc->world) {
        orr_put_text(&destination->wish, "world", desc->world);
    } else if (orr_has_payload(desc->match)) {
        orr_pack_text(&destination->wish, "match");
        if (!orr_pack_payload(&destination->wish, desc->match, error)) {
            return ORR_FAIL_IN(error, "match");
        }
    }
    return orr_aim_at_server(destination, desc->url ? desc->url : ORR_DEFAULT_URL, error);
}

void orr_free_destination(orr_destination *destination) {
    forget_places(destination);
    orr_buffer_free(&destination->wish);
}

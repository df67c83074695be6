// Reading a client's status, its replica and the game's declarations.
#include "state.h"

#include <protocol/definition.h>

const orr_client_status *orr_client_get_status(const orr_client *client) {
    return &client->status;
}

orr_replica *orr_client_replica(const orr_client *client) {
    return orr_decoded_replica(client->decoder);
}

const orr_schema *orr_client_schema(const orr_client *client) {
    return orr_decoded_schema(client->decoder);
}

const msgpack_object *orr_client_declarations(const orr_client *client) {
    return client->declarations.zone ? &client->declarations.root : NULL;
}

const orr_type *orr_client_command(const orr_client *client, size_t index) {
    const orr_schema *schema = orr_client_schema(client);
    return schema && index < schema->commands.count ? schema->commands.items[index] : NULL;
}

orr_arg_limit orr_limit_of(const msgpack_object *declaration, const orr_field *field) {
    const msgpack_object *bounds = orr_get_key(orr_get_key(declaration, "limits"), field->name);
    orr_arg_limit limit = orr_read_limit(bounds);
    limit.name = field->name;
    return limit;
}

#include "flat_state.h"

#include <client/schema.h>
#include <protocol/fields.h>
#include <protocol/pack.h>
#include <support/errors.h>

#include <stdlib.h>

const void *orr_flat_status(orr_flat *flat, uint32_t *size) {
    static const char *const phases[] = {"connecting", "connected", "resuming", "ended"};
    static const orr_client_status ended = {ORR_CLIENT_ENDED};
    const orr_client_status *status = flat->client ? orr_client_get_status(flat->client) : &ended;
    orr_buffer *out = client__begin_reply(flat);
    orr_pack_map(out, 16);
    orr_put_text(out, "phase", phases[status->phase]);
    orr_put_bool(out, "has_state", status->has_state);
    orr_put_bool(out, "has_finished", status->has_finished);
    orr_put_text(out, "world", status->world);
    orr_put_unsigned(out, "id", status->id);
    orr_put_unsigned(out, "tick", status->tick);
    orr_put_double(out, "rate_hz", status->rate_hz);
    orr_put_double(out, "server_tick", status->server_tick);
    orr_put_double(out, "drawn_tick", status->drawn_tick);
    orr_put_double(out, "round_trip_ms", status->round_trip_ms);
    orr_put_unsigned(out, "sent_input", status->sent_input);
    orr_put_unsigned(out, "applied_input", status->applied_input);
    orr_put_unsigned(out, "pending_count", status->pending_count);
    orr_put_unsigned(out, "resume_count", status->resume_count);
    orr_put_unsigned(out, "redirect_count", status->redirect_count);
    orr_put_unsigned(out, "received_bytes", status->received_bytes);
    return client__give_reply(flat, size);
}

static const orr_schema *schema_of(orr_flat *flat) {
    const orr_schema *schema = client__has_client(flat) ? orr_client_schema(flat->client) : NULL;
    if (flat->client && !schema) {
        orr_set_error(&flat->error, ORR_UNREACHABLE, "the client is not connected");
    }
    return schema;
}

const void *orr_flat_schema(orr_flat *flat, uint32_t *size) {
    const orr_schema *schema = schema_of(flat);
    if (!schema) {
        return NULL;
    }
    orr_pack_buffer(client__begin_reply(flat), &schema->packed);
    return client__give_reply(flat, size);
}

static const orr_schema_component *find_component(orr_flat *flat, const char *name) {
    const orr_schema *schema = schema_of(flat);
    return schema ? orr_schema_find(schema, orr_text(name), &flat->error) : NULL;
}

static void pack_pairs(orr_buffer *out, const orr_type *type, orr_pairs pairs) {
    orr_pack_array(out, pairs.count);
    for (const orr_pair *pair = pairs.items; pair < pairs.items + pairs.count; pair++) {
        orr_pack_array(out, 2);
        if (pair->target) {
            orr_pack_unsigned(out, pair->target);
        } else {
            orr_pack_text(out, pair->target_component);
        }
        orr_pack_fields(out, type, pair->value, 0);
    }
}

static void pack_drawn(orr_buffer *out, const orr_client *client, orr_entity entity,
                       const orr_type *type) {
    void *value = malloc((size_t)type->size + 1);
    if (value && orr_client_get_drawn(client, entity, type->name, value, type->size)) {
        orr_pack_fields(out, type, value, 0);
    } else {
        out->failed = true;
    }
    free(value);
}

const void *orr_flat_get(orr_flat *flat, uint64_t entity, const char *component, uint32_t *size) {
    const orr_schema_component *found = find_component(flat, component);
    if (!found) {
        return NULL;
    }
    orr_replica *replica = orr_client_replica(flat->client);
    if (!orr_replica_has(replica, entity, component)) {
        orr_set_error(&flat->error, ORR_NO_ENTITY, "entity %ju has no %s here", (uintmax_t)entity,
                      component);
        return NULL;
    }
    if (found->relation) {
        pack_pairs(client__begin_reply(flat), found->type,
                   orr_replica_pairs(replica, entity, component));
    } else {
        pack_drawn(client__begin_reply(flat), flat->client, entity, found->type);
    }
    return client__give_reply(flat, size);
}

static bool check_struct(const orr_schema_component *component, uint32_t size, orr_error *error) {
    if (!component || component->relation || component->type->owns_memory) {
        return ORR_FAIL(error, ORR_BAD_ARGS,
                        "structs are for a component of numbers; orr_flat_get reads any other");
    }
    return size == component->type->size ||
           ORR_FAIL(error, ORR_BAD_ARGS, "a %s takes %u bytes, not %u", component->type->name,
                    component->type->size, size);
}

int32_t orr_flat_read(orr_flat *flat, const char *component, uint64_t *ids, void *values,
                      uint32_t value_size, uint32_t capacity) {
    const orr_schema_component *found = component ? find_component(flat, component) : NULL;
    if (!client__has_client(flat) || (component && !found) ||
        (values && !check_struct(found, value_size, &flat->error))) {
        return -1;
    }
    orr_replica *replica = orr_client_replica(flat->client);
    uint32_t count = 0;
    uint32_t cursor = 0;
    for (orr_entity entity; (entity = orr_replica_next(replica, &cursor));) {
        if (component && !orr_replica_has(replica, entity, component)) {
            continue;
        }
        if (count < capacity) {
            ids[count] = entity;
        }
        if (count < capacity && values) {
            void *value = (uint8_t *)values + (size_t)count * value_size;
            orr_client_get_drawn(flat->client, entity, component, value, value_size);
        }
        count++;
    }
    return (int32_t)count;
}

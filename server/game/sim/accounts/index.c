#include "state.h"

#include <sim/hash_key.h>

orr_entity sim__key_holder(const sim__identity_index *index, const uint8_t *identity) {
    return orr_map_get(&index->entities, orr_key_of_hash(identity));
}

orr_entity sim__find_identity(const orr_world *world, const sim__identity_index *index,
                              const uint8_t *identity) {
    orr_entity entity = identity ? sim__key_holder(index, identity) : 0;
    const void *value = entity ? orr_get(world, entity, index->component) : NULL;
    return value && memcmp(value, identity, ORR_IDENTITY_BYTES) == 0 ? entity : 0;
}

bool sim__index_identity(sim__identity_index *index, const uint8_t *identity, orr_entity entity) {
    return orr_map_put(NULL, &index->entities, orr_key_of_hash(identity), entity);
}

void sim__unindex_identity(sim__identity_index *index, const uint8_t *identity) {
    orr_map_remove(&index->entities, orr_key_of_hash(identity));
}

// Replicas as the server uses them. One structure serves both ends of a connection:
//
//     world --mirror--> replica --encoder, whole or through a window--> decoder --> replica
//
// A replica changes in frames, and remembers what its last frame changed. Each entity has a seat,
// a small number that stays its own for as long as it is in that replica.
#pragma once

#include <orrery/replica.h>
#include <protocol/schema.h>

#define ORR_NO_SEAT UINT32_MAX

// Which components someone is sent: a bit for each orr_replicate.
typedef enum {
    ORR_PUBLIC = 1 << ORR_REPLICATE_ALL,
    ORR_PRIVATE = 1 << ORR_REPLICATE_OWNER,
    ORR_EVERYTHING = ORR_PUBLIC | ORR_PRIVATE | 1 << ORR_REPLICATE_NONE,
} orr_audience;

// The schema is borrowed. NULL when out of memory.
orr_replica *orr_create_replica(const orr_schema *schema);
void orr_destroy_replica(orr_replica *replica);

// A copy of the values, good only for encoding a `plain` snapshot. `schema` is a copy of its
// schema.
orr_replica *orr_freeze_replica(const orr_replica *replica, const orr_schema *schema);

// Keeps the contents if the schema extends the old one, and is otherwise emptied.
bool orr_use_schema(orr_replica *replica, const orr_schema *schema);

uint32_t orr_seat_of(const orr_replica *replica, orr_entity entity);
orr_entity orr_entity_in_seat(const orr_replica *replica, uint32_t seat); // 0 if it is empty
uint32_t orr_seat_count(const orr_replica *replica);

// Counts frames, and the times that the replica was emptied.
uint64_t orr_frame_number(const orr_replica *replica);
uint64_t orr_reset_number(const orr_replica *replica);

typedef struct orr_window orr_window;
typedef struct orr_mask orr_mask;

// All that one client sees.
typedef struct {
    const orr_replica *replica;
    orr_audience audience;
    const orr_window *window; // NULL: every entity
    uint32_t owner;           // if not 0, also the private components of this client's entities
    const orr_mask *mask;     // without a window, the entities to leave out; or NULL
} orr_sight;

// `[entity...]` by id, for the entities that match.
bool orr_pack_matches(orr_buffer *out, const orr_sight *sight, orr_string query, orr_error *error);

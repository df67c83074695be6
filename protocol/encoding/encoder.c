#include "encoding/packed.h"
#include "encoding/parts.h"
#include "replica/components.h"
#include "replica/news.h"

#include <protocol/encoder.h>
#include <protocol/frame.h>
#include <protocol/pack.h>

#include <stdlib.h>

enum {
    GONE_PER_PART = 16384
};

struct orr_encoder {
    orr_parts parts;
    orr_news news;
    orr_packed_scratch scratch;
    orr_buffer packed;
};

// A replica whose news are being written as `plain`.
typedef struct {
    orr_parts *parts;
    const orr_replica *replica;
    const orr_replica *visible; // given for a replica of private components
    size_t next_gone;
} plain_writer;

orr_encoder *orr_create_encoder(void) {
    return calloc(1, sizeof(orr_encoder));
}

void orr_destroy_encoder(orr_encoder *encoder) {
    if (encoder) {
        orr_free_parts(&encoder->parts);
        orr_free_news(&encoder->news);
        orr_free_packed_scratch(&encoder->scratch);
        orr_buffer_free(&encoder->packed);
        free(encoder);
    }
}

static void write_gone(orr_parts *parts, const orr_replica *replica) {
    for (size_t first = 0; first < replica->gone.count; first += GONE_PER_PART) {
        const orr_departure *gone = &replica->gone.items[first];
        size_t count = ORR_MIN(replica->gone.count - first, GONE_PER_PART);
        if (first > 0) {
            orr_end_part(parts, true);
        }
        for (size_t i = 0; i < count; i++) {
            orr_pack_unsigned(orr_next_item_here(parts, "gone"), gone[i].entity);
        }
        for (size_t i = 0; i < count; i++) {
            if (gone[i].left) {
                orr_pack_unsigned(orr_next_item_here(parts, "left"), gone[i].entity);
            }
        }
    }
}

// An entity that its client no longer owns, but still sees, loses its private components.
static orr_entity former_possession(plain_writer *writer, uint32_t seat) {
    const orr_departure *gone = writer->replica->gone.items;
    while (gone[writer->next_gone].seat < seat) {
        writer->next_gone++;
    }
    orr_entity entity = gone[writer->next_gone].entity;
    return orr_replica_contains(writer->visible, entity) ? entity : 0;
}

static void write_unset(void *context, uint32_t seat, const uint16_t *tracks, uint32_t count) {
    plain_writer *writer = context;
    orr_entity entity = orr_entity_at(writer->replica, seat);
    if (!entity && writer->visible) {
        entity = former_possession(writer, seat);
    }
    if (!entity) {
        return;
    }
    orr_buffer *item = orr_next_item(writer->parts, "unset");
    orr_pack_array(item, 2);
    orr_pack_unsigned(item, entity);
    orr_pack_array(item, count);
    for (uint32_t i = 0; i < count; i++) {
        orr_pack_text(item, writer->replica->tracks.items[tracks[i]].component->type->name);
    }
}

static void write_set(void *context, uint32_t seat, const uint16_t *tracks, uint32_t count) {
    const plain_writer *writer = context;
    orr_buffer *item = orr_next_item(writer->parts, "set");
    orr_pack_array(item, 2);
    orr_pack_unsigned(item, orr_entity_at(writer->replica, seat));
    orr_pack_map(item, count);
    for (uint32_t i = 0; i < count; i++) {
        const orr_track *track = &writer->replica->tracks.items[tracks[i]];
        orr_pack_component(item, track, seat, orr_changed_fields(track, seat));
    }
}

static void write_changes(orr_encoder *encoder, plain_writer writer, orr_audience audience) {
    orr_news_walk unset = {writer.replica, audience, ORR_NEWS_UNSET, write_unset, &writer};
    unsigned kinds = writer.visible ? ORR_NEWS_SET : ORR_NEWS_SET | ORR_NEWS_BORN;
    orr_news_walk set = {writer.replica, audience, kinds, write_set, &writer};
    if (!orr_walk_news(&encoder->news, &unset) || !orr_walk_news(&encoder->news, &set)) {
        encoder->parts.out->failed = true;
    }
}

static void write_packed(orr_encoder *encoder, const orr_sight *sight, bool snapshot) {
    orr_buffer_clear(&encoder->packed);
    orr_write_packed(&encoder->scratch, &encoder->packed, sight->replica, sight->audience, snapshot);
    orr_add_packed(&encoder->parts, &encoder->packed);
}

void orr_write_delta(orr_encoder *encoder, orr_buffer *out, const orr_delta *delta) {
    orr_parts *parts = &encoder->parts;
    const orr_sight *sight = &delta->sight;
    orr_begin_parts(parts, out, "delta", delta->tick);
    if (sight->replica && delta->encoding == ORR_PACKED) {
        write_packed(encoder, sight, false);
    } else if (sight->replica) {
        write_gone(parts, sight->replica);
        write_changes(encoder, (plain_writer){parts, sight->replica}, sight->audience);
    }
    if (sight->owned) {
        if (sight->replica && delta->encoding == ORR_PLAIN) {
            orr_end_part(parts, true); // a part has each list once
        }
        write_changes(encoder, (plain_writer){parts, sight->owned, delta->visible}, ORR_PRIVATE);
    }
    for (size_t i = 0; i < delta->event_count; i++) {
        orr_buffer_append(orr_next_item(parts, "events"), delta->events[i].data,
                          delta->events[i].size);
    }
    orr_end_part(parts, delta->more);
}

bool orr_has_news(const orr_replica *owned) {
    for (size_t i = 0; i < owned->tracks.count; i++) {
        if (orr_track_has_news(&owned->tracks.items[i])) {
            return true;
        }
    }
    return false;
}

// Stops at the end of the part that brings the output to `end_size`.
static bool write_entities(orr_parts *parts, const orr_sight *sight, uint32_t *seat,
                           size_t end_size) {
    for (; *seat < sight->replica->seat_count; ++*seat) {
        if (parts->items.size >= ORR_PART_BYTES) {
            orr_end_part(parts, true);
            if (parts->out->size >= end_size) {
                return false;
            }
        }
        if (orr_entity_at(sight->replica, *seat)) {
            orr_pack_entity(orr_next_item_here(parts, "entities"), sight, *seat);
        }
    }
    return true;
}

bool orr_write_snapshot(orr_encoder *encoder, orr_buffer *out, orr_snapshot *snapshot,
                        size_t max_bytes) {
    orr_parts *parts = &encoder->parts;
    const orr_sight *sight = &snapshot->sight;
    orr_begin_parts(parts, out, "snapshot", sight->replica->tick);
    parts->lost = snapshot->lost;
    if (snapshot->encoding == ORR_PLAIN) {
        size_t end_size = out->size + ORR_MIN(max_bytes, SIZE_MAX / 2);
        if (!write_entities(parts, sight, &snapshot->next_seat, end_size)) {
            return false;
        }
        orr_open_list(parts, "entities");
    } else {
        write_packed(encoder, sight, true);
        if (sight->owned) {
            write_entities(parts, &(orr_sight){sight->owned, ORR_PRIVATE}, &(uint32_t){0}, SIZE_MAX);
        }
    }
    orr_end_part(parts, false);
    return true;
}

void orr_write_schema(orr_buffer *out, const orr_schema *schema) {
    size_t start = orr_begin_message(out, "schema", 1);
    orr_pack_text(out, "schema");
    orr_pack_buffer(out, &schema->packed);
    orr_end_frame(out, start);
}

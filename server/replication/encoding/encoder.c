#include "encoding/packer.h"
#include "encoding/parts.h"

#include <protocol/boxes.h>
#include <protocol/frame.h>
#include <protocol/pack.h>
#include <replication/encoder.h>

#include <stdlib.h>

// What an estimate of a snapshot counts for each entity and each number.
enum {
    PLAIN_ENTITY_BYTES = 8,
    PLAIN_LANE_BYTES = 5,
    PACKED_ENTITY_BYTES = 1,
    PACKED_LANE_BYTES = 2,
};

struct orr_encoder {
    repl__parts parts;
    orr_change_list changes;
    orr_departures gone; // from a window, or through a mask
    repl__packer packer;
    orr_buffer packed;
};

orr_encoder *orr_create_encoder(void) {
    return calloc(1, sizeof(orr_encoder));
}

void orr_destroy_encoder(orr_encoder *encoder) {
    if (encoder) {
        orr_buffer_free(&encoder->parts.entries);
        orr_buffer_free(&encoder->parts.items);
        ORR_FREE_ARRAY(NULL, &encoder->changes);
        ORR_FREE_ARRAY(NULL, &encoder->gone);
        repl__free_packer(&encoder->packer);
        orr_buffer_free(&encoder->packed);
        free(encoder);
    }
}

static void begin_parts(repl__parts *parts, repl__parts message) {
    message.entries = parts->entries;
    message.items = parts->items;
    *parts = message;
}

// It writes nothing for a delta without changes. False when out of memory.
static bool write_packed(orr_encoder *encoder, const orr_scope *scope, const orr_departures *gone,
                         bool snapshot) {
    repl__packer *packer = &encoder->packer;
    size_t room =
        (size_t)(scope->window ? scope->window->slot_count : scope->replica->slot_count) + 1;
    orr_buffer_clear(&encoder->packed);
    packer->bits = (orr_bit_writer){&encoder->packed};
    packer->replica = scope->replica;
    packer->scope = scope;
    if (!ORR_RESERVE(NULL, &packer->born, room) || !ORR_RESERVE(NULL, &packer->members, room) ||
        !ORR_RESERVE(NULL, &packer->numbers, 2 * room)) { // an id takes two numbers
        return false;
    }
    repl__write_gone(packer, gone);
    bool changed = scope->window ? repl__pack_window(packer, scope, snapshot)
                                 : repl__pack_pages(packer, scope, snapshot);
    orr_align_writer(&packer->bits);
    if (changed || gone->count > 0 || snapshot) {
        repl__add_packed(&encoder->parts, &encoder->packed);
    }
    return !encoder->packed.failed;
}

// NULL when out of memory.
static const orr_departures *list_gone(orr_encoder *encoder, const orr_scope *scope,
                                       orr_encoding encoding) {
    const orr_replica *replica = scope->replica;
    orr_departures *gone = &encoder->gone;
    if (scope->window) {
        return repl__list_gone(scope->window, replica, encoding == ORR_PLAIN, gone) ? gone : NULL;
    }
    if (scope->mask) {
        return repl__list_departures(scope->mask, replica, gone) ? gone : NULL;
    }
    return &replica->gone;
}

static bool write_public(orr_encoder *encoder, const orr_scope *scope, orr_encoding encoding) {
    const orr_departures *gone = list_gone(encoder, scope, encoding);
    if (!gone) {
        return false;
    }
    bool written = encoding == ORR_PACKED
                       ? write_packed(encoder, scope, gone, false)
                       : repl__write_plain(&encoder->parts, &encoder->changes, scope, gone);
    return written && repl__write_patches(&encoder->parts, &encoder->changes, scope);
}

void orr_write_delta(orr_encoder *encoder, orr_buffer *out, const orr_delta *delta) {
    repl__parts *parts = &encoder->parts;
    bool public = delta->scope.replica && !delta->private_only;
    begin_parts(parts, (repl__parts){out, "delta", delta->tick, .input = delta->input});
    if (public && !write_public(encoder, &delta->scope, delta->encoding)) {
        out->failed = true;
    }
    if (delta->owned && public && (delta->encoding == ORR_PLAIN || parts->list_key)) {
        repl__end_part(parts, true); // a part has each list once
    }
    if (delta->owned) {
        repl__write_owned(parts, &delta->scope, delta->owned, ORR_PRIVATE);
    }
    if (delta->exact) {
        repl__write_owned(parts, &delta->scope, delta->exact, ORR_EXACT);
    }
    for (size_t i = 0; i < delta->event_count; i++) {
        orr_buffer *item = repl__next_item(parts, "events");
        if (delta->boxing) {
            orr_box_event(item, delta->boxing, delta->events[i]);
        } else {
            orr_buffer_append(item, delta->events[i].data, delta->events[i].size);
        }
    }
    repl__end_part(parts, delta->more);
}

// Stops at the end of the part that brings the output to `end_size`.
static bool write_entities(repl__parts *parts, const orr_scope *scope, size_t *index,
                           size_t end_size) {
    for (; *index < repl__scope_size(scope); ++*index) {
        if (parts->items.size >= ORR_PART_BYTES) {
            repl__end_part(parts, true);
            if (parts->out->size >= end_size) {
                return false;
            }
        }
        uint32_t slot = repl__slot_in_scope(scope, *index);
        if (slot != ORR_NO_SLOT) {
            repl__pack_entity(repl__next_item_here(parts, "entities"), scope, slot);
        }
    }
    return true;
}

bool orr_write_snapshot(orr_encoder *encoder, orr_buffer *out, orr_snapshot *snapshot,
                        size_t max_bytes) {
    repl__parts *parts = &encoder->parts;
    const orr_scope *scope = &snapshot->scope;
    begin_parts(parts, (repl__parts){out, "snapshot", scope->replica->tick, snapshot->lost,
                                     snapshot->input});
    if (snapshot->encoding == ORR_PLAIN) {
        size_t end_size = out->size + ORR_MIN(max_bytes, SIZE_MAX / 2);
        if (!write_entities(parts, scope, &snapshot->next_index, end_size)) {
            return false;
        }
        repl__open_list(parts, "entities");
    } else {
        if (!write_packed(encoder, scope, &(orr_departures){0}, true)) {
            out->failed = true;
        }
        if (scope->owner) {
            orr_scope owned = {scope->replica, ORR_PRIVATE, snapshot->owned, .boxed = scope->boxed};
            write_entities(parts, &owned, &(size_t){0}, SIZE_MAX);
        }
    }
    repl__end_part(parts, snapshot->more);
    return true;
}

void orr_write_exact_part(orr_encoder *encoder, orr_buffer *out, const orr_snapshot *snapshot) {
    repl__parts *parts = &encoder->parts;
    const orr_scope *scope = &snapshot->scope;
    begin_parts(parts, (repl__parts){out, "snapshot", scope->replica->tick, snapshot->lost,
                                     snapshot->input});
    repl__write_owned(parts, scope, snapshot->owned, ORR_EXACT);
    repl__end_part(parts, false);
}

static size_t blob_bytes_at(const orr_track *track, const orr_page *page, uint32_t slot) {
    size_t bytes = 0;
    for (uint32_t blob = 0; blob < track->component->blob_count; blob++) {
        bytes += page->blobs[blob].values[slot % ORR_PAGE_SLOTS]->size + 1;
    }
    return bytes;
}

// Returns how many entities have the component, and adds the size of their blobs to `blob_bytes`.
static size_t count_holders(const orr_track *track, const orr_window *window, size_t *blob_bytes) {
    size_t count = 0;
    for (size_t index = 0; window && index < repl__member_count(window); index++) {
        uint32_t slot = repl__mirror_slot_at(window, index);
        const orr_page *page = orr_page_of(track, slot);
        count += page != NULL;
        *blob_bytes += page ? blob_bytes_at(track, page, slot) : 0;
    }
    for (size_t number = 0; !window && number < track->pages.count; number++) {
        const orr_page *page = track->pages.items[number];
        orr_slot_bits slots = page ? page->present : (orr_slot_bits){0};
        for (uint32_t i = 0; i < ORR_PAGE_WORDS; i++) {
            count += (size_t)__builtin_popcountll(slots.words[i]);
        }
        for (uint32_t offset; track->component->blob_count > 0 && orr_take_bit(&slots, &offset);) {
            *blob_bytes += blob_bytes_at(track, page, offset);
        }
    }
    return count;
}

static size_t plain_bytes_each(const orr_schema_component *component) {
    const orr_type *type = component->type;
    size_t bytes = strlen(type->name) + 2 + (size_t)component->lane_count * PLAIN_LANE_BYTES;
    for (uint32_t i = 0; !component->relation && i < type->field_count; i++) {
        bytes += strlen(type->fields[i].name) + 1;
    }
    return bytes;
}

orr_snapshot_size orr_estimate_snapshot(const orr_scope *scope) {
    size_t count = repl__scope_size(scope);
    orr_snapshot_size size = {
        {[ORR_PLAIN] = count * PLAIN_ENTITY_BYTES, [ORR_PACKED] = count * PACKED_ENTITY_BYTES}};
    for (size_t i = 0; i < scope->replica->tracks.count; i++) {
        const orr_track *track = &scope->replica->tracks.items[i];
        if (track->pages.count == 0 || !orr_in_audience(track, scope->audience)) {
            continue;
        }
        size_t blob_bytes = 0;
        size_t holder_count = count_holders(track, scope->window, &blob_bytes);
        size_t packed_each = (size_t)track->component->lane_count * PACKED_LANE_BYTES;
        size.bytes[ORR_PLAIN] += holder_count * plain_bytes_each(track->component) + blob_bytes;
        size.bytes[ORR_PACKED] += holder_count * packed_each + blob_bytes;
    }
    return size;
}

void orr_write_schema(orr_buffer *out, const orr_schema *schema, uint32_t features) {
    size_t start = orr_begin_message(out, "schema", 1);
    orr_pack_text(out, "schema");
    orr_pack_buffer(out, orr_schema_for(schema, features));
    orr_end_frame(out, start);
}

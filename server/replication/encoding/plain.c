#include "encoding/parts.h"

#include <protocol/boxes.h>
#include <protocol/codes.h>
#include <protocol/pack.h>
#include <replication/encoder.h>

enum {
    GONE_PER_PART = 16384
};

typedef struct {
    repl__parts *parts; // NULL only to ask whether there is anything to write
    const orr_scope *scope;
    bool any;
} plain_writer;

// What is told of an entity, which also decides of which of its components.
typedef enum {
    FORMER, // all that it had, as it is no longer owned
    LOST,   // the ones that it has lost
    CHANGED,
    PRESENT, // all, as it has just come in
    PATCHED,
} filter;

void repl__pack_blob(orr_buffer *out, const orr_scope *scope, const orr_track *track, uint32_t blob,
                     uint32_t slot) {
    const orr_blob *value =
        track->pages.items[slot / ORR_PAGE_SLOTS]->blobs[blob].values[slot % ORR_PAGE_SLOTS];
    if (!scope->boxed || !(track->component->boxed_blobs >> blob & 1)) {
        orr_append_blob(out, value);
    } else if (track->component->relation) {
        orr_box_pairs(out, track->component->type, (orr_bytes){value->bytes, value->size});
    } else {
        orr_pack_binary_header(out, value->size);
        orr_append_blob(out, value);
    }
}

static void pack_lanes(orr_buffer *out, const orr_schema_component *component, uint32_t field,
                       const orr_page *page, uint32_t slot) {
    const orr_form *whole = component->type->fields[field].form;
    const orr_form *form = orr_item_form(whole);
    if (whole->kind == ORR_KIND_ARRAY) {
        orr_pack_array(out, whole->count);
    }
    for (uint32_t i = 0, count = orr_numeric_count(whole); i < count; i++) {
        uint64_t code = orr_code_at(form, &page->lanes[component->places[field].first], i, slot);
        orr_pack_code(out, form->scalar, code, component->step);
    }
}

// Packs the component's name, then `{field: value}` for these fields, or a relation's pairs.
static void pack_component(orr_buffer *out, const orr_scope *scope, const orr_track *track,
                           uint32_t slot, orr_field_mask fields) {
    const orr_schema_component *component = track->component;
    const orr_page *page = orr_page_of(track, slot);
    orr_pack_text(out, component->type->name);
    if (component->relation) {
        repl__pack_blob(out, scope, track, 0, slot);
        return;
    }
    uint32_t field_count = component->type->field_count;
    orr_pack_map(out, ORR_MIN((uint32_t)__builtin_popcountll(fields), field_count));
    for (uint32_t i = 0; i < field_count; i++) {
        if (!(fields >> i & 1)) {
            continue;
        }
        orr_pack_text(out, component->type->fields[i].name);
        if (component->places[i].blob) {
            repl__pack_blob(out, scope, track, component->places[i].first, slot);
        } else {
            pack_lanes(out, component, i, page, slot);
        }
    }
}

static void begin_entity(orr_buffer *out, const orr_scope *scope, uint32_t slot) {
    orr_pack_array(out, 2);
    orr_pack_unsigned(out, orr_entity_at(scope->replica, slot));
}

void repl__pack_entity(orr_buffer *out, const orr_scope *scope, uint32_t slot) {
    const orr_track *tracks[ORR_MAX_COMPONENTS];
    uint32_t count = 0;
    for (size_t i = 0; i < scope->replica->tracks.count; i++) {
        const orr_track *track = &scope->replica->tracks.items[i];
        if (repl__is_in_scope(scope, track, slot)) {
            tracks[count++] = scope->exact_owner || track->personal
                                  ? repl__shown_track(scope, track, slot)
                                  : track;
        }
    }
    begin_entity(out, scope, slot);
    orr_pack_map(out, count);
    for (uint32_t i = 0; i < count; i++) {
        pack_component(out, scope, tracks[i], slot, ORR_ALL_FIELDS);
    }
}

static void write_gone(repl__parts *parts, const orr_departures *all) {
    for (size_t first = 0; first < all->count; first += GONE_PER_PART) {
        const orr_departure *gone = &all->items[first];
        size_t count = ORR_MIN(all->count - first, GONE_PER_PART);
        if (first > 0) {
            repl__end_part(parts, true);
        }
        for (size_t i = 0; i < count; i++) {
            orr_pack_unsigned(repl__next_item_here(parts, "gone"), gone[i].entity);
        }
        for (size_t i = 0; i < count; i++) {
            if (gone[i].left) {
                orr_pack_unsigned(repl__next_item_here(parts, "left"), gone[i].entity);
            }
        }
    }
}

static orr_field_mask patched_fields(const orr_scope *scope, const orr_track *track,
                                     uint32_t slot) {
    return track->patched_blobs
               ? orr_patched_fields(track, slot, repl__patchable_blobs(scope, track))
               : 0;
}

orr_field_mask repl__rewritten_fields(const orr_scope *scope, const orr_track *track,
                                      uint32_t slot) {
    return orr_changed_fields(track, slot) & ~patched_fields(scope, track, slot);
}

static const orr_track *track_at(const plain_writer *writer, size_t index) {
    return orr_track_for(&writer->scope->replica->tracks.items[index], writer->scope->audience);
}

static orr_buffer *next_item(const plain_writer *writer, const char *key, const char *exact_key) {
    return repl__next_item(writer->parts, writer->scope->audience == ORR_EXACT ? exact_key : key);
}

static void write_unset(void *context, uint32_t slot, const uint16_t *tracks, uint32_t count) {
    const plain_writer *writer = context;
    if (!orr_entity_at(writer->scope->replica, slot) ||
        !repl__is_staying(writer->scope->mask, slot)) {
        return;
    }
    orr_buffer *item = next_item(writer, "unset", "exact_unset");
    begin_entity(item, writer->scope, slot);
    orr_pack_array(item, count);
    for (uint32_t i = 0; i < count; i++) {
        orr_pack_text(item, track_at(writer, tracks[i])->component->type->name);
    }
}

static void write_components(const plain_writer *writer, uint32_t slot, const uint16_t *tracks,
                             uint32_t count, bool whole) {
    orr_buffer *item = next_item(writer, "set", "exact_set");
    begin_entity(item, writer->scope, slot);
    orr_pack_map(item, count);
    for (uint32_t i = 0; i < count; i++) {
        const orr_track *track = track_at(writer, tracks[i]);
        pack_component(item, writer->scope, track, slot,
                       whole ? ORR_ALL_FIELDS : repl__rewritten_fields(writer->scope, track, slot));
    }
}

static void write_set(void *context, uint32_t slot, const uint16_t *tracks, uint32_t count) {
    const plain_writer *writer = context;
    uint16_t rewritten[ORR_MAX_COMPONENTS];
    uint32_t rewritten_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const orr_track *track = track_at(writer, tracks[i]);
        if (!track->patched_blobs || repl__rewritten_fields(writer->scope, track, slot)) {
            rewritten[rewritten_count++] = tracks[i];
        }
    }
    // One that has just been unmasked is written whole.
    if ((rewritten_count > 0 || count == 0) && repl__is_staying(writer->scope->mask, slot)) {
        write_components(writer, slot, rewritten, rewritten_count, false);
    }
}

static void write_patches(void *context, uint32_t slot, const uint16_t *tracks, uint32_t count) {
    const plain_writer *writer = context;
    const orr_replica *replica = writer->scope->replica;
    for (uint32_t i = 0; i < count && repl__is_staying(writer->scope->mask, slot); i++) {
        const orr_track *track = track_at(writer, tracks[i]);
        const orr_schema_component *component = track->component;
        for (orr_field_mask left = patched_fields(writer->scope, track, slot); left;
             left &= left - 1) {
            int field = __builtin_ctzll(left);
            const orr_blobs *blobs =
                &orr_page_of(track, slot)->blobs[component->places[field].first];
            const orr_blob *blob = blobs->values[slot % ORR_PAGE_SLOTS];
            orr_buffer *item = next_item(writer, "patch", "exact_patch");
            orr_pack_array(item, 4);
            orr_pack_unsigned(item, orr_entity_at(replica, slot));
            orr_pack_text(item, component->type->name);
            orr_pack_text(item, component->type->fields[field].name);
            orr_pack_array(item, blob->change_count);
            orr_buffer_append(item, replica->patches.data + blob->patch_offset, blob->patch_size);
        }
    }
}

static bool passes(const orr_scope *scope, const orr_track *track, uint32_t slot, filter kind) {
    const orr_page *page = orr_page_at(track, slot / ORR_PAGE_SLOTS);
    bool present = page && orr_has_bit(&page->present, slot);
    bool removed = page && orr_has_bit(&page->removed, slot);
    switch (kind) {
    case FORMER:
        return removed || (present && !orr_has_bit(&page->added, slot));
    case LOST:
        return removed;
    case CHANGED:
        return present && page->active && repl__rewritten_fields(scope, track, slot);
    case PATCHED:
        return present && patched_fields(scope, track, slot);
    default:
        return present;
    }
}

static bool is_own_part(const plain_writer *writer) {
    return writer->scope->audience == ORR_PRIVATE || writer->scope->audience == ORR_EXACT;
}

static void write_member(plain_writer *writer, uint32_t slot, filter kind) {
    uint16_t tracks[ORR_MAX_COMPONENTS];
    uint32_t count = 0;
    for (size_t i = 0; i < writer->scope->replica->tracks.count; i++) {
        const orr_track *track = track_at(writer, i);
        if (track && (track->has_changes || kind == FORMER || kind == PRESENT) &&
            passes(writer->scope, track, slot, kind)) {
            tracks[count++] = (uint16_t)i;
        }
    }
    // An entity is made by its public part, even if that has no components.
    bool told = count > 0 || (kind == PRESENT && !is_own_part(writer));
    writer->any |= told;
    if (!told || !writer->parts) {
        return;
    }
    if (kind == CHANGED || kind == PRESENT) {
        write_components(writer, slot, tracks, count, kind == PRESENT);
    } else {
        (kind == PATCHED ? write_patches : write_unset)(writer, slot, tracks, count);
    }
}

static void write_members(plain_writer *writer, const repl__members *members, filter kind) {
    for (size_t i = 0; i < members->count; i++) {
        write_member(writer, members->items[i].mirror_slot, kind);
    }
}

static bool has_changes(const plain_writer *writer, filter kind) {
    for (size_t i = 0; i < writer->scope->replica->tracks.count; i++) {
        const orr_track *track = track_at(writer, i);
        if (track && (kind == PATCHED ? track->patched_blobs != 0 : track->has_changes)) {
            return true;
        }
    }
    return false;
}

static void write_window(plain_writer *writer, const orr_window *window) {
    for (size_t i = 0; is_own_part(writer) && i < window->gone.count; i++) {
        if (window->gone.items[i].left) {
            write_member(writer, window->gone.items[i].member.mirror_slot, FORMER);
        }
    }
    if (has_changes(writer, CHANGED)) {
        write_members(writer, &window->kept, LOST);
        write_members(writer, &window->kept, CHANGED);
    }
    write_members(writer, &window->born, PRESENT);
}

static void patch_window(plain_writer *writer, const orr_window *window) {
    if (writer->scope->patches && has_changes(writer, PATCHED)) {
        write_members(writer, &window->kept, PATCHED);
    }
}

bool repl__write_plain(repl__parts *parts, orr_change_list *scratch, const orr_scope *scope,
                       const orr_departures *gone) {
    plain_writer writer = {parts, scope};
    write_gone(parts, gone);
    if (scope->window) {
        write_window(&writer, scope->window);
        return true;
    }
    orr_change_walk unset = {scope->replica, scope->audience, ORR_CHANGE_UNSET, write_unset,
                             &writer};
    orr_change_walk set = {scope->replica, scope->audience, ORR_CHANGE_SET | ORR_CHANGE_BORN,
                           write_set, &writer};
    bool written = orr_walk_changes(scratch, &unset) && orr_walk_changes(scratch, &set);
    for (size_t i = 0; scope->mask && i < scope->mask->entered.count; i++) {
        write_member(&writer, scope->mask->entered.items[i], PRESENT);
    }
    return written;
}

bool repl__write_patches(repl__parts *parts, orr_change_list *scratch, const orr_scope *scope) {
    plain_writer writer = {parts, scope};
    if (scope->window) {
        patch_window(&writer, scope->window);
    }
    orr_change_walk walk = {scope->replica, scope->audience, ORR_CHANGE_PATCH, write_patches,
                            &writer};
    return scope->window || !scope->patches || orr_walk_changes(scratch, &walk);
}

bool repl__write_owned(repl__parts *parts, const orr_scope *scope, const orr_window *owned,
                       orr_audience audience) {
    orr_scope own = {scope->replica, audience, .boxed = scope->boxed, .patches = scope->patches};
    plain_writer writer = {parts, &own};
    write_window(&writer, owned);
    patch_window(&writer, owned);
    return writer.any;
}

bool orr_has_own_changes(const orr_scope *scope, const orr_window *owned, orr_audience audience) {
    return repl__write_owned(NULL, scope, owned, audience);
}

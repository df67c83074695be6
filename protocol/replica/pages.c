#include "replica/pages.h"

#include "replica/digest.h"

#include <stdlib.h>
#include <string.h>

static size_t page_size(const orr_schema_component *component) {
    return sizeof(orr_page) + component->lane_count * sizeof(orr_lane) +
           component->blob_count * sizeof(orr_blobs);
}

static orr_page *create_page(orr_replica *replica, const orr_schema_component *component) {
    orr_page *page = orr_take_from_arena(&replica->arena, page_size(component));
    if (page) {
        page->blobs = (orr_blobs *)&page->lanes[component->lane_count];
    }
    return page;
}

static void release_blobs(const orr_track *track, const orr_page *page) {
    for (uint32_t blob = 0; page && blob < track->component->blob_count; blob++) {
        for (uint32_t slot = 0; slot < ORR_PAGE_SEATS; slot++) {
            orr_shared_release(page->blobs[blob].values[slot]);
        }
    }
}

void orr_clear_track(orr_track *track) {
    for (size_t number = 0; number < track->pages.count; number++) {
        orr_page *page = track->pages.items[number];
        if (page) {
            orr_blobs *blobs = page->blobs;
            release_blobs(track, page);
            memset(page, 0, page_size(track->component));
            page->blobs = blobs;
        }
    }
    track->active.count = 0;
    track->has_news = false;
}

static void free_track(orr_track *track) {
    for (size_t number = 0; number < track->pages.count; number++) {
        release_blobs(track, track->pages.items[number]);
    }
    ORR_FREE_ARRAY(NULL, &track->pages);
    ORR_FREE_ARRAY(NULL, &track->active);
    *track = (orr_track){track->component};
}

void orr_reset_replica(orr_replica *replica) {
    for (size_t i = 0; i < replica->tracks.count; i++) {
        free_track(&replica->tracks.items[i]);
    }
    orr_free_digest(replica->digest);
    orr_free_arena(&replica->arena);
    for (size_t i = 0; i < replica->id_pages.count; i++) {
        free(replica->id_pages.items[i]);
    }
    ORR_FREE_ARRAY(NULL, &replica->id_pages);
    ORR_FREE_ARRAY(NULL, &replica->free_seats);
    ORR_FREE_ARRAY(NULL, &replica->born);
    ORR_FREE_ARRAY(NULL, &replica->gone);
    orr_map_free(NULL, &replica->seats);
    replica->seat_count = 0;
    replica->failed = false;
    replica->reset_number++;
}

bool orr_use_schema(orr_replica *replica, const orr_schema *schema) {
    if (!ORR_RESERVE(NULL, &replica->tracks, schema->components.count)) {
        return false;
    }
    if (replica->schema && !orr_schema_extends(schema, replica->schema)) {
        orr_reset_replica(replica);
    }
    for (size_t i = 0; i < schema->components.count; i++) {
        if (i >= replica->tracks.count) {
            replica->tracks.items[i] = (orr_track){0};
        }
        replica->tracks.items[i].component = &schema->components.items[i];
    }
    replica->tracks.count = schema->components.count;
    replica->schema = schema;
    orr_expire_digest(replica);
    return true;
}

orr_replica *orr_create_replica(const orr_schema *schema) {
    orr_replica *replica = calloc(1, sizeof *replica);
    if (!replica) {
        return NULL;
    }
    replica->digest = calloc(1, sizeof *replica->digest);
    if (!replica->digest || (schema && !orr_use_schema(replica, schema))) {
        free(replica->digest);
        free(replica);
        return NULL;
    }
    return replica;
}

void orr_destroy_replica(orr_replica *replica) {
    if (replica) {
        orr_reset_replica(replica);
        ORR_FREE_ARRAY(NULL, &replica->tracks);
        free(replica->digest);
        msgpack_zone_free(replica->zone);
        free(replica);
    }
}

static orr_entity *id_page(orr_replica *replica, uint32_t number) {
    if (!ORR_EXTEND(NULL, &replica->id_pages, (size_t)number + 1)) {
        return NULL;
    }
    if (!replica->id_pages.items[number]) {
        replica->id_pages.items[number] = calloc(ORR_PAGE_SEATS, sizeof(orr_entity));
    }
    return replica->id_pages.items[number];
}

bool orr_admit_at(orr_replica *replica, orr_entity entity, uint32_t seat) {
    orr_entity *ids = seat < ORR_MAX_SEATS ? id_page(replica, seat / ORR_PAGE_SEATS) : NULL;
    if (!ids || !ORR_PUSH(NULL, &replica->born, seat) ||
        !orr_map_put(NULL, &replica->seats, entity, (uint64_t)seat + 1)) {
        replica->failed = true;
        return false;
    }
    ids[seat % ORR_PAGE_SEATS] = entity;
    replica->seat_count = ORR_MAX(replica->seat_count, seat + 1);
    return true;
}

uint32_t orr_admit(orr_replica *replica, orr_entity entity) {
    orr_numbers *free_seats = &replica->free_seats;
    uint32_t seat =
        free_seats->count ? free_seats->items[--free_seats->count] : replica->seat_count;
    return orr_admit_at(replica, entity, seat) ? seat : ORR_NO_SEAT;
}

void orr_dismiss(orr_replica *replica, uint32_t seat, bool left) {
    orr_entity entity = orr_entity_at(replica, seat);
    replica->failed |= !ORR_PUSH(NULL, &replica->gone, (orr_departure){seat, left, entity});
    orr_map_remove(&replica->seats, entity);
    replica->id_pages.items[seat / ORR_PAGE_SEATS][seat % ORR_PAGE_SEATS] = 0;
    for (size_t i = 0; i < replica->tracks.count; i++) {
        orr_detach(&replica->tracks.items[i], seat);
    }
}

// Every page has room in the active list, so that activating one cannot fail.
static orr_page *ensure_page(orr_replica *replica, orr_track *track, uint32_t number) {
    if (!ORR_RESERVE(NULL, &track->active, (size_t)number + 1) ||
        !ORR_EXTEND(NULL, &track->pages, (size_t)number + 1)) {
        return NULL;
    }
    if (!track->pages.items[number]) {
        track->pages.items[number] = create_page(replica, track->component);
    }
    return track->pages.items[number];
}

orr_page *orr_add_component(orr_replica *replica, orr_track *track, uint32_t seat) {
    orr_page *page = ensure_page(replica, track, seat / ORR_PAGE_SEATS);
    if (!page) {
        replica->failed = true;
        return NULL;
    }
    orr_set_bit(&page->present, seat);
    orr_set_bit(&page->added, seat);
    orr_clear_bit(&page->removed, seat);
    return orr_activate(track, seat / ORR_PAGE_SEATS);
}

static void share_blob(orr_blobs *blobs, uint32_t seat, orr_shared *value) {
    orr_shared **stored = &blobs->values[seat % ORR_PAGE_SEATS];
    if (*stored != value) {
        orr_shared_release(*stored);
        *stored = value ? orr_shared_retain(value) : NULL;
        orr_set_bit(&blobs->changed, seat);
    }
}

void orr_detach(orr_track *track, uint32_t seat) {
    orr_page *page = orr_page_of(track, seat);
    if (!page) {
        return;
    }
    orr_activate(track, seat / ORR_PAGE_SEATS);
    orr_clear_bit(&page->present, seat);
    orr_clear_bit(&page->added, seat);
    orr_set_bit(&page->removed, seat);
    uint32_t slot = seat % ORR_PAGE_SEATS;
    for (uint32_t i = 0; i < track->component->lane_count; i++) {
        page->lanes[i].value[slot] = 0;
        page->lanes[i].previous[slot] = 0;
        page->lanes[i].step[slot] = 0;
    }
    for (uint32_t i = 0; i < track->component->blob_count; i++) {
        share_blob(&page->blobs[i], seat, NULL);
        orr_clear_bit(&page->blobs[i].changed, seat);
    }
}

void orr_write_blob(orr_replica *replica, orr_blobs *blobs, uint32_t seat,
                    const orr_buffer *packed) {
    const orr_shared *old = blobs->values[seat % ORR_PAGE_SEATS];
    if (old && !packed->failed && old->size == packed->size &&
        memcmp(old->data, packed->data, old->size) == 0) {
        return;
    }
    orr_shared *fresh = orr_share(packed);
    replica->failed |= !fresh;
    share_blob(blobs, seat, fresh);
    orr_shared_release(fresh);
}

static bool freeze_track(orr_replica *owner, orr_track *copy, const orr_track *track) {
    for (uint32_t number = 0; number < track->pages.count; number++) {
        const orr_page *page = track->pages.items[number];
        if (!page) {
            continue;
        }
        orr_page *frozen = ensure_page(owner, copy, number);
        if (!frozen) {
            return false;
        }
        frozen->present = page->present;
        for (uint32_t i = 0; i < track->component->lane_count; i++) {
            memcpy(frozen->lanes[i].value, page->lanes[i].value, sizeof page->lanes[i].value);
        }
        for (uint32_t i = 0; i < track->component->blob_count; i++) {
            for (uint32_t slot = 0; slot < ORR_PAGE_SEATS; slot++) {
                share_blob(&frozen->blobs[i], slot, page->blobs[i].values[slot]);
            }
        }
    }
    return true;
}

static bool freeze_ids(orr_replica *copy, const orr_replica *replica) {
    for (uint32_t number = 0; number < replica->id_pages.count; number++) {
        orr_entity *ids = id_page(copy, number);
        if (!ids) {
            return false;
        }
        if (replica->id_pages.items[number]) {
            memcpy(ids, replica->id_pages.items[number], ORR_PAGE_SEATS * sizeof *ids);
        }
    }
    copy->seat_count = replica->seat_count;
    copy->tick = replica->tick;
    return true;
}

orr_replica *orr_freeze_replica(const orr_replica *replica, const orr_schema *schema) {
    orr_replica *copy = orr_create_replica(schema);
    bool copied = copy && freeze_ids(copy, replica);
    for (size_t i = 0; copied && i < ORR_MIN(copy->tracks.count, replica->tracks.count); i++) {
        copied = freeze_track(copy, &copy->tracks.items[i], &replica->tracks.items[i]);
    }
    if (!copied) {
        orr_destroy_replica(copy);
        return NULL;
    }
    return copy;
}

orr_track *orr_find_track(const orr_replica *replica, orr_string name, orr_error *error) {
    const orr_schema_component *component =
        replica->schema ? orr_schema_find(replica->schema, name, error) : NULL;
    return component ? &replica->tracks.items[component - replica->schema->components.items] : NULL;
}

// Reading a grid's cells from the entities that hold its parts. docs/grids.md has the layout.
#include <protocol/codes.h>
#include <protocol/fields.h>
#include <protocol/replicas.h>
#include <support/grid_layout.h>
#include <support/numbers.h>

#include <stdlib.h>
#include <string.h>

enum {
    PART_X,
    PART_Y,
    GRID_LAYOUT,
    FIRST_LIST,
};

enum {
    MAX_SIDE = 16384
};

static bool is_side(double number) {
    return number >= 1 && number <= MAX_SIDE;
}

static bool is_list_of_numbers(const orr_field *field) {
    return field->form->kind == ORR_KIND_LIST &&
           field->form->item->kind & (ORR_NUMERIC_KINDS | ORR_KIND_ENUM);
}

// Returns NULL unless the track is a grid's, with a layout that is safe to use.
static const double *layout_of(const orr_track *track) {
    const orr_type *type = track ? track->component->type : NULL;
    if (!type || track->component->relation || type->field_count < FIRST_LIST ||
        type->fields[PART_X].form != &orr_scalar_forms[ORR_U16] ||
        type->fields[PART_Y].form != &orr_scalar_forms[ORR_U16] ||
        strcmp(type->fields[GRID_LAYOUT].name, "grid_layout") != 0 ||
        strcmp(type->fields[GRID_LAYOUT].type, "f64[]") != 0) {
        return NULL;
    }
    orr_list list = orr_field_items(&type->fields[GRID_LAYOUT], type->defaults);
    const double *layout = list.items;
    bool is_valid = list.count >= ORR_LAYOUT_DEFAULTS + type->field_count - FIRST_LIST &&
                    is_side(layout[ORR_LAYOUT_WIDTH]) && is_side(layout[ORR_LAYOUT_HEIGHT]) &&
                    is_side(layout[ORR_LAYOUT_PART_SIDE]) &&
                    layout[ORR_LAYOUT_SOLID] < type->field_count - FIRST_LIST;
    return is_valid ? layout : NULL;
}

bool orr_replica_grid(const orr_replica *replica, const char *name, orr_grid_layout *grid) {
    const orr_track *track = orr_find_track(replica, orr_text(name), NULL);
    const double *layout = layout_of(track);
    if (!layout) {
        return false;
    }
    const orr_field *lists = track->component->type->fields + FIRST_LIST;
    *grid = (orr_grid_layout){
        .width = (uint32_t)layout[ORR_LAYOUT_WIDTH],
        .height = (uint32_t)layout[ORR_LAYOUT_HEIGHT],
        .cell = layout[ORR_LAYOUT_CELL],
        .torus = layout[ORR_LAYOUT_TORUS] != 0,
        .solid =
            layout[ORR_LAYOUT_SOLID] >= 0 ? lists[(uint32_t)layout[ORR_LAYOUT_SOLID]].name : NULL,
    };
    return true;
}

typedef struct {
    const orr_track *track;
    uint32_t field;
    uint32_t side;
    double initial;
    uint32_t x, y, width, height; // of the box
    double *values;
} reading;

typedef struct {
    orr_entity entity;
    uint32_t slot;
    uint32_t x, y; // of its first cell
} found_part;

static uint32_t first_cell(const reading *job, uint32_t slot, uint32_t field) {
    const orr_lane *lanes =
        &orr_page_of(job->track, slot)->lanes[job->track->component->places[field].first];
    uint16_t part;
    orr_from_code(ORR_U16, orr_code_at(&orr_scalar_forms[ORR_U16], lanes, 0, slot), 0, &part);
    return part * job->side;
}

static void copy_list(const reading *job, found_part part, const orr_form *form, orr_list list) {
    uint32_t right = ORR_MIN(job->x + job->width, part.x + job->side);
    uint32_t bottom = ORR_MIN(job->y + job->height, part.y + job->side);
    for (uint32_t y = ORR_MAX(job->y, part.y); y < bottom; y++) {
        for (uint32_t x = ORR_MAX(job->x, part.x); x < right; x++) {
            uint32_t item = (y - part.y) * job->side + x - part.x;
            job->values[(size_t)(y - job->y) * job->width + x - job->x] =
                item < list.count ? orr_load_number(form->item, orr_item_at(form, list, item))
                                  : job->initial;
        }
    }
}

// The list is unpacked into a zone of its own, so that reading often takes no more memory.
static bool read_part(const reading *job, found_part part) {
    const orr_schema_component *component = job->track->component;
    const orr_field *field = &component->type->fields[job->field];
    msgpack_zone *zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
    void *value = zone ? orr_zone_allocate(zone, component->type->size) : NULL;
    const msgpack_object *blob =
        value ? orr_unpack_blob(zone, orr_page_of(job->track, part.slot),
                                component->places[job->field].first, part.slot)
              : NULL;
    orr_value_reader reader = {.zone = zone, .any_float = true};
    bool read = blob && orr_read_field(&reader, field, blob, value, &(orr_error){0});
    if (read) {
        copy_list(job, part, field->form, orr_field_items(field, value));
    }
    msgpack_zone_free(zone);
    return read;
}

static int compare_highest_first(const void *a, const void *b) {
    orr_entity first = ((const found_part *)a)->entity;
    orr_entity second = ((const found_part *)b)->entity;
    return (first < second) - (first > second);
}

// Of two entities with the same part, the lower id is read last, and so holds.
static bool read_parts(const orr_replica *replica, const reading *job) {
    ORR_ARRAY_OF(found_part) parts = {0};
    bool read = true;
    for (uint32_t slot = 0; read && slot < replica->slot_count; slot++) {
        if (!orr_page_of(job->track, slot)) {
            continue;
        }
        found_part part = {orr_entity_at(replica, slot), slot, first_cell(job, slot, PART_X),
                           first_cell(job, slot, PART_Y)};
        bool overlaps = part.x < job->x + job->width && part.x + job->side > job->x &&
                        part.y < job->y + job->height && part.y + job->side > job->y;
        read = !overlaps || ORR_PUSH(NULL, &parts, part);
    }
    if (parts.count > 1) {
        qsort(parts.items, parts.count, sizeof *parts.items, compare_highest_first);
    }
    for (size_t i = 0; read && i < parts.count; i++) {
        read = read_part(job, parts.items[i]);
    }
    ORR_FREE_ARRAY(NULL, &parts);
    return read;
}

bool orr_replica_cells(const orr_replica *replica, const char *grid, const char *field, uint32_t x,
                       uint32_t y, uint32_t width, uint32_t height, double *values) {
    const orr_track *track = orr_find_track(replica, orr_text(grid), NULL);
    const double *layout = layout_of(track);
    const orr_field *found = layout && field ? orr_find_field(track->component->type, field) : NULL;
    uint32_t number = found ? (uint32_t)(found - track->component->type->fields) : 0;
    if (number < FIRST_LIST || !is_list_of_numbers(found) ||
        (double)x + width > layout[ORR_LAYOUT_WIDTH] ||
        (double)y + height > layout[ORR_LAYOUT_HEIGHT]) {
        return false;
    }
    double initial = layout[ORR_LAYOUT_DEFAULTS + number - FIRST_LIST];
    for (size_t i = 0; i < (size_t)width * height; i++) {
        values[i] = initial;
    }
    uint32_t side = (uint32_t)layout[ORR_LAYOUT_PART_SIDE];
    return read_parts(replica,
                      &(reading){track, number, side, initial, x, y, width, height, values});
}

// Keeping a grid's dense arrays and its parts' entities the same.
#include "state.h"

#include <sim/grids.h>
#include <support/indexes.h>
#include <support/numbers.h>
#include <support/preview.h>
#include <support/storage.h>
#include <support/writes.h>

#include <string.h>

enum {
    SIDE = ORR_GRID_PART_SIDE
};

#define NO_PART UINT32_MAX

// The cells of a part that lie inside the grid.
static orr_cell_box box_of_part(const orr_grid *grid, uint32_t part) {
    uint32_t x = part % grid->parts_across * SIDE;
    uint32_t y = part / grid->parts_across * SIDE;
    return (orr_cell_box){(int32_t)x, (int32_t)y, ORR_MIN(grid->info.width - x, SIDE),
                          ORR_MIN(grid->info.height - y, SIDE)};
}

// A grid that has shrunk keeps the parts outside it, in case it grows again.
static uint32_t part_of(const orr_grid *grid, const sim__part_value *value) {
    bool is_inside =
        value->part_x < grid->parts_across && value->part_y < grid->part_count / grid->parts_across;
    return is_inside ? value->part_y * grid->parts_across + value->part_x : NO_PART;
}

static char *dense_row(const orr_grid *grid, uint32_t field, orr_cell_box box, uint32_t row) {
    return grid->fields[field].values +
           sim__cell_index(grid, (uint32_t)box.x, (uint32_t)box.y + row) *
               grid->described[field].size;
}

// Brings `solid` up to date with its field.
static void derive_solid(orr_grid *grid, orr_cell_box box) {
    const orr_form *form = grid->described[grid->info.solid_field].form;
    for (uint32_t row = 0; row < box.height; row++) {
        const char *values = dense_row(grid, grid->info.solid_field, box, row);
        uint8_t *solid =
            grid->solid + sim__cell_index(grid, (uint32_t)box.x, (uint32_t)box.y + row);
        for (size_t i = 0; i < box.width; i++) {
            solid[i] = orr_load_number(form, values + i * form->size) != 0;
        }
    }
}

static void note_change(orr_grid *grid, uint32_t field, uint32_t part, orr_cell_box box) {
    grid->fields[field].part_versions[part] = ++grid->fields[field].version;
    if (field == grid->info.solid_field && grid->solid) {
        derive_solid(grid, box);
    }
}

// Reads the rows that hold `count` items from `item` on. A list that is too short ends in defaults.
static void read_items(orr_grid *grid, uint32_t field, uint32_t part, orr_list list, uint32_t item,
                       uint32_t count) {
    orr_cell_box box = box_of_part(grid, part);
    size_t size = grid->described[field].size;
    bool changed = false;
    for (uint32_t row = item / SIDE; row < box.height && row * SIDE < item + count; row++) {
        size_t first = (size_t)row * SIDE;
        size_t held = list.count > first ? ORR_MIN(list.count - first, SIDE) : 0;
        const char *values = grid->fields[field].default_row;
        char padded[SIDE * sizeof(uint64_t)];
        if (held == SIDE) {
            values = (const char *)list.items + first * size;
        } else if (held > 0) {
            memcpy(padded, values, sizeof padded);
            values = memcpy(padded, (const char *)list.items + first * size, held * size);
        }
        char *dense = dense_row(grid, field, box, row);
        if (memcmp(dense, values, box.width * size) != 0) {
            memcpy(dense, values, box.width * size);
            changed = true;
        }
    }
    if (changed) {
        note_change(grid, field, part, box);
    }
}

// `value` is NULL if the part has no entity.
static void read_part(orr_grid *grid, uint32_t part, const sim__part_value *value) {
    for (uint32_t field = 0; field < grid->info.field_count; field++) {
        orr_list list = value ? value->lists[field] : (orr_list){0};
        if (list.count > 0 || grid->fields[field].part_versions[part]) {
            read_items(grid, field, part, list, 0, SIM__PART_CELLS);
        }
    }
    grid->parts[part].is_unconfirmed = false;
    grid->parts[part].entity = value ? grid->parts[part].entity : 0;
}

static void read_stored_part(orr_grid *grid, uint32_t part) {
    read_part(grid, part, orr_get(grid->world, grid->parts[part].entity, grid->component));
}

// Reads only what this sync has written, which takes in the grid's own writes since the last.
static void read_changes(orr_grid *grid, uint32_t part, const sim__part_value *value) {
    const orr_world *world = grid->world;
    orr_entity entity = grid->parts[part].entity;
    uint64_t mark = orr_mark_before_sync(world);
    orr_field_mask written =
        orr_written_fields(world, entity, grid->component, mark) >> SIM__FIRST_LIST;
    for (uint32_t field = 0; field < grid->info.field_count; field++) {
        if (!(written >> field & 1)) {
            continue;
        }
        orr_splices splices;
        bool is_known = value->lists[field].count >= SIM__PART_CELLS &&
                        orr_written_items(world, entity, grid->component, SIM__FIRST_LIST + field,
                                          mark, &splices);
        for (uint32_t i = 0; is_known && i < splices.count; i++) {
            orr_splice splice = splices.items[i];
            read_items(grid, field, part, value->lists[field], splice.index, splice.inserted);
            is_known = splice.removed == splice.inserted;
        }
        if (!is_known) {
            read_items(grid, field, part, value->lists[field], 0, SIM__PART_CELLS);
        }
    }
    grid->parts[part].is_unconfirmed = false;
}

void sim__note_part_set(const orr_change *change) {
    orr_grid *grid = change->context;
    const sim__part_value *value = orr_get(grid->world, change->entity, grid->component);
    uint32_t part = value ? part_of(grid, value) : NO_PART;
    if (part != NO_PART && change->entered && !grid->parts[part].entity) {
        grid->parts[part].entity = change->entity;
    }
    if (part == NO_PART || grid->parts[part].entity != change->entity) {
        grid->needs_reindex = true;
        return;
    }
    if (grid->parts[part].is_unconfirmed &&
        orr_queued_fields(grid->world, change->entity, grid->component)) {
        return; // a hook has written since, and the next round will bring the part here again
    }
    if (change->entered) {
        read_part(grid, part, value);
    } else {
        read_changes(grid, part, value);
    }
}

void sim__note_part_removed(const orr_change *change) {
    orr_grid *grid = change->context;
    const sim__part_value *value = orr_get(grid->world, change->entity, grid->component);
    uint32_t part = value ? part_of(grid, value) : NO_PART;
    if (part != NO_PART && grid->parts[part].entity == change->entity) {
        read_part(grid, part, NULL);
    }
    grid->needs_reindex |= grid->has_duplicates;
}

static void index_table(orr_grid *grid, orr_table_view rows) {
    for (uint32_t row = 0; row < rows.row_count; row++) {
        orr_entity entity = rows.entities[row];
        const sim__part_value *value = orr_get(grid->world, entity, grid->component);
        uint32_t part = value ? part_of(grid, value) : NO_PART;
        if (part != NO_PART) {
            orr_entity other = grid->parts[part].entity;
            grid->has_duplicates |= other != 0;
            grid->parts[part].entity = other ? ORR_MIN(other, entity) : entity;
        }
    }
}

static void reindex(orr_grid *grid) {
    memset(grid->parts, 0, grid->part_count * sizeof *grid->parts);
    grid->written_count = 0;
    grid->has_duplicates = false;
    grid->needs_reindex = false;
    for (uint32_t table = 0; table < orr_table_count(grid->world); table++) {
        orr_table_view rows = orr_view_table(grid->world, table);
        if (rows.row_count > 0 && orr_is_match(grid->stored_parts, rows.entities[0])) {
            index_table(grid, rows);
        }
    }
    for (uint32_t part = 0; part < grid->part_count; part++) {
        read_stored_part(grid, part);
    }
}

void sim__settle_parts(orr_grid *grid, bool was_loaded) {
    if (was_loaded || grid->needs_reindex) {
        reindex(grid);
    }
    while (grid->written_count > 0) {
        uint32_t part = grid->written[--grid->written_count];
        sim__part *state = &grid->parts[part];
        state->is_listed = false;
        if (state->is_unconfirmed) {
            state->entity = orr_is_match(grid->stored_parts, state->entity) ? state->entity : 0;
            read_stored_part(grid, part);
        }
    }
}

// Returns the part's list for a field, with an item for each cell.
static orr_part open_list(orr_grid *grid, uint32_t part, uint32_t field) {
    orr_world *world = grid->world;
    sim__part *state = &grid->parts[part];
    if (!state->is_listed) {
        grid->written[grid->written_count++] = part;
    }
    state->is_listed = true;
    state->is_unconfirmed = true;
    if (!orr_alive(world, state->entity)) {
        sim__part_value value = {(uint16_t)(part % grid->parts_across),
                                 (uint16_t)(part / grid->parts_across)};
        orr_entity entity = orr_spawn_outside_layers(world);
        if (!entity || orr_set(world, entity, grid->component, &value) != ORR_OK) {
            return (orr_part){.status = orr_last_error(world)->code};
        }
        state->entity = entity;
    }
    orr_part list = orr_item_part(orr_edit_part(world, state->entity, grid->component),
                                  SIM__FIRST_LIST + field);
    uint32_t count = list.value ? ((const orr_list *)list.value)->count : 0;
    if (count >= SIM__PART_CELLS) {
        return list;
    }
    uint64_t defaults[SIM__PART_CELLS];
    size_t row_bytes = (size_t)SIDE * grid->described[field].size;
    for (size_t row = 0; row < SIDE; row++) {
        memcpy((char *)defaults + row * row_bytes, grid->fields[field].default_row, row_bytes);
    }
    orr_status status = orr_splice_items(list, count, 0, defaults, SIM__PART_CELLS - count);
    return status == ORR_OK ? list : (orr_part){.status = status};
}

// Some of a row's cells.
typedef struct {
    uint32_t first;
    uint32_t count;
} span;

static bool same_word(const char *a, const char *b) {
    return memcmp(a, b, sizeof(uint64_t)) == 0;
}

// From the first cell that differs to the last: only those are written, and so sent.
static span find_difference(const char *dense, const char *values, uint32_t count, uint32_t size) {
    size_t first = 0;
    size_t end = (size_t)count * size;
    while (first + sizeof(uint64_t) <= end && same_word(dense + first, values + first)) {
        first += sizeof(uint64_t);
    }
    while (first < end && dense[first] == values[first]) {
        first++;
    }
    if (first == end) {
        return (span){0};
    }
    while (first + sizeof(uint64_t) <= end &&
           same_word(dense + end - sizeof(uint64_t), values + end - sizeof(uint64_t))) {
        end -= sizeof(uint64_t);
    }
    while (dense[end - 1] == values[end - 1]) {
        end--;
    }
    int shift = __builtin_ctz(size);
    return (span){(uint32_t)(first >> shift),
                  (uint32_t)(((end - 1) >> shift) - (first >> shift) + 1)};
}

// Returns the part's items, of which those in the splices may be written, or NULL on failure.
static char *open_items(orr_grid *grid, uint32_t part, uint32_t field, const orr_splice *splices,
                        uint32_t count) {
    char *stored = orr_write_in_place(grid->world, grid->parts[part].entity, grid->component,
                                      SIM__FIRST_LIST + field, splices, count);
    if (stored) {
        return stored;
    }
    orr_part list = open_list(grid, part, field);
    for (uint32_t i = 0; i < count; i++) {
        if (!orr_write_items(list, splices[i].index, splices[i].inserted)) {
            return NULL;
        }
    }
    return list.value ? (char *)((const orr_list *)list.value)->items : NULL;
}

// A destroyed entity takes no more writes, so its part starts again from the defaults. The destroy
// may yet be undone, and then only a new index finds the old entity.
static void drop_if_destroyed(orr_grid *grid, uint32_t part) {
    if (orr_doomed(grid->world, grid->parts[part].entity)) {
        read_part(grid, part, NULL);
        grid->needs_reindex = true;
    }
}

orr_status sim__write_in_part(orr_grid *grid, orr_cell_box box, uint32_t field, const char *values,
                              size_t stride) {
    uint32_t x = (uint32_t)box.x;
    uint32_t y = (uint32_t)box.y;
    uint32_t part = y / SIDE * grid->parts_across + x / SIDE;
    size_t size = grid->described[field].size;
    drop_if_destroyed(grid, part);
    uint32_t corner = y % SIDE * SIDE + x % SIDE; // the box's first item
    orr_splice splices[SIDE];
    uint32_t count = 0;
    for (uint32_t row = 0; row < box.height; row++) {
        span cells = find_difference(dense_row(grid, field, box, row), values + row * stride,
                                     box.width, (uint32_t)size);
        splices[count] = (orr_splice){corner + row * SIDE + cells.first, cells.count, cells.count};
        count += cells.count > 0;
    }
    if (count == 0) {
        return ORR_OK;
    }
    char *items = open_items(grid, part, field, splices, count);
    if (!items) {
        return orr_last_error(grid->world)->code;
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = (splices[i].index - corner) / SIDE;
        size_t skipped = (splices[i].index - corner) % SIDE * size;
        const char *given = values + row * stride + skipped;
        memcpy(items + splices[i].index * size, given, splices[i].inserted * size);
        memcpy(dense_row(grid, field, box, row) + skipped, given, splices[i].inserted * size);
    }
    note_change(grid, field, part, box);
    return ORR_OK;
}

uint64_t orr_grid_version(const orr_grid *grid, uint32_t field) {
    return field < grid->info.field_count ? grid->fields[field].version : 1;
}

bool orr_next_grid_change(const orr_grid *grid, uint32_t field, uint64_t version, uint32_t *cursor,
                          orr_cell_box *box) {
    bool has_changed = field < grid->info.field_count && grid->fields[field].version > version;
    while (has_changed && *cursor < grid->part_count) {
        uint32_t part = (*cursor)++;
        if (grid->fields[field].part_versions[part] > version) {
            *box = box_of_part(grid, part);
            return true;
        }
    }
    return false;
}

// A part reaches through all heights.
static orr_body body_of_part(const orr_grid *grid, uint32_t part) {
    orr_cell_box box = box_of_part(grid, part);
    double cell = grid->info.cell;
    return (orr_body){grid->parts[part].entity,
                      {(box.x + box.width / 2.0) * cell, (box.y + box.height / 2.0) * cell},
                      {box.width / 2.0 * cell, box.height / 2.0 * cell, INFINITY}};
}

bool orr_find_part_body(const orr_sim *sim, orr_entity entity, orr_body *body) {
    for (uint32_t i = 0; i < sim->grids.count; i++) {
        const orr_grid *grid = sim->grids.all[i];
        const sim__part_value *value = orr_get(sim->world, entity, grid->component);
        if (value && !grid->always_visible) {
            uint32_t part = part_of(grid, value);
            bool counts = part != NO_PART && grid->parts[part].entity == entity;
            *body = counts ? body_of_part(grid, part) : (orr_body){entity, {NAN, NAN}};
            return true;
        }
    }
    return false;
}

// The column or row of parts at a position, or the nearest that there is.
static uint32_t part_near(const orr_grid *grid, double position, int spare_cells, uint32_t count) {
    double part = (position / grid->info.cell + spare_cells) / SIDE;
    return part >= count ? count - 1 : part > 0 ? (uint32_t)part : 0;
}

// The range has a cell to spare on each side, so that only orr_touches decides at an edge.
static bool gather_from(const orr_grid *grid, const orr_area *area, orr_indices *found) {
    uint32_t across = grid->parts_across;
    uint32_t down = grid->part_count / across;
    uint32_t left = part_near(grid, area->bounds.min[0], -1, across);
    uint32_t right = part_near(grid, area->bounds.max[0], 1, across);
    uint32_t last = part_near(grid, area->bounds.max[1], 1, down);
    for (uint32_t y = part_near(grid, area->bounds.min[1], -1, down); y <= last; y++) {
        for (uint32_t part = y * across + left; part <= y * across + right; part++) {
            if (!grid->parts[part].entity) {
                continue;
            }
            orr_body body = body_of_part(grid, part);
            if (orr_touches(area, body.center, body.half) &&
                !ORR_PUSH(NULL, found, orr_entity_index(body.entity))) {
                return false;
            }
        }
    }
    return true;
}

bool orr_gather_parts(const orr_sim *sim, const orr_area *area, orr_indices *found) {
    bool gathered = true;
    for (uint32_t i = 0; gathered && i < sim->grids.count; i++) {
        gathered = sim->grids.all[i]->always_visible || gather_from(sim->grids.all[i], area, found);
    }
    return gathered;
}

// A grid's state is a component, on one entity for each part that has been written. Each field is a
// list of the part's cells, row by row, and is empty while they all have the default. So snapshots,
// hashes, transactions, migrations and patches need nothing of their own for grids.
//
// Reads go to dense arrays instead, which are no part of the state. A write goes to both. A part is
// read back into the arrays whenever a sync sets it, and when a write to it was not applied.
//
// Outside a transaction, a write usually changes the stored list in place, and needs no sync.
#pragma once

#include <orrery/grid.h>
#include <orrery/hook.h>
#include <support/forms.h>
#include <support/memory.h>

enum {
    SIM__PART_CELLS = ORR_GRID_PART_SIDE * ORR_GRID_PART_SIDE,
    SIM__FIRST_LIST = 3, // the number of the component's field that holds the grid's first
};

// How the component's value starts. Only its defaults have a `grid_layout`: see docs/grids.md.
typedef struct {
    uint16_t part_x;
    uint16_t part_y;
    orr_list grid_layout;
    orr_list lists[ORR_MAX_GRID_FIELDS];
} sim__part_value;

typedef struct {
    orr_entity entity;   // 0 if it has none
    bool is_unconfirmed; // it was written, and no sync has applied that yet
    bool is_listed;      // in `written`
} sim__part;

typedef struct {
    char *values;
    _Alignas(8) char default_row[ORR_GRID_PART_SIDE * sizeof(uint64_t)];
    uint64_t version;
    uint64_t *part_versions; // the version at each part's last change, or 0
} sim__grid_field;

struct orr_grid {
    orr_grid_info info;
    orr_sim *sim;
    orr_world *world;
    orr_component component;
    orr_query *stored_parts;
    bool always_visible;

    orr_grid_field described[ORR_MAX_GRID_FIELDS];
    sim__grid_field fields[ORR_MAX_GRID_FIELDS];
    uint8_t *solid; // NULL if the solid field is a bool, and so serves as it is

    uint32_t parts_across;
    uint32_t part_count;
    sim__part *parts;
    uint32_t *written; // the parts that were written since the command buffer was last empty
    uint32_t written_count;

    // An admin's edit can move a part, or give two entities the same one. The lowest id then holds.
    bool has_duplicates;
    bool needs_reindex;

    struct sim__occupants *occupants; // or NULL
};

typedef struct {
    orr_grid *all[ORR_MAX_GRIDS];
    uint32_t count;
    uint64_t epoch; // of the storage that the grids last read
} sim__grids;

static inline size_t sim__cell_index(const orr_grid *grid, uint32_t x, uint32_t y) {
    return (size_t)y * grid->info.width + x;
}

static inline int32_t sim__wrap(int64_t coordinate, uint32_t side) {
    ORR_ASSERT(side > 0);
    int64_t rest = coordinate % side;
    return (int32_t)(rest < 0 ? rest + side : rest);
}

// Wraps the coordinates on a torus. Returns false if they lie outside a bounded grid.
static inline bool sim__find_cell(const orr_grid *grid, int32_t *x, int32_t *y) {
    if ((uint32_t)*x < grid->info.width && (uint32_t)*y < grid->info.height) {
        return true;
    }
    if (grid->info.torus) {
        *x = sim__wrap(*x, grid->info.width);
        *y = sim__wrap(*y, grid->info.height);
    }
    return grid->info.torus;
}

// Each fails the sim if its check fails.
bool sim__check_cell(const orr_grid *grid, int32_t *x, int32_t *y);
bool sim__check_grid_field(const orr_grid *grid, uint32_t field);

// Converts a number to the field's type, or fails the sim if it does not fit.
bool sim__to_cell_value(const orr_grid *grid, uint32_t field, double number, void *value);

// Writes a box that lies in one part. Each row of `values` starts `stride` bytes after the last.
orr_status sim__write_in_part(orr_grid *grid, orr_cell_box box, uint32_t field, const char *values,
                              size_t stride);

// Hooks on the grid's component, with the grid as their context.
void sim__note_part_set(const orr_change *change);
void sim__note_part_removed(const orr_change *change);

// Call it when the command buffer is empty. `was_loaded` says that any part may have changed.
void sim__settle_parts(orr_grid *grid, bool was_loaded);

#include "regions.h"

#include <support/errors.h>
#include <support/memory.h>

#include <stdlib.h>

enum {
    SIDE = ORR_GRID_PART_SIDE,

    // Joining the parts takes about as long as searching one in this many of the grid's cells.
    CELLS_PER_SEARCHED = 64,

    // Joining one part's cells takes about as long as searching this many.
    SEARCHED_PER_PART = SIDE * SIDE / 2,
};

static uint32_t parts_along(uint32_t cell_count) {
    return (cell_count + SIDE - 1) / SIDE;
}

bool paths__init_regions(paths__regions *regions, const orr_grid_info *info) {
    size_t width = info->width;
    size_t height = info->height;
    size_t border_cells = width * (height / SIDE + 1) + height * (width / SIDE + 1);
    size_t part_count = (size_t)parts_along(info->width) * parts_along(info->height);
    *regions = (paths__regions){
        .info = info,
        .parents = calloc(width * height, sizeof *regions->parents),
        .joined_roots = calloc(border_cells, sizeof *regions->joined_roots),
        .is_changed = calloc(part_count, sizeof *regions->is_changed),
        .changed = calloc(part_count, sizeof *regions->changed),
    };
    return regions->parents && regions->joined_roots && regions->is_changed && regions->changed;
}

void paths__free_regions(paths__regions *regions) {
    free(regions->parents);
    free(regions->joined_roots);
    free(regions->is_changed);
    free(regions->changed);
}

static uint32_t find_root(uint32_t *parents, uint32_t cell) {
    while (parents[cell] != cell) {
        parents[cell] = parents[parents[cell]];
        cell = parents[cell];
    }
    return cell;
}

// Starting from the parent leaves the cell pointing within its part.
uint32_t paths__region_of(paths__regions *regions, uint32_t cell) {
    return find_root(regions->parents, regions->parents[cell]);
}

// A parent's number is never above its child's, so one more pass leaves each cell at its root.
static void join_part(paths__regions *regions, uint32_t left, uint32_t top) {
    const orr_grid_info *info = regions->info;
    uint32_t *parents = regions->parents;
    uint32_t width = info->width;
    uint32_t right = ORR_MIN(left + SIDE, width);
    uint32_t bottom = ORR_MIN(top + SIDE, info->height);
    for (uint32_t y = top; y < bottom; y++) {
        for (uint32_t x = left; x < right; x++) {
            uint32_t cell = y * width + x;
            bool joins_west = x > left && !info->solid[cell] && !info->solid[cell - 1];
            parents[cell] = joins_west ? parents[cell - 1] : cell;
            bool joins_north = y > top && !info->solid[cell] && !info->solid[cell - width];
            if (joins_north && (!joins_west || info->solid[cell - width - 1])) {
                uint32_t a = find_root(parents, cell);
                uint32_t b = find_root(parents, cell - width);
                parents[ORR_MAX(a, b)] = ORR_MIN(a, b);
            }
        }
    }
    for (uint32_t y = top; y < bottom; y++) {
        for (uint32_t cell = y * width + left; cell < y * width + right; cell++) {
            parents[cell] = parents[parents[cell]];
        }
    }
}

void paths__update_regions(paths__regions *regions, orr_cell_box box) {
    ORR_ASSERT(box.x % SIDE == 0 && box.y % SIDE == 0);
    while (regions->joined_count > 0) {
        uint32_t root = regions->joined_roots[--regions->joined_count];
        regions->parents[root] = root;
    }
    regions->are_joined = false;
    regions->cells_searched = 0;
    uint32_t across = parts_along(regions->info->width);
    for (uint32_t y = (uint32_t)box.y; y < (uint32_t)box.y + box.height; y += SIDE) {
        for (uint32_t x = (uint32_t)box.x; x < (uint32_t)box.x + box.width; x += SIDE) {
            uint32_t part = y / SIDE * across + x / SIDE;
            if (!regions->is_changed[part]) {
                regions->is_changed[part] = true;
                regions->changed[regions->changed_count++] = part;
            }
        }
    }
}

static void join_changed_part(paths__regions *regions) {
    uint32_t part = regions->changed[--regions->changed_count];
    uint32_t across = parts_along(regions->info->width);
    regions->is_changed[part] = false;
    join_part(regions, part % across * SIDE, part / across * SIDE);
}

// Joins two lines of cells that face each other across one part's border. Where several pairs in a
// row are open, the first does for all.
static void join_border(paths__regions *regions, uint32_t near, uint32_t far, uint32_t stride,
                        uint32_t count) {
    const uint8_t *solid = regions->info->solid;
    bool was_open = false;
    for (uint32_t i = 0; i < count * stride; i += stride) {
        bool is_open = !solid[near + i] && !solid[far + i];
        if (is_open && !was_open) {
            uint32_t a = paths__region_of(regions, near + i);
            uint32_t b = paths__region_of(regions, far + i);
            if (a != b) {
                regions->parents[ORR_MAX(a, b)] = ORR_MIN(a, b);
                regions->joined_roots[regions->joined_count++] = ORR_MAX(a, b);
            }
        }
        was_open = is_open;
    }
}

static void join_parts(paths__regions *regions) {
    uint32_t width = regions->info->width;
    uint32_t height = regions->info->height;
    bool torus = regions->info->torus;
    for (uint32_t y = 0; y < height; y += SIDE) {
        for (uint32_t x = 0; x < width; x += SIDE) {
            uint32_t corner = y * width + x;
            if (x > 0 || torus) {
                uint32_t west = y * width + (x + width - 1) % width;
                join_border(regions, corner, west, width, ORR_MIN(SIDE, height - y));
            }
            if (y > 0 || torus) {
                uint32_t north = (y + height - 1) % height * width + x;
                join_border(regions, corner, north, 1, ORR_MIN(SIDE, width - x));
            }
        }
    }
    regions->are_joined = true;
}

void paths__note_work(paths__regions *regions, uint32_t cell_count) {
    const orr_grid_info *info = regions->info;
    uint64_t parts_paid_for = regions->cells_searched / SEARCHED_PER_PART;
    regions->cells_searched += cell_count;
    while (regions->changed_count > 0 &&
           parts_paid_for++ < regions->cells_searched / SEARCHED_PER_PART) {
        join_changed_part(regions);
    }
    if (!regions->are_joined && regions->changed_count == 0 &&
        regions->cells_searched >= info->width * info->height / CELLS_PER_SEARCHED) {
        join_parts(regions);
    }
}

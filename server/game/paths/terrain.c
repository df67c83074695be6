#include "terrain.h"

#include <support/memory.h>
#include <support/numbers.h>

#include <math.h>
#include <stdlib.h>

// The bits of a cell's edges.
enum {
    EAST = 1,
    SOUTH = 2,
    WEST = 4,
    NORTH = 8,
};

static void set_offsets(paths__terrain *terrain) {
    uint32_t width = terrain->info->width;
    for (uint32_t edges = 0; edges < ORR_COUNT_OF(terrain->offsets); edges++) {
        uint32_t *offsets = terrain->offsets[edges];
        offsets[0] = edges & EAST ? 1 - width : 1;
        offsets[1] = edges & SOUTH ? width - terrain->cell_count : width;
        offsets[2] = edges & WEST ? width - 1 : 0 - 1U;
        offsets[3] = edges & NORTH ? terrain->cell_count - width : 0 - width;
        for (int i = 0; i < 4; i++) {
            offsets[4 + i] = offsets[i] + offsets[(i + 1) % 4];
        }
    }
}

// `open` has a bit for each neighbour that is not solid. A diagonal needs both cells beside it.
static inline uint8_t moves_among(uint8_t open) {
    uint8_t straight = open & PATHS__STRAIGHT_MOVES;
    uint8_t corners = straight & (uint8_t)(straight >> 1 | straight << 3);
    return straight | (open & (uint8_t)(corners << 4));
}

// On a torus that is one cell across, a diagonal would lead where a straight move does.
static uint8_t usable_moves(const paths__terrain *terrain) {
    const orr_grid_info *info = terrain->info;
    bool has_diagonals = !terrain->no_diagonals && info->width > 1 && info->height > 1;
    return has_diagonals ? UINT8_MAX : PATHS__STRAIGHT_MOVES;
}

static void link_cell(paths__terrain *terrain, uint32_t x, uint32_t y) {
    const orr_grid_info *info = terrain->info;
    uint32_t cell = y * info->width + x;
    uint32_t edges = paths__edges(info, (orr_cell_xy){(int32_t)x, (int32_t)y});
    uint32_t open = 0;
    for (int i = 0; i < PATHS__DIRECTIONS; i++) {
        open |= (uint32_t)!info->solid[cell + terrain->offsets[edges][i]] << i;
    }
    open &= info->torus ? ~0U : ~edges;
    terrain->moves[cell] =
        info->solid[cell] ? 0 : moves_among((uint8_t)open) & usable_moves(terrain);
}

// The same for a run of cells that are on no edge, in a form that vectorizes.
static void link_inner_cells(paths__terrain *terrain, size_t first, size_t count) {
    const uint8_t *solid = terrain->info->solid + first;
    uint8_t *restrict moves = terrain->moves + first;
    ptrdiff_t width = terrain->info->width;
    uint8_t usable = usable_moves(terrain);
    for (size_t x = 0; x < count; x++) {
        uint8_t open = 0;
#pragma GCC unroll 8
        for (int i = 0; i < PATHS__DIRECTIONS; i++) {
            bool is_solid = (solid + x)[paths__dy[i] * width + paths__dx[i]];
            open = (uint8_t)(open | (is_solid ? 0 : 1 << i));
        }
        moves[x] = moves_among(open) & (solid[x] ? 0 : usable);
    }
}

// The cells around the box have moves into it, so they are linked again too.
static void link_box(paths__terrain *terrain, orr_cell_box box) {
    uint32_t width = terrain->info->width;
    uint32_t height = terrain->info->height;
    for (uint32_t row = 0; row < box.height + 2; row++) {
        uint32_t y = ((uint32_t)box.y + row + height - 1) % height;
        for (uint32_t column = 0; column < box.width + 2;) {
            uint32_t x = ((uint32_t)box.x + column + width - 1) % width;
            if (paths__edges(terrain->info, (orr_cell_xy){(int32_t)x, (int32_t)y})) {
                link_cell(terrain, x, y);
                column++;
            } else {
                uint32_t count = ORR_MIN(box.width + 2 - column, width - 1 - x);
                link_inner_cells(terrain, (size_t)y * width + x, count);
                column += count;
            }
        }
    }
    paths__update_regions(&terrain->regions, box);
}

static uint32_t weight_of(double cost) {
    if (!(cost > 0)) {
        return PATHS__UNIT_WEIGHT;
    }
    double weight = ORR_MIN(cost, ORR_MAX_CELL_COST) * PATHS__UNIT_WEIGHT + 0.5;
    return weight < 1 ? 1 : (uint32_t)weight;
}

// Leaves 0 as the minimum of each row that it touches.
static void weigh_box(paths__terrain *terrain, orr_cell_box box) {
    const orr_grid_field *field = &terrain->info->fields[terrain->cost_field];
    for (uint32_t y = (uint32_t)box.y; y < (uint32_t)box.y + box.height; y++) {
        size_t first = (size_t)y * terrain->info->width + (uint32_t)box.x;
        for (size_t cell = first; cell < first + box.width; cell++) {
            const char *value = (const char *)field->values + cell * field->size;
            terrain->weights[cell] = weight_of(orr_load_number(field->form, value));
        }
        terrain->row_minima[y] = 0;
    }
}

// It must be exact, and not only low enough: it decides which of several shortest paths is found.
static void find_least_weight(paths__terrain *terrain) {
    uint32_t width = terrain->info->width;
    terrain->least_weight = UINT32_MAX;
    for (uint32_t y = 0; y < terrain->info->height; y++) {
        if (terrain->row_minima[y] == 0) {
            const uint32_t *row = terrain->weights + (size_t)y * width;
            uint32_t least = UINT32_MAX;
            for (uint32_t x = 0; x < width; x++) {
                least = ORR_MIN(least, row[x]);
            }
            terrain->row_minima[y] = least;
        }
        terrain->least_weight = ORR_MIN(terrain->least_weight, terrain->row_minima[y]);
    }
}

// Visits what has changed in a field since `*version`, or all of it if that is 0.
static bool follow_field(paths__terrain *terrain, uint32_t field, uint64_t *version,
                         void (*visit)(paths__terrain *terrain, orr_cell_box box)) {
    uint64_t current = orr_grid_version(terrain->grid, field);
    if (current == *version) {
        return false;
    }
    orr_cell_box box = {0, 0, terrain->info->width, terrain->info->height};
    if (*version == 0) {
        visit(terrain, box);
    } else {
        for (uint32_t at = 0; orr_next_grid_change(terrain->grid, field, *version, &at, &box);) {
            visit(terrain, box);
        }
    }
    *version = current;
    terrain->revision++;
    return true;
}

void paths__update_terrain(paths__terrain *terrain) {
    follow_field(terrain, terrain->info->solid_field, &terrain->solid_version, link_box);
    if (terrain->weights &&
        follow_field(terrain, terrain->cost_field, &terrain->cost_version, weigh_box)) {
        find_least_weight(terrain);
    }
}

bool paths__init_terrain(paths__terrain *terrain, const orr_grid *grid, uint32_t cost_field,
                         bool no_diagonals) {
    const orr_grid_info *info = orr_describe_grid(grid);
    uint32_t count = info->width * info->height;
    bool has_costs = cost_field != ORR_NO_GRID_FIELD;
    *terrain = (paths__terrain){
        .grid = grid,
        .info = info,
        .cost_field = cost_field,
        .no_diagonals = no_diagonals,
        .cell_count = count,
        .moves = calloc(count, sizeof *terrain->moves),
        .weights = has_costs ? calloc(count, sizeof *terrain->weights) : NULL,
        .row_minima = calloc(info->height, sizeof *terrain->row_minima),
        .least_weight = PATHS__UNIT_WEIGHT,
    };
    set_offsets(terrain);
    paths__fill_move_tables(&terrain->tables, terrain->offsets[0], has_costs);
    return paths__init_regions(&terrain->regions, info) && terrain->moves && terrain->row_minima &&
           (terrain->weights || !has_costs);
}

void paths__free_terrain(paths__terrain *terrain) {
    free(terrain->moves);
    free(terrain->weights);
    free(terrain->row_minima);
    paths__free_regions(&terrain->regions);
}

uint32_t paths__cell_number(const orr_grid_info *info, int64_t x, int64_t y) {
    int64_t width = info->width;
    int64_t height = info->height;
    if (x >= 0 && x < width && y >= 0 && y < height) {
        return (uint32_t)(y * width + x);
    }
    if (!info->torus) {
        return PATHS__NO_CELL;
    }
    return (uint32_t)((y % height + height) % height * width + (x % width + width) % width);
}

uint32_t paths__cell_under(const orr_grid_info *info, double x, double y) {
    double column = floor(x / info->cell);
    double row = floor(y / info->cell);
    bool fits = fabs(column) < 0x1p53 && fabs(row) < 0x1p53;
    return fits ? paths__cell_number(info, (int64_t)column, (int64_t)row) : PATHS__NO_CELL;
}

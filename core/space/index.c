// Keeping the index true as the world changes.
#include "world/world.h"

enum {
    CELLS_ACROSS = 5 // of the narrowest search; finer cells do not repay their build
};

static bool spend(orr__space *space, size_t work) {
    space->current &= work <= space->credit;
    space->credit -= space->current ? work : 0;
    return space->current;
}

// False if the box is not in a grid.
static bool strike_out(orr__space *space, const orr__box *box, bool is_point) {
    uint32_t level = orr__level_of(box);
    const orr__grid *grid = is_point ? &space->point_grid : &space->levels[level];
    if (grid->count == 0) {
        return false;
    }
    const uint32_t *start = grid->starts + orr__bucket_of(grid, box->center);
    spend(space, start[1] - start[0]);
    for (uint32_t i = start[0]; i < start[1]; i++) {
        if (is_point && space->points.items[i].index == box->index) {
            space->points.items[i] = (orr__point){{NAN}};
            return true;
        }
        if (!is_point && space->boxes.items[i].index == box->index) {
            space->boxes.items[i] = (orr__box){{NAN}};
            return true;
        }
    }
    return false;
}

static bool is_a_point(const orr_world *world, uint32_t index) {
    return world->space.places.layouts[ORR__POSITION].narrow &&
           !orr__placing_column(world, orr__record_of(world, index)->table, ORR__EXTENT);
}

// Gives a point a place that was struck out of its bucket, such as its own after a short move.
static bool put_back(orr__space *space, const orr__box *box) {
    if (space->point_grid.count == 0) {
        return false;
    }
    const uint32_t *start =
        space->point_grid.starts + orr__bucket_of(&space->point_grid, box->center);
    for (uint32_t i = start[0]; i < start[1]; i++) {
        if (space->points.items[i].index == 0) {
            const double *at = box->center;
            space->points.items[i] =
                (orr__point){{(float)at[0], (float)at[1], (float)at[2]}, box->index};
            return true;
        }
    }
    return false;
}

// Call this while the entity can still be read where the index has it.
static void list_as_moved(orr_world *world, uint32_t index) {
    orr__space *space = &world->space;
    orr__box *moved = space->moved.items;
    orr__box box;
    if (!(orr__find_box(world, index, &box) && strike_out(space, &box, is_a_point(world, index))) &&
        spend(space, space->moved.count)) {
        for (size_t i = 0; i < space->moved.count; i++) {
            if (moved[i].index == index && i < space->located_count) {
                moved[i] = moved[--space->located_count];
                moved[space->located_count].index = index;
                return;
            }
            if (moved[i].index == index) {
                return;
            }
        }
    }
    space->current &= space->moved.count < space->moved.capacity;
    if (space->current) {
        moved[space->moved.count++].index = index;
    }
}

static void locate_moved(orr_world *world) {
    orr__space *space = &world->space;
    while (space->located_count < space->moved.count) {
        orr__box *box = &space->moved.items[space->located_count];
        if (orr__find_box(world, box->index, box) &&
            !(is_a_point(world, box->index) && put_back(space, box))) {
            space->located_count++;
        } else {
            box->index = space->moved.items[--space->moved.count].index;
        }
    }
}

static size_t count_differences(const char *before, const char *after, size_t count, size_t size) {
    size_t differing = 0;
    for (size_t i = 0; i < count * size; i += size) {
        differing += before[i] != after[i];
    }
    return differing;
}

static void list_written_rows(orr_world *world, uint32_t copy) {
    const orr__table *table = orr__table_at(world, copy / 2);
    const orr__column *column = orr__placing_column(world, copy / 2, copy % 2);
    for (uint32_t first = 0; column && first < table->count; first += ORR_CHUNK_ROWS) {
        const char *before = orr__copied_chunk(&world->space.places, copy, column, first);
        size_t count = ORR_MIN(table->count - first, ORR_CHUNK_ROWS);
        if (!before || !world->space.current ||
            memcmp(before, orr__cell(column, first), count * column->size) == 0) {
            continue;
        }
        // By their first bytes alone: enough to give up at once when everything moves.
        world->space.current = count_differences(before, orr__cell(column, first), count,
                                                 column->size) <= world->space.moved.capacity;
        for (uint32_t row = first; row < first + count && world->space.current; row++) {
            if (memcmp(before, orr__cell(column, row), column->size) != 0) {
                list_as_moved(world, orr_entity_index(orr__entities_of(table)[row]));
            }
            before += column->size;
        }
    }
}

static void list_written_row(orr_world *world, orr__aspect aspect) {
    const orr__row_copy *kept = &world->space.places.rows[aspect];
    const orr__column *column =
        kept->table ? orr__placing_column(world, kept->table, aspect) : NULL;
    if (column && world->space.current &&
        memcmp(kept->value.items, orr__cell(column, kept->row), column->size) != 0) {
        const orr_entity *entities = orr__entities_of(orr__table_at(world, kept->table));
        list_as_moved(world, orr_entity_index(entities[kept->row]));
    }
}

void orr__publish_writes(orr_world *world) {
    orr__places *places = &world->space.places;
    if (!places->written) {
        return;
    }
    size_t copy_count = places->has_chunk_copies ? places->copies.count : 0;
    for (uint32_t copy = 0; copy < copy_count && world->space.current; copy++) {
        list_written_rows(world, copy);
    }
    list_written_row(world, ORR__POSITION);
    list_written_row(world, ORR__EXTENT);
    places->rows[ORR__POSITION].table = places->rows[ORR__EXTENT].table = 0;
    places->period++;
    places->written = places->has_chunk_copies = false;
}

static orr_component placing_component(const orr_world *world, uint32_t table, orr__aspect aspect) {
    const orr__column *column = orr__placing_column(world, table, aspect);
    return column ? column->component : 0;
}

void orr__note_moving(orr_world *world, uint32_t index, uint32_t to, uint32_t commands) {
    orr__publish_writes(world);
    uint32_t from = orr__record_of(world, index)->table;
    bool moves = false;
    for (orr__aspect aspect = ORR__POSITION; aspect <= ORR__EXTENT; aspect++) {
        orr_component component = placing_component(world, to, aspect);
        moves |= component != placing_component(world, from, aspect);
        ORR__EACH_COMMAND(command, &world->round.commands, component ? commands : 0) {
            moves |= command->component == component;
        }
    }
    if (moves && world->space.current) {
        list_as_moved(world, index);
    }
}

void orr__note_arrivals(orr_world *world, uint32_t table) {
    world->space.current &= !orr__placing_column(world, table, ORR__POSITION);
    orr__publish_writes(world);
}

bool orr__check_spatial(orr_world *world) {
    if (orr__is_lent(world)) {
        return false;
    }
    return orr__has_space(&world->space) ||
           ORR_FAIL(&world->error, ORR_MISUSE, "no component of this world is declared `spatial`");
}

// Whether the cells were made wide for searches unlike this one.
static bool is_too_coarse(const orr__space *space, double width) {
    if (width >= space->least_cell) {
        return false;
    }
    bool coarse = space->point_grid.count && space->point_grid.dense_cell * 2 < space->least_cell;
    for (uint32_t rest = space->used_levels; rest; rest &= rest - 1) {
        coarse |= space->levels[__builtin_ctz(rest)].dense_cell * 2 < space->least_cell;
    }
    return coarse;
}

bool orr_ready_searches(orr_world *world, double width, size_t search_count) {
    orr__space *space = &world->space;
    if (spend(space, space->moved.count * search_count) && !is_too_coarse(space, width)) {
        space->narrowest = ORR_MIN(space->narrowest, width);
        locate_moved(world);
        return true;
    }
    // The last two builds' searches count, since systems that search differently take turns.
    double recent = ORR_MIN(space->narrowest, space->narrowest_before);
    space->least_cell = ORR_MIN(recent, width) / CELLS_ACROSS;
    space->narrowest_before = space->narrowest;
    space->narrowest = width;
    return orr__build_space(world);
}

bool orr__refresh_space(orr_world *world, double width) {
    return orr__in_parallel(world) ? orr__share_index(world, width)
                                   : orr_ready_searches(world, width, 1);
}

bool orr_is_indexed(const orr_world *world) {
    return world->space.current;
}

void orr__note_defined(orr_world *world, const orr__component *component) {
    static const char *const names[] = {"x", "y", "z"};
    const orr_component_desc *options = &component->info.options;
    if (!options->spatial && !options->extent) {
        return;
    }
    orr__layout layout = {.component = component->number, .narrow = true};
    for (uint32_t axis = 0; axis < 3; axis++) {
        const orr_field *field = orr_find_field(component->info.type, names[axis]);
        layout.fields[axis] = field;
        layout.dimensions += field != NULL;
        layout.narrow &= !field || field->scalar == ORR_F32;
    }
    world->space.places.layouts[options->extent ? ORR__EXTENT : ORR__POSITION] = layout;
    world->space.narrowest = world->space.narrowest_before = INFINITY;
}

void orr__note_undefined(orr_world *world, orr_component component) {
    for (orr__aspect aspect = ORR__POSITION; aspect <= ORR__EXTENT; aspect++) {
        if (world->space.places.layouts[aspect].component == component) {
            world->space.places.layouts[aspect] = (orr__layout){0};
        }
    }
}

void orr__free_space(orr_world *world) {
    orr__space *space = &world->space;
    for (size_t i = 0; i < space->places.copies.count; i++) {
        ORR_FREE_ARRAY(&world->allocator, &space->places.copies.items[i].values);
        ORR_FREE_ARRAY(&world->allocator, &space->places.copies.items[i].periods);
    }
    ORR_FREE_ARRAY(&world->allocator, &space->places.copies);
    ORR_FREE_ARRAY(&world->allocator, &space->places.rows[ORR__POSITION].value);
    ORR_FREE_ARRAY(&world->allocator, &space->places.rows[ORR__EXTENT].value);
    ORR_FREE_ARRAY(&world->allocator, &space->points);
    ORR_FREE_ARRAY(&world->allocator, &space->boxes);
    ORR_FREE_ARRAY(&world->allocator, &space->starts);
    ORR_FREE_ARRAY(&world->allocator, &space->moved);
    ORR_FREE_ARRAY(&world->allocator, &space->buckets);
    ORR_FREE_ARRAY(&world->allocator, &space->found);
    ORR_FREE_ARRAY(&world->allocator, &space->spare_boxes);
    space->current = space->places.written = false;
}

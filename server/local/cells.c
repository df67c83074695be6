#include "cells.h"
#include "ticks.h"

#include <orrery/grid.h>
#include <protocol/pack.h>
#include <support/text.h>

#include <string.h>

typedef struct {
    orr_grid *grid;
    const orr_grid_info *info;
    const orr_grid_field *field;
    size_t size_bytes;
} cells;

static orr_grid *find_grid(const local__request *request) {
    const orr_sim *sim = request->local->sim;
    const orr_world *world = orr_sim_world(sim);
    orr_suggestion suggestion = {.wanted = orr_as_string(local__key(request, "grid"))};
    for (orr_component number = 1; number <= orr_component_count(world); number++) {
        const char *name = orr_describe(world, number)->type->name;
        orr_grid *grid = orr_find_grid(sim, name);
        if (grid && orr_string_is(suggestion.wanted, name)) {
            return grid;
        }
        if (grid) {
            orr_consider(&suggestion, name);
        }
    }
    orr_set_error(request->error, ORR_BAD_ARGS, "unknown grid \"%.*s\"%s",
                  ORR_QUOTED(suggestion.wanted), suggestion.hint);
    return NULL;
}

static bool find_cells(const local__request *request, cells *found) {
    orr_grid *grid = find_grid(request);
    if (!grid) {
        return false;
    }
    const orr_grid_info *info = orr_describe_grid(grid);
    orr_string name = orr_as_string(local__key(request, "field"));
    orr_error names = {0}; // Its message lists as many as fit.
    for (uint32_t i = 0; i < info->field_count; i++) {
        const orr_grid_field *field = &info->fields[i];
        if (name.text ? orr_string_is(name, field->name) : info->field_count == 1) {
            *found = (cells){grid, info, field, (size_t)info->width * info->height * field->size};
            return true;
        }
        orr_set_error(&names, ORR_OK, "%s%s%s", names.message, i ? ", " : "", field->name);
    }
    const char *choice = info->field_count ? names.message : "it has none";
    return name.text ? ORR_FAIL(request->error, ORR_BAD_ARGS, "%s has no field \"%.*s\" (%s)",
                                info->name, ORR_QUOTED(name), choice)
                     : ORR_FAIL(request->error, ORR_BAD_ARGS, "name one of the fields of %s (%s)",
                                info->name, choice);
}

bool local__read_cells(local__request *request) {
    cells found;
    if (!find_cells(request, &found)) {
        return false;
    }
    orr_buffer *out = request->value;
    orr_pack_map(out, 3);
    orr_put_text(out, "field", found.field->name);
    orr_pack_text(out, "layout");
    local__pack_layout(out, found.field->form);
    orr_pack_text(out, "shape");
    orr_pack_array(out, 2);
    orr_pack_unsigned(out, found.info->height);
    orr_pack_unsigned(out, found.info->width);
    orr_buffer_append(request->rows, found.field->values, found.size_bytes);
    return true;
}

static bool write_in_edit(orr_sim *sim, const cells *found, const void *values, orr_error *error) {
    if (!orr_begin_edit(sim, error)) {
        return false;
    }
    uint32_t field = (uint32_t)(found->field - found->info->fields);
    orr_error *outer = orr_divert_errors(sim, error);
    bool written = orr_set_cells(found->grid, NULL, field, values) == ORR_OK;
    orr_divert_errors(sim, outer);
    return orr_end_edit(sim, written, error);
}

// No input writes cells, so a recording keeps the outcome, as that of an edit with no operations.
bool local__write_cells(local__request *request) {
    orr_local *local = request->local;
    const msgpack_object *given = local__key(request, "cells");
    cells found;
    if (!find_cells(request, &found)) {
        return false;
    }
    if (!orr_is(given, MSGPACK_OBJECT_BIN) || given->via.bin.size != found.size_bytes) {
        return ORR_FAIL(request->error, ORR_BAD_ARGS, "%s.%s takes %zu bytes", found.info->name,
                        found.field->name, found.size_bytes);
    }
    void *aligned = orr_zone_allocate(request->zone, found.size_bytes);
    if (!aligned) {
        return ORR_FAIL_MEMORY(request->error);
    }
    memcpy(aligned, given->via.bin.ptr, found.size_bytes);
    if (!local__check_running(local, request->error) ||
        !write_in_edit(local->sim, &found, aligned, request->error)) {
        return false;
    }
    orr_note_discontinuity(local->sim);
    orr_input edit = {ORR_INPUT_EDIT, .args = &(msgpack_object){.type = MSGPACK_OBJECT_ARRAY}};
    return local__apply(local, &edit, request->error);
}

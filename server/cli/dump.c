// `orrery dump`: a header, then one line for each entity, by id.
#include "source.h"

#include <protocol/fields.h>
#include <protocol/json.h>
#include <protocol/pack.h>
#include <support/engine.h>
#include <support/storage.h>

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    orr_entity entity;
    uint32_t table;
} listed;

typedef ORR_ARRAY_OF(listed) listing;

// Prints the buffer's one value as a line of JSON, and clears it.
static bool print_line(orr_buffer *packed, orr_error *error) {
    orr_unpacked value;
    if (!(!packed->failed || ORR_FAIL_MEMORY(error)) ||
        !orr_unpack(packed->data, packed->size, SIZE_MAX, &value, error)) {
        return false;
    }
    json_t *json = orr_to_json(&value.root);
    char *text = json ? json_dumps(json, JSON_COMPACT) : NULL;
    bool printed = text != NULL;
    if (printed) {
        puts(text);
    }
    free(text);
    json_decref(json);
    orr_free_unpacked(&value);
    orr_buffer_clear(packed);
    return printed || ORR_FAIL_MEMORY(error);
}

// The newest id of each slot that no line has: an import must hand out neither it nor an older one.
static void pack_spent_ids(orr_buffer *out, const orr_world *world) {
    orr_buffer ids = {0};
    size_t count = 0;
    for (uint32_t index = 1; index < orr_index_count(world); index++) {
        orr_entity id = orr_newest_id(world, index);
        if (id && (!orr_alive(world, id) || orr_is_internal(world, id))) {
            orr_pack_unsigned(&ids, id);
            count++;
        }
    }
    orr_pack_array(out, count);
    orr_pack_buffer(out, &ids);
    orr_buffer_free(&ids);
}

static void pack_header(orr_buffer *out, const orr_archive *archive, orr_live *live) {
    orr_world *world = orr_sim_world(orr_live_sim(live));
    char hash[17];
    snprintf(hash, sizeof hash, "%016" PRIx64, orr_hash(world));
    orr_pack_map(out, 9);
    orr_put_unsigned(out, "orrery", 1);
    orr_put_text(out, "game", archive->game);
    orr_put_unsigned(out, "tick", orr_current_tick(world));
    orr_put_text(out, "hash", hash);
    orr_put_unsigned(out, "seed", orr_seed(world));
    orr_put_double(out, "rate", orr_rate(world));
    orr_pack_text(out, "params");
    const orr_era *era =
        orr_era_of(archive, orr_landmark_before(&archive->snapshots, orr_current_tick(world)));
    orr_pack_map(out, era->param_count);
    for (size_t i = 0; i < era->param_count; i++) {
        orr_put_text(out, era->params[i].name, era->params[i].value);
    }
    orr_pack_text(out, "schema");
    orr_pack_buffer(out, &orr_live_scene(live)->schema->packed);
    orr_pack_text(out, "spent_ids");
    pack_spent_ids(out, world);
}

static const orr_component_info *column_info(const orr_world *world, uint32_t table,
                                             uint32_t column) {
    return orr_describe(world, orr_view_column(world, table, column).component);
}

static void pack_entity(orr_buffer *out, orr_world *world, listed item) {
    orr_table_view table = orr_view_table(world, item.table);
    size_t count = 0;
    for (uint32_t i = 0; i < table.column_count; i++) {
        count += !column_info(world, item.table, i)->internal;
    }
    orr_pack_map(out, 2 + (size_t)table.disabled);
    orr_put_unsigned(out, "id", item.entity);
    orr_pack_text(out, "components");
    orr_pack_map(out, count);
    for (uint32_t i = 0; i < table.column_count; i++) {
        orr_component component = orr_view_column(world, item.table, i).component;
        const orr_component_info *info = orr_describe(world, component);
        if (info->internal) {
            continue;
        }
        orr_pack_text(out, info->type->name);
        if (info->options.relation) {
            orr_pack_pairs(out, world, item.entity, component, 0);
        } else {
            orr_pack_fields(out, info->type, orr_get(world, item.entity, component), 0);
        }
    }
    if (table.disabled) {
        orr_put_bool(out, "disabled", true);
    }
}

static int by_id(const void *a, const void *b) {
    orr_entity first = ((const listed *)a)->entity;
    orr_entity second = ((const listed *)b)->entity;
    return (first > second) - (first < second);
}

static bool list_entities(const orr_world *world, listing *all) {
    for (uint32_t table = 0; table < orr_table_count(world); table++) {
        orr_table_view rows = orr_view_table(world, table);
        for (uint32_t row = 0; !rows.internal && row < rows.row_count; row++) {
            if (!ORR_PUSH(NULL, all, (listed){rows.entities[row], table})) {
                return false;
            }
        }
    }
    if (all->count > 1) {
        qsort(all->items, all->count, sizeof *all->items, by_id);
    }
    return true;
}

static bool dump(const orr_archive *archive, orr_live *live, orr_error *error) {
    orr_world *world = orr_sim_world(orr_live_sim(live));
    orr_buffer line = {0};
    listing all = {0};
    pack_header(&line, archive, live);
    bool printed =
        (list_entities(world, &all) || ORR_FAIL_MEMORY(error)) && print_line(&line, error);
    for (size_t i = 0; printed && i < all.count && !ferror(stdout); i++) {
        pack_entity(&line, world, all.items[i]);
        printed = print_line(&line, error);
    }
    ORR_FREE_ARRAY(NULL, &all);
    orr_buffer_free(&line);
    return printed;
}

exit_code cli__dump_command(const settings *values, orr_error *error) {
    saved_file file;
    if (!cli__open_saved_file(&file, values->operand, error)) {
        return FAILED;
    }
    orr_code *code;
    orr_sim *sim =
        cli__load_code_for(&file, values->game, values, &code, error)
            ? cli__resimulate_file(&file, code, &(orr_resimulation){.tick = values->tick}, error)
            : NULL;
    orr_live *live = sim ? orr_create_live(sim, error) : NULL;
    bool dumped = live && dump(&file.archive, live, error);
    orr_destroy_live(live);
    orr_release_code(code);
    cli__close_saved_file(&file);
    return dumped ? FINE : FAILED;
}

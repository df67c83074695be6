#include "reading.h"

#include <protocol/pack.h>
#include <sim/params.h>
#include <sim/tables.h>
#include <support/engine.h>
#include <support/text.h>
#include <world/players.h>

#include <inttypes.h>
#include <stdio.h>

static orr_component find(const orr_world *world, orr_string name, bool is_signal,
                          orr_error *error) {
    orr_suggestion suggestion = {.wanted = name};
    for (int pass = 0; pass < 2; pass++) { // Only a name that is missing is worth a guess.
        for (orr_component number = 1; number <= orr_component_count(world); number++) {
            const orr_component_info *info = orr_describe(world, number);
            if (info->internal || info->signal != is_signal) {
                continue;
            }
            if (orr_string_is(name, info->type->name)) {
                return number;
            }
            if (pass == 1) {
                orr_consider(&suggestion, info->type->name);
            }
        }
    }
    orr_set_error(error, ORR_BAD_ARGS, "unknown %s \"%.*s\"%s", is_signal ? "event" : "component",
                  ORR_QUOTED(name), suggestion.hint);
    return 0;
}

orr_component local__find_component(const orr_world *world, orr_string name, orr_error *error) {
    return find(world, name, false, error);
}

bool local__tell_tick(local__request *request) {
    const orr_local *local = request->local;
    orr_pack_array(request->value, 2);
    orr_pack_unsigned(request->value, orr_current_tick(local->world) - local->in_tick);
    orr_pack_bool(request->value, orr_is_finished(local->sim));
    return true;
}

bool local__tell_hash(local__request *request) {
    orr_pack_unsigned(request->value, orr_hash(request->local->world));
    return true;
}

static void pack_params(orr_buffer *out, const orr_sim *sim) {
    size_t count;
    const orr_param *params = orr_sim_params(sim, &count);
    orr_pack_map(out, count);
    for (size_t i = 0; i < count; i++) {
        orr_datum value = orr_param_value(sim, i);
        orr_pack_text(out, params[i].name);
        orr_pack_datum(out, &value);
    }
}

static void pack_present_clients(orr_buffer *out, const orr_sim *sim) {
    size_t count = 0;
    for (uint32_t client = 0; (client = orr_next_present_client(sim, client)) != 0;) {
        count++;
    }
    orr_pack_array(out, count);
    for (uint32_t client = 0; (client = orr_next_present_client(sim, client)) != 0;) {
        orr_pack_unsigned(out, client);
    }
}

bool local__tell_status(local__request *request) {
    const orr_sim *sim = request->local->sim;
    orr_buffer *out = request->value;
    orr_pack_map(out, 6);
    orr_put_text(out, "game", orr_sim_game(sim)->name);
    orr_put_unsigned(out, "seed", orr_seed(orr_sim_world(sim)));
    orr_put_double(out, "rate", orr_rate(orr_sim_world(sim)));
    orr_pack_text(out, "params");
    pack_params(out, sim);
    orr_pack_text(out, "players");
    pack_present_clients(out, sim);
    orr_pack_text(out, "result");
    orr_pack_result(out, sim);
    return true;
}

bool local__tell_schema(local__request *request) {
    orr_schema *schema = orr_make_schema(request->local->sim, request->error);
    if (schema) {
        orr_pack_buffer(request->value, &schema->packed);
        orr_destroy_schema(schema);
    }
    return schema != NULL;
}

bool local__read_player(local__request *request) {
    orr_sim *sim = request->local->sim;
    uint32_t client = orr_read_player(sim, local__key(request, "player"), request->error);
    if (client) {
        orr_pack_player(request->value, sim, client);
    }
    return client != 0;
}

bool local__read_component(local__request *request) {
    orr_world *world = request->local->world;
    orr_entity entity = local__number(request, "entity", 0);
    orr_component component =
        find(world, orr_as_string(local__key(request, "component")), false, request->error);
    if (component && orr_has(world, entity, component)) {
        orr_pack_component(request->value, world, entity, component);
    }
    return component != 0;
}

static orr_query *create_query(const local__request *request, const char *text) {
    orr_sim *sim = request->local->sim;
    orr_error *outer = orr_divert_errors(sim, request->error);
    orr_query *query = orr_create_query(orr_sim_world(sim), text);
    orr_divert_errors(sim, outer);
    return query;
}

bool local__count(local__request *request) {
    const char *text = local__text(request, local__key(request, "query"));
    orr_query *query = create_query(request, text ? text : "");
    if (query) {
        orr_pack_unsigned(request->value, orr_count(query));
        orr_release_query(query);
    }
    return query != NULL;
}

typedef struct {
    local__table table;
    uint32_t sizes[ORR_MAX_TERMS]; // of each component's values
    const orr_query *filter;       // or NULL
    char text[ORR_MAX_TERMS * (ORR_MAX_NAME_BYTES + sizeof ", const each (, *)")];
} array;

static void add_rows(orr_chunk *chunk) {
    array *job = chunk->context;
    const void *values[ORR_MAX_TERMS];
    for (uint32_t row = 0; row < chunk->count; row++) {
        if (job->filter && !orr_is_match(job->filter, chunk->entities[row])) {
            continue;
        }
        for (uint32_t part = 0; part < job->table.part_count; part++) {
            const char *column = orr_column(chunk, part);
            values[part] = column ? column + (size_t)row * job->sizes[part] : NULL;
        }
        local__add_row(&job->table, (uint64_t[]){chunk->entities[row], chunk->target}, values);
    }
}

static bool plan_array(const local__request *request, array *job) {
    const orr_world *world = request->local->world;
    const msgpack_object *names = local__key(request, "components");
    const orr_component_info *infos[ORR_MAX_TERMS];
    uint32_t count = orr_item_count(names);
    if (count == 0 || count > ORR_MAX_TERMS) {
        return ORR_FAIL(request->error, ORR_BAD_ARGS, "an array has 1 to %d components, not %u",
                        ORR_MAX_TERMS, count);
    }
    for (uint32_t i = 0; i < count; i++) {
        orr_string name = orr_as_string(orr_get_item(names, i));
        infos[i] = orr_describe(world, find(world, name, false, request->error));
        if (!infos[i]) {
            return false;
        }
        job->table.key_count += infos[i]->options.relation;
    }
    if (job->table.key_count > 2) {
        return ORR_FAIL(request->error, ORR_BAD_ARGS, "an array has at most one relation");
    }
    size_t size = 0;
    for (uint32_t i = 0; i < count; i++) {
        bool is_relation = infos[i]->options.relation;
        size += (size_t)snprintf(job->text + size, sizeof job->text - size, "%sconst %s%s%s",
                                 i ? ", " : "", is_relation ? "each (" : "", infos[i]->type->name,
                                 is_relation ? ", *)" : "");
        job->sizes[i] = infos[i]->type->size;
        local__add_part(&job->table, infos[i]->type);
    }
    return true;
}

// The filter is a query of its own, so that it may name the same components, and writes to none.
bool local__read_array(local__request *request) {
    const char *where = local__text(request, local__key(request, "query"));
    array job = {{.key_count = 1}};
    orr_query *filter = where ? create_query(request, where) : NULL;
    orr_query *query =
        (filter || !where) && plan_array(request, &job) ? create_query(request, job.text) : NULL;
    job.filter = filter;
    if (query) {
        orr_each_chunk(query, add_rows, &job);
        orr_release_query(query);
        local__describe_table(&job.table, request->value);
        *request->rows = job.table.rows;
        job.table.rows = (orr_buffer){0};
    }
    if (filter) {
        orr_release_query(filter);
    }
    local__free_table(&job.table);
    return query != NULL;
}

static orr_signal find_signal(const local__request *request) {
    return find(request->local->world, orr_as_string(local__key(request, "signal")), true,
                request->error);
}

bool local__watch(local__request *request) {
    orr_local *local = request->local;
    orr_signal signal = find_signal(request);
    return signal && local__collect_events(&local->collector, local->world, signal, request->error);
}

static bool read_collected(const local__request *request, orr_signal signal) {
    const char *name = orr_describe(request->local->world, signal)->type->name;
    local__collection *collection = local__find_collection(&request->local->collector, signal);
    if (!collection) {
        return ORR_FAIL(request->error, ORR_MISUSE, "%s is not kept: call watch(\"%s\") first",
                        name, name);
    }
    if (collection->lost_count > 0) {
        orr_set_error(request->error, ORR_FULL,
                      "the last %" PRIu64
                      " rows of %s did not fit in %d MiB: read them more often, "
                      "with clear=True. The next call gives those that did",
                      collection->lost_count, name, LOCAL__MAX_COLLECTED_BYTES >> 20);
        collection->lost_count = 0;
        return false;
    }
    local__describe_table(&collection->table, request->value);
    orr_pack_buffer(request->rows, &collection->table.rows);
    if (orr_is_true(local__key(request, "clear")) && !request->value->failed &&
        !request->rows->failed) {
        local__clear_table(&collection->table);
    }
    return true;
}

bool local__read_events(local__request *request) {
    orr_signal signal = find_signal(request);
    return signal && read_collected(request, signal);
}

bool local__read_measurements(local__request *request) {
    const char *name = local__text(request, local__key(request, "table"));
    orr_signal signal = orr_find_table(request->local->world, name ? name : "", request->error);
    return signal && read_collected(request, signal);
}

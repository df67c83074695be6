// `orrery info`: what a file holds, without running any of it.
#include "source.h"

#include <protocol/json.h>
#include <support/text.h>

#include <inttypes.h>
#include <stdlib.h>

static json_t *names_of(const msgpack_object *map) {
    json_t *names = json_array();
    for (uint32_t i = 0; i < orr_key_count(map); i++) {
        json_array_append_new(names, orr_to_json(&map->via.map.ptr[i].key));
    }
    return names;
}

// The world is the first snapshot's.
static json_t *describe(const saved_file *file, orr_world *world) {
    const orr_archive *archive = &file->archive;
    const msgpack_object *header = &archive->header.root;
    const msgpack_object *schema = orr_get_key(header, "schema");
    json_t *facts = json_object();
    const struct {
        const char *name;
        json_t *value;
    } rows[] = {
        {"kind", json_string(archive->journal     ? "journal"
                             : archive->recording ? "recording"
                                                  : "snapshot")},
        {"format", json_integer(ORR_FORMAT_VERSION)},
        {"bytes", json_integer((json_int_t)file->bytes.size)},
        {"complete", json_boolean(!archive->cut_short)},
        {"game", json_string(archive->game)},
        {"fingerprint", json_string(archive->eras.items[0].fingerprint)},
        {"params", orr_to_json(orr_get_key(header, "params"))},
        {"seed", orr_to_json(orr_get_key(header, "seed"))},
        {"rate", json_real(archive->rate_hz)},
        {"first_tick", json_integer((json_int_t)archive->first_tick)},
        {"last_tick", json_integer((json_int_t)archive->last_tick)},
        {"reloads", json_integer((json_int_t)archive->eras.count - 1)},
        {"snapshots", json_integer((json_int_t)archive->snapshots.count)},
        {archive->recording ? "first_entities" : "entities",
         json_integer(orr_count_world(world).entities)},
        {archive->recording ? "first_hash" : "hash", json_sprintf("%016" PRIx64, orr_hash(world))},
        {"components", names_of(orr_get_key(schema, "components"))},
        {"commands", names_of(orr_get_key(schema, "commands"))},
    };
    for (size_t i = 0; i < ORR_COUNT_OF(rows); i++) {
        json_object_set_new(facts, rows[i].name, rows[i].value);
    }
    return facts;
}

// Strings without their quotes, and lists and maps as words.
static void print_plainly(json_t *value) {
    const char *key;
    json_t *item;
    size_t index;
    json_object_foreach(value, key, item) {
        print_plainly(
            json_pack("s++", key, "=", json_is_string(item) ? json_string_value(item) : "?"));
    }
    json_array_foreach(value, index, item) {
        print_plainly(json_incref(item));
    }
    char *text = json_is_string(value)
                     ? strdup(json_string_value(value))
                     : json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    if (text && !json_is_object(value) && !json_is_array(value)) {
        orr_make_printable(text, strlen(text));
        printf(" %s", text);
    }
    free(text);
    json_decref(value);
}

static void print_facts(json_t *facts, bool as_json) {
    if (as_json) {
        json_dumpf(facts, stdout, JSON_COMPACT);
        putchar('\n');
        return;
    }
    const char *name;
    json_t *value;
    json_object_foreach(facts, name, value) {
        printf("%-15s", name);
        print_plainly(json_incref(value));
        putchar('\n');
    }
}

exit_code cli__info_command(const settings *values, orr_error *error) {
    saved_file file;
    if (!cli__open_saved_file(&file, values->operand, error)) {
        return FAILED;
    }
    orr_sim *sim = orr_first_snapshot(&file.archive, error);
    exit_code code = sim ? FINE : FAILED;
    if (sim) {
        json_t *facts = describe(&file, orr_sim_world(sim));
        print_facts(facts, values->json);
        json_decref(facts);
    } else {
        orr_prefix_error(error, "%.200s", file.path);
    }
    orr_destroy_sim(sim);
    cli__close_saved_file(&file);
    return code;
}

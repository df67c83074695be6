// `orrery schema`: what a game declares to its clients.
#include "source.h"

#include <protocol/json.h>

static bool print_json(const orr_schema *schema, orr_error *error) {
    orr_unpacked value;
    if (!orr_unpack(schema->packed.data, schema->packed.size, SIZE_MAX, &value, error)) {
        return false;
    }
    json_t *json = orr_to_json(&value.root);
    orr_free_unpacked(&value);
    if (!json) {
        return ORR_FAIL_MEMORY(error);
    }
    json_dumpf(json, stdout, JSON_COMPACT);
    putchar('\n');
    json_decref(json);
    return true;
}

exit_code cli__schema_command(const settings *values, orr_error *error) {
    orr_code *code = cli__load_chosen_code(values, error);
    orr_sim_desc desc = {code ? orr_code_game(code) : NULL, .params = values->params.items,
                         .param_count = values->params.count};
    orr_sim *sim = code ? orr_create_sim(&desc, error) : NULL;
    orr_live *live = sim ? orr_create_live(sim, error) : NULL;
    bool printed = live && print_json(orr_live_scene(live)->schema, error);
    orr_destroy_live(live);
    orr_release_code(code);
    return printed ? FINE : exit_code_of(error);
}

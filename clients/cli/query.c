#include "commands.h"
#include "show.h"
#include "visit.h"

#include <protocol/json.h>
#include <protocol/unpack.h>

#include <inttypes.h>

static bool print_matches(const command_line *line, const orr_ack *ack, orr_error *error) {
    const flag_value *limit = &line->flags[FLAG_LIMIT];
    uint32_t count = orr_item_count(ack->result);
    msgpack_object shown = {.type = MSGPACK_OBJECT_ARRAY};
    if (count > 0) {
        shown.via.array.ptr = ack->result->via.array.ptr;
        shown.via.array.size = limit->given ? (uint32_t)ORR_MIN(limit->whole, count) : count;
    }
    if (line->flags[FLAG_JSON].given) {
        return print_json(orr_to_json(&shown), error);
    }
    for (uint32_t i = 0; i < shown.via.array.size; i++) {
        print_value(orr_get_item(orr_get_item(&shown, i), 0));
        print_components(orr_get_item(orr_get_item(&shown, i), 1));
        putchar('\n');
    }
    // Apart from the list, so that it can be piped.
    fflush(stdout);
    if (shown.via.array.size < count) {
        fprintf(stderr, "%" PRIu32 " of ", shown.via.array.size);
    }
    fprintf(stderr, "%" PRIu32 " %s at tick %" PRIu64 "\n", count,
            count == 1 ? "entity" : "entities", ack->tick);
    return true;
}

bool run_query(const command_line *line, orr_error *error) {
    const char *query = line->words.count ? line->words.items[0] : "";
    orr_client_desc desc = {.ignore_state = true};
    server_visit visit;
    const orr_ack *ack = NULL;
    if (begin_visit(line, AS_ADMIN_IF_POSSIBLE, desc, &visit, error)) {
        ack = await_success(&visit, orr_client_query(visit.client, query, error), error);
    }
    bool is_fine = ack && print_matches(line, ack, error);
    orr_disconnect(visit.client);
    return is_fine;
}

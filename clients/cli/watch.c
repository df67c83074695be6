#include "connection.h"
#include "show.h"

#include <client/clock.h>
#include <protocol/json.h>
#include <protocol/print.h>
#include <protocol/unpack.h>

#include <inttypes.h>

enum {
    SUMMARY_PERIOD_MS = 1000,
    WAKE_PERIOD_MS = 100,
};

typedef struct {
    uint64_t since_ms;
    uint64_t since_bytes;
    uint64_t appeared;
    uint64_t gone;
    uint64_t changes;
} tally;

typedef struct {
    common_options common;
    const char *input;
    uint64_t tick_count;
    double seconds;
} watch_options;

typedef struct {
    const watch_options *options;
    connection server;
    ORR_ARRAY_OF(orr_entity) ids;
    bool has_begun;
    uint64_t first_tick;
    bool is_over; // Once it is set, nothing more is shown.
    orr_error failure;
    tally tally;
} watcher;

static void emit_json(watcher *watch, json_t *json) {
    watch->is_over |= !print_json(json, &watch->failure);
}

// The whole world

static void print_summary(watcher *watch) {
    const orr_client_status *status = orr_client_get_status(watch->server.client);
    const tally *counts = &watch->tally;
    uint64_t now_ms = orr_clock_ms();
    const orr_replica *replica = orr_client_replica(watch->server.client);
    uint32_t count = orr_replica_count(replica) - orr_replica_contains(replica, ORR_WORLD_ENTITY);
    printf("tick %-8" PRIu64 " %" PRIu32 " entities", status->tick, count);
    if (counts->since_ms != 0) {
        printf(", %" PRIu64 " new, %" PRIu64 " gone, %" PRIu64 " changes, %.1f kB/s",
               counts->appeared, counts->gone, counts->changes,
               (double)(status->received_bytes - counts->since_bytes) /
                   (double)ORR_MAX(now_ms - counts->since_ms, 1));
    }
    putchar('\n');
    watch->tally = (tally){.since_ms = now_ms, .since_bytes = status->received_bytes};
}

static void on_new(void *context, orr_entity entity) {
    (void)entity;
    ((watcher *)context)->tally.appeared++;
}

static void on_gone(void *context, orr_entity entity, bool left) {
    (void)entity;
    (void)left;
    ((watcher *)context)->tally.gone++;
}

static void on_change(void *context, orr_entity entity, const char *component) {
    (void)entity;
    (void)component;
    ((watcher *)context)->tally.changes++;
}

static void on_event(void *context, const char *name, const msgpack_object *args) {
    const watcher *watch = context;
    if (!watch->is_over) {
        printf("tick %-8" PRIu64 " event ",
               orr_replica_tick(orr_client_replica(watch->server.client)));
        orr_print_text(stdout, orr_text(name));
        putchar(' ');
        print_value(args);
        putchar('\n');
    }
}

static void print_message(void *context, const msgpack_object *message) {
    watcher *watch = context;
    const msgpack_object *type = orr_get_key(message, "t");
    if (!watch->is_over && !orr_is_text(type, "pong")) {
        json_t *json = orr_to_json(message);
        json_object_del(json, "session"); // It is a secret.
        emit_json(watch, json);
    }
}

// Chosen entities

static bool is_watched(const watcher *watch, orr_entity entity) {
    for (size_t i = 0; i < watch->ids.count; i++) {
        if (watch->ids.items[i] == entity) {
            return true;
        }
    }
    return false;
}

// `item` is an id, or `[id, detail]`.
static void print_change(watcher *watch, uint64_t tick, const char *kind,
                         const msgpack_object *item) {
    const msgpack_object *detail = orr_get_item(item, 1);
    orr_entity id;
    if (!orr_as_unsigned(detail ? orr_get_item(item, 0) : item, &id) || !is_watched(watch, id)) {
        return;
    }
    if (watch->options->common.json) {
        emit_json(watch, json_pack("{sIsIso}", "tick", (json_int_t)tick, "id", (json_int_t)id, kind,
                                   detail ? orr_to_json(detail) : json_true()));
        return;
    }
    printf("tick %-8" PRIu64 " %" PRIu64, tick, id);
    if (orr_is(detail, MSGPACK_OBJECT_MAP)) {
        print_components(detail);
    } else if (detail) {
        printf("  %s ", kind);
        print_value(detail);
    } else {
        printf("  %s", kind);
    }
    putchar('\n');
}

static void print_changes(void *context, const msgpack_object *message) {
    static const struct {
        const char *key;
        const char *kind;
    } lists[] = {{"entities", "set"}, {"gone", "gone"}, {"unset", "unset"}, {"set", "set"}};
    watcher *watch = context;
    uint64_t tick = 0;
    orr_as_unsigned(orr_get_key(message, "tick"), &tick);
    for (size_t i = 0; i < ORR_COUNT_OF(lists) && !watch->is_over; i++) {
        const msgpack_object *list = orr_get_key(message, lists[i].key);
        for (uint32_t j = 0; j < orr_item_count(list); j++) {
            print_change(watch, tick, lists[i].kind, orr_get_item(list, j));
        }
    }
}

static void warn_of_absent_ids(const watcher *watch) {
    for (size_t i = 0; i < watch->ids.count; i++) {
        if (!orr_replica_contains(orr_client_replica(watch->server.client), watch->ids.items[i])) {
            fprintf(stderr, "entity %" PRIu64 " is not in sight yet\n", watch->ids.items[i]);
        }
    }
}

// Either kind of watch

static void on_state(void *context) {
    watcher *watch = context;
    uint64_t tick = orr_client_get_status(watch->server.client)->tick;
    if (watch->is_over) {
        return;
    }
    if (!watch->has_begun) {
        watch->has_begun = true;
        watch->first_tick = tick;
        warn_of_absent_ids(watch);
    }
    watch->is_over =
        tick >= watch->first_tick && tick - watch->first_tick >= watch->options->tick_count;
    bool is_due = watch->is_over || watch->tally.since_ms == 0 ||
                  orr_clock_ms() - watch->tally.since_ms >= SUMMARY_PERIOD_MS;
    if (is_due && !watch->options->common.json && watch->ids.count == 0) {
        print_summary(watch);
    }
}

static void on_finished(void *context, const msgpack_object *result) {
    watcher *watch = context;
    if (!watch->is_over && !watch->options->common.json) {
        printf("tick %-8" PRIu64 " finished ", orr_client_get_status(watch->server.client)->tick);
        print_value(result ? result : &(msgpack_object){MSGPACK_OBJECT_NIL});
        putchar('\n');
    }
    watch->is_over = true;
}

static void set_callbacks(watcher *watch, orr_client_desc *desc) {
    desc->on_state = on_state;
    desc->on_finished = on_finished;
    desc->context = watch;
    if (watch->ids.count > 0 || watch->options->common.json) {
        desc->plain = true;
        desc->on_message = watch->ids.count > 0 ? print_changes : print_message;
    } else {
        desc->on_event = on_event;
        desc->observer = (orr_replica_observer){
            .on_new = on_new, .on_gone = on_gone, .on_change = on_change, .context = watch};
    }
}

static bool keep_watching(watcher *watch, orr_error *error) {
    bool is_timed = orr_was_given(watch->options->common.line, "seconds");
    uint64_t end_ms =
        is_timed ? orr_clock_ms() + (uint64_t)(watch->options->seconds * 1000) : UINT64_MAX;
    while (!watch->is_over && orr_clock_ms() < end_ms) {
        if (!orr_client_wait(watch->server.client, WAKE_PERIOD_MS, error) && !watch->is_over) {
            return false;
        }
        fflush(stdout);
        if (was_interrupted()) {
            clearerr(stdout); // A reader that has seen enough, such as `head`, is no failure.
            break;
        }
        watch->is_over |= ferror(stdout) != 0;
    }
    *error = watch->failure;
    return error->code == ORR_OK;
}

static bool run(void *given, orr_error *error) {
    watch_options *options = given;
    const orr_command_line *line = options->common.line;
    watcher watch = {options};
    bool is_fine = true;
    for (size_t i = 0; is_fine && i < line->operands.count; i++) {
        orr_entity id;
        is_fine = parse_whole("an id", line->operands.items[i], 1, 0x1p64, &id, error) &&
                  (ORR_PUSH(NULL, &watch.ids, id) || ORR_FAIL_MEMORY(error));
    }
    set_callbacks(&watch, &options->common.client);
    options->common.as_player |= options->input != NULL;
    orr_payload input = {.json = options->input};
    is_fine = is_fine && check_json("--input", options->input, error) &&
              connect_as(&options->common, AS_ADMIN_IF_POSSIBLE, &watch.server, error) &&
              orr_client_set_input(watch.server.client, input, error) &&
              keep_watching(&watch, error);
    orr_disconnect(watch.server.client);
    ORR_FREE_ARRAY(NULL, &watch.ids);
    return is_fine;
}

#define AT(member) ORR_MEMBER(watch_options, member)

static const orr_flag flags[] = {
    {.group = player_flags},
    {"input", "JSON", AT(input), "join as a player, and send this input every tick"},
    {"ticks", "N", AT(tick_count), "stop after this many ticks", .max = UINT32_MAX,
     .absent = UINT64_MAX},
    {"seconds", "S", AT(seconds), "stop after this long", .max = MAX_SECONDS},
    {.group = common_flags},
    {0},
};

ORR_SUBCOMMAND(
    watch_command, watch_options, "watch", "[ID...]", "follow the world, or some of its entities",
    run, flags, 0, SIZE_MAX,
    "Prints each event, and a line a second about the world; given ids, each change to those\n"
    "entities. With --json and no ids, it prints each message from the server on a line.\n\n"
    "  orreryctl watch --input '{\"x\": 1}' --ticks 60\n");

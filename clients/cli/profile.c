// `orreryctl profile`: where a running world's CPU time goes.
#include "connection.h"
#include "show.h"
#include "values.h"

#include <protocol/json.h>
#include <protocol/print.h>
#include <protocol/unpack.h>
#include <support/errors.h>

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

enum {
    DEFAULT_SECONDS = 5,
    MAX_PROFILED_SECONDS = 3600,
};

static void print_text_at(const msgpack_object *map, const char *key, char ending) {
    orr_print_text(stdout, orr_as_string(orr_get_key(map, key)));
    putchar(ending);
}

static void print_profile(const msgpack_object *profile) {
    uint64_t tick_count = 0;
    double total_ns = 0;
    orr_as_unsigned(orr_get_key(profile, "ticks"), &tick_count);
    orr_as_double(orr_get_key(profile, "cpu_ns"), &total_ns);
    printf("%" PRIu64 " ticks took %.1f ms of CPU time\n", tick_count, total_ns * 1e-6);
    const msgpack_object *rows = orr_get_key(profile, "rows");
    if (orr_item_count(rows) > 0) {
        printf("\n%10s %7s\n", "ms a tick", "share");
    }
    for (uint32_t i = 0; i < orr_item_count(rows); i++) {
        const msgpack_object *row = orr_get_item(rows, i);
        double row_ns = 0;
        orr_as_double(orr_get_key(row, "cpu_ns"), &row_ns);
        printf("%10.3f %6.1f%%  ", row_ns * 1e-6 / (double)ORR_MAX(tick_count, 1),
               total_ns > 0 ? 100 * row_ns / total_ns : 0);
        print_text_at(row, "kind", ' ');
        print_text_at(row, "name", '\n');
    }
}

static void print_functions(const msgpack_object *functions) {
    if (orr_item_count(functions) > 0) {
        printf("\n%10s\n", "translated");
    }
    for (uint32_t i = 0; i < orr_item_count(functions); i++) {
        const msgpack_object *function = orr_get_item(functions, i);
        double translated = 0;
        double interpreted = 0;
        orr_as_double(orr_get_key(function, "translated"), &translated);
        orr_as_double(orr_get_key(function, "interpreted"), &interpreted);
        if (translated + interpreted > 0) {
            printf("%9.1f%%  ", 100 * translated / (translated + interpreted));
        } else {
            printf("%10s  ", "-");
        }
        print_text_at(function, "about", '\n');
    }
}

// Has the world profiled for so much longer. With 0, it prints what there is.
static bool ask(const common_options *options, uint64_t seconds, orr_error *error) {
    connection server;
    const orr_ack *ack = connect_as(options, AS_ADMIN, &server, error)
                             ? ask_control(&server, "profile",
                                           json_pack("{sI}", "seconds", (json_int_t)seconds), error)
                             : NULL;
    bool is_fine = ack != NULL;
    if (ack && seconds == 0 && options->json) {
        is_fine = print_json(orr_to_json(ack->result), error);
    } else if (ack && seconds == 0) {
        print_profile(ack->result);
        print_functions(orr_get_key(ack->result, "functions"));
    }
    orr_disconnect(server.client);
    return is_fine;
}

static bool run(void *given, orr_error *error) {
    const common_options *options = given;
    const char *text = orr_operand(options->line, 0);
    uint64_t seconds = DEFAULT_SECONDS;
    if ((text && !parse_whole("seconds", text, 1, MAX_PROFILED_SECONDS, &seconds, error)) ||
        !ask(options, seconds, error)) {
        return false;
    }
    for (uint64_t tenths = 0; tenths < seconds * 10 && !was_interrupted(); tenths++) {
        nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
    }
    return ask(options, 0, error);
}

ORR_SUBCOMMAND(profile_command, common_options, "profile", "[SECONDS]",
               "print the CPU time of each system, command and line of Lua", run, common_flags, 0,
               1,
               "Watches the world for 5 seconds, or as many as are given. Ctrl-C ends it early.\n");

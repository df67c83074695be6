// A module that crashes or hangs in the one place that its parameters name, for the first client.
#include <orrery/module.h>

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef enum {
    NOWHERE,
    COMMAND,
    LEAVE,
    DROP,
    RETURN,
    INPUT,
    RESTORE,
    SYSTEM,
} place;

enum {
    FATAL_KEY = 13,
    FATAL_TICK = 20,
};

typedef struct {
    place where;
    bool hangs;
} snare;

static void spring(const snare *game, place here) {
    if (game->where == here && !game->hangs) {
        abort();
    }
    while (game->where == here) {
        fputs("stuck for good\n", stderr);
        sleep(1000);
    }
}

static void spring_for_first(const orr_call *call, place here) {
    if (call->client == 1) {
        spring(call->context, here);
    }
}

static void join(orr_call *call) {
    orr_remember(call->sim, call->player);
    orr_spawn_with(call->world, ORR_VALUES({ORR_OWNER, &(orr_owner){call->client}}));
}

static void leave(orr_call *call) {
    spring_for_first(call, LEAVE);
}

static void drop(orr_call *call) {
    spring_for_first(call, DROP);
}

static void come_back(orr_call *call) {
    spring_for_first(call, RETURN);
}

static void restore(orr_call *call) {
    spring(call->context, RESTORE);
}

static void poke(orr_call *call) {
    spring_for_first(call, COMMAND);
}

static void quit(orr_call *call) {
    orr_kick(call->sim, call->player, "as asked");
}

static void tell_presence(orr_call *call) {
    orr_reply(call, &(bool){orr_is_present(call->sim, 1)});
}

static void press(const orr_change *change) {
    const uint8_t *key = change->values[1];
    if (*key == FATAL_KEY) {
        spring(change->context, INPUT);
    }
}

static void count(orr_chunk *chunk) {
    if (orr_current_tick(chunk->world) == FATAL_TICK) {
        spring(chunk->context, SYSTEM);
    }
}

static void declare(orr_sim *sim) {
    static const char *const places[] = {"nowhere", "command", "leave",  "drop", "return",
                                         "input",   "restore", "system", NULL};
    snare *game = orr_sim_memory(sim, sizeof *game);
    game->where = (place)orr_choice_param(sim, "where", places);
    game->hangs = orr_bool_param(sim, "hangs", false);
    orr_define_input(sim, &(orr_input_desc){ORR_FIELDS({"key", "u8"})});
    orr_add_hook(orr_sim_world(sim),
                 &(orr_hook_desc){"orrery.Internal, Input", .on_set = press, .context = game});
    orr_add_system(orr_sim_world(sim), &(orr_system_desc){"count", .run = count, .context = game});
    orr_add_command(sim, &(orr_command_desc){"poke", .run = poke, .context = game});
    orr_add_command(sim, &(orr_command_desc){"quit", .run = quit});
    orr_add_command(sim, &(orr_command_desc){"first", .result = ORR_FIELDS({"present", "bool"}),
                                             .run = tell_presence});
    orr_set_callbacks(sim, &(orr_callbacks){.on_restore = restore,
                                            .on_join = join,
                                            .on_leave = leave,
                                            .on_drop = drop,
                                            .on_return = come_back,
                                            .context = game});
}

static const orr_game snare_game = {.name = "snare", .declare = declare};
ORR_MODULE(snare_game);

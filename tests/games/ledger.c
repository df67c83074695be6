// A module for the tests of durability. Each player's entity counts its commands, and one command
// crashes the process.
#include <orrery/module.h>

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    uint64_t count;
    uint64_t sum;
} Ledger;

typedef enum {
    WILD_WRITE,
    ABORT,
    ENDLESS_RECURSION,
    IN_A_SYSTEM,
    EXIT,
    HANG,
} crash_kind;

typedef struct {
    orr_component ledger;
    orr_component avatar;
    orr_component fuse;
} books;

static orr_entity avatar_of(const orr_call *call) {
    const books *game = call->context;
    return *(const orr_entity *)orr_get(call->world, call->player, game->avatar);
}

static void join(orr_call *call) {
    const books *game = call->context;
    orr_entity avatar = orr_spawn_with(
        call->world, ORR_VALUES({game->ledger}, {ORR_OWNER, &(orr_owner){call->client}}));
    orr_set(call->world, call->player, game->avatar, &avatar);
}

static void leave(orr_call *call) {
    orr_destroy(call->world, avatar_of(call));
}

static void add(orr_call *call) {
    const books *game = call->context;
    Ledger ledger = *(const Ledger *)orr_get(call->world, avatar_of(call), game->ledger);
    ledger.count++;
    ledger.sum += *(const uint32_t *)call->args;
    orr_set(call->world, avatar_of(call), game->ledger, &ledger);
    orr_reply(call, &ledger);
}

static uint32_t recurse(const volatile uint32_t *depth) {
    volatile uint32_t deeper = *depth + 1;
    return deeper ? recurse(&deeper) + deeper : 0;
}

static void crash(orr_call *call) {
    const books *game = call->context;
    crash_kind kind = *(const uint8_t *)call->args;
    if (kind == WILD_WRITE) {
        char *volatile read_only = (char *)"constant";
        *read_only = 0;
    } else if (kind == ABORT) {
        abort();
    } else if (kind == ENDLESS_RECURSION) {
        recurse(&(uint32_t){0});
    } else if (kind == EXIT) {
        exit(3);
    } else if (kind == HANG) {
        fputs("stuck for good\n", stderr);
        sleep(1000);
    }
    orr_set(call->world, avatar_of(call), game->fuse, NULL);
}

static void explode(orr_chunk *chunk) {
    (void)chunk;
    abort();
}

static void declare(orr_sim *sim) {
    orr_world *world = orr_sim_world(sim);
    books *game = orr_sim_memory(sim, sizeof *game);
    const orr_field_desc *ledger = ORR_FIELDS({"count", "u64"}, {"sum", "u64"});
    game->ledger = orr_define(world, &(orr_component_desc){"Ledger", ledger});
    game->avatar = orr_define(world, &(orr_component_desc){"Avatar", ORR_FIELDS({"id", "entity"})});
    game->fuse = orr_define(world, &(orr_component_desc){.name = "Fuse"});
    orr_add_system(world, &(orr_system_desc){"explode", "Fuse", explode});
    orr_add_command(sim, &(orr_command_desc){"add", ORR_FIELDS({"n", "u32"}), .result = ledger,
                                             .run = add, .context = game});
    orr_add_command(sim, &(orr_command_desc){"crash", ORR_FIELDS({"how", "u8"}), .run = crash,
                                             .context = game});
    orr_set_callbacks(sim, &(orr_callbacks){.on_join = join, .on_leave = leave, .context = game});
}

static const orr_game ledger_game = {.name = "ledger", .declare = declare};
ORR_MODULE(ledger_game);

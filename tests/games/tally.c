// A module that the end-to-end tests build in many versions, by defining these. tally.lua is the
// same game.
#include <orrery/module.h>

#ifndef STEP
#define STEP 1 // what each tick adds to each count
#endif
#ifndef WIDE
#define WIDE 0 // the count is an i64, and has a new field after it
#endif
#ifndef NOTES
#define NOTES 1 // there is a component Note
#endif
#ifndef GUILTY
#define GUILTY 0 // who keeps a static: 1 a system, 2 a command, 3 on_join
#endif
#ifndef BROKEN
#define BROKEN 0 // 1: `declare` fails; 2: a symbol is undefined; 3: it is for another version
#endif

#if WIDE
typedef struct {
    int64_t n;
    uint8_t bonus;
} Count;
#define COUNT_FIELDS ORR_FIELDS({"n", "i64"}, {"bonus", "u8"})
#define COUNT_DEFAULTS (&(Count){.bonus = 7})
#else
typedef struct {
    uint32_t n;
} Count;
#define COUNT_FIELDS ORR_FIELDS({"n", "u32"})
#define COUNT_DEFAULTS NULL
#endif

typedef struct {
    int64_t entity_count;
    orr_component count;
    orr_component place;
    orr_component note;
    orr_component avatar;
} tally;

void orr_from_the_future(void);

static uint32_t secret(int suspect) {
    static uint32_t calls;
    return suspect == GUILTY ? calls++ : 0;
}

static void idle(orr_chunk *chunk) {
    (void)chunk;
}

static void count_up(orr_chunk *chunk) {
    Count *count = orr_column(chunk, 0);
    for (uint32_t i = 0; i < chunk->count; i++) {
        count[i].n += STEP + secret(1);
    }
}

static void start(orr_call *call) {
    const tally *game = call->context;
    orr_set_singleton(call->world, game->count, NULL);
    for (int64_t i = 0; i < game->entity_count; i++) {
        float place[2] = {(float)i, 0};
        orr_entity entity =
            orr_spawn_with(call->world, ORR_VALUES({game->count}, {game->place, place}));
        if (NOTES && i == 0) {
            orr_set(call->world, entity, game->note, &(orr_string){"first", 5});
        }
    }
}

static void join(orr_call *call) {
    const tally *game = call->context;
    float place[2] = {(float)secret(3), 0};
    orr_entity avatar = orr_spawn_with(call->world, ORR_VALUES({game->place, place}));
    orr_set(call->world, avatar, ORR_OWNER, &(orr_owner){call->client});
    orr_set(call->world, call->player, game->avatar, &avatar);
    orr_add_view(call->sim, &(orr_view_desc){call->player, avatar, 5});
}

static void leave(orr_call *call) {
    const tally *game = call->context;
    orr_destroy(call->world, *(const orr_entity *)orr_get(call->world, call->player, game->avatar));
}

static void tell_step(orr_call *call) {
    orr_reply_datum(call, &(orr_datum){ORR_DATUM_INTEGER, .integer = STEP + secret(2)});
}

static void declare(orr_sim *sim) {
    orr_world *world = orr_sim_world(sim);
    tally *game = orr_sim_memory(sim, sizeof *game);
    game->entity_count = orr_integer_param(sim, "entities", 10, 0, 1000000);
    game->count =
        orr_define(world, &(orr_component_desc){"Count", COUNT_FIELDS, .defaults = COUNT_DEFAULTS});
    game->place =
        orr_define(world, &(orr_component_desc){"Place", ORR_FIELDS({"x", "f32"}, {"y", "f32"}),
                                                .spatial = true});
    game->avatar = orr_define(world, &(orr_component_desc){"Avatar", ORR_FIELDS({"id", "entity"})});
    if (NOTES) {
        game->note =
            orr_define(world, &(orr_component_desc){"Note", ORR_FIELDS({"text", "string"})});
    }
    orr_add_system(world, &(orr_system_desc){"before", "Place", idle});
    orr_add_system(world, &(orr_system_desc){"count", BROKEN == 1 ? "Cuont" : "Count", count_up});
    orr_add_system(world, &(orr_system_desc){"after", "Place", idle});
    orr_add_command(sim, &(orr_command_desc){"step", .run = tell_step});
    orr_set_callbacks(
        sim,
        &(orr_callbacks){.on_start = start, .on_join = join, .on_leave = leave, .context = game});
#if BROKEN >= 2
    orr_from_the_future();
#endif
}

static const orr_game tally_game = {.name = "tally", .declare = declare};

#if BROKEN == 3
const orr_module orrery_module = {"9.9.9", &tally_game};
#else
ORR_MODULE(tally_game);
#endif

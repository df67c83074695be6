#include "game.h"

typedef struct {
    float x;
    float y;
} point;

typedef struct {
    orr_string label;
    orr_bytes picture;
    orr_list prices; // of u16
    orr_entity seller;
    double weight;
    int64_t serial;
    int8_t colour[3];
    bool fragile;
} ware;

typedef struct {
    orr_component position;
    orr_component ware;
    orr_component wallet;
    orr_component likes;
    orr_component avatar;
    orr_component input;
    orr_signal shout;
} parts;

#define POINT_FIELDS ORR_FIELDS({"x", "f32"}, {"y", "f32"})
#define WARE_FIELDS                                                                                \
    ORR_FIELDS({"label", "string"}, {"picture", "bytes"}, {"prices", "u16[]"},                     \
               {"seller", "entity"}, {"weight", "f64"}, {"serial", "i64"}, {"colour", "i8[3]"},    \
               {"fragile", "bool"})

// 0 if an admin, or a forged file, has taken it away.
static orr_entity avatar_of(const orr_call *call) {
    const parts *game = call->context;
    const orr_entity *avatar = orr_get(call->world, call->player, game->avatar);
    return avatar && orr_alive(call->world, *avatar) ? *avatar : 0;
}

static void start(orr_call *call) {
    const parts *game = call->context;
    for (int i = 0; i < 3; i++) {
        point place = {(float)i * 30, 5};
        orr_spawn_prefab(call->world, "Stall", ORR_VALUES({game->position, &place}));
    }
}

static void join(orr_call *call) {
    const parts *game = call->context;
    const orr_owner owner = {call->client};
    orr_entity avatar = orr_spawn_with(call->world, ORR_VALUES({game->position}, {game->wallet},
                                                               {game->input}, {ORR_OWNER, &owner}));
    orr_set(call->world, call->player, game->avatar, &avatar);
    orr_remember(call->sim, call->player);
    double radius = *(const double *)call->args;
    if (radius > 0) {
        orr_add_view(call->sim, &(orr_view_desc){call->player, avatar, radius, .margin = 2});
    }
}

static void leave(orr_call *call) {
    orr_destroy(call->world, avatar_of(call));
}

static void sell(orr_call *call) {
    const parts *game = call->context;
    orr_entity made = orr_spawn_with(call->world, ORR_VALUES({game->ware, call->args}));
    orr_relate(call->world, made, game->likes, avatar_of(call), NULL);
    orr_reply(call, call->args);
}

static void jump(orr_call *call) {
    const parts *game = call->context;
    orr_set(call->world, avatar_of(call), game->position, call->args);
    point seen;
    double tick = orr_seen_tick(call->sim, call->client);
    if (orr_get_at(call->sim, avatar_of(call), game->position, tick, &seen) && seen.x > 1000) {
        orr_reject(call, "too far out");
    }
}

static void shout(orr_call *call) {
    const parts *game = call->context;
    orr_emit(call->world, &(orr_event){game->shout, call->args, .about = avatar_of(call)});
    orr_start_timer(call->world, &(orr_event){game->shout, call->args, call->client}, 3);
}

static void quit(orr_call *call) {
    orr_kick(call->sim, call->player, "as asked");
}

static void walk(orr_chunk *chunk) {
    point *position = orr_column(chunk, 0);
    const point *input = orr_column(chunk, 1);
    for (uint32_t i = 0; i < chunk->count; i++) {
        position[i].x += input ? input[i].x : 0.25F;
        position[i].y += input ? input[i].y : 0;
    }
}

static void notice(orr_chunk *chunk, orr_entities added, orr_entities removed) {
    const parts *game = chunk->context;
    orr_set_singleton(chunk->world, game->wallet, &(uint32_t){added.count + removed.count});
}

static void define_parts(orr_sim *sim, parts *game) {
    orr_world *world = orr_sim_world(sim);
    const orr_field_desc *coins = ORR_FIELDS({"coins", "u32"});
    game->position = orr_define(
        world, &(orr_component_desc){"Position", POINT_FIELDS, .spatial = true, .step = 0.01});
    game->ware = orr_define(world, &(orr_component_desc){"Ware", WARE_FIELDS, sizeof(ware)});
    game->wallet =
        orr_define(world, &(orr_component_desc){"Wallet", coins, .replicate = ORR_REPLICATE_OWNER});
    game->likes = orr_define(world, &(orr_component_desc){"Likes", coins, .relation = true});
    game->avatar = orr_define(world, &(orr_component_desc){"Avatar", ORR_FIELDS({"id", "entity"}),
                                                           .replicate = ORR_REPLICATE_NONE});
    game->input = orr_define_input(
        sim, &(orr_input_desc){POINT_FIELDS, .limits = ORR_LIMITS({"x", -9, 9}, {"y", -9, 9})});
    game->shout =
        orr_define_signal(world, &(orr_signal_desc){"shouted", ORR_FIELDS({"text", "string"})});
    orr_keep_history(sim, game->position, 4);
    const orr_prefab_desc sign = {"sign", .values = ORR_VALUES({game->ware})};
    orr_define_prefab(world, &(orr_prefab_desc){"Stall", .values = ORR_VALUES({game->position}),
                                                .children = ORR_CHILDREN(&sign)});
}

static void declare(orr_sim *sim) {
    orr_world *world = orr_sim_world(sim);
    parts *game = orr_sim_memory(sim, sizeof *game);
    if (!game) {
        return;
    }
    orr_integer_param(sim, "tax", 5, 0, 100);
    orr_text_param(sim, "town", "Ur");
    define_parts(sim, game);
    orr_add_system(world, &(orr_system_desc){"walk", "Position, ?const Input", walk});
    orr_add_system(world, &(orr_system_desc){"notice", "const Ware", NULL, game, .react = notice});
    const orr_command_desc commands[] = {
        {"sell", WARE_FIELDS, .result = WARE_FIELDS, sell, game},
        {"jump", POINT_FIELDS, .run = jump, game},
        {"shout", ORR_FIELDS({"text", "string"}), .run = shout, game,
         ORR_LIMITS({"text", .max_length = 40})},
        {"quit", .run = quit},
    };
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        orr_add_command(sim, &commands[i]);
    }
    orr_set_callbacks(sim, &(orr_callbacks){start, .on_join = join, .on_leave = leave,
                                            .join_args = ORR_FIELDS({"radius", "f64"}),
                                            .context = game});
}

const orr_game bazaar = {"bazaar", "1", declare};

orr_sim *create_bazaar(orr_error *error) {
    return orr_create_sim(&(orr_sim_desc){&bazaar, {.max_entities = BAZAAR_MAX_ENTITIES}}, error);
}

#include "field.h"

static void add(orr_call *call) {
    orr_component plan = orr_find_component(call->world, "Plan");
    const uint32_t *before = orr_get(call->world, call->player, plan);
    uint32_t total = before ? *before + 1 : 1;
    orr_set(call->world, call->player, plan, &total);
    orr_reply(call, &total);
}

static void join(orr_call *call) {
    orr_remember(call->sim, call->player);
}

static void declare(orr_sim *sim) {
    orr_world *world = orr_sim_world(sim);
    const orr_field_desc *number = ORR_FIELDS({"n", "u32"});
    orr_define(world, &(orr_component_desc){"Position", ORR_FIELDS({"x", "f32"}, {"y", "f32"}),
                                            .spatial = true, .step = 0.25});
    orr_define(world, &(orr_component_desc){"Health", number});
    orr_define(world, &(orr_component_desc){"Wallet", number, .replicate = ORR_REPLICATE_OWNER});
    orr_define(world, &(orr_component_desc){"Plan", number, .replicate = ORR_REPLICATE_NONE});
    orr_define_signal(world, &(orr_signal_desc){"bang", number});
    orr_add_command(sim,
                    &(orr_command_desc){"add", .result = ORR_FIELDS({"total", "u32"}), .run = add});
    orr_set_callbacks(sim, &(orr_callbacks){.on_join = join});
}

static const orr_game field = {"field", "1", declare};

rig *create_field(orr_host_limits limits, field_parts *parts) {
    rig *test = create_rig(&(orr_sim_desc){&field}, limits);
    *parts = (field_parts){
        orr_find_component(test->world, "Position"), orr_find_component(test->world, "Health"),
        orr_find_component(test->world, "Wallet"),   orr_find_component(test->world, "Plan"),
        orr_find_component(test->world, "bang"),
    };
    return test;
}

orr_entity spawn_at(rig *test, const field_parts *parts, float x, float y) {
    return orr_spawn_with(test->world, ORR_VALUES({parts->position, &(place){x, y}}));
}

client *join_field(rig *test, client options) {
    client *user = add_client(test, options);
    tick(test);
    return user;
}

// A change by hand is one that the host knows nothing of, so it must not run before the tick.
void tick(rig *test) {
    CHECK(orr_sync(test->world) == ORR_OK, "%s", orr_last_error(test->world)->message);
    uint64_t before = orr_current_tick(test->world);
    test->now_ns += SECOND_NS / 30 + 1;
    run_host(test);
    CHECK(orr_current_tick(test->world) == before + 1, "no tick ran");
}

void send_add(client *user, uint64_t seq) {
    say(user, packed_json("{'t': 'cmd', 'seq': %d, 'name': 'add'}", (int)seq));
}

#include "fixture.h"

static orr_entity floor_tile, bullets[2], timer;

static void lay_floor(orr_world *from, void *context) {
    floor_tile = orr_spawn_with(from, ORR_VALUES({A, &(int32_t){4}}));
    timer = orr_start_timer(from, &(orr_event){orr_find_component(from, "Bell")}, 100);
    note("up:%s", (const char *)context);
}

static void note_floor(orr_world *from, void *context) {
    (void)context;
    note("down:%d", number_at(orr_get(from, floor_tile, A)));
}

static void shoot(orr_chunk *chunk) {
    orr_spawn_many(chunk->world, 2, ORR_VALUES({B}), bullets);
    note("shoot");
}

static void note_kernel(orr_chunk *chunk) {
    (void)chunk;
    note("kernel");
}

static void declare(void) {
    set_up();
    orr_define_signal(world, &(orr_signal_desc){.name = "Bell"});
    OK(orr_add_layer(world, &(orr_layer_desc){"level", lay_floor, note_floor, "one"}));
    OK(orr_add_group(world, &(orr_group_desc){.name = "guns", .group = "level"}));
    OK(orr_add_system(world, &(orr_system_desc){.name = "shoot", .run = shoot, .group = "guns"}));
    OK(orr_add_system(world, &(orr_system_desc){.name = "kernel", .run = note_kernel}));
}

TestSuite(layers, .init = declare, .fini = tear_down);

Test(layers, closing_one_destroys_what_it_holds_and_stops_its_systems) {
    OK(orr_tick(world));
    OK(orr_open_layer(world, "level"));
    OK(orr_open_layer(world, "level"));
    orr_entity outsider = spawn();
    orr_entity guest = spawn();
    OK(orr_set_layer(world, guest, "level"));
    OK(orr_tick(world));
    NOTED("kernel up:one shoot kernel");
    cr_assert_str_eq(orr_layer_of(world, bullets[1]), "level");
    cr_assert_null(orr_layer_of(world, outsider));
    OK(orr_set_layer(world, bullets[0], NULL));
    OK(orr_close_layer(world, "level"));
    OK(orr_close_layer(world, "level"));
    OK(orr_tick(world));
    NOTED("down:4 kernel");
    cr_assert(orr_alive(world, outsider) && orr_alive(world, bullets[0]));
    cr_assert_eq(orr_count_world(world).entities, 2);
    cr_assert_not(orr_alive(world, timer));
}

static void spawn_marker(const orr_change *change) {
    orr_spawn_with(change->world, ORR_VALUES({D}));
}

Test(layers, what_a_hook_spawns_belongs_to_none) {
    orr_add_hook(world, &(orr_hook_desc){.query = "B", .on_set = spawn_marker});
    OK(orr_open_layer(world, "level"));
    OK(orr_tick(world));
    OK(orr_close_layer(world, "level"));
    SYNC();
    cr_assert_eq(orr_select(world, "D").count, 2);
}

Test(layers, opening_and_closing_go_with_a_rollback) {
    OK(orr_begin(world));
    OK(orr_open_layer(world, "level"));
    orr_rollback(world);
    cr_assert_not(orr_layer_is_open(world, "level"));
    OK(orr_open_layer(world, "level"));
    OK(orr_begin(world));
    OK(orr_close_layer(world, "level"));
    orr_rollback(world);
    SYNC();
    cr_assert(orr_system_enabled(world, "shoot") && orr_alive(world, floor_tile));
}

Test(layers, misuse_is_named) {
    FAILS(orr_open_layer(world, "levle"), ORR_BAD_ARGS, "did you mean \"level\"");
    FAILS(orr_close_layer(world, "guns"), ORR_BAD_ARGS, "unknown layer");
    FAILS(orr_set_layer(world, spawn(), "level"), ORR_MISUSE, "closed");
    FAILS(orr_add_layer(world, &(orr_layer_desc){"kernel"}), ORR_BAD_ARGS, "already");
    FAILS(orr_add_layer(world, &(orr_layer_desc){"a b"}), ORR_BAD_ARGS, "cannot name a layer");
    OK(orr_open_layer(world, "level"));
    OK(orr_close_layer(world, "level"));
    FAILS(orr_open_layer(world, "level"), ORR_MISUSE, "sync first");
    SYNC();
    OK(orr_open_layer(world, "level"));
}

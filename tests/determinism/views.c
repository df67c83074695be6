// Once a send is prepared, any thread can serve any view. So each player has two views here: one is
// served on a thread that changes with each tick, the other later and in order, and the bytes must
// be the same. Under ThreadSanitizer, this also shows that serving writes nothing that is shared.
#include <replication/encoder.h>
#include <replication/interest.h>
#include <support/errors.h>
#include <world/live.h>

#include <pthread.h>
#include <string.h>

enum {
    PLAYERS = 40,
    THINGS = 3000,
    SCENERY = 1100, // seen from anywhere, and enough to give narrowed players masks
    TICKS = 60,
    SIDE = 300,
};

typedef struct {
    orr_player_view view;
    orr_buffer out;
} client;

typedef struct {
    orr_live *live;
    orr_interest *interest;
    orr_component position;
    orr_component wallet;
    orr_signal bang;
    orr_entity things[THINGS];
    client threaded[PLAYERS];
    client in_order[PLAYERS];
    size_t window_count;
    size_t narrowed_mask_count;
    size_t withheld_count; // of the times that a player missed some event
} game;

typedef struct {
    const game *run;
    client *clients;
    uint32_t first;
    uint32_t stride;
    orr_encoder *encoder;
    orr_view_scratch *scratch;
    orr_event_list events;
} worker;

static void declare(orr_sim *sim) {
    orr_world *world = orr_sim_world(sim);
    const orr_field_desc *number = ORR_FIELDS({"n", "u32"});
    orr_define(world, &(orr_component_desc){"Position", ORR_FIELDS({"x", "f32"}, {"y", "f32"}),
                                            .spatial = true, .step = 0.25});
    orr_define(world, &(orr_component_desc){"Wallet", number, .replicate = ORR_REPLICATE_OWNER});
    orr_define_signal(world, &(orr_signal_desc){"bang", number});
}

static uint32_t pick(orr_world *world, uint32_t count) {
    return (uint32_t)orr_random_int(world, 0, count - 1);
}

static void move(const game *run, orr_world *world, orr_entity thing) {
    float position[2] = {(float)pick(world, SIDE)};
    position[1] = (float)pick(world, SIDE);
    orr_set(world, thing, run->position, position);
}

static void give_rules(const game *run, orr_sim *sim, uint32_t id) {
    orr_entity player = orr_player_of(sim, id);
    if (id % 5 < 2) {
        orr_add_view(sim, &(orr_view_desc){player, run->things[id], 20, id % 3});
    } else if (id % 5 == 2) {
        orr_add_view(sim, &(orr_view_desc){run->things[0], .min = {id, id}, .max = {id + 9, 99}});
        orr_set_in_group(sim, player, run->things[0], true);
    }
    orr_set_shown(sim, player, run->things[100 + id], true);
    orr_set_hidden(sim, player, run->things[200 + id], id % 3 == 0);
}

// The world is restless at first, so that the views are found by a join, and calm later.
static void play_tick(game *run, int tick) {
    orr_sim *sim = orr_live_sim(run->live);
    orr_world *world = orr_sim_world(sim);
    orr_live_begin_tick(run->live);
    for (uint32_t id = 1; tick == 0 && id <= PLAYERS; id++) {
        ORR_ASSERT(orr_join(sim, id, NULL, NULL, &(orr_error){0}));
        give_rules(run, sim, id);
    }
    if (tick == TICKS * 2 / 3) {
        orr_spawn_many(world, SCENERY, NULL, NULL);
    }
    for (uint32_t i = 0; i < (tick < TICKS / 3 ? THINGS : 5); i++) {
        move(run, world, run->things[tick < TICKS / 3 ? i : pick(world, THINGS)]);
    }
    for (uint32_t n = 0; n < 20; n++) {
        orr_entity thing = run->things[pick(world, THINGS)];
        orr_set(world, thing, ORR_OWNER, &(orr_owner){pick(world, PLAYERS) + 1});
        orr_set(world, thing, run->wallet, &n);
        orr_emit(world, &(orr_event){run->bang, &n, .about = thing});
    }
    orr_live_finish_tick(run->live);
    orr_judge_events(run->interest);
    ORR_ASSERT(orr_live_publish(run->live));
}

static orr_encoding encoding_of(uint32_t index) {
    return index % 4 ? ORR_PACKED : ORR_PLAIN;
}

static void *serve(void *context) {
    worker *job = context;
    const orr_interest *interest = job->run->interest;
    for (uint32_t i = job->first; i < PLAYERS; i += job->stride) {
        client *one = &job->clients[i];
        bool first = !one->view.begun;
        orr_buffer_clear(&one->out);
        ORR_ASSERT(orr_update_view(interest, &one->view, job->scratch));
        orr_scope scope = orr_scope_of(interest, &one->view);
        if (first) {
            orr_snapshot snapshot = {encoding_of(i), scope, .owned = one->view.owned};
            orr_write_snapshot(job->encoder, &one->out, &snapshot, SIZE_MAX);
        } else if (!one->view.outgrown) {
            ORR_ASSERT(
                orr_list_view_events(interest, &one->view, i + 1, job->scratch, &job->events));
            orr_write_delta(job->encoder, &one->out,
                            &(orr_delta){0, encoding_of(i), scope, false, one->view.owned,
                                         .events = job->events.items,
                                         .event_count = job->events.count});
        }
    }
    return NULL;
}

static void compare(game *run, uint32_t index) {
    client *a = &run->threaded[index];
    client *b = &run->in_order[index];
    ORR_ASSERT(!a->out.failed && a->out.size == b->out.size && (a->out.size || a->view.outgrown));
    ORR_ASSERT(memcmp(a->out.data, b->out.data, a->out.size) == 0);
    run->window_count += a->view.window != NULL;
    run->narrowed_mask_count += a->view.mask_is_narrowed;
    run->withheld_count += !orr_witnessed_all(run->interest, &a->view, index + 1);
    if (a->view.outgrown) {
        orr_clear_view(&a->view);
        orr_clear_view(&b->view);
    }
}

static void send_views(game *run, worker workers[3], int tick) {
    for (uint32_t i = 0; i < PLAYERS; i++) {
        orr_expect_view(run->interest, &run->threaded[i].view, i + 1, encoding_of(i));
        orr_expect_view(run->interest, &run->in_order[i].view, i + 1, encoding_of(i));
    }
    orr_prepare_views(run->interest);
    pthread_t threads[2];
    for (uint32_t i = 0; i < 2; i++) {
        workers[i].first = (i + (uint32_t)tick) % 2;
        ORR_ASSERT(pthread_create(&threads[i], NULL, serve, &workers[i]) == 0);
    }
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    serve(&workers[2]);
    for (uint32_t i = 0; i < PLAYERS; i++) {
        compare(run, i);
    }
    orr_finish_views(run->interest);
}

static void start(game *run) {
    static const orr_game rules = {"views", "1", declare};
    orr_error error;
    orr_sim *sim = orr_create_sim(&(orr_sim_desc){&rules}, &error);
    ORR_ASSERT(sim && orr_start_sim(sim, &error));
    orr_world *world = orr_sim_world(sim);
    *run = (game){orr_create_live(sim, &error), orr_create_interest(),
                  orr_find_component(world, "Position"), orr_find_component(world, "Wallet"),
                  orr_find_component(world, "bang")};
    ORR_ASSERT(orr_spawn_many(world, THINGS, ORR_VALUES({run->position}), run->things) == ORR_OK &&
               orr_sync(world) == ORR_OK);
    orr_attach_interest(run->interest, orr_live_scene(run->live), sim, orr_live_mirror(run->live));
}

int main(void) {
    game run;
    start(&run);
    worker workers[3];
    for (uint32_t i = 0; i < 3; i++) {
        workers[i] = (worker){&run,
                              i < 2 ? run.threaded : run.in_order,
                              0,
                              i < 2 ? 2 : 1,
                              orr_create_encoder(),
                              orr_create_view_scratch()};
    }
    for (int tick = 0; tick < TICKS; tick++) {
        play_tick(&run, tick);
        send_views(&run, workers, tick);
    }
    ORR_ASSERT(run.window_count > 0 && run.narrowed_mask_count > 0 && run.withheld_count > 0);
    for (uint32_t i = 0; i < 2 * PLAYERS; i++) {
        client *one = i < PLAYERS ? &run.threaded[i] : &run.in_order[i - PLAYERS];
        orr_clear_view(&one->view);
        orr_buffer_free(&one->out);
    }
    for (uint32_t i = 0; i < 3; i++) {
        orr_destroy_encoder(workers[i].encoder);
        orr_destroy_view_scratch(workers[i].scratch);
        ORR_FREE_ARRAY(NULL, &workers[i].events);
    }
    orr_destroy_interest(run.interest);
    orr_destroy_live(run.live);
    return 0;
}

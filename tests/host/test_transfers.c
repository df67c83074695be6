// Two worlds and a keeper on one fake clock, with envelopes that take no time.
#include "disk.h"

#include <history/rerun.h>
#include <host/exchange.h>
#include <sim/accounts.h>

#include <criterion/criterion.h>

#define TICK_NS (SECOND_NS / 30)

enum {
    TOWN,
    CAVE,
    FIRST_KEEPER,
    RIG_COUNT = FIRST_KEEPER + ORR_KEEPER_COUNT,
};

// Each test runs in a process of its own.
static rig *rigs[RIG_COUNT];
static orr_keeper_name names[RIG_COUNT];
static uint64_t now_ns;
static bool cave_is_cut_off;
static disk town_disk;

static void go(orr_call *call) {
    orr_transfer(call->sim, call->player, &(orr_transfer_desc){"cave", .args = &(uint8_t){2}});
}

static void misbehave(orr_call *call) {
    orr_kick(call->sim, call->player, "too loud");
}

static void declare(orr_sim *sim) {
    orr_component bag = orr_define(orr_sim_world(sim), &(orr_component_desc){"Bag"});
    orr_define_account(sim, (const orr_component[]){bag, 0});
    orr_add_command(sim, &(orr_command_desc){"go", .run = go});
    orr_add_command(sim, &(orr_command_desc){"misbehave", .run = misbehave});
    orr_set_callbacks(sim, &(orr_callbacks){.join_args = ORR_FIELDS({"door", "u8"})});
}

static const orr_game game = {"doors", "1", declare};

static void pass_on(void *context, orr_envelope *envelope) {
    (void)context;
    for (size_t i = 0; i < RIG_COUNT; i++) {
        if (strcmp(names[i].text, envelope->to.text) == 0 && !(i == CAVE && cave_is_cut_off)) {
            orr_host_receive(rigs[i]->host, envelope);
            rigs[i]->due_ns = 0;
            return;
        }
    }
    free(envelope);
}

// The cave's ticks come so long after the town's.
static void start(uint64_t lag_ns) {
    for (uint32_t i = 0; i < RIG_COUNT; i++) {
        names[i] = i < FIRST_KEEPER
                       ? (i == TOWN ? (orr_keeper_name){"town"} : (orr_keeper_name){"cave"})
                       : orr_name_keeper(i - FIRST_KEEPER);
        rig *test = rigs[i] = create_unloaded_rig((orr_host_limits){0});
        test->name = names[i].text;
        test->send = pass_on;
        orr_sim *sim = start_sim(&(orr_sim_desc){&game});
        orr_offer_surroundings(sim, &(orr_surroundings){test->name, 1000, i + 1});
        load_rig(test, sim);
        test->now_ns += i == CAVE ? lag_ns : 0;
        run_host(test);
    }
    now_ns = rigs[CAVE]->now_ns;
}

static void stop(void) {
    for (size_t i = 0; i < RIG_COUNT; i++) {
        destroy_rig(rigs[i]);
    }
    free_disk(&town_disk);
}

// Runs the host that is due first.
static void run_next(void) {
    rig *next = rigs[0];
    for (size_t i = 1; i < RIG_COUNT; i++) {
        next = rigs[i]->due_ns < next->due_ns ? rigs[i] : next;
    }
    now_ns = ORR_MAX(now_ns, next->due_ns);
    for (size_t i = 0; i < RIG_COUNT; i++) {
        rigs[i]->now_ns = now_ns;
    }
    run_host(next);
    if (town_disk.waiting.count > 0) {
        write_chunks(&town_disk, SIZE_MAX);
        orr_host_confirm(rigs[TOWN]->host, town_disk.written_position, now_ns);
        rigs[TOWN]->due_ns = 0;
    }
}

static void run_all_for(uint64_t duration_ns) {
    for (uint64_t end_ns = now_ns + duration_ns; now_ns < end_ns;) {
        run_next();
    }
}

static void journal_town(void) {
    orr_host_journal journal = journal_on(&town_disk);
    orr_start_journal(rigs[TOWN]->host, &journal);
    rigs[TOWN]->due_ns = 0;
}

// All that the town has journaled is stored, but its clients hear nothing more.
static void crash_town(void) {
    rig *town = rigs[TOWN];
    orr_error error;
    write_chunks(&town_disk, SIZE_MAX);
    unload_rig(town);
    orr_archive segment = open_segment(&town_disk, town_disk.segments.count - 1);
    orr_rerun_job job = {&segment, &game, .tick = ORR_LAST_TICK, .resumes = true,
                         .surroundings = {town->name, 1000, TOWN + 1}};
    orr_sim *sim = orr_rerun(&job, &error);
    cr_assert(sim, "%s", error.message);
    load_rig(town, sim);
    cr_assert(orr_recover_sessions(town->host, &segment, (orr_list){0}, &error), "%s",
              error.message);
    orr_close_archive(&segment);
    journal_town();
}

static client *log_in(rig *test) {
    client *player = add_client(test, (client){.guest = 1});
    test->due_ns = 0;
    while (player->snapshot_count == 0) {
        cr_assert_not(player->closed);
        run_next();
    }
    return player;
}

// Returns how long the redirect took.
static uint64_t leave_for_cave(client *player) {
    uint64_t start_ns = now_ns;
    say(player, packed_json("{\"t\": \"cmd\", \"seq\": 1, \"name\": \"go\"}"));
    player->rig->due_ns = 0;
    while (!player->closed) {
        run_next();
    }
    cr_assert(player->redirected && player->acked_seq == 1);
    return now_ns - start_ns;
}

// The command is sent just after a tick, and so waits a whole one.
Test(transfers, one_takes_at_most_four_ticks_however_the_worlds_are_timed) {
    for (uint64_t lag_ns = 0; lag_ns < TICK_NS; lag_ns += TICK_NS / 7) {
        start(lag_ns);
        client *player = log_in(rigs[TOWN]);
        uint64_t start_ns = now_ns;
        leave_for_cave(player);
        log_in(rigs[CAVE]);
        cr_assert_leq(now_ns - start_ns, 4 * TICK_NS + TICK_NS / 100);
        stop();
    }
}

Test(transfers, a_redirect_waits_for_its_world_but_not_for_ever) {
    start(0);
    cave_is_cut_off = true;
    uint64_t waited_ns = leave_for_cave(log_in(rigs[TOWN]));
    cr_assert(waited_ns >= 10 * SECOND_NS && waited_ns < 11 * SECOND_NS);
    stop();
}

Test(transfers, a_client_may_hang_up_while_its_redirect_waits) {
    start(0);
    cave_is_cut_off = true;
    client *player = log_in(rigs[TOWN]);
    say(player, packed_json("{\"t\": \"cmd\", \"seq\": 1, \"name\": \"go\"}"));
    run_ticks(rigs[TOWN], 2);
    drop_client(player);
    run_for(rigs[TOWN], 11 * SECOND_NS);
    cr_assert_not(player->redirected);
    cr_assert(orr_status_of(rigs[TOWN]->host).awaits_dismissed);
    connect_client(player, true);
    run_host(rigs[TOWN]);
    cr_assert(player->redirected && player->closed && !player->error);
    cr_assert_not(orr_status_of(rigs[TOWN]->host).awaits_dismissed);
    stop();
}

// A query's ack is not kept, and clients fail on an ack that is out of turn.
static void check_turn(const client *player) {
    static uint64_t last_seq;
    cr_assert_eq(player->acked_seq, ++last_seq);
    cr_assert_eq(player->ack_error, last_seq == 1 ? ORR_EXPIRED : ORR_OK);
}

// The first crash comes right after the command's tick, and the second once a new segment has
// begun.
static client *resume_after_crashes(const char *command) {
    start(0);
    journal_town();
    cave_is_cut_off = true;
    client *player = log_in(rigs[TOWN]);
    say(player, packed_json("{'t': 'query', 'seq': 1, 'q': 'Bag'}"));
    run_all_for(SECOND_NS / 2);
    say(player, packed_json("{'t': 'cmd', 'seq': 2, 'name': '%s'}", command));
    run_ticks(rigs[TOWN], 1);
    cr_assert(player->acked_seq == 1 && !player->closed);
    for (int i = 0; i < 2; i++) {
        crash_town();
        run_all_for(2 * SECOND_NS);
    }
    rigs[TOWN]->on_ack = check_turn;
    connect_client(player, true);
    run_all_for(SECOND_NS);
    cr_assert(player->acked_seq == 2 && player->snapshot_count == 0);
    cr_assert_eq(orr_status_of(rigs[TOWN]->host).player_count, 0);
    return player;
}

Test(transfers, a_redirect_outlasts_crashes_and_still_waits_for_its_world) {
    client *player = resume_after_crashes("go");
    cr_assert_not(player->closed);
    cave_is_cut_off = false;
    run_all_for(6 * SECOND_NS);
    cr_assert(player->redirected && player->closed && !player->error);
    stop();
}

Test(transfers, a_kick_outlasts_crashes_until_its_grace_is_over) {
    client *player = resume_after_crashes("misbehave");
    cr_assert(player->closed && player->error == ORR_REJECTED);
    run_all_for(10 * SECOND_NS);
    crash_town();
    connect_client(player, true);
    run_all_for(SECOND_NS);
    cr_assert_eq(player->error, ORR_UNKNOWN_SESSION);
    stop();
}

Test(transfers, keepers_come_to_have_nothing_to_do) {
    start(0);
    log_in(rigs[TOWN]);
    run_all_for(120 * SECOND_NS);
    for (size_t i = FIRST_KEEPER; i < RIG_COUNT; i++) {
        cr_assert_eq(rigs[i]->due_ns, ORR_NEVER);
        cr_assert_eq(orr_current_tick(rigs[i]->world), 0);
    }
    stop();
}

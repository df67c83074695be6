// The CPU time of a post in its two worlds: making it, taking it, its receipt, and journaling all
// three in memory. A command with the same arguments, in one world, is the floor.
#include "../timing.h"

#include <protocol/pack.h>
#include <support/errors.h>
#include <world/entries.h>
#include <world/journal.h>

#include <stdio.h>

enum {
    MESSAGES = 200000,
    IDLE_TICKS = 200000,
};

typedef struct {
    orr_string who;
    uint32_t points;
} Score;

#define SCORE_FIELDS ORR_FIELDS({"who", "string"}, {"points", "u32"})

typedef struct {
    orr_live *live;
    orr_sim *sim;
    orr_signal score;
    uint64_t points;
    uint64_t journal_bytes;
    orr_buffer scratch;
    orr_receipt receipt; // for the last entry that it took
} side;

static bool receive(orr_world *world, const orr_event *event, void *context) {
    (void)world;
    ((side *)context)->points += ((const Score *)event->args)->points;
    return true;
}

static void handle(orr_call *call) {
    ((side *)call->context)->points += ((const Score *)call->args)->points;
}

static void declare(orr_sim *sim) {
    side *own = (side *)orr_sim_game(sim)->context;
    orr_world *world = orr_sim_world(sim);
    own->score = orr_define_signal(world, &(orr_signal_desc){"Score", SCORE_FIELDS, .local = true});
    orr_add_receiver(world, own->score, receive, own);
    orr_add_command(sim, &(orr_command_desc){"score", SCORE_FIELDS, .run = handle, .context = own});
}

static void open_side(side *own, orr_game *game, const char *name) {
    orr_error error;
    *game = (orr_game){"bench", "1", declare, own};
    own->sim = orr_create_sim(&(orr_sim_desc){game}, &error);
    ORR_ASSERT(own->sim);
    orr_offer_surroundings(own->sim, &(orr_surroundings){name, 1700000000, 1});
    ORR_ASSERT(orr_start_sim(own->sim, &error));
    own->live = orr_create_live(own->sim, &error);
    orr_buffer segment = orr_begin_segment(own->live, (orr_buffer){0}, &(orr_notes){0});
    orr_buffer_free(&segment);
}

static void close_side(side *own) {
    orr_destroy_live(own->live);
    orr_buffer_free(&own->scratch);
}

static void finish_tick(side *own) {
    orr_live_finish_tick(own->live);
    orr_buffer commit = orr_commit_journal(own->live, &(orr_notes){0});
    own->journal_bytes += commit.size;
    orr_buffer_free(&commit);
}

static void apply(side *own, orr_input input) {
    input.packed = (orr_bytes){own->scratch.data, (uint32_t)own->scratch.size};
    ORR_ASSERT(orr_live_apply(own->live, &input, &(orr_buffer){0}, &(orr_error){0}));
    orr_buffer_clear(&own->scratch);
}

static bool deliver(const orr_entry *entry, void *context) {
    side *board = context;
    orr_pack_entry(&board->scratch, entry);
    apply(board, (orr_input){ORR_INPUT_ENTRY});
    board->receipt = (orr_receipt){ORR_RECEIPT_TAKEN, entry->incarnation, entry->number};
    return true;
}

static void post(const side *from, const char *to, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        Score score = {orr_text("ada"), 1};
        ORR_ASSERT(orr_post(from->sim, &(orr_post_desc){to, from->score, &score}) == ORR_OK);
    }
}

static void report(const char *what, uint32_t per_tick, double start_ns, uint64_t bytes) {
    printf("%-32s %5u a tick %8.0f ns %6.0f journal bytes\n", what, per_tick,
           (cpu_ns() - start_ns) / MESSAGES, (double)bytes / MESSAGES);
}

// `stuck_count` posts wait all along for a world that does not answer.
static void time_posts(const char *what, uint32_t per_tick, uint32_t stuck_count) {
    orr_game games[2];
    side arena = {0};
    side board = {0};
    open_side(&arena, &games[0], "arena");
    open_side(&board, &games[1], "board");
    post(&arena, "down", stuck_count);
    orr_sync(orr_sim_world(arena.sim));
    board.receipt.number = orr_count_outbox(arena.sim).last_number;
    double start_ns = cpu_ns();
    while (board.points < MESSAGES) {
        orr_live_begin_tick(arena.live);
        if (board.points > 0) {
            orr_pack_receipt(&arena.scratch, &board.receipt);
            apply(&arena, (orr_input){ORR_INPUT_RECEIPT});
        }
        post(&arena, "board", per_tick);
        finish_tick(&arena);
        orr_live_begin_tick(board.live);
        orr_visit_entries(arena.sim, board.receipt.number, deliver, &board);
        finish_tick(&board);
    }
    report(what, per_tick, start_ns, arena.journal_bytes + board.journal_bytes);
    ORR_ASSERT(orr_count_outbox(arena.sim).count == stuck_count + per_tick);
    close_side(&arena);
    close_side(&board);
}

static void time_commands(uint32_t per_tick) {
    orr_game game;
    side board = {0};
    open_side(&board, &game, "board");
    orr_buffer packed = {0};
    orr_pack_array(&packed, 2);
    orr_pack_text(&packed, "score");
    orr_pack_map(&packed, 2);
    orr_put_text(&packed, "who", "ada");
    orr_put_unsigned(&packed, "points", 1);
    orr_unpacked command;
    ORR_ASSERT(orr_unpack(packed.data, packed.size, SIZE_MAX, &command, &(orr_error){0}));
    double start_ns = cpu_ns();
    for (bool joined = false; board.points < MESSAGES; joined = true) {
        orr_live_begin_tick(board.live);
        if (!joined) {
            apply(&board, (orr_input){ORR_INPUT_JOIN, 1});
        }
        for (uint32_t i = 0; i < per_tick; i++) {
            apply(&board, (orr_input){ORR_INPUT_COMMAND, 1, orr_get_item(&command.root, 1),
                                      orr_get_item(&command.root, 0)});
        }
        finish_tick(&board);
    }
    report("a command", per_tick, start_ns, board.journal_bytes);
    orr_free_unpacked(&command);
    orr_buffer_free(&packed);
    close_side(&board);
}

static void time_idle_ticks(uint32_t stuck_count) {
    orr_game game;
    side arena = {0};
    open_side(&arena, &game, "arena");
    post(&arena, "down", stuck_count);
    double start_ns = cpu_ns();
    for (uint32_t i = 0; i < IDLE_TICKS; i++) {
        orr_live_begin_tick(arena.live);
        finish_tick(&arena);
    }
    printf("an empty tick, %5u posts waiting %19.0f ns\n", stuck_count,
           (cpu_ns() - start_ns) / IDLE_TICKS);
    close_side(&arena);
}

int main(void) {
    for (uint32_t per_tick = 1; per_tick <= 100; per_tick *= 100) {
        time_commands(per_tick);
        time_posts("a post", per_tick, 0);
        time_posts("a post, with 9,000 others stuck", per_tick, 9000);
    }
    time_idle_ticks(0);
    time_idle_ticks(9000);
    return 0;
}

// Many players in one thread, on epoll.
#pragma once

#include "latency.h"

#include <orrery/client.h>
#include <protocol/buffer.h>

#include <jansson.h>

enum {
    BOT_MAX_PENDING = 256, // a bot that waits for this many acks holds its commands back
};

typedef struct bot_fleet bot_fleet;

typedef struct {
    bot_fleet *fleet;
    orr_client *client; // NULL once it is lost or done
    const orr_client_status *status;
    orr_client_interest polled; // what epoll knows of
    bool has_joined;
    bool is_lost;
    unsigned seed; // of its input

    uint32_t sent_at_us[BOT_MAX_PENDING]; // by `seq`; the clock's low bits are enough
    uint64_t check_seq;                   // of the query that is under way, or 0
    uint64_t counted_bytes;               // `received_bytes` as of the last state or ack

    uint64_t state_at_ms;  // when the last came
    uint32_t resume_count; // as of then

    uint64_t done_at_us; // when its world finished, or 0
    uint64_t tick;       // the last one counted
    uint64_t ticks;      // while measuring
    uint64_t bytes;      // while measuring, and without the results of checks
} load_bot;

struct bot_fleet {
    int epoll;
    load_bot *bots;
    uint32_t capacity;
    uint32_t count;
    uint64_t next_sweep_ms;
    unsigned seed;
    orr_buffer args;

    bool is_measuring;
    uint32_t joined;
    uint64_t measured_from_us;
    uint32_t lost;
    uint32_t done;
    json_t *worlds;   // whether each that a bot was in has finished, by name
    uint64_t resumes; // of the bots that are gone, as is the next
    uint64_t redirects;
    uint64_t longest_resume_ms; // from the last state before a break to the first after it
    uint64_t inputs;
    uint64_t sent;
    uint64_t held_back;
    uint64_t refused;
    uint64_t checks_matched;
    uint64_t checks_differed;
    uint64_t checks_skipped; // no state of the result's tick was sent
    orr_error first_refusal;
    orr_error first_failure; // a lost bot, or a wrong replica
    latency_histogram latency;
};

bot_fleet *create_fleet(uint32_t capacity, orr_error *error);
void destroy_fleet(bot_fleet *fleet);

bool add_bot(bot_fleet *fleet, orr_client_desc desc, orr_error *error);

// Waits at most `timeout_ms`, and serves the bots that have something to do.
void serve_bots(bot_fleet *fleet, int timeout_ms);

// Disconnects those that are left, which completes the fleet's counts.
void dismiss_bots(bot_fleet *fleet);

// Each does nothing for a bot that is not in a running world.
void send_random_command(load_bot *bot, const char *name);
void start_check(load_bot *bot); // only for a bot that keeps a replica

uint64_t count_pending_requests(const bot_fleet *fleet);

// The server's time, judged from when its ticks arrive. Times are the caller's, in seconds.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// A state's lead is its tick less the ticks that our own clock had counted when it came: the later
// it came, the smaller.
typedef struct {
    double rate_hz;
    double round_trip_s;

    uint32_t sample_count;
    uint64_t tick; // the latest
    double tick_at_s;
    double usual_lead;
    double jitter; // the mean distance of a lead from the usual one
    double gap;    // ticks from one state to the next

    double drawn_lead; // follows the lead that is safe, never fast enough to be seen
    double drawn_at_s;
} client__server_clock;

void client__restart_clock(client__server_clock *clock, double rate_hz, uint64_t tick);
void client__note_tick(client__server_clock *clock, uint64_t tick, double now_s);
void client__note_round_trip(client__server_clock *clock, double seconds);

// False before the first state, and for a world that is paused.
bool client__clock_is_running(const client__server_clock *clock, double now_s);

// The tick that the server is at.
double client__estimate_tick(const client__server_clock *clock, double now_s);

// The tick at which to draw: just so far back that the next state has nearly always come.
double client__advance_drawn_tick(client__server_clock *clock, double now_s);

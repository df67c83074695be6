// The server as a process: its threads, its worlds and its port.
#pragma once

#include <host/host.h>

typedef struct {
    const char *address;
    const char *admin_token; // NULL: one is generated, and left in a file

    // The world "main". Either is borrowed.
    orr_live *live;
    orr_playback *playback;
    double speed;
    bool loop;
    bool paused;
    const char *save_path;
    const char *record_path;

    // What other worlds are made from. Its game is NULL if there can be none.
    orr_sim_desc new_worlds;
    bool create_on_join;
    uint32_t max_worlds;

    orr_host_limits limits;
    uint32_t max_connections;
    double stall_timeout_seconds;
    uint32_t thread_count; // of event loops, and of workers; 0: one for each core
} orr_daemon_desc;

// Call this first, so that a signal that comes while a world loads waits for orr_run_daemon.
void orr_hold_stop_signals(void);

// Serves until SIGTERM or SIGINT.
bool orr_run_daemon(const orr_daemon_desc *desc, orr_error *error);

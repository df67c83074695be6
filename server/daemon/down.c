// The worlds that are down. One that is stored and cannot be loaded is noted here, until it starts
// or is closed. One whose files fail stays loaded, and waits for them.
#include "cluster.h"
#include "registry.h"

#include <protocol/pack.h>
#include <support/text.h>

#include <stdio.h>

// The functions down to daemon__retry_down_worlds are called under the daemon's lock.

static daemon__down_world *find(const daemon__state *daemon, const char *name) {
    for (size_t i = 0; i < daemon->down.count; i++) {
        if (strcmp(daemon->down.items[i].name.text, name) == 0) {
            return &daemon->down.items[i];
        }
    }
    return NULL;
}

// Each join tries the world again, so only a new reason is logged.
void daemon__note_down(daemon__state *daemon, const char *name, const orr_error *reason) {
    daemon__down_world *known = find(daemon, name);
    if (!known || strcmp(known->reason.message, reason->message) != 0) {
        orr_log_line(daemon->desc->log, "error", "world %s failed to start, and is down: %s", name,
                     reason->message);
    }
    daemon__down_world down = {daemon__name_of(orr_text(name)), *reason};
    if (known) {
        *known = down;
    } else {
        (void)ORR_PUSH(NULL, &daemon->down, down); // out of memory, only the log has it
    }
}

bool daemon__forget_down(daemon__state *daemon, const char *name) {
    daemon__down_world *known = find(daemon, name);
    if (known) {
        *known = daemon->down.items[--daemon->down.count];
    }
    return known != NULL;
}

// Another node may have loaded one since.
uint32_t daemon__count_down_worlds(daemon__state *daemon) {
    for (size_t i = daemon->down.count; daemon->cluster && i-- > 0;) {
        daemon__move move;
        daemon__locate_world(daemon->cluster, daemon->down.items[i].name.text, &move);
        if (move.url.text[0]) {
            daemon->down.items[i] = daemon->down.items[--daemon->down.count];
        }
    }
    return (uint32_t)daemon->down.count;
}

bool daemon__is_noted_down(const daemon__state *daemon, const char *name) {
    return find(daemon, name) != NULL;
}

uint32_t daemon__pack_down_worlds(daemon__state *daemon, const char *node, orr_buffer *out) {
    uint32_t count = daemon__count_down_worlds(daemon);
    for (uint32_t i = 0; i < count; i++) {
        const daemon__down_world *down = &daemon->down.items[i];
        orr_host_status status = {.down = down->reason.message};
        memcpy(status.world, down->name.text, sizeof status.world);
        snprintf(status.game, sizeof status.game, "%s", orr_code_game(daemon->code)->name);
        orr_pack_status(out, &status, node);
    }
    return count;
}

// A cluster's world has to be claimed first, so there it waits for its next join.
void daemon__retry_down_worlds(daemon__state *daemon) {
    pthread_mutex_lock(&daemon->lock);
    for (size_t i = 0; !daemon->cluster && i < daemon->down.count; i++) {
        orr_string name = orr_text(daemon->down.items[i].name.text);
        if (!daemon__listed_world(daemon, name)) {
            daemon__add_world(daemon, name, &daemon->desc->new_worlds, NULL, &(orr_error){0});
        }
    }
    pthread_mutex_unlock(&daemon->lock);
}

void daemon__note_up(daemon__world *world) {
    daemon__state *daemon = world->daemon;
    pthread_mutex_lock(&daemon->lock);
    if (daemon__forget_down(daemon, world->name)) {
        orr_log_line(daemon->desc->log, "info", "world %s is up again", world->name);
    }
    pthread_mutex_unlock(&daemon->lock);
}

bool daemon__check_files(daemon__world *world, orr_error *fault) {
    pthread_mutex_lock(&world->lock);
    bool work = !world->journal || orr_check_journal(world->journal, fault);
    pthread_mutex_unlock(&world->lock);
    return work;
}

void daemon__watch_files(daemon__world *world) {
    orr_log_format log = world->daemon->desc->log;
    orr_error fault;
    bool fail = !daemon__check_files(world, &fault);
    if (fail && !world->files_fail) {
        orr_log_line(log, "error", "world %s is down until its files work: %s", world->name,
                     fault.message);
    } else if (!fail && world->files_fail && !world->stopping) {
        orr_log_line(log, "info", "world %s is up again", world->name);
    }
    world->files_fail = fail;
}

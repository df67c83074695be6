// The inside of a node. Its threads wait for NATS, so that no loop or worker has to:
//
//     beat.c      one sends this node's news, and looks for worlds that are adrift
//     errands.c   a few find, take, load, make and close worlds, each name on one at a time
#pragma once

#include "cluster.h"

enum {
    STEWARD_COUNT = 6
};

typedef struct {
    orr_node id;
    orr_buffer bytes;
    orr_unpacked news;
    daemon__url url;
    bool leaving;
    bool has_room;
    uint64_t load;
    const msgpack_object *worlds; // each [name, status, listing or nil, free seats, seated?]
    const msgpack_object *down;   // the statuses of those that it could not load
} daemon__peer;

typedef struct daemon__errand {
    TAILQ_ENTRY(daemon__errand) link;
    daemon__world_name world;
    bool is_taken;

    // It is one of these three.
    daemon__search *search;
    orr_request *control;
    orr_node seat; // of a world that may be adrift; 0 if it has none

    // Who gets a control's answer: a world here, or another node.
    daemon__report *report;
    char *asker;

    orr_node delegate; // the node that should carry the control out
    orr_error error;
} daemon__errand;

struct daemon__cluster {
    daemon__state *daemon;
    orr_cluster *store;
    daemon__url url;

    pthread_mutex_t lock;             // over the rest; it may be taken under the daemon's
    ORR_ARRAY_OF(daemon__peer) peers; // this node too, as the others know it
    TAILQ_HEAD(, daemon__errand) errands;
    uint32_t errand_count;
    uint32_t asking_count; // of the errands that are taken, and may have to wait for another node
    pthread_cond_t has_errand;
    pthread_cond_t has_stopped;
    bool stopping;

    pthread_t threads[STEWARD_COUNT + 1];
    uint32_t thread_count;
    atomic_bool has_warned; // that its news is too large
};

// news.c. The first returns how many bytes that took.
size_t daemon__send_news(daemon__cluster *cluster);
void daemon__take_news(void *context, orr_node sender, orr_file_bytes news);
void daemon__keep_peers(daemon__cluster *cluster, const orr_nodes *living);
bool daemon__has_node(const orr_nodes *nodes, orr_node node);

// peers.c. With no peer that has room, a choice is this node.
typedef struct {
    orr_node id;
    daemon__url url;
} daemon__choice;

daemon__choice daemon__choose_lightest(daemon__cluster *cluster);
daemon__choice daemon__choose_heir(daemon__cluster *cluster, const char *world);

// Whether the last news from this node's address lists that world.
bool daemon__is_said_to_be_here(daemon__cluster *cluster, const char *world);

// beat.c
void *daemon__run_beat(void *cluster);

// errands.c. The second does nothing if that world has an errand already.
void *daemon__run_steward(void *context);
void daemon__start_adoption(daemon__cluster *cluster, const orr_seat *seat);
void daemon__take_question(void *context, orr_file_bytes question, const char *asker);

// placing.c
void daemon__search_for_world(daemon__cluster *cluster, daemon__search *search);
void daemon__adopt_world(daemon__cluster *cluster, const char *name, orr_node seated);
bool daemon__create_in_cluster(daemon__cluster *cluster, daemon__errand *errand);
bool daemon__close_in_cluster(daemon__cluster *cluster, daemon__errand *errand);

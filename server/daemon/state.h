// The inside of the daemon. A message crosses threads twice:
//
//     a loop's thread            a worker                 the same loop's thread
//     clients.c --- letter ---> world.c, its host --- parcel ---> loops.c
//
// Letters are bounded by each client's unanswered requests, and parcels by their number.
#pragma once

#include "pool.h"

#include <daemon/daemon.h>
#include <daemon/log.h>
#include <net/listener.h>
#include <net/sockets.h>
#include <store/writer.h>

#include <limits.h>
#include <pthread.h>
#include <sys/queue.h>

enum {
    PARCELS_PER_LOOP = 4 // that one world may have on their way
};

typedef struct orr__daemon orr__daemon;
typedef struct orr__world orr__world;
typedef struct orr__loop orr__loop;
typedef struct orr__client orr__client;

typedef struct orr__letter {
    STAILQ_ENTRY(orr__letter) link;
    enum {
        ARRIVED,
        REQUESTED,
        BACKLOGGED,
        DEPARTED, // it comes back in a parcel, to say that the world is done with the client
        SAVED,
    } kind;
    orr__client *client;
    union {
        orr_arrival *arrival;
        orr_request *request;
        size_t backlog_bytes;
        orr_error *save_error;
    };
} orr__letter;

typedef STAILQ_HEAD(orr__letters, orr__letter) orr__letters;

struct orr__client {
    TAILQ_ENTRY(orr__client) link;
    orr__loop *loop;
    orr_connection *connection; // NULL once that has closed
    orr__world *world;
    orr__letter departure;
    bool playing;
    bool closing;
    uint64_t last_seq;
    uint32_t unanswered_count;
    size_t unanswered_bytes;
    size_t backlog_bytes;

    orr_peer *peer; // only the world's job touches this
};

// What one run of a world has for the clients of one loop.
typedef struct orr__parcel {
    STAILQ_ENTRY(orr__parcel) link;
    orr__world *world;
    ORR_ARRAY_OF(orr_delivery) deliveries; // their buffers lie in `buffers`, one after another
    ORR_ARRAY_OF(orr_shared *) buffers;
    orr__letters departures;
    bool incomplete; // memory ran out, so the streams of this world's clients are broken
} orr__parcel;

typedef struct {
    orr__parcel parcels[PARCELS_PER_LOOP];
    uint32_t next;
    atomic_uint in_flight_count;
} orr__route;

struct orr__world {
    TAILQ_ENTRY(orr__world) link;
    orr__daemon *daemon;
    char name[ORR_MAX_WORLD_NAME_BYTES + 1];
    atomic_uint references; // the registry's, and those of clients, parcels and saves
    orr__job job;

    pthread_mutex_t lock; // over the next three
    orr__letters inbox;
    const char *stop_reason;
    orr_host_status status;

    bool listed; // under the daemon's lock
    orr_live *own_live; // NULL in the main world
    orr_host *host;
    orr_mistakes mistakes;
    bool started;
    bool stopped;
    uint64_t next_lateness_log_ns;
    orr__route routes[]; // by loop
};

struct orr__loop {
    orr__daemon *daemon;
    uint32_t index;
    uv_loop_t uv;
    uv_async_t wake;
    pthread_t thread;
    orr_sockets *sockets;
    TAILQ_HEAD(, orr__client) clients;

    pthread_mutex_t lock; // over the next three
    STAILQ_HEAD(, orr__parcel) parcels;
    ORR_ARRAY_OF(int) accepted;
    bool stopping;
};

typedef struct {
    uint8_t token_hash[ORR_IDENTITY_BYTES];
    char token_path[PATH_MAX]; // empty unless the token was generated
} orr__auth;

struct orr__daemon {
    const orr_daemon_desc *desc;
    orr__auth auth;
    orr__pool *pool;
    orr_writer *writer;
    orr_file *recording;
    atomic_bool recording_failed;

    orr__loop *loops; // the first runs on the main thread, with the listener and the signals
    uint32_t loop_count;
    uint32_t next_loop;
    atomic_uint connection_count;
    orr_listener *listener;

    pthread_mutex_t lock; // over the registry of worlds
    TAILQ_HEAD(, orr__world) worlds;
    uint32_t world_count;
    uint32_t running_count; // closed ones too, until they have stopped
    bool stopping;
};

// auth.c
bool orr__set_up_auth(orr__auth *auth, const char *token, const char *address, orr_error *error);
void orr__tear_down_auth(const orr__auth *auth);
bool orr__authenticate(const orr__auth *auth, const orr_hello *hello, orr_arrival *arrival,
                       orr_error *error);

// registry.c. A world that is found has been retained for the caller.
bool orr__open_main_world(orr__daemon *daemon, orr_error *error);
orr__world *orr__find_world(orr__daemon *daemon, orr_string name, bool may_create, orr_error *error);
bool orr__control_worlds(orr__daemon *daemon, const orr_request *request, orr_buffer *result,
                         orr_error *error);
void orr__close_world(orr__daemon *daemon, orr__world *world, const char *reason);
void orr__stop_worlds(orr__daemon *daemon);
void orr__world_has_stopped(orr__daemon *daemon);

// world.c. Without `sim_desc`, the world is the main one.
orr__world *orr__create_world(orr__daemon *daemon, const char *name, const orr_sim_desc *sim_desc,
                              orr_error *error);
void orr__retain_world(orr__world *world);
void orr__release_world(orr__world *world);
void orr__post(orr__world *world, orr__letter *letter, bool wake);
void orr__stop_world(orr__world *world, const char *reason);
orr_host_status orr__world_status(orr__world *world);

// parcels.c
void orr__init_parcels(orr__world *world);
bool orr__has_free_parcels(const orr__world *world);
orr__parcel *orr__parcel_for(const orr__client *client);
void orr__pack_delivery(void *world, const orr_delivery *delivery);
void orr__send_parcels(orr__world *world);
void orr__open_parcel(orr__loop *loop, orr__parcel *parcel);
void orr__free_parcels(orr__world *world);

// loops.c
bool orr__open_loop(orr__daemon *daemon, uint32_t index, orr_error *error);
void orr__hand_to_loop(orr__loop *loop, int descriptor);
void orr__post_parcel(orr__loop *loop, orr__parcel *parcel);
void orr__stop_loop(orr__loop *loop);
void orr__finish_loop_if_done(orr__loop *loop);
void orr__close_loop(orr__loop *loop);

// clients.c
orr_sockets_desc orr__client_callbacks(orr__loop *loop);
void orr__hand_over(const orr_delivery *delivery);
void orr__refuse(orr__client *client, const orr_error *error);
void orr__free_client(orr__client *client);

// http.c
void orr__answer_http(void *loop, const char *path, orr_http_reply *reply);

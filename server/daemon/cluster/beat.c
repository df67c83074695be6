// What a node does unasked: it sends its news, learns who has a lease, and takes its share of the
// worlds of those who have none.
#include "node.h"
#include "registry.h"

#define STEP_NS UINT64_C(20000000)
#define BEAT_NS UINT64_C(200000000)
#define QUIET_SWEEP_NS UINT64_C(5000000000)
#define NEWS_NS_PER_BYTE 1000 // the least between two, so that they cost little

typedef struct {
    daemon__cluster *cluster;
    uint64_t news_ns;
    uint64_t news_revision;
    size_t news_bytes;
    uint64_t roll_call_ns;
    bool is_answered; // the last roll call
    uint64_t sweep_ns;
    uint64_t change_ns; // when the nodes last changed, or the seats fell out of order
    bool is_in_order;
    orr_nodes living;
    uint64_t living_digest;
    orr_seats seats;
    size_t review_count;
} beat;

static bool is_here(daemon__state *daemon, const char *world) {
    pthread_mutex_lock(&daemon->lock);
    bool listed = daemon__listed_world(daemon, orr_text(world)) != NULL;
    pthread_mutex_unlock(&daemon->lock);
    return listed;
}

static bool is_heir(daemon__cluster *cluster, const char *world) {
    return daemon__choose_heir(cluster, world).id == orr_own_node(cluster->store);
}

// One at each sweep, in turn. Looking it up shows whether it has been closed since.
static void review_down_world(beat *state) {
    daemon__state *daemon = state->cluster->daemon;
    orr_seat seat = {0};
    pthread_mutex_lock(&daemon->lock);
    if (daemon->down.count > 0) {
        size_t index = state->review_count++ % daemon->down.count;
        memcpy(seat.world, daemon->down.items[index].name.text, sizeof seat.world);
    }
    pthread_mutex_unlock(&daemon->lock);
    if (seat.world[0]) {
        daemon__start_adoption(state->cluster, &seat);
    }
}

// Returns whether all is in order. No one else doubts the seats of a node that has its lease.
static bool sweep(beat *state) {
    daemon__cluster *cluster = state->cluster;
    orr_node own = orr_own_node(cluster->store);
    if (!orr_list_seats(cluster->store, &state->seats, &(orr_error){0})) {
        return false;
    }
    bool in_order = true;
    bool has_main = false;
    for (size_t i = 0; i < state->seats.count; i++) {
        const orr_seat *seat = &state->seats.items[i];
        bool is_held = seat->node == own ? is_here(cluster->daemon, seat->world)
                                         : daemon__has_node(&state->living, seat->node);
        if (!is_held && (seat->node == own || is_heir(cluster, seat->world))) {
            daemon__start_adoption(cluster, seat);
        }
        in_order &= is_held;
        has_main |= strcmp(seat->world, "main") == 0;
    }
    if (!has_main) {
        daemon__start_adoption(cluster, &(orr_seat){0, "main"});
    }
    review_down_world(state);
    return in_order;
}

// A world that no one can take is tried less and less often, as each try costs the whole cluster.
static uint64_t pause_after_sweep(const beat *state, uint64_t now_ns) {
    return state->is_in_order ? QUIET_SWEEP_NS
                              : ORR_MIN((now_ns - state->change_ns) / 8, QUIET_SWEEP_NS);
}

// A node that can never store again must not look alive. Whatever started it can start another.
static void stop_if_hopeless(beat *state) {
    daemon__state *daemon = state->cluster->daemon;
    orr_error error;
    if (daemon->phase != STOPPING && !orr_check_cluster(state->cluster->store, &error)) {
        orr_log_line(daemon->desc->log, "error", "stopping: %s", error.message);
        orr_stop_daemon(daemon);
    }
}

static void call_roll(beat *state, uint64_t now_ns) {
    daemon__cluster *cluster = state->cluster;
    bool was_answered = state->is_answered;
    state->is_answered = orr_check_lease(cluster->store, &(orr_error){0}) &&
                         orr_list_nodes(cluster->store, &state->living, &(orr_error){0});
    if (!was_answered) {
        stop_if_hopeless(state);
    }
    if (!state->is_answered) {
        return;
    }
    daemon__keep_peers(cluster, &state->living);
    uint64_t digest = 0;
    for (size_t i = 0; i < state->living.count; i++) {
        digest += state->living.items[i];
    }
    if (cluster->daemon->phase == SERVING &&
        (digest != state->living_digest || now_ns >= state->sweep_ns)) {
        state->change_ns =
            digest != state->living_digest || state->is_in_order ? now_ns : state->change_ns;
        state->living_digest = digest;
        state->is_in_order = sweep(state);
        state->sweep_ns = now_ns + pause_after_sweep(state, now_ns);
    }
}

static bool is_news_due(const beat *state, uint64_t now_ns) {
    uint64_t least_ns = (uint64_t)state->news_bytes * NEWS_NS_PER_BYTE;
    bool has_changed = state->cluster->daemon->card_revision != state->news_revision;
    return now_ns - state->news_ns >= ORR_MAX(least_ns, has_changed ? 0 : BEAT_NS);
}

static void take_step(beat *state) {
    uint64_t now_ns = daemon__now_ns();
    if (is_news_due(state, now_ns)) {
        state->news_ns = now_ns;
        state->news_revision = state->cluster->daemon->card_revision;
        state->news_bytes = daemon__send_news(state->cluster);
    }
    if (now_ns - state->roll_call_ns >= BEAT_NS) {
        state->roll_call_ns = now_ns;
        call_roll(state, now_ns);
    }
}

static bool rest(daemon__cluster *cluster) {
    uint64_t due_ns = daemon__now_ns() + STEP_NS;
    struct timespec due = {(time_t)(due_ns / 1000000000), (long)(due_ns % 1000000000)};
    pthread_mutex_lock(&cluster->lock);
    if (!cluster->stopping) {
        pthread_cond_clockwait(&cluster->has_stopped, &cluster->lock, CLOCK_MONOTONIC, &due);
    }
    bool goes_on = !cluster->stopping;
    pthread_mutex_unlock(&cluster->lock);
    return goes_on;
}

void *daemon__run_beat(void *cluster) {
    beat state = {cluster};
    while (rest(cluster)) {
        if (state.cluster->daemon->phase != LOADING) {
            take_step(&state);
        }
    }
    ORR_FREE_ARRAY(NULL, &state.living);
    ORR_FREE_ARRAY(NULL, &state.seats);
    return NULL;
}

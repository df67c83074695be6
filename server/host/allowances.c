// A request past a client's rate is refused, and a client that stays far past it is closed. A query
// past the world's budget waits, so that however many there are, a run does only so much for them.
#include "state.h"

#define BURST_SECONDS 2.0
#define PATIENCE_SECONDS 10.0
#define QUERY_BURST_SECONDS (1.0 / 60)
#define QUERY_SHARE 0.25 // of the world's budget, for one client

enum {
    LEAST_PATIENCE_COMMANDS = 1024,
    LEAST_PATIENCE_BYTES = 1 << 20,

    // A query's work is counted in entities. These take about as long as looking over one.
    TERMS_PER_ENTITY = 4,
    RESULT_BYTES_PER_ENTITY = 32,
    LEAST_QUERY_WORK = 32,
};

// A tick that does not wait for the clock counts as a second, so lockstep runs as fast as it can.
static void drain(const orr_host *host, host__allowance *allowance, double rate) {
    uint64_t now_ns = host->now_ns + host->hurried_count * 1000000000U;
    double drained = rate * (double)(now_ns - allowance->drained_ns) / 1e9;
    allowance->used = ORR_MAX(allowance->used - drained, 0);
    allowance->excess = ORR_MAX(allowance->excess - drained, 0);
    allowance->drained_ns = now_ns;
}

// The last to fit may overdraw it, so that no message is too large ever to pass.
static bool take(const orr_host *host, host__allowance *allowance, double rate, double amount) {
    drain(host, allowance, rate);
    bool fits = rate == 0 || allowance->used < rate * BURST_SECONDS;
    *(fits ? &allowance->used : &allowance->excess) += amount;
    return fits;
}

host__excess host__charge(const orr_host *host, host__session *session,
                          const orr_request *request) {
    const orr_host_limits *limits = &host->desc.limits;
    host__allowances *own = &session->allowances;
    if (session->role == ADMIN) {
        return WITHIN_RATES;
    }
    bool is_command = request->seq || request->type == ORR_PING;
    bool few = !is_command || take(host, &own->commands, limits->commands_per_second, 1);
    bool small = take(host, &own->bytes, limits->bytes_per_second, (double)request->size);
    return !few ? TOO_MANY_COMMANDS : !small ? TOO_MANY_BYTES : WITHIN_RATES;
}

bool host__is_flooding(const orr_host *host, const host__session *session) {
    const orr_host_limits *limits = &host->desc.limits;
    return session->allowances.commands.excess >
               ORR_MAX(limits->commands_per_second * PATIENCE_SECONDS, LEAST_PATIENCE_COMMANDS) ||
           session->allowances.bytes.excess >
               ORR_MAX(limits->bytes_per_second * PATIENCE_SECONDS, LEAST_PATIENCE_BYTES);
}

bool host__check_rates(const orr_host *host, host__excess excess, orr_error *error) {
    if (excess == TOO_MANY_COMMANDS) {
        return ORR_FAIL(error, ORR_RATE_LIMITED,
                        "a client may send %.15g commands, queries and pings a second",
                        host->desc.limits.commands_per_second);
    }
    return excess == WITHIN_RATES ||
           ORR_FAIL(error, ORR_RATE_LIMITED, "a client may send %.15g bytes a second",
                    host->desc.limits.bytes_per_second);
}

// Admins have a budget each, so that players cannot keep them waiting. In lockstep there is none:
// a query that waited could make the command behind it miss its tick.
bool host__can_afford_query(orr_host *host, host__session *session) {
    double budget = host->desc.limits.query_budget;
    double burst = budget * QUERY_BURST_SECONDS;
    bool is_admin = session->role == ADMIN;
    drain(host, &host->queries, budget);
    drain(host, &session->allowances.queries, is_admin ? budget : budget * QUERY_SHARE);
    return budget == 0 || host->desc.lockstep ||
           (session->allowances.queries.used < burst && (is_admin || host->queries.used < burst));
}

void host__charge_query(orr_host *host, host__session *session, uint32_t entity_count,
                        orr_string text) {
    uint32_t more_terms = 0;
    for (uint32_t i = 0; i < text.size; i++) {
        more_terms += text.text[i] == ',';
    }
    double work = LEAST_QUERY_WORK + entity_count * (1 + (double)more_terms / TERMS_PER_ENTITY) +
                  (double)host->result.size / RESULT_BYTES_PER_ENTITY;
    session->allowances.queries.used += work;
    host->queries.used += session->role == ADMIN ? 0 : work;
}

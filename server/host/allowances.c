// A request past a client's rate is refused, and a client that stays far past it is closed. A query
// past the world's budget waits, so that however many there are, a run does only so much for them.
//
// A new connection takes over what an earlier one from its origin had used. That may have been a
// neighbour's, so until it is paid the client has a small reserve besides.
#include "state.h"

#define BURST_SECONDS 2.0
#define PATIENCE_SECONDS 10.0
#define QUERY_BURST_SECONDS (1.0 / 60)
#define QUERY_SHARE 0.25 // of the world's budget, for one client
#define JOINS_PER_SECOND 30.0
#define RESERVE_SHARE 0.125
#define RESERVE_BURST_SECONDS 0.25
#define MAX_DEBT_SECONDS 600.0
#define ROUNDING_NS 1000000U

enum {
    LEAST_PATIENCE_COMMANDS = 1024,
    LEAST_PATIENCE_BYTES = 1 << 20,
    LEAST_RESERVE_COMMANDS = 1,
    LEAST_RESERVE_BYTES = 256,
};

// A tick that does not wait for the clock counts as a second, so lockstep runs as fast as it can.
void host__drain(const orr_host *host, host__allowance *allowance, double rate) {
    uint64_t now_ns = host->now_ns + host->hurried_count * 1000000000U;
    double drained = rate * (double)(now_ns - allowance->drained_ns) / 1e9;
    allowance->used = ORR_MAX(allowance->used - drained, 0);
    allowance->excess = ORR_MAX(allowance->excess - drained, 0);
    allowance->reserve_used = ORR_MAX(allowance->reserve_used - drained * RESERVE_SHARE, 0);
    allowance->drained_ns = now_ns;
}

typedef struct {
    double rate;
    double amount;
    double least_reserve;
} charge;

// The last to fit may overdraw it, so that no message is too large ever to pass.
static bool take(const orr_host *host, host__allowance *allowance, charge cost) {
    host__drain(host, allowance, cost.rate);
    if (cost.rate == 0 || allowance->used < cost.rate * BURST_SECONDS) {
        allowance->used += cost.amount;
        return true;
    }
    double reserve = ORR_MAX(cost.rate * RESERVE_SHARE * RESERVE_BURST_SECONDS, cost.least_reserve);
    if (host->now_ns < allowance->inherited_until_ns &&
        allowance->reserve_used + cost.amount <= reserve) {
        allowance->reserve_used += cost.amount;
        return true;
    }
    allowance->excess += cost.amount;
    return false;
}

static bool take_command(const orr_host *host, host__session *session) {
    return take(host, &session->allowances.commands,
                (charge){host->desc.limits.commands_per_second, 1, LEAST_RESERVE_COMMANDS});
}

bool host__take_bytes(const orr_host *host, host__session *session, size_t size) {
    return take(host, &session->allowances.bytes,
                (charge){host->desc.limits.bytes_per_second, (double)size, LEAST_RESERVE_BYTES});
}

bool host__take_join(const orr_host *host, host__session *session) {
    return session->role == ADMIN ||
           take(host, &session->allowances.joins, (charge){JOINS_PER_SECOND, 1});
}

host__excess host__charge(const orr_host *host, host__session *session,
                          const orr_request *request) {
    if (session->role == ADMIN) {
        return WITHIN_RATES;
    }
    bool is_command = request->seq || request->type == ORR_PING;
    bool few = !is_command || take_command(host, session);
    bool small = host__take_bytes(host, session, request->size);
    return !few ? TOO_MANY_COMMANDS : !small ? TOO_MANY_BYTES : WITHIN_RATES;
}

static double patience_commands(const orr_host_limits *limits) {
    return ORR_MAX(limits->commands_per_second * PATIENCE_SECONDS, LEAST_PATIENCE_COMMANDS);
}

static double patience_bytes(const orr_host_limits *limits) {
    return ORR_MAX(limits->bytes_per_second * PATIENCE_SECONDS, LEAST_PATIENCE_BYTES);
}

bool host__is_flooding(const orr_host *host, const host__session *session) {
    return session->allowances.commands.excess > patience_commands(&host->desc.limits) ||
           session->allowances.bytes.excess > patience_bytes(&host->desc.limits);
}

bool host__check_rates(const orr_host *host, host__excess excess, orr_error *error) {
    if (excess == TOO_MANY_COMMANDS) {
        return ORR_FAIL(error, ORR_RATE_LIMITED,
                        "a client may send %.15g commands, queries and pings a second",
                        host->desc.limits.commands_per_second);
    }
    if (excess == TOO_MUCH_WAITING) {
        return ORR_FAIL(error, ORR_RATE_LIMITED,
                        "too many large requests are waiting for this world's next tick");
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
    host__drain(host, &host->queries, budget);
    host__drain(host, &session->allowances.queries, is_admin ? budget : budget * QUERY_SHARE);
    return budget == 0 || host->desc.lockstep ||
           (session->allowances.queries.used < burst && (is_admin || host->queries.used < burst));
}

void host__charge_query(orr_host *host, host__session *session, double cost) {
    session->allowances.queries.used += cost;
    host->queries.used += session->role == ADMIN ? 0 : cost;
}

// One of a client's allowances, as a part of its debt.
typedef struct {
    host__allowance *allowance;
    double rate;
    double most_excess; // that passes on, so that no one is closed for another's flood alone
} debt_part;

static debt_part part_of(const orr_host *host, host__session *session, size_t index) {
    const orr_host_limits *limits = &host->desc.limits;
    host__allowances *own = &session->allowances;
    const debt_part parts[ORR_RATE_COUNT] = {
        {&own->commands, limits->commands_per_second, patience_commands(limits)},
        {&own->bytes, limits->bytes_per_second, patience_bytes(limits)},
        {&own->queries, limits->query_budget * QUERY_SHARE},
        {&own->joins, JOINS_PER_SECOND},
    };
    host__drain(host, parts[index].allowance, parts[index].rate);
    return parts[index];
}

static uint64_t time_to_pay(const orr_host *host, double amount, double rate) {
    double seconds = rate > 0 ? ORR_MIN(amount / rate, MAX_DEBT_SECONDS) : 0;
    return host->now_ns + (uint64_t)(seconds * 1e9);
}

static double amount_owed(const orr_host *host, uint64_t paid_ns, double rate) {
    return paid_ns > host->now_ns ? (double)(paid_ns - host->now_ns) / 1e9 * rate : 0;
}

void host__leave_debt(const orr_host *host, host__session *session) {
    if (!host->desc.debts || session->role == ADMIN) {
        return;
    }
    orr_debt debt;
    for (size_t i = 0; i < ORR_RATE_COUNT; i++) {
        debt_part part = part_of(host, session, i);
        double excess = ORR_MIN(part.allowance->excess, part.most_excess);
        debt.paid_ns[i] = time_to_pay(host, part.allowance->used, part.rate);
        debt.forgiven_ns[i] = time_to_pay(host, excess, part.rate);
    }
    orr_leave_debt(host->desc.debts, session->origin, debt, host->now_ns);
}

void host__take_debt(const orr_host *host, host__session *session) {
    if (!host->desc.debts || session->role == ADMIN) {
        return;
    }
    orr_debt debt = orr_take_debt(host->desc.debts, session->origin, host->now_ns);
    for (size_t i = 0; i < ORR_RATE_COUNT; i++) {
        debt_part part = part_of(host, session, i);
        host__allowance *own = part.allowance;
        if (debt.paid_ns[i] > time_to_pay(host, own->used, part.rate) + ROUNDING_NS) {
            own->used = amount_owed(host, debt.paid_ns[i], part.rate);
            own->inherited_until_ns = debt.paid_ns[i];
        }
        double excess = amount_owed(host, debt.forgiven_ns[i], part.rate);
        own->excess = ORR_MAX(own->excess, excess);
    }
}

#include "load_report.h"

#include "show.h"

#include <inttypes.h>

typedef struct {
    double seconds;
    double rate_hz; // the mean of the bots that were not lost
    double slowest_hz;
    double bytes_per_tick;
    uint64_t resumes;
    uint64_t unanswered;
} load_summary;

static load_summary summarize(const bot_fleet *fleet, double seconds) {
    load_summary summary = {.seconds = seconds, .unanswered = fleet->sent - fleet->latency.count};
    uint64_t ticks = 0;
    uint64_t fewest_ticks = UINT64_MAX;
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < fleet->count; i++) {
        const load_bot *bot = &fleet->bots[i];
        if (bot->client) {
            ticks += bot->ticks;
            fewest_ticks = bot->ticks < fewest_ticks ? bot->ticks : fewest_ticks;
            bytes += bot->bytes;
            summary.resumes += bot->status->resume_count;
        }
    }
    if (ticks > 0) {
        summary.rate_hz = (double)ticks / (fleet->count - fleet->lost) / seconds;
        summary.slowest_hz = (double)fewest_ticks / seconds;
        summary.bytes_per_tick = (double)bytes / (double)ticks;
    }
    return summary;
}

static json_t *latency_json(const latency_histogram *latency) {
    if (latency->count == 0) {
        return json_null();
    }
    return json_pack("{sfsfsfsf}", "p50", latency_percentile_ms(latency, 0.5), "p90",
                     latency_percentile_ms(latency, 0.9), "p99",
                     latency_percentile_ms(latency, 0.99), "max",
                     latency_percentile_ms(latency, 1));
}

static json_t *report_json(const bot_fleet *fleet, const load_summary *summary) {
    // clang-format off
    return json_pack("{sI sI sI sf sf sf sf s{sI sI sI sI sI} so s{sI sI sI}}",
        "clients", (json_int_t)fleet->count,
        "lost", (json_int_t)fleet->lost,
        "resumes", (json_int_t)summary->resumes,
        "seconds", summary->seconds,
        "tick_rate", summary->rate_hz,
        "slowest_tick_rate", summary->slowest_hz,
        "bytes_per_client_per_tick", summary->bytes_per_tick,
        "commands",
            "sent", (json_int_t)fleet->sent,
            "acked", (json_int_t)fleet->latency.count,
            "refused", (json_int_t)fleet->refused,
            "unanswered", (json_int_t)summary->unanswered,
            "held_back", (json_int_t)fleet->held_back,
        "ack_ms", latency_json(&fleet->latency),
        "checks",
            "matched", (json_int_t)fleet->checks_matched,
            "differed", (json_int_t)fleet->checks_differed,
            "skipped", (json_int_t)fleet->checks_skipped);
    // clang-format on
}

static void print_commands(const bot_fleet *fleet, const load_summary *summary) {
    const latency_histogram *latency = &fleet->latency;
    printf("commands        %" PRIu64 " sent, %" PRIu64 " refused, %" PRIu64 " unanswered, %" PRIu64
           " held back\n",
           fleet->sent, fleet->refused, summary->unanswered, fleet->held_back);
    if (fleet->refused > 0) {
        printf("first refusal   %s\n", fleet->first_refusal.message);
    }
    if (latency->count > 0) {
        printf("command to ack  p50 %.1f ms, p90 %.1f ms, p99 %.1f ms, max %.1f ms\n",
               latency_percentile_ms(latency, 0.5), latency_percentile_ms(latency, 0.9),
               latency_percentile_ms(latency, 0.99), latency_percentile_ms(latency, 1));
    }
}

bool print_load_report(const bot_fleet *fleet, double seconds, bool as_json, orr_error *error) {
    load_summary summary = summarize(fleet, seconds);
    if (as_json) {
        return print_json(report_json(fleet, &summary), error);
    }
    printf("clients         %u for %.1f s, %u lost, %" PRIu64 " resumes\n", fleet->count, seconds,
           fleet->lost, summary.resumes);
    printf("tick rate       %.1f Hz (slowest client: %.1f Hz)\n", summary.rate_hz,
           summary.slowest_hz);
    printf("received        %.1f B per client per tick\n", summary.bytes_per_tick);
    if (fleet->sent > 0) {
        print_commands(fleet, &summary);
    }
    if (fleet->checks_matched + fleet->checks_differed + fleet->checks_skipped > 0) {
        printf("replica checks  %" PRIu64 " matched, %" PRIu64 " differed, %" PRIu64 " skipped\n",
               fleet->checks_matched, fleet->checks_differed, fleet->checks_skipped);
    }
    return true;
}

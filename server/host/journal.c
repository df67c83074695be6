// Each run that has changed anything ends with a commit, and its output waits for that.
#include "state.h"

#define STALL_NS 1000000000U
#define MAX_SEGMENT_GROWTH_BYTES ((uint64_t)64 << 20)

enum {
    MAX_UNCONFIRMED_CHUNKS = 1024
};

void orr_start_journal(orr_host *host, const orr_host_journal *desc) {
    host->journal.desc = *desc;
}

void orr_host_confirm(orr_host *host, uint64_t position, uint64_t now_ns) {
    if (position > host->journal.confirmed) {
        host->journal.confirmed = position;
        host->journal.progress_ns = now_ns;
    }
}

bool orr_is_all_confirmed(const orr_host *host) {
    return host->journal.confirmed >= host->journal.position;
}

bool host__is_stalled(const orr_host *host) {
    const host__journal *journal = &host->journal;
    return !orr_is_all_confirmed(host) &&
           (host->now_ns - journal->progress_ns >= STALL_NS ||
            journal->position - journal->confirmed >= MAX_UNCONFIRMED_CHUNKS);
}

// A chunk that is lost leaves its position unconfirmed until a new segment makes up for it.
static void append(orr_host *host, orr_journal_chunk chunk) {
    host__journal *journal = &host->journal;
    if (orr_is_all_confirmed(host)) {
        journal->progress_ns = host->now_ns;
    }
    chunk.position = ++journal->position;
    journal->broken = chunk.bytes.failed || !journal->desc.append(journal->desc.context, chunk);
    if (journal->broken) {
        orr_buffer_free(&chunk.bytes);
    }
    orr_buffer_clear(&journal->notes.values);
    journal->notes.count = 0;
}

static void begin_segment(orr_host *host, bool must_sync) {
    host__journal *journal = &host->journal;
    orr_notes sessions = {0};
    host__note_all_sessions(host, &sessions);
    orr_buffer spare = journal->desc.take_spare(journal->desc.context);
    append(host, (orr_journal_chunk){
                     .bytes = orr_begin_segment(host->desc.live, spare, &sessions),
                     .begins_segment = true,
                     .has_snapshot = true,
                     .must_sync = must_sync,
                 });
    orr_buffer_free(&sessions.values);
    journal->segment_tick = host__tick(host);
    journal->first_bytes = orr_segment_bytes(host->desc.live);
}

static uint64_t growth_bytes(const orr_host *host) {
    return orr_segment_bytes(host->desc.live) - host->journal.first_bytes;
}

static bool is_snapshot_due(const orr_host *host) {
    const host__journal *journal = &host->journal;
    double seconds = (double)(host__tick(host) - journal->segment_tick) / host->rate_hz;
    return seconds >= journal->desc.snapshot_seconds ||
           growth_bytes(host) >= ORR_MAX(MAX_SEGMENT_GROWTH_BYTES, journal->first_bytes);
}

void host__commit(orr_host *host) {
    host__journal *journal = &host->journal;
    orr_live *live = host->desc.live;
    if (!journal->desc.append) {
        return;
    }
    bool open = orr_has_open_segment(live) && !journal->broken;
    if (open && (orr_has_uncommitted(live) || journal->notes.count > 0)) {
        append(host, (orr_journal_chunk){orr_commit_journal(live, &journal->notes)});
        journal->awaited = journal->position;
    }
    if (!open || journal->broken || journal->save_wanted) {
        begin_segment(host, journal->save_wanted);
        journal->awaited = journal->position;
        journal->save_wanted &= journal->broken;
    } else if (is_snapshot_due(host)) {
        begin_segment(host, false);
    }
}

void host__open_segment(orr_host *host) {
    if (host->journal.desc.append && !orr_has_open_segment(host->desc.live)) {
        host__commit(host);
    }
}

void orr_take_last_snapshot(orr_host *host) {
    host__commit(host);
    if (host->journal.desc.append && growth_bytes(host) > 0) {
        begin_segment(host, false);
    }
}

void host__free_journal(host__journal *journal) {
    orr_buffer_free(&journal->notes.values);
    ORR_FREE_ARRAY(NULL, &journal->suspects);
    ORR_FREE_ARRAY(NULL, &journal->culprits);
}

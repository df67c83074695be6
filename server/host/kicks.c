#include "hosting.h"

#include <sim/outbox.h>
#include <threads/clock.h>

#include <string.h>

// A client is sent on even if its world has not answered by then, and finds out why for itself.
#define MAX_HOLD_NS (10 * ORR_SECOND_NS)

// Past this, the oldest are forgotten before their grace is over.
enum {
    MAX_DISMISSED = 4096
};

typedef struct {
    const char *world;
    uint64_t entry_number;
} transfer_search;

// Of an account's entries, only a transfer's goes to a world that is no keeper.
static bool note_transfer(const orr_entry *entry, void *context) {
    transfer_search *search = context;
    if (entry->kind == ORR_ENTRY_ACCOUNT && strcmp(entry->to, search->world) == 0) {
        search->entry_number = entry->number;
    }
    return true;
}

// A transfer's redirect waits until its world is there and expects the player.
static void redirect(orr_host *host, orr_session *session, const orr_kicked *kick) {
    transfer_search search = {kick->world};
    if (!kick->url[0]) {
        orr_visit_entries(host->source.shown.sim, 0, note_transfer, &search);
    }
    orr_write_redirect(&host->sessions.out, kick->url, kick->world);
    orr_dismiss_session(&host->sessions, session, NULL, search.entry_number);
}

// Its player has left the world already.
static void dismiss(orr_host *host, const orr_kicked *kick) {
    orr_session *session = orr_session_of_client(&host->sessions.roster, kick->client);
    if (!session || !session->joined) {
        return;
    }
    if (kick->world[0]) {
        redirect(host, session, kick);
        return;
    }
    orr_error error = kick->reason;
    if (error.code == ORR_REJECTED) {
        orr_prefix_error(&error, "kicked");
    }
    orr_dismiss_session(&host->sessions, session, &error, 0);
}

void host__dismiss_kicked(orr_host *host) {
    size_t count = 0;
    const orr_kicked *kicks =
        host->source.live ? orr_sim_kicks(host->source.shown.sim, &count) : NULL;
    for (size_t i = 0; i < count; i++) {
        dismiss(host, &kicks[i]);
    }
}

// The grace begins once the message has nothing more to wait for.
static void update_deadline(const orr_host *host, orr_dismissal *dismissal) {
    uint64_t now_ns = host->clock.now_ns;
    bool is_overdue = dismissal->deadline_ns && dismissal->deadline_ns <= now_ns;
    if (dismissal->entry_number &&
        (is_overdue || !orr_find_waiting_entry(host->source.shown.sim, dismissal->entry_number,
                                               &(orr_entry){0}))) {
        dismissal->entry_number = 0;
        dismissal->deadline_ns = 0;
    }
    if (!dismissal->deadline_ns) {
        uint64_t grace_ns = (uint64_t)(host->desc.limits.grace_seconds * 1e9);
        dismissal->deadline_ns = now_ns + (dismissal->entry_number ? MAX_HOLD_NS : grace_ns);
    }
}

uint64_t host__expire_dismissals(orr_host *host) {
    orr_roster *roster = &host->sessions.roster;
    uint64_t due_ns = ORR_NEVER;
    for (orr_session *session = TAILQ_FIRST(&roster->dismissed), *next; session; session = next) {
        next = TAILQ_NEXT(session, dismissal.link);
        update_deadline(host, &session->dismissal);
        if (!session->peer && (session->dismissal.deadline_ns <= host->clock.now_ns ||
                               roster->dismissed_count > MAX_DISMISSED)) {
            orr_forget_dismissed(&host->sessions, session);
        } else {
            due_ns = ORR_MIN(due_ns, session->dismissal.deadline_ns);
        }
    }
    return due_ns;
}

void host__fail_redirect(void *context, uint64_t entry_number, const orr_error *error) {
    orr_host *host = context;
    orr_session *session;
    TAILQ_FOREACH(session, &host->sessions.roster.dismissed, dismissal.link) {
        if (session->dismissal.entry_number == entry_number) {
            orr_dismiss_session(&host->sessions, session, error, 0);
        }
    }
}

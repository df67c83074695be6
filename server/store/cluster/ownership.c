// Which node has a world, and taking it over.
#include "cluster.h"

#include <stdio.h>

bool orr_await_world(orr_cluster *cluster, const char *world, orr_error *error) {
    ORR_LOCK_SCOPE(&cluster->base.lock);
    store__cluster_journal *journal = store__find_journal(&cluster->publisher, world);
    return !journal || store__await_journal(journal, error);
}

// Whether another node's missing lease can be taken to mean that it has gone.
static bool may_take_over(const store__lease *lease, orr_error *error) {
    return store__check_lease(lease, error) &&
           (orr_monotonic_ns() >= lease->takeovers_from_ns ||
            ORR_FAIL(error, ORR_IO_FAILED, "the world's node may yet return"));
}

static bool find_writer(orr_cluster *cluster, orr_world_location *found, orr_error *error) {
    store__address address = store__lease_address(&cluster->streams.desc, found->node);
    orr_buffer url = {0};
    bool known = store__get_key(&cluster->streams, address, &url, error) &&
                 (url.size > 0 || may_take_over(&cluster->lease, error));
    if (url.size > 0) {
        found->kind = ORR_ELSEWHERE;
        snprintf(found->url, sizeof found->url, "%.*s", (int)url.size, url.data);
    }
    orr_buffer_free(&url);
    return known;
}

bool orr_find_world(orr_cluster *cluster, const char *world, orr_world_location *found,
                    orr_error *error) {
    store__mark head = {0};
    if ((!orr_await_world(cluster, world, error) && error->code != ORR_REPLACED) ||
        !store__read_head(&cluster->streams, world, &head, error)) {
        *found = (orr_world_location){ORR_NOWHERE, .revision = head.sequence};
        return false;
    }
    *found = (orr_world_location){ORR_NOWHERE, head.writer, .revision = head.sequence};
    if (head.segment > 0 && head.state != MARKED_CLOSED) {
        found->kind = head.state == MARKED_UNLOADED ? ORR_AT_REST : ORR_ORPHANED;
    }
    bool may_be_elsewhere =
        head.sequence > 0 && head.state == MARKED_RUNNING && head.writer != cluster->lease.node;
    return !may_be_elsewhere || find_writer(cluster, found, error);
}

// A claim is a journal whose first message follows `head`, and holds the whole `tail`. It takes
// over that and `starts`.
static bool claim(orr_cluster *cluster, const char *world, store__mark head, store__starts *starts,
                  orr_buffer *tail, orr_error *error) {
    if (tail->size > cluster->streams.max_body_bytes) {
        return ORR_FAIL(error, ORR_IO_FAILED,
                        "NATS's max_payload is too low for the world's last %zu bytes", tail->size);
    }
    ORR_LOCK_SCOPE(&cluster->base.lock);
    store__cluster_journal *journal = store__add_journal(&cluster->publisher, world);
    if (!journal) {
        return ORR_FAIL_MEMORY(error);
    }
    store__appender *appender = &journal->appender;
    if (tail->size > 0 && !store__add_chunk(appender, (orr_journal_chunk){*tail})) {
        appender->lost = true; // so that it stores nothing
        store__close_cluster_journal(&appender->base);
        return ORR_FAIL_MEMORY(error);
    }
    *tail = (orr_buffer){0};
    appender->head = head;
    appender->starts = *starts;
    *starts = (store__starts){0};
    journal->is_claim = true;
    bool taken = store__await_journal(journal, error);
    if (!taken) {
        store__close_cluster_journal(&appender->base);
    }
    return taken;
}

bool orr_claim_world(orr_cluster *cluster, const char *world, const orr_world_location *found,
                     orr_error *error) {
    store__mark head = {.sequence = found->revision};
    store__starts starts = {0};
    orr_buffer tail = {0};
    bool is_known = found->kind == ORR_NOWHERE ||
                    (store__read_head(&cluster->streams, world, &head, error) &&
                     store__find_starts(&cluster->streams, world, &head, &starts, error));
    bool taken = is_known &&
                 (head.sequence == found->revision ||
                  ORR_FAIL(error, ORR_REPLACED, "another node has taken the world")) &&
                 store__take_tail(&cluster->log_cache, world, &head, &tail, error) &&
                 claim(cluster, world, head, &starts, &tail, error);
    orr_buffer_free(&tail);
    ORR_FREE_ARRAY(NULL, &starts);
    return taken;
}

void orr_give_up_claim(orr_cluster *cluster, const char *world, orr_journal_ending ending) {
    ORR_LOCK_SCOPE(&cluster->base.lock);
    store__cluster_journal *journal = store__find_journal(&cluster->publisher, world);
    if (journal && journal->is_claim) {
        journal->appender.base.ending = ending;
        store__close_cluster_journal(&journal->appender.base);
    }
}

uint64_t orr_count_worlds(orr_cluster *cluster) {
    return store__count_journals(&cluster->streams);
}

static bool add_assignment(void *context, const store__message *message, orr_error *error) {
    orr_assignments *assignments = context;
    const char *world;
    orr_assignment assignment = {store__node_in(message->subject, &world)};
    snprintf(assignment.world, sizeof assignment.world, "%s", world);
    return ORR_PUSH(NULL, assignments, assignment) || ORR_FAIL_MEMORY(error);
}

bool orr_list_assignments(orr_cluster *cluster, orr_assignments *assignments, orr_error *error) {
    store__address all = store__assignment_address(&cluster->streams.desc, 0, "*");
    assignments->count = 0;
    return cluster->streams.nats->list(cluster->streams.nats, all, add_assignment, assignments,
                                       error);
}

void orr_drop_assignment(orr_cluster *cluster, orr_node node, const char *world) {
    store__try_to_drop_key(&cluster->streams,
                           store__assignment_address(&cluster->streams.desc, node, world));
}

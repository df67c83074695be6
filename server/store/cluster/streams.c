// Finding a cluster's streams, or making them. That of the leases comes first, and records what all
// nodes must agree on.
#include "state.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define START_PATIENCE_NS (30 * SECOND_NS) // for servers that have just started to elect a leader
#define RETRY_NS (SECOND_NS / 4)

static store__stream make_stream(store__name name, store__name subjects) {
    store__stream stream = {0};
    snprintf(stream.name, sizeof stream.name, "%.63s", name.text);
    snprintf(stream.subjects[0], sizeof stream.subjects[0], "%.63s", subjects.text);
    return stream;
}

static bool find_or_add(orr_cluster *cluster, store__stream *stream, orr_error *error) {
    store__nats *nats = cluster->nats;
    if (nats->describe_stream(nats, stream, error)) {
        return true;
    }
    return error->code == ORR_UNKNOWN_WORLD && !cluster->base.desc.read_only &&
           nats->add_stream(nats, stream, error) && nats->describe_stream(nats, stream, error);
}

static store__name describe_format(void) {
    return store__make_name("Orrery, format %d, journal streams: ", CLUSTER_FORMAT_VERSION);
}

static bool adopt_settings(orr_cluster_desc *desc, const store__stream *leases, orr_error *error) {
    store__name format = describe_format();
    size_t size = strlen(format.text);
    if (strncmp(leases->description, format.text, size) != 0) {
        return ORR_FAIL(error, ORR_MISUSE, "the stream %s is not of this version of Orrery: \"%s\"",
                        leases->name, leases->description);
    }
    desc->stream_count = (uint32_t)strtoul(leases->description + size, NULL, 10);
    desc->lease_seconds = (double)leases->max_age_ns / 1e9;
    return (desc->stream_count > 0 && desc->lease_seconds > 0) ||
           ORR_FAIL(error, ORR_MISUSE, "the settings of the stream %s have been changed",
                    leases->name);
}

static bool set_up_leases(orr_cluster *cluster, orr_error *error) {
    orr_cluster_desc *desc = &cluster->desc;
    store__address address = store__lease_address(desc, 0);
    store__stream leases = make_stream(address.stream, address.subject);
    leases.max_age_ns = (uint64_t)(desc->lease_seconds * 1e9);
    snprintf(leases.description, sizeof leases.description, "%.48s%u", describe_format().text,
             desc->stream_count);
    if (find_or_add(cluster, &leases, error)) {
        return adopt_settings(desc, &leases, error);
    }
    return error->code == ORR_UNKNOWN_WORLD && cluster->base.desc.read_only &&
           ORR_FAIL(error, ORR_MISUSE, "NATS has no cluster called \"%s\"", desc->name);
}

static bool set_up_rest(orr_cluster *cluster, orr_error *error) {
    const orr_cluster_desc *desc = &cluster->desc;
    store__address seats = store__seat_address(desc, 0, "*");
    store__stream notes = make_stream(seats.stream, seats.subject);
    snprintf(notes.subjects[1], sizeof notes.subjects[1], "%.63s",
             store__crash_address(desc, "*").subject.text);
    bool ready = find_or_add(cluster, &notes, error);
    for (uint32_t i = 0; ready && i < desc->stream_count; i++) {
        store__stream journal = make_stream(store__journal_stream(desc, i),
                                            store__make_name("%s.journal.%u.*", desc->name, i));
        journal.remembers_ns = REMEMBERED_NS;
        ready = find_or_add(cluster, &journal, error);
    }
    return ready;
}

bool store__set_up_streams(orr_cluster *cluster, orr_error *error) {
    uint64_t deadline_ns = store__now_ns() + START_PATIENCE_NS;
    while (!set_up_leases(cluster, error) ||
           !(cluster->base.desc.read_only || set_up_rest(cluster, error))) {
        if (error->code == ORR_MISUSE || store__now_ns() > deadline_ns) {
            return false;
        }
        nanosleep(&(struct timespec){.tv_nsec = RETRY_NS}, NULL);
    }
    return true;
}

bool orr_count_worlds(orr_cluster *cluster, uint64_t *count, orr_error *error) {
    *count = 0;
    for (uint32_t i = 0; i < cluster->desc.stream_count; i++) {
        store__stream journal =
            make_stream(store__journal_stream(&cluster->desc, i), (store__name){0});
        if (!cluster->nats->describe_stream(cluster->nats, &journal, error)) {
            return false;
        }
        *count += journal.subject_count;
    }
    return true;
}

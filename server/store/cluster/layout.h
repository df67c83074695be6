// What a cluster keeps in NATS, for one called NAME:
//
//     stream NAME_leases       NAME.lease.NODE         the node's URL; expires unless renewed
//     stream NAME_notes        NAME.seat.NODE.WORLD    an assignment: that node runs that world
//                              NAME.crash.WORLD        requests that were running in a crash
//     stream NAME_journal_N    NAME.journal.N.WORLD    the bytes of its segments, in order
//     stream NAME_logs         NAME.log.NODE.NUMBER    a shared log: pieces of many journals
//     no stream                NAME.news.NODE, NAME.ask.NODE, NAME.ack.NODE.ID,
//                              NAME.tell.NODE.TOPIC, NAME.tell.all.TOPIC
//
// The subjects keep older words: "seat" is an assignment, and has nothing to do with a player's
// seat; "news" is a broadcast.
//
// Every message of a journal has a mark, so the last one says who has the world and where the
// newest whole segment starts. A segment's first message lists where the earlier segments start.
//
// A message of a log has a mark too, and is a msgpack array of pieces. A seal is marked as closed.
#pragma once

#include "nats.h"

#include <protocol/unpack.h>

enum {
    CLUSTER_FORMAT_VERSION = 1,
    KEPT_LOG_MESSAGES = 512, // of each log
};

ORR_PRINTF(1, 2) store__name store__make_name(const char *format, ...);

// A node of 0 gives a subject that matches every node.
store__address store__lease_address(const orr_cluster_desc *desc, orr_node node);
store__address store__assignment_address(const orr_cluster_desc *desc, orr_node node,
                                         const char *world);
store__address store__log_address(const orr_cluster_desc *desc, orr_node node, uint64_t number);
store__address store__crash_address(const orr_cluster_desc *desc, const char *world);
store__address store__journal_address(const orr_cluster_desc *desc, const char *world);
uint32_t store__stream_index(const orr_cluster_desc *desc, const char *world);
store__name store__journal_stream(const orr_cluster_desc *desc, uint32_t index);

// Makes NAME.KIND.NODE.
store__name store__node_subject(const orr_cluster_desc *desc, const char *kind, orr_node node);

// Reads the node from NAME.KIND.NODE[.REST]. `rest` may be NULL.
orr_node store__node_in(const char *subject, const char **rest);

typedef enum {
    MARKED_RUNNING,
    MARKED_STOPPED,
    MARKED_UNLOADED,
    MARKED_CLOSED,
} store__world_state;

typedef struct {
    orr_node writer;
    uint64_t id;    // among the writer's messages
    uint64_t after; // the sequence of the message before
    store__world_state state;
    bool opens;        // it is the first message of a segment
    uint64_t segment;  // the number of the newest segment whose snapshot is whole, or 0
    uint64_t start;    // where that segment opens; written as 0 in the opening message
    uint64_t log;      // the number of the writer's log in which the journal may go on, or 0
    uint64_t sequence; // not written; 0 if there is no message
} store__mark;

store__name store__write_mark(const store__mark *mark);
store__reader store__read_mark; // Its context is the mark.

// Says that the message is not one of Orrery's, and returns false.
bool store__fail_stranger(const store__message *message, orr_error *error);

// Whole chunks of one journal, in a log. It is packed as [world, after, offset, bytes].
typedef struct {
    const char *world; // packed as binary, with its NUL
    uint64_t after;    // the sequence of the journal's head
    uint64_t offset;   // the size of the earlier pieces that follow this head
    orr_file_bytes bytes;
} store__piece;

// Packs all but the bytes themselves, which the caller appends.
void store__begin_piece(orr_buffer *out, const store__piece *piece);
bool store__unpack_piece(const msgpack_object *packed, store__piece *piece);

// The sequences at which a world's segments start, the newest last.
typedef ORR_ARRAY_OF(uint64_t) store__starts;

// Writes the last `count` starts, and a NUL.
void store__write_starts(orr_buffer *out, const store__starts *starts, size_t count);
store__reader store__read_starts; // Its context is the starts.

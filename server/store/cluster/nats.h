// All that a cluster asks of NATS. It is a table, so that a build without libnats has only
// store__connect to replace. Any thread may use it. Errors omit URLs, which may hold passwords.
#pragma once

#include <store/cluster.h>

typedef struct store__nats store__nats;

typedef struct {
    char text[160];
} store__name;

typedef struct {
    store__name stream;
    store__name subject;
} store__address;

// Text that is absent is NULL.
typedef struct {
    const char *subject;
    const char *reply;
    const char *mark;   // the header Orrery-Mark
    const char *starts; // the header Orrery-Starts
    orr_file_bytes body;
    uint64_t sequence; // when read, its own; when published with a mark, the one that it follows
} store__message;

typedef struct {
    store__name name;
    store__name subjects[2]; // the second may be empty
    store__name description;
    uint64_t max_age_ns;          // 0 keeps messages for ever
    uint64_t duplicate_window_ns; // 0 for a stream whose messages have no ids
    uint32_t kept_count;          // of each subject's newest messages; 0 keeps all
    uint32_t share_count;         // where a stream must have a limit, it gets one of so many shares
    uint64_t subject_count;
    uint64_t last_sequence;
    uint64_t created_ns; // by NATS's clock
} store__stream;

typedef struct {
    bool has_old_replicas; // several servers keep the stream, and they are older than 2.10
    bool holds_keys;
} store__traits;

typedef void store__listener(void *context, const store__message *message);

// Returns whether to go on. A reader that has merely had enough leaves `error->code` ORR_OK.
typedef bool store__reader(void *context, const store__message *message, orr_error *error);

struct store__nats {
    void (*close)(store__nats *nats);
    size_t (*max_body_bytes)(store__nats *nats);

    // Fails once the connection has ended for good. One that has only broken comes back by itself.
    bool (*check)(store__nats *nats, orr_error *error);

    // Says why a message to this subject got no answer, as far as that is known.
    void (*explain_silence)(store__nats *nats, const char *subject, orr_error *error);

    // Only `request` waits. A message with a mark is stored only if it follows `sequence` on its
    // subject.
    bool (*publish)(store__nats *nats, const store__message *message, orr_error *error);
    bool (*request)(store__nats *nats, const store__message *message, uint64_t timeout_ns,
                    store__listener *on_reply, void *context, orr_error *error);

    // After `unsubscribe`, which takes NULL too, the listener is not running and never runs again.
    void *(*subscribe)(store__nats *nats, const char *subject, store__listener *listener,
                       void *context, orr_error *error);
    void (*unsubscribe)(void *subscription);

    // Describing a stream that is missing fails with ORR_UNKNOWN_WORLD, and adding one that exists
    // succeeds. Both fail with ORR_MISUSE where waiting will not help.
    bool (*describe_stream)(store__nats *nats, store__stream *stream, orr_error *error);
    bool (*add_stream)(store__nats *nats, const store__stream *stream, orr_error *error);
    bool (*find_traits)(store__nats *nats, const char *stream, store__traits *traits,
                        orr_error *error);

    // Reads the message at `sequence`, or for 0 the subject's last. A missing one is no failure.
    bool (*get)(store__nats *nats, store__address address, uint64_t sequence, store__reader *reader,
                void *context, orr_error *error);

    // Reads from `sequence` on, until the reader has had enough.
    bool (*read)(store__nats *nats, store__address address, uint64_t sequence, bool has_bodies,
                 store__reader *reader, void *context, orr_error *error);

    // Shows the reader each subject that matches and has a message.
    bool (*list)(store__nats *nats, store__address address, store__reader *reader, void *context,
                 orr_error *error);

    // Removes the messages before `sequence`, or for 0 all. If that is long work, it removes only
    // the oldest and sets `has_more`. A subject with only one message never has more.
    bool (*purge)(store__nats *nats, store__address address, uint64_t sequence, bool *has_more,
                  orr_error *error);
};

store__nats *store__connect(const char *urls, const orr_cluster_desc *desc, orr_error *error);

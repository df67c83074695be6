// All that a cluster asks of NATS. It is a table, so that a build without libnats has only
// store__connect to replace. Any thread may use it, and no message names a URL, as that may hold a
// password.
#pragma once

#include <store/cluster.h>

typedef struct store__nats store__nats;

// Text that is absent is NULL.
typedef struct {
    const char *subject;
    const char *reply;
    const char *mark; // these two are headers of our own
    const char *starts;
    orr_file_bytes body;
    uint64_t sequence; // in its stream, of one that is read; else the one that a mark follows
} store__message;

typedef struct {
    char name[64];
    char subjects[2][64]; // the second may be empty
    char description[64];
    uint64_t max_age_ns;   // 0: for ever
    uint64_t remembers_ns; // the ids of its messages; 0 for keys, of which the last counts
    uint32_t share_count;  // where a stream must have a limit, it gets one of this many shares
    uint64_t subject_count;
    uint64_t last_sequence;
    uint64_t created_ns; // by NATS's clock
} store__stream;

typedef struct {
    bool has_old_replicas; // several servers keep it, and they are older than 2.10
    bool holds_keys;       // one message for each subject
} store__traits;

typedef struct {
    const char *stream;
    const char *subject;
} store__place;

typedef void store__listener(void *context, const store__message *message);

// Returns whether to go on; `error->code` is left ORR_OK if it has merely had enough.
typedef bool store__reader(void *context, const store__message *message, orr_error *error);

struct store__nats {
    void (*close)(store__nats *nats);
    size_t (*max_body_bytes)(store__nats *nats);

    // Fails once the connection has ended for good. One that has only broken comes back by itself.
    bool (*check)(store__nats *nats, orr_error *error);

    // Says why a message to this subject got no answer, as far as that is known.
    void (*explain_silence)(store__nats *nats, const char *subject, orr_error *error);

    // Does not wait. One with a mark is stored only if it follows `sequence` on its subject.
    bool (*publish)(store__nats *nats, const store__message *message, orr_error *error);
    bool (*request)(store__nats *nats, const store__message *message, uint64_t timeout_ns,
                    store__listener *on_reply, void *context, orr_error *error);

    // After `deafen`, which takes NULL too, the listener is not running and is not called again.
    void *(*listen)(store__nats *nats, const char *subject, store__listener *listener,
                    void *context, orr_error *error);
    void (*deafen)(void *subscription);

    // The first fails with ORR_UNKNOWN_WORLD if there is no such stream. The second does not mind
    // if there is one. Each fails with ORR_MISUSE where waiting will not help.
    bool (*describe_stream)(store__nats *nats, store__stream *stream, orr_error *error);
    bool (*add_stream)(store__nats *nats, const store__stream *stream, orr_error *error);
    bool (*find_traits)(store__nats *nats, const char *stream, store__traits *traits,
                        orr_error *error);

    // The message at `sequence`, or for 0 the subject's last. If there is none, that is no failure.
    bool (*get)(store__nats *nats, store__place place, uint64_t sequence, store__reader *reader,
                void *context, orr_error *error);

    // From `sequence` on, until the reader has had enough.
    bool (*read)(store__nats *nats, store__place place, uint64_t sequence, store__reader *reader,
                 void *context, orr_error *error);

    // Each subject that matches, and has a message.
    bool (*list)(store__nats *nats, store__place place, store__reader *reader, void *context,
                 orr_error *error);

    // Removes those before `sequence`, or for 0 all. If that is long work it does a part, the
    // oldest, and sets `has_more`. A subject with only one message never has more.
    bool (*purge)(store__nats *nats, store__place place, uint64_t sequence, bool *has_more,
                  orr_error *error);
};

store__nats *store__connect(const char *urls, const orr_cluster_desc *desc, orr_error *error);

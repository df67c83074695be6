// The state behind <sim/surroundings.h>, <sim/outbox.h> and <orrery/post.h>. The components that
// they use are defined on first use, so a world that uses none is as it would be without them.
#pragma once

#include <sim/outbox.h>
#include <sim/payload.h>
#include <support/map.h>

#include <stdatomic.h>
#include <string.h>

// Cuts a name that is too long.
static inline void sim__copy_name(char name[ORR_MAX_WORLD_NAME_BYTES + 1], orr_string text) {
    size_t size = ORR_MIN(text.size, ORR_MAX_WORLD_NAME_BYTES);
    memcpy(name, size ? text.text : "", size);
    name[size] = '\0';
}

typedef struct {
    char name[ORR_MAX_WORLD_NAME_BYTES + 1]; // empty until one is offered
    uint64_t incarnation;
    bool has_host;
    bool is_isolated;

    // The time was `now` at `now_tick`, and follows the ticks until the next offer.
    int64_t now;
    uint64_t now_tick;
    bool awaits_tick; // `now` is that of the next tick

    atomic_uint read; // a bit for each member that was read, which a parallel system may set
    bool ever_read_now;
} sim__surroundings;

uint64_t sim__incarnation(orr_sim *sim);
void sim__start_clock(orr_sim *sim); // as a tick begins

// What `sim` has been offered itself goes before what it inherits.
void sim__inherit_surroundings(orr_sim *sim, const orr_sim *source);

// An entry is an internal entity.
typedef struct {
    uint64_t number;
    orr_entity entity;
    uint64_t to_hash;
    uint32_t size_bytes;
    orr_entry_kind kind;
} sim__waiting;

typedef ORR_ARRAY_OF(sim__waiting) sim__waiting_list;

typedef struct {
    orr_entry_handler handlers[ORR_ENTRY_KIND_END];
    bool is_used; // false only if the world has no outbox

    // These indexes are rebuilt from the world after a load. `waiting` is in order of number, and
    // may end with entries that were rolled back.
    sim__waiting_list waiting;
    uint64_t size_bytes;
    bool has_broadcasts;
    orr_map senders; // the hash of a name and an incarnation -> entity
} sim__outbox;

// Gives the world an outbox if it has none, and with that its incarnation.
bool sim__open_outbox(orr_sim *sim);

// Whether the outbox is that of the world that this one was copied from.
bool sim__is_fork(const orr_sim *sim);

// If it is, empties it and makes it this world's own.
void sim__drop_inherited(orr_sim *sim);

// As a tick begins, does that, and drops the last tick's broadcasts, or empties the outbox of a
// world that is alone.
void sim__tidy_outbox(orr_sim *sim);

// Call it after a load. It fails the sim if it returns false.
bool sim__index_outbox(orr_sim *sim);
void sim__free_outbox(sim__outbox *outbox);

// The reason that a refusal gives.
orr_error sim__refusal_in(const orr_receipt *receipt);

// The handler of a kind, or an empty one if the game may not be called now.
orr_entry_handler sim__handler_of(const orr_sim *sim, orr_entry_kind kind);

// The worlds that this one has taken entries from.
bool sim__index_senders(orr_sim *sim);
void sim__forget_senders(orr_sim *sim);
uint64_t sim__last_taken(const orr_sim *sim, const orr_entry *entry); // 0 if none
bool sim__note_taken(orr_sim *sim, const orr_entry *entry);

typedef struct {
    orr_signal signal;
    orr_bounce_fn run;
    void *context;
} sim__bounce_handler;

typedef struct {
    ORR_ARRAY_OF(sim__bounce_handler) bounce_handlers;
    const char *sender;        // of the post whose receivers are running
    const void *arriving_args; // of the signal that is arriving from outside
    orr_error refusal;         // set if those break the signal's limits
} sim__posts;

void sim__define_posts(orr_sim *sim);
void sim__define_calls(orr_sim *sim);

// NULL if it is no signal.
const orr_type *sim__signal_type(const orr_sim *sim, orr_signal signal, orr_error *error);

// Returns a string, a number or a bool as `--set` would be given it, and NULL text for any other.
orr_string sim__spell(orr_arena *arena, const orr_datum *value);

// Packs a map of parameters as an entry's `create`.
bool sim__pack_params(orr_arena *arena, const orr_datum *params, orr_bytes *packed,
                      orr_error *error);

// Emits a signal whose arguments are given as orr_value_to_datum gives them. False, with nothing
// changed, if the game has no such signal or the arguments do not fit it.
bool sim__emit_named(orr_sim *sim, orr_string signal, const orr_datum *args, orr_entity about,
                     orr_error *error);

// The entries that a world has yet to get a receipt for.
#include "state.h"

#include <support/text.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define OUTBOX "orrery.Outbox"
#define ENTRY "orrery.Entry"

// Numbers keep up with the clock, so that a world that is restored from a backup reuses none.
enum {
    NUMBERS_PER_SECOND = 1000000
};

typedef struct {
    orr_string name;
    uint64_t incarnation;
    uint64_t last_number;
} stored_outbox;

typedef struct {
    uint64_t number;
    uint32_t kind;
    orr_string to;
    orr_bytes payload;
    orr_bytes create;
} stored_entry;

static bool define(orr_sim *sim) {
    return sim__define(
               sim, OUTBOX,
               ORR_FIELDS({"name", "string"}, {"incarnation", "u64"}, {"last_number", "u64"}),
               sizeof(stored_outbox)) &&
           sim__define(sim, ENTRY,
                       ORR_FIELDS({"number", "u64"}, {"kind", "u32"}, {"to", "string"},
                                  {"payload", "bytes"}, {"create", "bytes"}),
                       sizeof(stored_entry));
}

// A rollback may take a definition back, so the components are found by name each time.
static const stored_outbox *find_outbox(const orr_sim *sim) {
    orr_component component = sim->outbox.is_used ? orr_find_component(sim->world, OUTBOX) : 0;
    return component ? orr_singleton(sim->world, component) : NULL;
}

static const stored_entry *find_stored(const orr_sim *sim, const sim__waiting *waiting) {
    return orr_get(sim->world, waiting->entity, orr_find_component(sim->world, ENTRY));
}

static stored_outbox *edit_outbox(orr_sim *sim) {
    if (!orr_find_component(sim->world, OUTBOX) && !define(sim)) {
        return NULL;
    }
    sim->outbox.is_used = true;
    orr_component component = orr_find_component(sim->world, OUTBOX);
    if (!find_outbox(sim)) {
        stored_outbox fresh = {orr_text(orr_sim_name(sim)), sim__incarnation(sim)};
        orr_ensure(sim->world, ORR_WORLD_ENTITY, component, &fresh);
    }
    return orr_edit(sim->world, ORR_WORLD_ENTITY, component);
}

bool sim__open_outbox(orr_sim *sim) {
    return find_outbox(sim) || edit_outbox(sim);
}

bool sim__is_fork(const orr_sim *sim) {
    const stored_outbox *stored = find_outbox(sim);
    const char *name = sim->surroundings.name;
    return stored && name[0] && !orr_string_is(stored->name, name);
}

void orr_handle_entries(orr_sim *sim, orr_entry_kind kind, orr_entry_handler handler) {
    sim->outbox.handlers[kind] = handler;
}

orr_entry_handler sim__handler_of(const orr_sim *sim, orr_entry_kind kind) {
    bool is_closed = sim->handlers.muted || orr_is_finished(sim);
    return is_closed && kind != ORR_ENTRY_ACCOUNT ? (orr_entry_handler){0}
                                                  : sim->outbox.handlers[kind];
}

// The index

static bool push_waiting(sim__outbox *outbox, orr_entity entity, const stored_entry *entry) {
    sim__waiting waiting = {entry->number, entity, sim__hash(0, entry->to),
                            entry->payload.size + entry->create.size, entry->kind};
    if (!ORR_PUSH(NULL, &outbox->waiting, waiting)) {
        return false;
    }
    outbox->size_bytes += waiting.size_bytes;
    outbox->has_broadcasts |= entry->kind == ORR_ENTRY_BROADCAST;
    return true;
}

// Leaves out the entries above `last_number`, which were rolled back.
static orr_outbox_totals count_up_to(const sim__outbox *outbox, uint64_t last_number) {
    orr_outbox_totals totals = {last_number, (uint32_t)outbox->waiting.count, outbox->size_bytes};
    while (totals.count > 0 && outbox->waiting.items[totals.count - 1].number > last_number) {
        totals.size_bytes -= outbox->waiting.items[--totals.count].size_bytes;
    }
    return totals;
}

static void trim(sim__outbox *outbox, uint64_t last_number) {
    orr_outbox_totals totals = count_up_to(outbox, last_number);
    outbox->waiting.count = totals.count;
    outbox->size_bytes = totals.size_bytes;
}

orr_outbox_totals orr_count_outbox(const orr_sim *sim) {
    const stored_outbox *stored = find_outbox(sim);
    if (!stored || sim__is_fork(sim)) {
        return (orr_outbox_totals){0};
    }
    orr_outbox_totals totals = sim->surroundings.is_isolated
                                   ? (orr_outbox_totals){stored->last_number}
                                   : count_up_to(&sim->outbox, stored->last_number);
    totals.incarnation = stored->incarnation;
    totals.sender_count = (uint32_t)sim->outbox.senders.count;
    return totals;
}

// Returns the place of the first entry whose number is `number` or above.
static size_t place_of(const sim__outbox *outbox, uint64_t number) {
    size_t low = 0;
    for (size_t high = outbox->waiting.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (outbox->waiting.items[middle].number < number) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static int compare_waiting(const void *a, const void *b) {
    const sim__waiting *first = a;
    const sim__waiting *second = b;
    return (first->number > second->number) - (first->number < second->number);
}

static bool is_sound(const stored_entry *entry, const stored_outbox *outbox) {
    return outbox && entry->number > 0 && entry->number <= outbox->last_number && entry->kind > 0 &&
           entry->kind < ORR_ENTRY_KIND_END && entry->to.size <= ORR_MAX_WORLD_NAME_BYTES;
}

bool sim__index_outbox(orr_sim *sim) {
    sim__outbox *outbox = &sim->outbox;
    sim__free_outbox(outbox);
    outbox->is_used = orr_find_component(sim->world, OUTBOX) != 0;
    if (!outbox->is_used) {
        return sim__index_senders(sim);
    }
    if (!define(sim)) { // An image may describe the components in any way.
        return false;
    }
    orr_entities entities = orr_select(sim->world, "orrery.Internal, const " ENTRY);
    for (uint32_t i = 0; i < entities.count; i++) {
        const stored_entry *entry = find_stored(sim, &(sim__waiting){.entity = entities.ids[i]});
        if (!is_sound(entry, find_outbox(sim))) {
            return !sim__fail(sim, ORR_DAMAGED, "entry %" PRIu64 " of the outbox is damaged",
                              entry->number);
        }
        if (!sim__check_memory(sim, push_waiting(outbox, entities.ids[i], entry))) {
            return false;
        }
    }
    if (entities.count > 1) {
        qsort(outbox->waiting.items, entities.count, sizeof(sim__waiting), compare_waiting);
    }
    return sim__index_senders(sim);
}

void sim__free_outbox(sim__outbox *outbox) {
    ORR_FREE_ARRAY(NULL, &outbox->waiting);
    orr_map_free(NULL, &outbox->senders);
    outbox->size_bytes = 0;
}

// Appending

int64_t orr_entry_time(const orr_entry *entry) {
    return (int64_t)(entry->number / NUMBERS_PER_SECOND);
}

static bool check_room(const sim__outbox *outbox, const orr_entry *entry, orr_error *error) {
    uint64_t size = (uint64_t)entry->payload.size + entry->create.size;
    if (entry->kind != ORR_ENTRY_BOUNCE && size > ORR_MAX_ENTRY_BYTES) {
        return ORR_FAIL(error, ORR_TOO_LARGE,
                        "what is sent to \"%s\" takes %" PRIu64 " bytes, and may take %d",
                        entry->to, size, ORR_MAX_ENTRY_BYTES);
    }
    bool fits = outbox->waiting.count < ORR_MAX_OUTBOX_ENTRIES &&
                outbox->size_bytes + size <= ORR_MAX_OUTBOX_BYTES;
    return fits || entry->kind == ORR_ENTRY_BOUNCE || entry->kind == ORR_ENTRY_ACCOUNT ||
           ORR_FAIL(error, ORR_FULL,
                    "the outbox is full: %zu posts and calls of %" PRIu64
                    " bytes wait in it, and it holds %d of %d bytes",
                    outbox->waiting.count, outbox->size_bytes, ORR_MAX_OUTBOX_ENTRIES,
                    ORR_MAX_OUTBOX_BYTES);
}

orr_status orr_append_entry(orr_sim *sim, const orr_entry *entry) {
    if (orr_refuse_if_lent(sim->world)) {
        return ORR_MISUSE;
    }
    stored_outbox *outbox = edit_outbox(sim);
    if (!outbox) {
        return orr_last_error(sim->world)->code;
    }
    trim(&sim->outbox, outbox->last_number);
    orr_error error;
    if (!check_room(&sim->outbox, entry, &error)) {
        return sim__fail(sim, error.code, "%s", error.message);
    }
    uint64_t least_number = (uint64_t)orr_now(sim) * NUMBERS_PER_SECOND;
    stored_entry stored = {ORR_MAX(outbox->last_number + 1, least_number), entry->kind,
                           orr_text(entry->to), entry->payload, entry->create};
    if (!sim__check_memory(
            sim, ORR_RESERVE(NULL, &sim->outbox.waiting, sim->outbox.waiting.count + 1))) {
        return ORR_NO_MEMORY;
    }
    outbox->last_number = stored.number;
    orr_entity entity = orr_spawn_internal(sim->world);
    if (!entity || orr_set(sim->world, entity, orr_find_component(sim->world, ENTRY), &stored)) {
        return orr_last_error(sim->world)->code;
    }
    push_waiting(&sim->outbox, entity, &stored);
    return ORR_OK;
}

// Reading

static bool read_waiting(const orr_sim *sim, const sim__waiting *waiting, orr_entry *entry) {
    const stored_outbox *outbox = find_outbox(sim);
    const stored_entry *stored = find_stored(sim, waiting);
    if (!stored) {
        return false;
    }
    *entry = (orr_entry){.kind = stored->kind,
                         .payload = stored->payload,
                         .create = stored->create,
                         .incarnation = outbox->incarnation,
                         .number = stored->number};
    sim__copy_name(entry->to, stored->to);
    sim__copy_name(entry->from, outbox->name);
    return true;
}

void orr_visit_entries(orr_sim *sim, uint64_t after,
                       bool (*visit)(const orr_entry *entry, void *context), void *context) {
    size_t count = orr_count_outbox(sim).count;
    for (size_t place = place_of(&sim->outbox, after + 1); place < count; place++) {
        orr_entry entry;
        if (read_waiting(sim, &sim->outbox.waiting.items[place], &entry) &&
            !visit(&entry, context)) {
            return;
        }
    }
}

bool orr_find_waiting_entry(orr_sim *sim, uint64_t number, orr_entry *entry) {
    size_t place = place_of(&sim->outbox, number);
    return place < orr_count_outbox(sim).count &&
           sim->outbox.waiting.items[place].number == number &&
           read_waiting(sim, &sim->outbox.waiting.items[place], entry);
}

// Settling

orr_error sim__refusal_in(const orr_receipt *receipt) {
    orr_error reason;
    orr_set_error(&reason, ORR_REJECTED, "%.*s", (int)receipt->detail.size,
                  receipt->detail.size ? (const char *)receipt->detail.data : "");
    return reason;
}

// Returns whether `entry` is to be removed. `last` is the entry that a receipt is for.
typedef bool selector(const orr_sim *sim, const sim__waiting *entry, const sim__waiting *last);

// Looks at the entries from `first` up to but not including `end`.
static void remove_entries(orr_sim *sim, size_t first, size_t end, selector *goes) {
    sim__outbox *outbox = &sim->outbox;
    sim__waiting *waiting = outbox->waiting.items;
    size_t kept = first;
    for (size_t i = first; i < end; i++) {
        if (goes(sim, &waiting[i], &waiting[end - 1])) {
            orr_destroy(sim->world, waiting[i].entity);
            outbox->size_bytes -= waiting[i].size_bytes;
        } else {
            waiting[kept++] = waiting[i];
        }
    }
    if (kept < end) {
        memmove(waiting + kept, waiting + end, (outbox->waiting.count - end) * sizeof *waiting);
        outbox->waiting.count -= end - kept;
    }
    orr_sync(sim->world);
}

static bool is_for_a_world(orr_entry_kind kind) {
    return kind != ORR_ENTRY_CALL && kind != ORR_ENTRY_BROADCAST;
}

// A player may choose a world's name, so equal hashes are not enough.
static bool is_settled_with(const orr_sim *sim, const sim__waiting *entry,
                            const sim__waiting *last) {
    if (entry == last) {
        return true;
    }
    if (entry->to_hash != last->to_hash || !is_for_a_world(entry->kind)) {
        return false;
    }
    const stored_entry *stored = find_stored(sim, entry);
    return !stored || orr_string_is(stored->to, find_stored(sim, last)->to.text);
}

static bool is_broadcast(const orr_sim *sim, const sim__waiting *entry, const sim__waiting *last) {
    (void)sim, (void)last;
    return entry->kind == ORR_ENTRY_BROADCAST;
}

// Gives the entry a payload of its own, since the world's goes with the entry's entity.
static bool copy_payload(orr_sim *sim, orr_entry *entry, sim__bytes *copy) {
    copy->count = 0;
    bool copied = sim__append(copy, entry->payload.data, entry->payload.size);
    entry->payload = sim__as_bytes(copy);
    entry->create = (orr_bytes){0};
    return sim__check_memory(sim, copied);
}

static void tell_sender(orr_sim *sim, const orr_entry *entry, const orr_receipt *receipt) {
    orr_entry_handler handler = sim__handler_of(sim, entry->kind);
    if (handler.settle) {
        handler.settle(sim, entry, receipt);
        orr_sync(sim->world);
    }
}

static bool find_awaiting(orr_sim *sim, const orr_receipt *receipt, orr_entry *entry) {
    if (!orr_find_waiting_entry(sim, receipt->number, entry) ||
        entry->incarnation != receipt->incarnation) {
        return false;
    }
    if (receipt->kind == ORR_RECEIPT_TAKEN) {
        return is_for_a_world(entry->kind) && entry->to[0];
    }
    return receipt->kind == ORR_RECEIPT_REFUSED || entry->kind == ORR_ENTRY_CALL;
}

bool orr_awaits_receipt(orr_sim *sim, const orr_receipt *receipt) {
    return find_awaiting(sim, receipt, &(orr_entry){0});
}

bool orr_take_receipt(orr_sim *sim, const orr_receipt *receipt, orr_error *error) {
    orr_entry entry;
    if (!find_awaiting(sim, receipt, &entry)) {
        return ORR_FAIL(error, ORR_EXPIRED, "entry %" PRIu64 " does not wait for this receipt",
                        receipt->number);
    }
    sim__bytes payload = {0};
    bool is_told = receipt->kind != ORR_RECEIPT_TAKEN && copy_payload(sim, &entry, &payload);
    size_t place = place_of(&sim->outbox, entry.number);
    remove_entries(sim, receipt->kind == ORR_RECEIPT_TAKEN ? 0 : place, place + 1, is_settled_with);
    if (is_told) {
        tell_sender(sim, &entry, receipt);
    }
    ORR_FREE_ARRAY(NULL, &payload);
    return true;
}

// Emptying an outbox that nothing will carry

static void refuse(orr_sim *sim, const orr_entry *entry, const char *reason) {
    orr_bytes detail = {(const uint8_t *)reason, (uint32_t)strlen(reason)};
    tell_sender(sim, entry,
                &(orr_receipt){ORR_RECEIPT_REFUSED, entry->incarnation, entry->number, detail});
}

// The original still sends what waits. But the game counts on an answer to each call.
static void dispose_in_fork(orr_sim *sim, const orr_entry *entry) {
    if (entry->kind == ORR_ENTRY_CALL) {
        refuse(sim, entry, "the world that made this call was copied");
    }
}

static void dispose_alone(orr_sim *sim, const orr_entry *entry) {
    bool is_own = entry->kind == ORR_ENTRY_BROADCAST ||
                  (entry->kind == ORR_ENTRY_POST && strcmp(entry->to, orr_sim_name(sim)) == 0);
    orr_entry_handler handler = sim__handler_of(sim, entry->kind);
    orr_error reason;
    if (entry->kind == ORR_ENTRY_CALL) {
        refuse(sim, entry, "this world runs alone, and reaches no service");
    } else if (is_own && handler.take && !handler.take(sim, entry, &reason)) {
        refuse(sim, entry, reason.message);
    }
    orr_sync(sim->world);
}

// What `dispose` appends stays.
static void empty(orr_sim *sim, void (*dispose)(orr_sim *sim, const orr_entry *entry)) {
    sim__waiting_list former = sim->outbox.waiting;
    sim->outbox.waiting = (sim__waiting_list){0};
    sim->outbox.size_bytes = 0;
    sim__bytes payload = {0};
    for (size_t i = 0; i < former.count; i++) {
        orr_entry entry;
        bool is_read =
            read_waiting(sim, &former.items[i], &entry) && copy_payload(sim, &entry, &payload);
        orr_destroy(sim->world, former.items[i].entity);
        if (is_read) {
            dispose(sim, &entry);
        }
    }
    orr_sync(sim->world);
    ORR_FREE_ARRAY(NULL, &payload);
    ORR_FREE_ARRAY(NULL, &former);
}

void sim__drop_inherited(orr_sim *sim) {
    if (!sim__is_fork(sim)) {
        return;
    }
    stored_outbox own = {orr_text(orr_sim_name(sim)), sim__incarnation(sim),
                         find_outbox(sim)->last_number};
    trim(&sim->outbox, own.last_number);
    orr_set_singleton(sim->world, orr_find_component(sim->world, OUTBOX), &own);
    sim__forget_senders(sim);
    orr_sync(sim->world);
    empty(sim, dispose_in_fork);
}

void sim__tidy_outbox(orr_sim *sim) {
    sim__outbox *outbox = &sim->outbox;
    if (!outbox->is_used) {
        return;
    }
    sim__drop_inherited(sim);
    const stored_outbox *stored = find_outbox(sim);
    trim(outbox, stored ? stored->last_number : 0);
    if (outbox->waiting.count > 0 && orr_is_alone(sim)) {
        empty(sim, dispose_alone);
    } else if (outbox->has_broadcasts) {
        outbox->has_broadcasts = false;
        remove_entries(sim, 0, outbox->waiting.count, is_broadcast);
    }
}

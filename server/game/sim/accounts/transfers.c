// A transfer is a redirect, and a message that makes its world and tells it whom to expect. The
// host holds the redirect back until that message has arrived.
#include "state.h"

#include <sim/payload.h>
#include <support/values.h>

#include <math.h>

#define ARRIVAL "orrery.Arrival"
#define ARRIVALS "orrery.Internal, const " ARRIVAL

typedef struct {
    uint8_t identity[ORR_IDENTITY_BYTES];
    uint64_t last_tick;
    orr_string from;
    orr_bytes args;
} arrival;

// Leaving

static bool pack_args(orr_sim *sim, orr_arena *arena, const void *args, orr_bytes *packed,
                      orr_error *error) {
    const orr_type *type = sim->handlers.join_type;
    if (!orr_check_value(type, args, ORR_ALL_FIELDS, error) ||
        !orr_check_limits(type, sim->handlers.callbacks.join_limits, args, error)) {
        return false;
    }
    orr_datum fields = orr_value_to_datum(arena, type, args);
    *packed = orr_pack_payload(arena, &fields);
    return (!arena->failed || ORR_FAIL_MEMORY(error)) &&
           (packed->size <= ORR_MAX_TRANSFER_BYTES ||
            ORR_FAIL(error, ORR_TOO_LARGE, "its arguments take %u bytes, and may take %d",
                     packed->size, ORR_MAX_TRANSFER_BYTES));
}

static bool describe(orr_sim *sim, orr_arena *arena, orr_entity player,
                     const orr_transfer_desc *transfer, sim__account_message *message,
                     orr_error *error) {
    if (!sim__can_leave(sim, player)) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "it is not a player who is present");
    }
    if (!orr_check_world_name(orr_text(transfer->world ? transfer->world : ""), ORR_BAD_ARGS,
                              error) ||
        !sim__check_outbox_room(sim, error)) {
        return false;
    }
    const uint8_t *identity = sim__identity_of(sim, player);
    if (transfer->args && !identity) {
        return ORR_FAIL(error, ORR_BAD_ARGS,
                        "arguments need a player with an identity, and this one gave neither "
                        "`guest` nor a token");
    }
    static const uint8_t nobody[ORR_IDENTITY_BYTES];
    *message = (sim__account_message){orr_text("expect"),
                                      .identity = {identity ? identity : nobody, sizeof nobody}};
    return !transfer->args || pack_args(sim, arena, transfer->args, &message->image, error);
}

orr_status orr_transfer(orr_sim *sim, orr_entity player, const orr_transfer_desc *transfer) {
    if (orr_refuse_if_lent(sim->world)) {
        return ORR_MISUSE;
    }
    orr_arena arena = {0};
    sim__account_message message;
    orr_bytes create;
    orr_error error;
    orr_status status;
    const orr_datum *params = transfer->create ? transfer->create : &(orr_datum){ORR_DATUM_MAP};
    if (describe(sim, &arena, player, transfer, &message, &error) &&
        sim__pack_params(&arena, params, &create, &error)) {
        status = sim__send_account_message(sim, transfer->world, message, create);
    } else {
        status = sim__fail(sim, error.code, "cannot transfer: %s", error.message);
    }
    orr_free_arena(&arena);
    return status == ORR_OK ? orr_redirect(sim, player, (orr_destination){.world = transfer->world})
                            : status;
}

void orr_watch_transfers(orr_sim *sim, orr_transfer_watcher watcher) {
    sim->accounts.transfer_watcher = watcher;
}

// Arriving

static bool define_arrivals(orr_sim *sim) {
    sim->accounts.arrivals.component =
        sim__define(sim, ARRIVAL,
                    ORR_FIELDS({"identity", "u8[32]"}, {"last_tick", "u64"}, {"from", "string"},
                               {"args", "bytes"}),
                    sizeof(arrival));
    return sim->accounts.arrivals.component != 0;
}

static const arrival *arrival_on(const orr_sim *sim, orr_entity entity) {
    return orr_get(sim->world, entity, sim->accounts.arrivals.component);
}

static bool index_arrival(orr_sim *sim, orr_entity entity) {
    const arrival *expected = arrival_on(sim, entity);
    uint64_t *next = &sim->accounts.next_expiry_tick;
    *next = *next ? ORR_MIN(*next, expected->last_tick) : ORR_MAX(expected->last_tick, 1);
    return sim__check_memory(
        sim, sim__index_identity(&sim->accounts.arrivals, expected->identity, entity));
}

static void drop_arrival(orr_sim *sim, orr_entity entity) {
    sim__unindex_identity(&sim->accounts.arrivals, arrival_on(sim, entity)->identity);
    orr_destroy(sim->world, entity);
}

bool sim__index_arrivals(orr_sim *sim) {
    orr_map_clear(&sim->accounts.arrivals.entities);
    sim->accounts.arrivals.component = 0;
    sim->accounts.next_expiry_tick = 0;
    if (!orr_find_component(sim->world, ARRIVAL)) {
        return true;
    }
    bool indexed = define_arrivals(sim);
    orr_entities all = indexed ? orr_select(sim->world, ARRIVALS) : (orr_entities){0};
    for (uint32_t i = 0; indexed && i < all.count; i++) {
        indexed = index_arrival(sim, all.ids[i]);
    }
    return indexed;
}

// The component is defined in a transaction, so that a reload does not take it for the old game's.
void sim__take_arrival(orr_sim *sim, const char *from, const sim__account_message *message) {
    orr_entity earlier = sim__key_holder(&sim->accounts.arrivals, message->identity.data);
    if (earlier) {
        drop_arrival(sim, earlier);
    }
    orr_error error;
    if (message->image.size == 0 || !orr_begin_edit(sim, &error)) {
        return;
    }
    uint64_t ticks = (uint64_t)ceil(ORR_TRANSFER_SECONDS * orr_rate(sim->world));
    arrival expected = {.last_tick = orr_current_tick(sim->world) + ticks,
                        .from = orr_text(from),
                        .args = message->image};
    memcpy(expected.identity, message->identity.data, ORR_IDENTITY_BYTES);
    orr_entity entity = define_arrivals(sim) ? orr_spawn_internal(sim->world) : 0;
    if (entity) {
        orr_set(sim->world, entity, sim->accounts.arrivals.component, &expected);
    }
    if (orr_end_edit(sim, sim__stop_catching(sim, &error), &error)) {
        index_arrival(sim, entity);
    }
}

void sim__expire_arrivals(orr_sim *sim) {
    uint64_t tick = orr_current_tick(sim->world);
    if (sim->accounts.next_expiry_tick == 0 || tick < sim->accounts.next_expiry_tick) {
        return;
    }
    sim->accounts.next_expiry_tick = 0;
    orr_entities all = orr_select(sim->world, ARRIVALS);
    for (uint32_t i = 0; i < all.count; i++) {
        if (arrival_on(sim, all.ids[i])->last_tick <= tick) {
            drop_arrival(sim, all.ids[i]);
        } else {
            index_arrival(sim, all.ids[i]);
        }
    }
    orr_sync(sim->world);
}

bool orr_is_expected(const orr_sim *sim, const uint8_t *identity) {
    return sim__find_identity(sim->world, &sim->accounts.arrivals, identity) != 0;
}

// The join's transaction starts with a sync, so what it is given is copied out of the world.
bool sim__join_as_expected(orr_sim *sim, uint32_t client, const orr_credentials *credentials,
                           const void *args, sim__join_fn join, orr_error *error) {
    orr_entity entity =
        sim__find_identity(sim->world, &sim->accounts.arrivals, credentials->identity);
    if (!entity) {
        return join(sim, client, credentials, args, error);
    }
    const arrival *expected = arrival_on(sim, entity);
    orr_arena arena = {0};
    const char *packed = orr_arena_text(
        &arena, (orr_string){(const char *)expected->args.data, expected->args.size});
    const orr_datum *fields = orr_unpack_payload(
        &arena, (orr_bytes){(const uint8_t *)packed, packed ? expected->args.size : 0});
    sim->accounts.transferred_from = orr_arena_text(&arena, expected->from);
    args = orr_datum_to_value(&arena, sim->handlers.join_type, fields, error);
    bool joined = (!arena.failed || ORR_FAIL_MEMORY(error)) && args &&
                  join(sim, client, credentials, args, error);
    sim->accounts.transferred_from = NULL;
    orr_free_arena(&arena);
    if (joined) {
        drop_arrival(sim, entity);
        orr_sync(sim->world);
    }
    return joined;
}

const char *orr_transferred_from(const orr_sim *sim, uint32_t client) {
    bool is_joining = sim->players.joining && sim->players.joining == orr_player_of(sim, client);
    return is_joining ? sim->accounts.transferred_from : NULL;
}

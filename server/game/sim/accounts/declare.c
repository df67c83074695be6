// Declaring a game's account, what it can ask of a keeper, and who takes each message.
#include "state.h"

#include <sim/payload.h>
#include <sim/players.h>
#include <support/text.h>
#include <support/values.h>

// Returns why the component cannot follow a player, or NULL if it can.
static const char *find_obstacle(const orr_sim *sim, orr_component component) {
    const orr_component_info *info = orr_describe(sim->world, component);
    const orr_component_desc *options = &info->options;
    if (info->internal || component <= ORR_CHILD_OF || component == sim->input.component ||
        component == orr_client_data_component(sim)) {
        return "it is the engine's own";
    }
    if (info->signal) {
        return "it is a signal";
    }
    if (options->relation || info->type->form->holds & ORR_KIND_ENTITY) {
        return "it refers to entities, which mean nothing in another world";
    }
    if (options->transient || options->one_frame || options->counted) {
        return "it is transient, one-frame or counted";
    }
    bool is_opaque = info->type->field_count == 0 && info->type->size > 0;
    return is_opaque || options->callbacks.retain ? "its value is more than its fields" : NULL;
}

static bool is_listed(const orr_sim *sim, orr_component component) {
    for (size_t i = 0; i < sim->accounts.components.count; i++) {
        if (sim->accounts.components.items[i] == component) {
            return true;
        }
    }
    return false;
}

static void add_component(orr_sim *sim, orr_component component) {
    const orr_component_info *info = orr_describe(sim->world, component);
    const char *obstacle = info ? find_obstacle(sim, component) : NULL;
    if (!info) {
        sim__fail(sim, ORR_BAD_ARGS, "an account cannot have component %u: there is none",
                  component);
    } else if (obstacle) {
        sim__fail(sim, ORR_BAD_ARGS, "an account cannot have \"%s\": %s", info->type->name,
                  obstacle);
    } else if (sim->accounts.components.count == ORR_MAX_ACCOUNT_COMPONENTS) {
        sim__fail(sim, ORR_TOO_LARGE, "an account has at most %d components",
                  ORR_MAX_ACCOUNT_COMPONENTS);
    } else if (!is_listed(sim, component)) {
        sim__check_memory(sim, ORR_PUSH(NULL, &sim->accounts.components, component));
    }
}

void orr_define_account(orr_sim *sim, const orr_component *components) {
    if (!sim__is_declaring(sim, "an account")) {
        return;
    }
    if (!components || !components[0]) {
        sim__fail(sim, ORR_BAD_ARGS, "an account needs at least one component");
        return;
    }
    for (; *components; components++) {
        add_component(sim, *components);
    }
    if (!sim->accounts.kept) {
        sim__define_keeper(sim);
        sim__define_loans(sim);
    }
}

orr_list orr_account_components(const orr_sim *sim) {
    return (orr_list){sim->accounts.components.items, (uint32_t)sim->accounts.components.count};
}

// Asking a keeper

static bool check_name(orr_string name, orr_error *error) {
    return (name.size > 0 && name.size <= ORR_MAX_ACCOUNT_NAME_BYTES &&
            orr_utf8_prefix(name.text, name.size) == name.size) ||
           ORR_FAIL(error, ORR_BAD_ARGS, "an account's name has 1 to %d bytes of UTF-8",
                    ORR_MAX_ACCOUNT_NAME_BYTES);
}

static orr_status ask_keeper(orr_sim *sim, const char *account, sim__account_message message) {
    if (orr_refuse_if_lent(sim->world)) {
        return ORR_MISUSE;
    }
    orr_error error = {ORR_MISUSE, "the game declares none"};
    message.account = orr_text(account ? account : "");
    if (!orr_has_accounts(sim) || !check_name(message.account, &error) ||
        !sim__check_outbox_room(sim, &error)) {
        return sim__fail(sim, error.code, "cannot %s an account: %s", message.verb.text,
                         error.message);
    }
    return sim__tell_keeper(sim, message);
}

orr_status orr_ban(orr_sim *sim, const orr_ban_desc *ban) {
    if (ban->seconds < 0 || ban->seconds > UINT32_MAX) {
        return sim__fail(sim, ORR_BAD_ARGS, "a ban lasts 1 to %u seconds, or else for ever",
                         UINT32_MAX);
    }
    orr_error printable;
    orr_set_error(&printable, ORR_REJECTED, "%s", ban->reason ? ban->reason : "");
    sim__account_message message = {orr_text("ban"), .reason = orr_text(printable.message),
                                    .until = ban->seconds ? orr_now(sim) + ban->seconds : 0};
    return ask_keeper(sim, ban->account, message);
}

orr_status orr_unban(orr_sim *sim, const char *account) {
    return ask_keeper(sim, account, (sim__account_message){orr_text("unban")});
}

orr_status orr_erase_account(orr_sim *sim, const char *account) {
    return ask_keeper(sim, account, (sim__account_message){orr_text("erase")});
}

// Taking messages

typedef struct {
    const char *verb;
    sim__account_handler *in_keeper;
    sim__account_handler *in_world;
    bool has_identity;
} message_kind;

static const message_kind kinds[] = {
    {"want", .in_keeper = sim__take_want, .has_identity = true},
    {"part", sim__take_returned_part, sim__take_granted_part, .has_identity = true},
    {"return", .in_keeper = sim__take_return},
    {"ban", .in_keeper = sim__take_ban},
    {"unban", .in_keeper = sim__take_unban},
    {"erase", .in_keeper = sim__take_erase},
    {"grant", .in_world = sim__take_grant, .has_identity = true},
    {"refuse", .in_world = sim__take_refusal, .has_identity = true},
    {"recall", .in_world = sim__take_recall, .has_identity = true},
    {"expect", .in_world = sim__take_arrival, .has_identity = true},
};

static sim__account_handler *find_handler(const orr_sim *sim, const sim__account_message *message) {
    for (size_t i = 0; i < ORR_COUNT_OF(kinds); i++) {
        if (orr_string_is(message->verb, kinds[i].verb) &&
            (!kinds[i].has_identity || message->identity.size == ORR_IDENTITY_BYTES)) {
            return orr_is_passive(sim) ? kinds[i].in_keeper : kinds[i].in_world;
        }
    }
    return NULL;
}

static const sim__account_message *read_message(const orr_sim *sim, orr_arena *arena,
                                                const orr_entry *entry, orr_error *error) {
    return orr_datum_to_value(arena, sim->accounts.message_type,
                              orr_unpack_payload(arena, entry->payload), error);
}

static bool take(orr_sim *sim, const orr_entry *entry, orr_error *reason) {
    if (orr_is_passive(sim) && !orr_has_accounts(sim)) {
        return ORR_FAIL(reason, ORR_REJECTED, "the keeper's game declares no account");
    }
    orr_arena arena = {0};
    const sim__account_message *message = read_message(sim, &arena, entry, reason);
    sim__account_handler *handle = message ? find_handler(sim, message) : NULL;
    if (handle) {
        handle(sim, entry->from, message);
    } else if (message) {
        orr_set_error(reason, ORR_BAD_MESSAGE, "the message \"%.*s\" is not understood",
                      ORR_QUOTED(message->verb));
    }
    orr_free_arena(&arena);
    return handle != NULL;
}

static void fail_transfer(orr_sim *sim, const orr_entry *entry, const orr_error *cause) {
    orr_transfer_watcher watcher = sim->accounts.transfer_watcher;
    orr_error error;
    orr_set_error(&error, ORR_UNKNOWN_WORLD, "the transfer to world %s failed: %s", entry->to,
                  cause->message);
    sim__fail(sim, error.code, "%s", error.message);
    if (watcher.tell) {
        watcher.tell(watcher.context, entry->number, &error);
    }
}

static void settle_message(orr_sim *sim, const orr_entry *entry, sim__account_message message,
                           const orr_error *cause) {
    if (orr_string_is(message.verb, "expect")) {
        fail_transfer(sim, entry, cause);
    } else if (orr_string_is(message.verb, "want")) {
        message.code = orr_text(orr_status_name(ORR_SHUTTING_DOWN));
        message.reason = orr_text(cause->message);
        sim__take_refusal(sim, entry->to, &message);
    } else if (orr_string_is(message.verb, "grant") || orr_string_is(message.verb, "recall")) {
        sim__lose_holder(sim, entry->to, &message);
    } else if (!orr_is_passive(sim)) {
        sim__fail(sim, ORR_REJECTED, "the keeper has refused a `%.*s` of the account \"%.*s\": %s",
                  ORR_QUOTED(message.verb), ORR_QUOTED(message.account), cause->message);
    }
}

// An entry of an account is settled here only if it was not delivered.
static void settle(orr_sim *sim, const orr_entry *entry, const orr_receipt *receipt) {
    orr_arena arena = {0};
    orr_error cause;
    const sim__account_message *message = read_message(sim, &arena, entry, &cause);
    if (message) {
        cause = sim__refusal_in(receipt);
        settle_message(sim, entry, *message, &cause);
    }
    orr_free_arena(&arena);
}

void sim__define_accounts(orr_sim *sim, sim__sim_maker maker) {
    sim->accounts.maker = maker;
    sim->accounts.message_type = sim__create_message_type(&(orr_error){0});
    sim__check_memory(sim, sim->accounts.message_type != NULL);
    orr_handle_entries(sim, ORR_ENTRY_ACCOUNT, (orr_entry_handler){take, settle});
}

void sim__free_accounts(sim__accounts *accounts) {
    ORR_FREE_ARRAY(NULL, &accounts->components);
    orr_destroy_type(NULL, accounts->message_type);
    orr_map_free(NULL, &accounts->loans.entities);
    orr_map_free(NULL, &accounts->arrivals.entities);
}

// A loan is an account in a world that is no keeper: one that is asked for, granted or held.
//
// `on_join` must be able to read the account, and a join that fails must leave no trace. So a grant
// puts the components on an entity, and the join then makes that entity the player's.
#include "state.h"

#include <sim/migration.h>
#include <support/storage.h>

#include <stdio.h>

#define LOANS "orrery.Internal, const " ORR_ACCOUNT_MARK

enum {
    GUEST_NAME_BYTES = 16 // of the identity
};

// These numbers are stored.
enum {
    ASKED,
    REFUSED,
    GRANTED,
    HELD,
};

typedef struct {
    uint8_t identity[ORR_IDENTITY_BYTES];
    uint32_t stage;
    uint32_t client;
    uint64_t serial;
    orr_string name; // Empty for a player with no identity, whose components last for its stay.
    orr_string refusal_code;
    orr_string refusal;
    orr_bytes parts;
} loan;

static const loan *loan_on(const orr_sim *sim, orr_entity entity) {
    orr_component component = sim->accounts.loans.component;
    return entity && component ? orr_get(sim->world, entity, component) : NULL;
}

static orr_entity find_loan(const orr_sim *sim, const uint8_t *identity) {
    return sim__find_identity(sim->world, &sim->accounts.loans, identity);
}

static void store(orr_sim *sim, orr_entity entity, const loan *record) {
    orr_set(sim->world, entity, sim->accounts.loans.component, record);
}

static sim__account_message begin_message(const loan *record, const char *verb) {
    return (sim__account_message){orr_text(verb), record->name,
                                  (orr_bytes){record->identity, ORR_IDENTITY_BYTES},
                                  record->serial};
}

// Giving back

static void send_account(orr_sim *sim, orr_entity holder, const loan *record) {
    orr_string lacks[ORR_MAX_ACCOUNT_COMPONENTS];
    sim__account_message message = begin_message(record, "return");
    message.lacks.items = lacks;
    for (size_t i = 0; i < sim->accounts.components.count; i++) {
        orr_component component = sim->accounts.components.items[i];
        if (!orr_has(sim->world, holder, component)) {
            lacks[message.lacks.count++] =
                orr_text(orr_describe(sim->world, component)->type->name);
        }
    }
    sim__bytes image = {0};
    orr_error error;
    if (sim__pack_account(sim, holder, &image, &error)) {
        message.version = orr_world_version(sim);
        message.image = sim__as_bytes(&image);
    } else {
        sim__fail(sim, error.code, "the account \"%s\" goes back to what it was at its login: %s",
                  record->name.text, error.message);
    }
    sim__tell_keeper(sim, message);
    ORR_FREE_ARRAY(NULL, &image);
}

// A loan that is no longer in the index has been ended already.
static void end_loan(orr_sim *sim, orr_entity holder, const loan *record) {
    if (record->name.size == 0 ||
        sim__key_holder(&sim->accounts.loans, record->identity) != holder) {
        return;
    }
    sim__unindex_identity(&sim->accounts.loans, record->identity);
    if (record->stage >= GRANTED) {
        send_account(sim, holder, record);
    }
}

void sim__return_account(orr_sim *sim, orr_entity holder) {
    const loan *record = loan_on(sim, holder);
    if (!record) {
        return;
    }
    end_loan(sim, holder, record);
    if (orr_has(sim->world, holder, sim->players.component)) {
        sim__strip_account(sim, holder);
        orr_remove(sim->world, holder, sim->accounts.loans.component);
        orr_remove(sim->world, holder, ORR_OWNER);
    } else {
        orr_destroy(sim->world, holder);
    }
}

// The account of a player whom the game destroys goes back as it stands.
static void on_loan_removed(const orr_change *change) {
    orr_sim *sim = change->context;
    end_loan(sim, change->entity, loan_on(sim, change->entity));
}

static bool can_end(const loan *record) {
    return record->stage != ASKED && record->name.size > 0;
}

bool orr_has_accounts_to_return(orr_sim *sim) {
    if (orr_count_accounts(sim) == 0) {
        return false;
    }
    size_t scratch = orr_scratch_position(sim->world);
    orr_entities holders = orr_select(sim->world, LOANS);
    bool has_any = false;
    for (uint32_t i = 0; !has_any && i < holders.count; i++) {
        has_any = can_end(loan_on(sim, holders.ids[i]));
    }
    orr_rewind_scratch(sim->world, scratch);
    return has_any;
}

static void return_all(orr_sim *sim, bool even_held) {
    orr_entities holders = orr_select(sim->world, LOANS);
    for (uint32_t i = 0; i < holders.count; i++) {
        const loan *record = loan_on(sim, holders.ids[i]);
        if (can_end(record) && (even_held || record->stage != HELD)) {
            sim__return_account(sim, holders.ids[i]);
        }
    }
    sim->accounts.has_answers = false;
    orr_sync(sim->world);
}

void orr_return_accounts(orr_sim *sim) {
    if (orr_has_accounts(sim)) {
        return_all(sim, true);
    }
}

void sim__return_unused_accounts(orr_sim *sim) {
    if (orr_count_accounts(sim) > 0 && orr_is_finished(sim)) {
        orr_return_accounts(sim);
    } else if (sim->accounts.has_answers) {
        return_all(sim, false);
    }
}

uint32_t orr_count_accounts(const orr_sim *sim) {
    return (uint32_t)sim->accounts.loans.entities.count;
}

void sim__define_loans(orr_sim *sim) {
    sim->accounts.loans.component =
        sim__define(sim, ORR_ACCOUNT_MARK,
                    ORR_FIELDS({"identity", "u8[32]"}, {"stage", "u32"}, {"client", "u32"},
                               {"serial", "u64"}, {"name", "string"}, {"refusal_code", "string"},
                               {"refusal", "string"}, {"parts", "bytes"}),
                    sizeof(loan));
    orr_add_hook(sim->world, &(orr_hook_desc){LOANS, .on_remove = on_loan_removed, .context = sim});
}

// A game that declares no account would never give these back.
bool sim__check_loans(orr_sim *sim) {
    bool has_strays = !orr_has_accounts(sim) && orr_find_component(sim->world, ORR_ACCOUNT_MARK) &&
                      orr_select(sim->world, LOANS).count > 0;
    return !has_strays ||
           !sim__fail(sim, ORR_BAD_ARGS,
                      "the game no longer declares an account, so the players in this world would "
                      "lose what theirs have gained since they joined");
}

bool sim__index_loans(orr_sim *sim) {
    sim__identity_index *loans = &sim->accounts.loans;
    orr_entities holders = loans->component ? orr_select(sim->world, LOANS) : (orr_entities){0};
    orr_map_clear(&loans->entities);
    sim->accounts.has_answers = holders.count > 0;
    bool indexed = true;
    for (uint32_t i = 0; indexed && i < holders.count; i++) {
        const loan *record = loan_on(sim, holders.ids[i]);
        indexed =
            record->name.size == 0 || sim__index_identity(loans, record->identity, holders.ids[i]);
    }
    return sim__check_memory(sim, indexed);
}

// Asking

orr_account_status orr_check_account(const orr_sim *sim, uint32_t client, const uint8_t *identity) {
    if (!orr_has_accounts(sim) || !identity) {
        return ORR_ACCOUNT_READY;
    }
    orr_entity holder = find_loan(sim, identity);
    const loan *record = loan_on(sim, holder);
    if (!record) {
        return ORR_ACCOUNT_UNASKED;
    }
    if (record->stage == ASKED) {
        return ORR_ACCOUNT_AWAITED;
    }
    // One that was granted for another client id may be on the wrong entity, and is asked for anew.
    orr_entity player = orr_player_of(sim, client);
    bool fits = player ? player == holder : !orr_has(sim->world, holder, sim->players.component);
    return record->stage == REFUSED || (record->stage == GRANTED && fits) ? ORR_ACCOUNT_READY
                                                                          : ORR_ACCOUNT_BUSY;
}

static sim__account_name name_account(const orr_credentials *credentials) {
    orr_string subject = sim__subject_in(credentials->claims);
    if (subject.size > 0 && subject.size <= ORR_MAX_ACCOUNT_NAME_BYTES) {
        return sim__copy_account_name(subject);
    }
    sim__account_name name = {"guest:"};
    for (size_t i = 0; i < GUEST_NAME_BYTES; i++) {
        snprintf(name.text + strlen(name.text), 3, "%02x", credentials->identity[i]);
    }
    return name;
}

bool orr_ask_for_account(orr_sim *sim, uint32_t client, const orr_credentials *credentials,
                         orr_error *error) {
    const uint8_t *identity = credentials->identity;
    if (!orr_has_accounts(sim) || !identity || sim__key_holder(&sim->accounts.loans, identity)) {
        return ORR_FAIL(error, ORR_FULL, "this account cannot be asked for now: try again");
    }
    if (!sim__check_outbox_room(sim, error) || !orr_begin_edit(sim, error)) {
        return false;
    }
    sim__account_name name = name_account(credentials);
    loan record = {.stage = ASKED, .client = client, .name = orr_text(name.text)};
    memcpy(record.identity, identity, ORR_IDENTITY_BYTES);
    orr_entity entity = orr_spawn_internal(sim->world);
    store(sim, entity, &record);
    sim__tell_keeper(sim, begin_message(&record, "want"));
    sim__check_memory(sim, sim__index_identity(&sim->accounts.loans, identity, entity));
    bool asked = orr_end_edit(sim, sim__stop_catching(sim, error), error);
    if (!asked) {
        sim__unindex_identity(&sim->accounts.loans, identity);
    }
    return asked;
}

// The keeper's answers

// Returns 0 unless the account has been asked for, and has had no answer.
static orr_entity find_asked(const orr_sim *sim, const sim__account_message *message,
                             loan *record) {
    orr_entity entity = find_loan(sim, message->identity.data);
    const loan *stored = loan_on(sim, entity);
    *record = stored ? *stored : (loan){0};
    return stored && stored->stage == ASKED ? entity : 0;
}

static void refuse(orr_sim *sim, orr_entity entity, loan record, const orr_error *error) {
    record.stage = REFUSED;
    record.refusal_code = orr_text(orr_status_name(error->code));
    record.refusal = orr_text(error->message);
    record.parts = (orr_bytes){0};
    store(sim, entity, &record);
    sim->accounts.has_answers = true;
}

static void return_unchanged(orr_sim *sim, const sim__account_message *message) {
    sim__tell_keeper(sim, (sim__account_message){orr_text("return"), message->account,
                                                 message->identity, message->serial});
}

void sim__take_refusal(orr_sim *sim, const char *from, const sim__account_message *message) {
    (void)from;
    loan record;
    orr_entity entity = find_asked(sim, message, &record);
    if (entity) {
        orr_error error = sim__error_in(message);
        refuse(sim, entity, record, &error);
    }
}

void sim__take_granted_part(orr_sim *sim, const char *from, const sim__account_message *message) {
    (void)from;
    loan record;
    sim__bytes parts = {0};
    orr_entity entity = find_asked(sim, message, &record);
    if (entity && sim__check_memory(sim, sim__join_parts(&parts, record.parts, message))) {
        record.parts = sim__as_bytes(&parts);
        store(sim, entity, &record);
    }
    ORR_FREE_ARRAY(NULL, &parts);
}

// A player whom this world remembers has an entity already, and the loan moves to that.
static bool accept_grant(orr_sim *sim, orr_entity asker, loan record,
                         const sim__account_message *message, orr_error *error) {
    bool is_remembered = orr_remembered_client(sim, record.identity) == record.client &&
                         !orr_is_present(sim, record.client);
    orr_entity holder = is_remembered ? orr_player_of(sim, record.client) : asker;
    sim__bytes image = {0};
    bool accepted = (sim__join_parts(&image, record.parts, message) || ORR_FAIL_MEMORY(error)) &&
                    sim__unpack_account(
                        sim, holder, (sim__account_image){message->version, sim__as_bytes(&image)},
                        true, error);
    ORR_FREE_ARRAY(NULL, &image);
    if (!accepted) {
        return false;
    }
    record.stage = GRANTED;
    record.serial = message->serial;
    record.parts = (orr_bytes){0};
    store(sim, holder, &record);
    if (holder != asker) {
        sim__index_identity(&sim->accounts.loans, record.identity, holder); // The key is there.
        orr_destroy(sim->world, asker);
    }
    sim->accounts.has_answers = true;
    return true;
}

void sim__take_grant(orr_sim *sim, const char *from, const sim__account_message *message) {
    (void)from;
    loan record;
    orr_error error;
    orr_entity asker = find_asked(sim, message, &record);
    if (!asker) {
        return_unchanged(sim, message);
    } else if (!accept_grant(sim, asker, record, message, &error)) {
        sim__fail(sim, error.code, "the account \"%s\" cannot be loaded: %s", record.name.text,
                  error.message);
        return_unchanged(sim, message);
        refuse(
            sim, asker, record,
            &(orr_error){ORR_REJECTED, "the account cannot be loaded: the server's log says why"});
    }
}

// The join that an account was granted for is refused, as it would have been a moment later.
static void revoke(orr_sim *sim, orr_entity holder, const orr_error *error) {
    loan record = *loan_on(sim, holder);
    sim__return_account(sim, holder);
    orr_entity entity = orr_spawn_internal(sim->world);
    refuse(sim, entity, record, error);
    sim__check_memory(sim, sim__index_identity(&sim->accounts.loans, record.identity, entity));
}

void sim__take_recall(orr_sim *sim, const char *from, const sim__account_message *message) {
    (void)from;
    orr_error error = sim__error_in(message);
    orr_entity holder = find_loan(sim, message->identity.data);
    const loan *record = loan_on(sim, holder);
    bool is_here = record && record->stage >= GRANTED;
    bool is_current = is_here && record->serial == message->serial;
    if (is_here && orr_is_finished(sim)) {
        sim__return_account(sim, holder);
    } else if (is_here && record->stage == HELD) {
        sim__expel(sim, record->client, &error);
    } else if (is_here) {
        revoke(sim, holder, &error);
    }
    if (!is_current) {
        return_unchanged(sim, message);
    }
}

// Joining

bool sim__find_grant(const orr_sim *sim, uint32_t client, const uint8_t *identity,
                     orr_entity *granted, orr_error *error) {
    *granted = find_loan(sim, identity);
    const loan *record = loan_on(sim, *granted);
    if (record && record->stage == REFUSED) {
        *error = sim__error_in(
            &(sim__account_message){.code = record->refusal_code, .reason = record->refusal});
        return false;
    }
    return !record || orr_check_account(sim, client, identity) == ORR_ACCOUNT_READY ||
           ORR_FAIL(error, ORR_REJECTED, "the account is not here yet");
}

void sim__hold_account(orr_sim *sim, uint32_t client, orr_entity player, bool is_granted) {
    if (orr_has_accounts(sim)) {
        loan record = is_granted ? *loan_on(sim, player) : (loan){0};
        record.stage = HELD;
        record.client = client;
        store(sim, player, &record);
        orr_set(sim->world, player, ORR_OWNER, &(orr_owner){client});
    }
}

const char *orr_account_name(const orr_sim *sim, uint32_t client) {
    const loan *record = loan_on(sim, orr_player_of(sim, client));
    return record && record->name.size > 0 ? record->name.text : NULL;
}

// In a keeper it finds the player who stands for the account.
uint32_t orr_client_by_account(const orr_sim *sim, const char *account) {
    if (orr_is_passive(sim)) {
        return orr_client_by_subject(sim, account);
    }
    uint32_t client = 0;
    while ((client = orr_next_present_client(sim, client)) != 0) {
        const char *name = orr_account_name(sim, client);
        if (name && strcmp(name, account) == 0) {
            break;
        }
    }
    return client;
}

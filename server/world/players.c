#include <protocol/fields.h>
#include <protocol/pack.h>
#include <sim/accounts.h>
#include <support/errors.h>
#include <support/storage.h>
#include <support/text.h>
#include <world/inputs.h>
#include <world/players.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_PAGE_COUNT = 100,
    MAX_PAGE_COUNT = 1000,
    FULL_PAGE_BYTES = 1 << 20, // A page ends with the player who takes it past this.
    MAX_SUBJECT_BYTES = 256,
    MAX_CONDITIONS = 16,
};

// Finding one

static uint32_t client_with_id(const orr_sim *sim, uint64_t id) {
    return id <= UINT32_MAX && orr_player_of(sim, (uint32_t)id) ? (uint32_t)id : 0;
}

static uint32_t client_with_name(const orr_sim *sim, orr_string name,
                                 uint32_t (*find)(const orr_sim *sim, const char *name)) {
    char text[MAX_SUBJECT_BYTES + 1];
    snprintf(text, sizeof text, "%.*s", (int)name.size, name.size ? name.text : "");
    return strlen(text) == name.size ? find(sim, text) : 0;
}

uint32_t orr_read_player(const orr_sim *sim, const msgpack_object *reference, orr_error *error) {
    const msgpack_object *subject = orr_get_key(reference, "sub");
    const msgpack_object *account = orr_get_key(reference, "account");
    uint64_t id;
    uint32_t client = 0;
    if (orr_key_count(reference) == 1 && orr_is(subject, MSGPACK_OBJECT_STR)) {
        client = client_with_name(sim, orr_as_string(subject), orr_client_by_subject);
        orr_set_error(error, ORR_NO_ENTITY, "no player with the sub %s is present or remembered",
                      orr_describe_object(subject).text);
    } else if (orr_key_count(reference) == 1 && orr_is(account, MSGPACK_OBJECT_STR)) {
        client = client_with_name(sim, orr_as_string(account), orr_client_by_account);
        orr_set_error(error, ORR_NO_ENTITY, "the account %s is not in this world",
                      orr_describe_object(account).text);
    } else if (orr_key_count(reference) == 1 &&
               orr_as_unsigned(orr_get_key(reference, "client"), &id)) {
        client = client_with_id(sim, id);
        orr_set_error(error, ORR_NO_ENTITY,
                      "no player with the client id %" PRIu64 " is present or remembered", id);
    } else {
        orr_set_error(error, ORR_BAD_ARGS,
                      "expected a player, as {\"client\": 7} or {\"sub\": \"alice\"}; got %s",
                      orr_describe_object(reference).text);
    }
    return client;
}

uint32_t orr_client_named(const orr_sim *sim, const char *text) {
    if (text[strspn(text, "0123456789")] == '\0') {
        return client_with_id(sim, strtoull(text, NULL, 10));
    }
    return orr_client_by_subject(sim, strncmp(text, "sub:", 4) == 0 ? text + 4 : text);
}

// Packing one

static void pack_encoded(orr_buffer *out, const orr_component_callbacks *callbacks,
                         const void *value) {
    orr_buffer encoded = {0};
    uint8_t *room = orr_buffer_room(&encoded, 1);
    size_t size = room ? callbacks->encode(value, room, 1, callbacks->context) : 0;
    room = orr_buffer_room(&encoded, size);
    if (room) {
        callbacks->encode(value, room, size, callbacks->context);
        orr_pack_map(out, 1);
        orr_pack_text(out, "encoded");
        orr_pack_binary(out, room, size);
    }
    out->failed |= encoded.failed;
    orr_buffer_free(&encoded);
}

void orr_pack_component(orr_buffer *out, orr_world *world, orr_entity entity,
                        orr_component component) {
    const orr_component_info *info = orr_describe(world, component);
    if (info->options.relation) {
        orr_pack_pairs(out, world, entity, component, 0);
    } else if (info->options.callbacks.encode) {
        pack_encoded(out, &info->options.callbacks, orr_get(world, entity, component));
    } else {
        orr_pack_fields(out, info->type, orr_get(world, entity, component), 0);
    }
}

static orr_bytes entries_of(const orr_sim *sim, uint32_t client, orr_component component) {
    const orr_client_data *data =
        orr_get(orr_sim_world(sim), orr_player_of(sim, client), component);
    return data ? data->entries : (orr_bytes){0};
}

// A script's string may hold any bytes, and msgpack's only UTF-8.
static void pack_entry_part(orr_buffer *out, orr_datum part) {
    if (part.kind == ORR_DATUM_STRING &&
        orr_utf8_prefix(part.string.text, part.string.size) < part.string.size) {
        part.kind = ORR_DATUM_BYTES;
    }
    orr_pack_datum(out, &part);
}

// Clients take only text as a map's key.
static void pack_entry_key(orr_buffer *out, orr_string key) {
    orr_buffer shown = {0};
    orr_buffer_append(&shown, key.text, key.size);
    if (!shown.failed && orr_utf8_prefix(key.text, key.size) < key.size) {
        orr_make_printable((char *)shown.data, shown.size);
    }
    orr_pack_string(out, (orr_string){(const char *)shown.data, (uint32_t)shown.size});
    out->failed |= shown.failed;
    orr_buffer_free(&shown);
}

void orr_pack_client_data(orr_buffer *out, const orr_sim *sim, uint32_t client) {
    orr_bytes entries = entries_of(sim, client, orr_client_data_component(sim));
    orr_member entry;
    size_t count = 0;
    for (orr_bytes rest = entries; orr_take_data_entry(&rest, &entry);) {
        count++;
    }
    orr_pack_map(out, count);
    for (orr_bytes rest = entries; orr_take_data_entry(&rest, &entry);) {
        pack_entry_key(out, entry.key);
        pack_entry_part(out, entry.value);
    }
}

// A player with an account owns its own entity, which says nothing to an admin.
static void pack_components(orr_buffer *out, orr_sim *sim, orr_entity player) {
    orr_world *world = orr_sim_world(sim);
    orr_component owner = orr_has_accounts(sim) ? ORR_OWNER : 0;
    orr_component data = orr_client_data_component(sim);
    size_t scratch = orr_scratch_position(world);
    orr_buffer packed = {0};
    size_t count = 0;
    for (orr_component component = 1; component <= orr_component_count(world); component++) {
        const orr_component_info *info = orr_describe(world, component);
        if (!info->internal && component != data && component != owner &&
            orr_has(world, player, component)) {
            orr_pack_text(&packed, info->type->name);
            orr_pack_component(&packed, world, player, component);
            count++;
        }
    }
    orr_pack_map(out, count);
    orr_pack_buffer(out, &packed);
    orr_buffer_free(&packed);
    orr_rewind_scratch(world, scratch);
}

static void pack_account_record(orr_buffer *out, const char *name,
                                const orr_account_record *record) {
    orr_pack_map(out, 1U + (record->holder[0] != '\0') + record->is_banned + record->is_erased);
    orr_put_text(out, "name", name);
    if (record->holder[0]) {
        orr_put_text(out, "held_by", record->holder);
    }
    if (record->is_banned) {
        orr_pack_text(out, "ban");
        orr_pack_map(out, 1U + (record->banned_until > 0));
        orr_put_text(out, "reason", record->ban_reason);
    }
    if (record->is_banned && record->banned_until > 0) {
        orr_put_unsigned(out, "until", (uint64_t)record->banned_until);
    }
    if (record->is_erased) {
        orr_put_bool(out, "erased", true);
    }
}

void orr_pack_player(orr_buffer *out, orr_sim *sim, uint32_t client) {
    const char *subject = orr_subject(sim, client);
    const orr_datum *claims = orr_claims(sim, client);
    orr_account_record record = {""};
    const char *account =
        orr_read_account_record(sim, client, &record) ? subject : orr_account_name(sim, client);
    orr_pack_map(out, 6U + (subject != NULL) + (claims != NULL) + (account != NULL));
    orr_put_unsigned(out, "client", client);
    if (subject) {
        orr_put_text(out, "sub", subject);
    }
    orr_put_bool(out, "present", orr_is_present(sim, client));
    orr_put_bool(out, "remembered", orr_is_remembered(sim, client));
    orr_put_unsigned(out, "entity", orr_player_of(sim, client));
    orr_pack_text(out, "data");
    orr_pack_client_data(out, sim, client);
    orr_pack_text(out, "components");
    pack_components(out, sim, orr_player_of(sim, client));
    if (account) {
        orr_pack_text(out, "account");
        pack_account_record(out, account, &record);
    }
    if (claims) {
        orr_pack_text(out, "claims");
        orr_pack_datum(out, claims);
    }
}

// Listing many

typedef struct {
    orr_sim *sim;
    orr_component data;
    uint32_t only_client; // 0 unless one player was asked for.
    bool only_present;
    const msgpack_object *where;
    orr_query *query; // It is NULL if none was given.
    uint64_t after;
    uint64_t limit;
} listing;

static bool fail_option(const msgpack_object *asked, const char *key, const char *wanted,
                        orr_error *error) {
    return ORR_FAIL(error, ORR_BAD_ARGS, "\"%s\" must be %s, not %s", key, wanted,
                    orr_describe_object(orr_get_key(asked, key)).text);
}

static bool read_paging(listing *page, const msgpack_object *asked, orr_error *error) {
    const msgpack_object *after = orr_get_key(asked, "after");
    const msgpack_object *limit = orr_get_key(asked, "limit");
    if (after && (!orr_as_unsigned(after, &page->after) || page->after > UINT32_MAX)) {
        return fail_option(asked, "after", "a client id", error);
    }
    return !limit ||
           (orr_as_unsigned(limit, &page->limit) && page->limit >= 1 &&
            page->limit <= MAX_PAGE_COUNT) ||
           fail_option(asked, "limit", "a whole number from 1 to 1000", error);
}

static bool read_filters(listing *page, const msgpack_object *asked, orr_error *error) {
    const msgpack_object *present = orr_get_key(asked, "present");
    const msgpack_object *player = orr_get_key(asked, "player");
    page->only_present = orr_is_true(present);
    page->where = orr_get_key(asked, "where");
    if (present && !orr_is(present, MSGPACK_OBJECT_BOOLEAN)) {
        return fail_option(asked, "present", "true or false", error);
    }
    if (page->where &&
        (!orr_is(page->where, MSGPACK_OBJECT_MAP) || orr_key_count(page->where) > MAX_CONDITIONS)) {
        return fail_option(asked, "where", "a map of at most 16 keys of a player's data", error);
    }
    page->only_client = player ? orr_read_player(page->sim, player, error) : 0;
    return !player || page->only_client;
}

// A player's entity is internal, so only a query that says so matches it.
static bool read_query(listing *page, const msgpack_object *asked, orr_error *error) {
    const msgpack_object *given = orr_get_key(asked, "q");
    orr_string text = orr_as_string(given);
    if (given && (!orr_is(given, MSGPACK_OBJECT_STR) || text.size > ORR_MAX_QUERY_BYTES ||
                  (text.size > 0 && memchr(text.text, '\0', text.size)))) {
        return fail_option(asked, "q", "a query's text, of at most 4096 bytes", error);
    }
    char whole[ORR_MAX_QUERY_BYTES + 32];
    snprintf(whole, sizeof whole, "%.*s", (int)text.size, text.size ? text.text : "");
    if (whole[strspn(whole, " \t\r\n")] == '\0') {
        return true;
    }
    snprintf(whole + text.size, sizeof whole - text.size, ", orrery.Internal");
    orr_error *outer = orr_divert_errors(page->sim, error);
    page->query = orr_create_query(orr_sim_world(page->sim), whole);
    orr_divert_errors(page->sim, outer);
    if (!page->query && error->code != ORR_NO_MEMORY) {
        error->code = ORR_BAD_ARGS;
    }
    return page->query != NULL;
}

// As in Lua, 3 is the same as 3.0.
static bool is_same_value(const orr_datum *value, const msgpack_object *wanted) {
    int64_t integer;
    double number;
    switch (value->kind) {
    case ORR_DATUM_NIL:
        return orr_is(wanted, MSGPACK_OBJECT_NIL);
    case ORR_DATUM_BOOL:
        return orr_is(wanted, MSGPACK_OBJECT_BOOLEAN) && wanted->via.boolean == value->boolean;
    case ORR_DATUM_INTEGER:
        return orr_as_signed(wanted, &integer) && integer == value->integer;
    case ORR_DATUM_NUMBER:
        return orr_as_double(wanted, &number) && number == value->number;
    default:
        return orr_is(wanted, MSGPACK_OBJECT_STR) &&
               orr_same_string(orr_as_string(wanted), value->string);
    }
}

static bool has_value(orr_bytes entries, const msgpack_object_kv *wanted) {
    for (orr_member entry; orr_take_data_entry(&entries, &entry);) {
        if (orr_same_string(entry.key, orr_as_string(&wanted->key))) {
            return is_same_value(&entry.value, &wanted->val);
        }
    }
    return is_same_value(&(orr_datum){ORR_DATUM_NIL}, &wanted->val);
}

static bool is_listed(const listing *page, uint32_t client) {
    bool listed = (!page->only_present || orr_is_present(page->sim, client)) &&
                  (!page->query || orr_is_match(page->query, orr_player_of(page->sim, client)));
    for (uint32_t i = 0; listed && i < orr_key_count(page->where); i++) {
        listed = has_value(entries_of(page->sim, client, page->data), &page->where->via.map.ptr[i]);
    }
    return listed;
}

static uint32_t next_listed(const listing *page, uint32_t client) {
    do {
        if (page->only_client) {
            client = client < page->only_client ? page->only_client : 0;
        } else {
            client =
                (page->only_present ? orr_next_present_client : orr_next_client)(page->sim, client);
        }
    } while (client && !is_listed(page, client));
    return client;
}

static void pack_page(orr_buffer *out, const listing *page) {
    orr_buffer players = {0};
    uint32_t count = 0;
    uint32_t last = (uint32_t)page->after;
    uint32_t next = next_listed(page, last);
    for (; next && count < page->limit && players.size < FULL_PAGE_BYTES; count++) {
        orr_pack_player(&players, page->sim, next);
        last = next;
        next = next_listed(page, last);
    }
    orr_pack_map(out, 2U + (next != 0));
    orr_put_unsigned(out, "total", orr_count_players(page->sim));
    orr_pack_text(out, "players");
    orr_pack_array(out, count);
    orr_pack_buffer(out, &players);
    if (next) {
        orr_put_unsigned(out, "next", last);
    }
    orr_buffer_free(&players);
}

bool orr_list_players(orr_buffer *out, orr_sim *sim, const msgpack_object *asked,
                      orr_error *error) {
    listing page = {sim, orr_client_data_component(sim), .limit = DEFAULT_PAGE_COUNT};
    if (!read_paging(&page, asked, error) || !read_filters(&page, asked, error) ||
        !read_query(&page, asked, error)) {
        return false;
    }
    pack_page(out, &page);
    if (page.query) {
        orr_release_query(page.query);
    }
    return !out->failed || ORR_FAIL_MEMORY(error);
}

// Calls to services. The payload of one is `{path, headers, body, timeout, signal, args, about}`,
// and its answer is `{status, body, error}`, of which the last two may be missing.
#include "state.h"

#include <sim/calls.h>
#include <sim/matches.h>
#include <support/text.h>
#include <support/values.h>

#include <stdio.h>

#define REFUSE(error, ...) ORR_FAIL(error, ORR_BAD_ARGS, __VA_ARGS__)

#define ALPHANUMERIC "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

// RFC 3986 allows ';' in a path too, but some servers end a segment there.
#define UNRESERVED ALPHANUMERIC "-._~"
#define IN_A_PATH UNRESERVED "!$&'()*+,=:@"

static bool is_one_of(char character, const char *set) {
    return character && strchr(set, character);
}

static bool has_only(orr_string text, const char *set) {
    for (uint32_t i = 0; i < text.size; i++) {
        if (!is_one_of(text.text[i], set)) {
            return false;
        }
    }
    return true;
}

static bool has_controls(orr_string text) {
    for (uint32_t i = 0; i < text.size; i++) {
        if ((uint8_t)text.text[i] < ' ' || text.text[i] == '\x7f') {
            return true;
        }
    }
    return false;
}

static orr_datum text_datum(orr_string text) {
    return (orr_datum){ORR_DATUM_STRING, .string = text};
}

static orr_datum map_datum(const orr_member *members, uint32_t count) {
    return (orr_datum){ORR_DATUM_MAP, .map = {members, count}};
}

// A script cannot tell an empty map from an empty list.
static bool is_empty(const orr_datum *datum) {
    return !datum || datum->kind == ORR_DATUM_NIL ||
           (datum->kind == ORR_DATUM_LIST && datum->list.count == 0);
}

// Gives the same map with each value as a string.
static bool spell_values(orr_arena *arena, const char *name, const orr_datum *given,
                         orr_datum *spelt, orr_error *error) {
    *spelt = map_datum(NULL, 0);
    if (is_empty(given)) {
        return true;
    }
    if (!sim__check_datum(given, error)) {
        return ORR_FAIL_IN(error, "%s", name);
    }
    if (given->kind != ORR_DATUM_MAP) {
        return REFUSE(error, "%s: expected a map", name);
    }
    orr_member *members = orr_arena_allocate(arena, given->map.count * sizeof *members);
    for (uint32_t i = 0; members && i < given->map.count; i++) {
        const orr_member *member = &given->map.members[i];
        members[i] = (orr_member){member->key, text_datum(sim__spell(arena, &member->value))};
        if (!members[i].value.string.text && !arena->failed) {
            return REFUSE(error, "%s: \"%.*s\" must be text, a number or a bool", name,
                          ORR_QUOTED(member->key));
        }
    }
    *spelt = map_datum(members, given->map.count);
    return !arena->failed || ORR_FAIL_MEMORY(error);
}

// The path and the query

typedef struct {
    size_t size; // It goes on past the capacity.
    char text[ORR_MAX_CALL_PATH_BYTES];
} target;

static void put(target *out, char character) {
    if (out->size < sizeof out->text) {
        out->text[out->size] = character;
    }
    out->size++;
}

static void put_encoded(target *out, char separator, orr_string text, const char *kept) {
    static const char digits[] = "0123456789ABCDEF";
    put(out, separator);
    for (uint32_t i = 0; i < text.size && out->size <= sizeof out->text; i++) {
        if (is_one_of(text.text[i], kept)) {
            put(out, text.text[i]);
        } else {
            put(out, '%');
            put(out, digits[(uint8_t)text.text[i] / 16]);
            put(out, digits[(uint8_t)text.text[i] % 16]);
        }
    }
}

// A proxy may decode a path before it routes it, so encoding these would not be enough.
static bool check_segment(orr_string segment, orr_error *error) {
    if (segment.size == 0 || orr_string_is(segment, ".") || orr_string_is(segment, "..")) {
        return REFUSE(error, "a segment of the path may not be empty, \".\" or \"..\"");
    }
    return !(has_controls(segment) || memchr(segment.text, '/', segment.size) ||
             memchr(segment.text, '\\', segment.size)) ||
           REFUSE(error,
                  "the path's segment \"%.*s\" has a slash, a backslash or a control character",
                  ORR_QUOTED(segment));
}

// Takes the segment after the slash that `rest` starts with.
static orr_string take_segment(orr_string *rest) {
    const char *slash = memchr(rest->text + 1, '/', rest->size - 1);
    uint32_t size = slash ? (uint32_t)(slash - rest->text) : rest->size;
    orr_string segment = {rest->text + 1, size - 1};
    *rest = (orr_string){rest->text + size, rest->size - size};
    return segment;
}

// It may be empty, and may end in a slash.
static bool check_path(orr_string path, orr_error *error) {
    if (path.size > 0 && path.text[0] != '/') {
        return REFUSE(error, "the path must start with a slash; got \"%.*s\"", ORR_QUOTED(path));
    }
    bool valid = true;
    while (valid && path.size > 1) {
        valid = check_segment(take_segment(&path), error);
    }
    return valid;
}

static bool put_path(target *out, const orr_service_call *call, orr_error *error) {
    orr_string path = orr_text(call->path ? call->path : "");
    if (strpbrk(path.text, "?#")) {
        return REFUSE(error, "the path may not have a ? or a #: give a query as `query`");
    }
    if (!check_path(path, error)) {
        return false;
    }
    bool has_segments = call->segments && call->segments[0];
    while (path.size > (has_segments ? 1U : 0U)) {
        put_encoded(out, '/', take_segment(&path), IN_A_PATH);
    }
    for (size_t i = 0; has_segments && call->segments[i]; i++) {
        if (!check_segment(orr_text(call->segments[i]), error)) {
            return false;
        }
        put_encoded(out, '/', orr_text(call->segments[i]), UNRESERVED);
    }
    return true;
}

static bool make_target(orr_arena *arena, const orr_service_call *call, target *out,
                        orr_error *error) {
    orr_datum query;
    if (!put_path(out, call, error) || !spell_values(arena, "query", call->query, &query, error)) {
        return false;
    }
    for (uint32_t i = 0; i < query.map.count; i++) {
        put_encoded(out, i == 0 ? '?' : '&', query.map.members[i].key, UNRESERVED);
        put_encoded(out, '=', query.map.members[i].value.string, UNRESERVED);
    }
    return out->size <= sizeof out->text ||
           ORR_FAIL(error, ORR_TOO_LARGE, "the path and the query take more than %d bytes",
                    ORR_MAX_CALL_PATH_BYTES);
}

static bool check_target(orr_string text, orr_error *error) {
    const char *query = text.size > 0 ? memchr(text.text, '?', text.size) : NULL;
    orr_string path = {text.text, query ? (uint32_t)(query - text.text) : text.size};
    return check_path(path, error) &&
           (has_only(text, IN_A_PATH "/?%") || REFUSE(error, "the path is not encoded"));
}

// Headers

// The server sets these itself, or they frame the request, or a proxy or a framework routes by
// them. One that ends in '-' stands for all that start so.
static bool is_reserved(orr_string name) {
    static const char *const reserved[] = {
        "authorization",     "connection", "content-",     "expect", "forwarded", "host",
        "idempotency-key",   "keep-alive", "orrery-",      "proxy-", "te",        "trailer",
        "transfer-encoding", "upgrade",    "x-forwarded-", "x-host", "x-http-",   "x-method-",
        "x-original-",       "x-real-ip",  "x-rewrite-"};
    char lower[32] = "";
    for (uint32_t i = 0; i < name.size && i + 1 < sizeof lower; i++) {
        lower[i] =
            (char)(name.text[i] >= 'A' && name.text[i] <= 'Z' ? name.text[i] | 0x20 : name.text[i]);
    }
    for (size_t i = 0; i < ORR_COUNT_OF(reserved); i++) {
        size_t size = strlen(reserved[i]);
        if (strncmp(lower, reserved[i], size) == 0 && (!lower[size] || lower[size - 1] == '-')) {
            return true;
        }
    }
    return false;
}

static bool check_header(const orr_member *header, orr_error *error) {
    orr_string name = header->key;
    if (name.size == 0 || !has_only(name, ALPHANUMERIC "-")) {
        return REFUSE(error, "a header's name has only letters, digits and '-'; got \"%.*s\"",
                      ORR_QUOTED(name));
    }
    if (is_reserved(name)) {
        return REFUSE(error, "a game may not set the header \"%.*s\"", ORR_QUOTED(name));
    }
    return (header->value.kind == ORR_DATUM_STRING && !has_controls(header->value.string)) ||
           REFUSE(error, "the header \"%.*s\" has a line break or another control character",
                  ORR_QUOTED(name));
}

static bool check_headers(const orr_datum *headers, orr_error *error) {
    size_t size = 0;
    for (uint32_t i = 0; i < headers->map.count; i++) {
        const orr_member *header = &headers->map.members[i];
        if (!check_header(header, error)) {
            return false;
        }
        size += (size_t)header->key.size + header->value.string.size;
    }
    return size <= ORR_MAX_CALL_HEADER_BYTES ||
           ORR_FAIL(error, ORR_TOO_LARGE, "the headers take %zu bytes, and may take %d", size,
                    ORR_MAX_CALL_HEADER_BYTES);
}

// Calling

static bool check_timeout(double seconds, orr_error *error) {
    return (seconds >= 0 && seconds <= ORR_MAX_CALL_SECONDS) ||
           REFUSE(error, "the timeout must be from 0 to %d seconds", ORR_MAX_CALL_SECONDS);
}

// A body lies one level down in its call or its answer.
static bool check_body(const orr_datum *body, orr_error *error) {
    if (sim__check_datum(&(orr_datum){ORR_DATUM_LIST, .list = {body, 1}}, error)) {
        return true;
    }
    if (sim__check_datum(body, error)) {
        orr_set_error(error, ORR_TOO_LARGE, "it is nested more than %d deep, or has %d values",
                      ORR_MAX_DATUM_DEPTH - 1, ORR_MAX_DATUM_VALUES);
    }
    return ORR_FAIL_IN(error, "the body");
}

// Both stay nil if the game wants no answer.
static bool describe_answer(orr_sim *sim, orr_arena *arena, const orr_service_call *call,
                            orr_datum *name, orr_datum *args, orr_error *error) {
    if (!call->answer) {
        return true;
    }
    const orr_type *type = sim__signal_type(sim, call->answer, error);
    if (!type || (call->args && !orr_check_value(type, call->args, ORR_ALL_FIELDS, error))) {
        return false;
    }
    *name = text_datum(orr_text(type->name));
    *args = call->args ? orr_value_to_datum(arena, type, call->args) : map_datum(NULL, 0);
    return true;
}

static bool pack_call(orr_sim *sim, orr_arena *arena, const orr_service_call *call,
                      orr_bytes *payload, orr_error *error) {
    target path = {0};
    orr_datum headers;
    orr_datum body = is_empty(call->body) ? map_datum(NULL, 0) : *call->body;
    orr_datum signal = {ORR_DATUM_NIL};
    orr_datum args = {ORR_DATUM_NIL};
    if (!make_target(arena, call, &path, error) ||
        !spell_values(arena, "headers", call->headers, &headers, error) ||
        !check_headers(&headers, error) || !check_body(&body, error) ||
        !check_timeout(call->timeout_seconds, error) ||
        !describe_answer(sim, arena, call, &signal, &args, error)) {
        return false;
    }
    const orr_member members[] = {
        {orr_text("path"), text_datum((orr_string){path.text, (uint32_t)path.size})},
        {orr_text("headers"), headers},
        {orr_text("body"), body},
        {orr_text("timeout"), {ORR_DATUM_NUMBER, .number = call->timeout_seconds}},
        {orr_text("signal"), signal},
        {orr_text("args"), args},
        {orr_text("about"), {ORR_DATUM_INTEGER, .integer = (int64_t)call->about}},
    };
    orr_datum whole = map_datum(members, ORR_COUNT_OF(members));
    size_t size = orr_pack_any(&whole, NULL, 0);
    if (size > ORR_MAX_CALL_BYTES) {
        return ORR_FAIL(error, ORR_TOO_LARGE, "it takes %zu bytes, and may take %d", size,
                        ORR_MAX_CALL_BYTES);
    }
    *payload = orr_pack_payload(arena, &whole);
    return !arena->failed || ORR_FAIL_MEMORY(error);
}

bool orr_check_service_name(orr_string name, orr_error *error) {
    return orr_check_world_name(name, ORR_BAD_ARGS, error) ||
           REFUSE(error,
                  "a service's name has 1 to %d letters, digits, '_' or '-', and does not start "
                  "with '-'",
                  ORR_MAX_WORLD_NAME_BYTES);
}

orr_status orr_call_service(orr_sim *sim, const orr_service_call *call) {
    if (orr_refuse_if_lent(sim->world)) {
        return ORR_MISUSE;
    }
    orr_arena arena = {0};
    orr_entry entry = {ORR_ENTRY_CALL};
    orr_error error;
    orr_string service = orr_text(call->service ? call->service : "");
    sim__copy_name(entry.to, service);
    bool packed = (!sim->declaring ||
                   ORR_FAIL(&error, ORR_MISUSE, "the game is being declared: do it in on_start")) &&
                  orr_check_service_name(service, &error) &&
                  pack_call(sim, &arena, call, &entry.payload, &error);
    orr_status status = packed ? orr_append_entry(sim, &entry)
                               : sim__fail(sim, error.code, "cannot call \"%.*s\": %s",
                                           ORR_QUOTED(service), error.message);
    orr_free_arena(&arena);
    return status;
}

bool orr_read_call(orr_arena *arena, orr_bytes payload, orr_call_request *request,
                   orr_error *error) {
    const orr_datum *call = orr_unpack_payload(arena, payload);
    const orr_datum *path = orr_payload_member(call, "path");
    const orr_datum *timeout = orr_payload_member(call, "timeout");
    *request = (orr_call_request){path->string, orr_payload_member(call, "headers"),
                                  orr_payload_member(call, "body"), timeout->number};
    if (arena->failed) {
        return ORR_FAIL_MEMORY(error);
    }
    if (path->kind != ORR_DATUM_STRING || request->headers->kind != ORR_DATUM_MAP ||
        timeout->kind != ORR_DATUM_NUMBER) {
        return ORR_FAIL(error, ORR_DAMAGED, "the call is damaged");
    }
    return check_target(request->target, error) && check_headers(request->headers, error) &&
           check_timeout(request->timeout_seconds, error);
}

// Answering

orr_bytes orr_pack_answer(orr_arena *arena, int status, const orr_datum *body,
                          const char *trouble) {
    orr_member members[3] = {{orr_text("status"), {ORR_DATUM_INTEGER, .integer = status}}};
    uint32_t count = 1;
    orr_error error;
    if (body && !check_body(body, &error)) {
        trouble = error.message;
    } else if (body && body->kind != ORR_DATUM_NIL) {
        members[count++] = (orr_member){orr_text("body"), *body};
    }
    if (trouble) {
        members[count++] = (orr_member){orr_text("error"), text_datum(orr_text(trouble))};
    }
    orr_datum answer = map_datum(members, count);
    return orr_pack_payload(arena, &answer);
}

// Emits the call's signal with the answer's members, and the others of `args`.
static bool emit_answer(orr_sim *sim, orr_arena *arena, const orr_datum *call, orr_datum answer,
                        const orr_datum *args, orr_error *error) {
    uint32_t given_count = args->kind == ORR_DATUM_MAP ? args->map.count : 0;
    orr_member *members =
        orr_arena_allocate(arena, ((size_t)given_count + answer.map.count) * sizeof *members);
    if (!members) {
        return ORR_FAIL_MEMORY(error);
    }
    uint32_t count = answer.map.count;
    memcpy(members, answer.map.members, count * sizeof *members);
    for (uint32_t i = 0; i < given_count; i++) {
        orr_string key = args->map.members[i].key;
        if (!orr_string_is(key, "status") && !orr_string_is(key, "body") &&
            !orr_string_is(key, "error")) {
            members[count++] = args->map.members[i];
        }
    }
    orr_datum all = map_datum(members, count);
    return sim__emit_named(sim, orr_payload_member(call, "signal")->string, &all,
                           (orr_entity)orr_payload_member(call, "about")->integer, error);
}

// The game counts on an answer, so what does not fit its signal is left out: first the body, then
// the text that says so, and at last the game's own arguments, which a reload may have outdated.
static bool emit_what_fits(orr_sim *sim, orr_arena *arena, const orr_datum *call,
                           const orr_datum *answer, orr_error *error) {
    const orr_datum *args = orr_payload_member(call, "args");
    orr_error misfit;
    if (emit_answer(sim, arena, call, *answer, args, &misfit)) {
        return true;
    }
    orr_prefix_error(&misfit, "the answer does not fit");
    const orr_member less[] = {
        {orr_text("status"), *orr_payload_member(answer, "status")},
        {orr_text("error"), text_datum(orr_text(misfit.message))},
    };
    return emit_answer(sim, arena, call, map_datum(less, 2), args, error) ||
           emit_answer(sim, arena, call, map_datum(less, 1), args, error) ||
           emit_answer(sim, arena, call, map_datum(less, 2), &(orr_datum){ORR_DATUM_NIL}, error);
}

static void settle_call(orr_sim *sim, const orr_entry *entry, const orr_receipt *receipt) {
    orr_arena arena = {0};
    orr_error error;
    orr_bytes detail = receipt->detail;
    if (receipt->kind != ORR_RECEIPT_ANSWERED) {
        error = sim__refusal_in(receipt);
        detail = orr_pack_answer(&arena, 0, NULL, error.message);
    }
    const orr_datum *answer = orr_unpack_payload(&arena, detail);
    if (orr_payload_member(answer, "status")->kind != ORR_DATUM_INTEGER) {
        answer =
            orr_unpack_payload(&arena, orr_pack_answer(&arena, 0, NULL, "the answer was lost"));
    }
    const orr_datum *call = orr_unpack_payload(&arena, entry->payload);
    bool is_wanted = orr_payload_member(call, "signal")->kind == ORR_DATUM_STRING;
    if (sim__check_memory(sim, !arena.failed) && is_wanted &&
        !emit_what_fits(sim, &arena, call, answer, &error)) {
        sim__fail(sim, error.code, "an answer from \"%s\" was dropped: %s", entry->to,
                  error.message);
    }
    orr_free_arena(&arena);
}

void sim__define_calls(orr_sim *sim) {
    orr_handle_entries(sim, ORR_ENTRY_CALL, (orr_entry_handler){.settle = settle_call});
}

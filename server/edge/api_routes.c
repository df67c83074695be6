#include "api_routes.h"

#include <protocol/json.h>
#include <protocol/pack.h>
#include <sim/accounts.h>
#include <sim/matches.h>
#include <support/text.h>

#include <stdlib.h>

#define WORLDS_PATH EDGE__API_PREFIX "worlds"
#define ACCOUNTS_PATH EDGE__API_PREFIX "accounts/"

// Replies

static int append_text(const char *text, size_t size, void *out) {
    orr_buffer_append(out, text, size);
    return 0;
}

// Takes over `json`.
static void write_json(orr_http_reply *reply, int status, json_t *json) {
    reply->status = status;
    reply->content_type = "application/json";
    reply->body.failed |= !json || json_dump_callback(json, append_text, &reply->body, 0) != 0;
    orr_write_strings(&reply->body, "\n", NULL);
    orr_write_strings(&reply->headers, "Cache-Control: no-store\r\n", NULL);
    json_decref(json);
}

static int status_of(orr_status code) {
    switch (code) {
    case ORR_BAD_ARGS:
    case ORR_BAD_MESSAGE:
        return 400;
    case ORR_UNAUTHORIZED:
        return 401;
    case ORR_FORBIDDEN:
        return 403;
    case ORR_UNKNOWN_WORLD:
    case ORR_UNKNOWN_COMMAND:
    case ORR_NO_ENTITY:
        return 404;
    case ORR_TOO_LARGE:
        return 413;
    case ORR_REJECTED:
        return 422;
    case ORR_RATE_LIMITED:
        return 429;
    case ORR_TIMEOUT:
        return 504;
    default:
        return 503;
    }
}

static void write_error(orr_http_reply *reply, int status, const orr_error *error) {
    write_json(reply, status,
               json_pack("{s{ssss}}", "error", "code", orr_status_name(error->code), "message",
                         error->message));
    if (status == 401) {
        orr_write_strings(&reply->headers, "WWW-Authenticate: Bearer\r\n", NULL);
    } else if (status == 429 || status == 503) {
        orr_write_strings(&reply->headers, "Retry-After: 1\r\n", NULL);
    }
}

void edge__write_api_refusal(const orr_error *error, orr_http_reply *reply) {
    write_error(reply, status_of(error->code), error);
}

void edge__write_api_json(json_t *result, orr_http_reply *reply) {
    if (result) {
        write_json(reply, 200, json_pack("{so}", "result", result));
    } else {
        write_error(reply, 500, &(orr_error){ORR_BAD_MESSAGE, "JSON cannot hold the result"});
    }
}

void edge__write_api_result(const msgpack_object *result, orr_http_reply *reply) {
    edge__write_api_json(orr_to_json(result), reply);
}

// Only an ack is the world's own word. An `error` that is `rejected` says that the world is down.
void edge__write_api_answer(const orr_admin_request *request, orr_http_reply *reply) {
    orr_unpacked answer;
    const msgpack_object *result;
    orr_error error;
    if (orr_read_admin_answer(request, &answer, &result, &error)) {
        edge__write_api_result(result, reply);
    } else {
        bool is_down = error.code == ORR_REJECTED && !orr_get_key(&answer.root, "error");
        write_error(reply, is_down ? 503 : status_of(error.code), &error);
    }
    orr_free_unpacked(&answer);
}

// Requests

// Decodes a part of a URL. `plus` is what a `+` stands for there. NULL unless that gives UTF-8.
static json_t *decode(const char *text, size_t size, char plus) {
    orr_buffer plain = {0};
    for (size_t i = 0; i < size; i++) {
        int escaped = i + 2 < size ? orr_percent_escape(text + i) : -1;
        char byte = (char)(text[i] == '+' ? plus : text[i]);
        if (escaped >= 0) {
            byte = (char)escaped;
            i += 2;
        }
        orr_buffer_append(&plain, &byte, 1);
    }
    json_t *json = plain.failed ? NULL : json_stringn(size ? (char *)plain.data : "", plain.size);
    orr_buffer_free(&plain);
    return json;
}

typedef struct {
    const char *name;
    bool is_json;      // Otherwise it is text.
    const char *under; // If given, it goes into a map of its own under this key.
} parameter;

static bool add_parameter(json_t *message, const parameter *known, const char *text, size_t size,
                          orr_error *error) {
    size_t name_size = strcspn(text, "=&");
    orr_suggestion suggestion = {.wanted = {text, (uint32_t)name_size}};
    for (; known && known->name && !orr_string_is(suggestion.wanted, known->name); known++) {
        orr_consider(&suggestion, known->name);
    }
    if (!known || !known->name) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "this route has no parameter \"%.*s\"%s",
                        ORR_QUOTED(suggestion.wanted), suggestion.hint);
    }
    size_t start = ORR_MIN(name_size + 1, size);
    json_t *value = decode(text + start, size - start, ' ');
    if (!value) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "\"%s\" is not UTF-8", known->name);
    }
    if (known->is_json) {
        json_t *parsed = orr_parse_strict_json(json_string_value(value), error);
        json_decref(value);
        if (!(value = parsed)) {
            return ORR_FAIL_IN(error, "\"%s\"", known->name);
        }
    }
    return json_object_set_new(message, known->under ? known->under : known->name,
                               known->under ? json_pack("{so}", known->name, value) : value) == 0 ||
           ORR_FAIL_MEMORY(error);
}

static bool add_parameters(json_t *message, const parameter *known, const char *query,
                           orr_error *error) {
    for (query += strspn(query, "&"); *query; query += strspn(query, "&")) {
        size_t size = strcspn(query, "&");
        if (!add_parameter(message, known, query, size, error)) {
            return false;
        }
        query += size;
    }
    return true;
}

// Takes text that need not be UTF-8, since the world checks what it is sent.
static bool set_text(json_t *message, const char *key, const void *text, size_t size,
                     orr_error *error) {
    return json_object_set_new(message, key, json_stringn_nocheck(text, size)) == 0 ||
           ORR_FAIL_MEMORY(error);
}

// The body stays text, since only the world knows the types by which to read it.
static bool add_command(json_t *message, const char *name, const orr_http_head *head,
                        orr_error *error) {
    const orr_buffer *body = orr_http_body(head);
    const char *key = orr_http_header(head, "Idempotency-Key");
    return set_text(message, "name", name, strlen(name), error) &&
           (!key || set_text(message, "key", key, strlen(key), error)) &&
           (body->size == 0 || set_text(message, "json", body->data, body->size, error));
}

// The body's keys become the message's. `name` is a control's, and is empty for an edit.
static bool add_options(json_t *message, const char *name, const orr_http_head *head,
                        orr_error *error) {
    const orr_buffer *body = orr_http_body(head);
    if (orr_http_header(head, "Idempotency-Key")) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "only an admin command takes an Idempotency-Key");
    }
    json_error_t problem;
    json_t *options = body->size == 0 ? json_object()
                                      : json_loadb((const char *)body->data, body->size,
                                                   JSON_REJECT_DUPLICATES, &problem);
    bool is_object = json_is_object(options);
    bool added = is_object && json_object_update_missing(message, options) == 0;
    json_decref(options);
    if (!is_object) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "the body must be a JSON object%s%s",
                        options || !body->size ? "" : ": ",
                        options || !body->size ? "" : problem.text);
    }
    return (added || ORR_FAIL_MEMORY(error)) &&
           (!name[0] || set_text(message, "do", name, strlen(name), error));
}

static const parameter query_parameters[] = {{"q"}, {0}};

static const parameter player_parameters[] = {
    {"sub", .under = "player"},
    {"account", .under = "player"},
    {"client", true, "player"},
    {"q"},
    {"where", true},
    {"present", true},
    {"after", true},
    {"limit", true},
    {0},
};

// A route of one world.
typedef struct {
    const char *method;
    const char *path;    // It follows the world's name. If it ends in `/`, another name follows.
    const char *type;    // It is the message's.
    const char *control; // It may be NULL.
    const parameter *parameters; // They end with a NULL name, and may be NULL.
    bool (*add_body)(json_t *message, const char *name, const orr_http_head *head,
                     orr_error *error);
} route;

static const route routes[] = {
    {"GET", "", "control", "status"},
    {"GET", "/query", "query", NULL, query_parameters},
    {"GET", "/players", "control", "players", player_parameters},
    {"POST", "/commands/", "control", "command", .add_body = add_command},
    {"POST", "/controls/", "control", "", .add_body = add_options},
    {"POST", "/edit", "edit", .add_body = add_options},
};

static const route *find_route(const char *path) {
    for (size_t i = 0; i < ORR_COUNT_OF(routes); i++) {
        size_t size = strlen(routes[i].path);
        bool takes_name = size > 0 && routes[i].path[size - 1] == '/';
        if (strncmp(path, routes[i].path, size) == 0 &&
            (takes_name ? path[size] && !strchr(path + size, '/') : !path[size])) {
            return &routes[i];
        }
    }
    return NULL;
}

static bool pack_message(orr_buffer *out, const route *found, const char *path,
                         const orr_http_head *head, orr_error *error) {
    json_t *message = json_pack("{sssiss*ss*}", "t", found->type, "seq", 1, "do", found->control,
                                "q", strcmp(found->type, "query") == 0 ? "" : NULL);
    bool is_made =
        (message || ORR_FAIL_MEMORY(error)) &&
        add_parameters(message, found->parameters, orr_http_query(head), error) &&
        (!found->add_body || found->add_body(message, path + strlen(found->path), head, error));
    if (is_made) {
        orr_pack_json(out, message);
    }
    json_decref(message);
    return is_made;
}

static bool check_method(const orr_http_head *head, const char *method, orr_http_reply *refusal) {
    if (strcmp(orr_http_method(head), method) == 0) {
        return true;
    }
    orr_error error;
    orr_set_error(&error, ORR_BAD_MESSAGE, "this route takes only %s", method);
    write_error(refusal, 405, &error);
    orr_write_strings(&refusal->headers, "Allow: ", method, "\r\n", NULL);
    return false;
}

bool edge__asks_for_account(const orr_http_head *head) {
    return strncmp(orr_http_path(head), ACCOUNTS_PATH, strlen(ACCOUNTS_PATH)) == 0;
}

static bool read_account_request(const orr_http_head *head, orr_admin_request *request,
                                 orr_http_reply *refusal) {
    const char *encoded = orr_http_path(head) + strlen(ACCOUNTS_PATH);
    json_t *name = decode(encoded, strlen(encoded), '+');
    json_t *message = json_pack("{sssisss{sO}}", "t", "control", "seq", 1, "do", "players",
                                "player", "account", name);
    orr_error error;
    bool is_read = (name || ORR_FAIL(&error, ORR_BAD_ARGS, "the account's name is not UTF-8")) &&
                   (message || ORR_FAIL_MEMORY(&error)) &&
                   add_parameters(message, NULL, orr_http_query(head), &error);
    if (is_read) {
        orr_string text = {json_string_value(name), (uint32_t)json_string_length(name)};
        request->world = orr_copy_world_name(orr_text(orr_keeper_of(text).text));
        orr_pack_json(&request->message, message);
    } else {
        edge__write_api_refusal(&error, refusal);
    }
    json_decref(message);
    json_decref(name);
    return is_read;
}

bool edge__read_api_request(const orr_http_head *head, orr_admin_request *request,
                            orr_http_reply *refusal) {
    const char *path = orr_http_path(head);
    if (strcmp(path, WORLDS_PATH) == 0) {
        return check_method(head, "GET", refusal);
    }
    if (edge__asks_for_account(head)) {
        return check_method(head, "GET", refusal) && read_account_request(head, request, refusal);
    }
    bool names_world = strncmp(path, WORLDS_PATH "/", strlen(WORLDS_PATH "/")) == 0;
    const char *name = names_world ? path + strlen(WORLDS_PATH "/") : "";
    orr_string world = {name, (uint32_t)strcspn(name, "/")};
    const route *found = names_world ? find_route(name + world.size) : NULL;
    orr_error error;
    if (!found) {
        orr_set_error(&error, ORR_BAD_MESSAGE,
                      "no such route: there are " ACCOUNTS_PATH "NAME, " WORLDS_PATH
                      ", " WORLDS_PATH "/WORLD, and below "
                      "that /players, /query, /edit, /commands/NAME and /controls/NAME");
        write_error(refusal, 404, &error);
        return false;
    }
    if (!check_method(head, found->method, refusal)) {
        return false;
    }
    request->world = orr_copy_world_name(world);
    if (!(orr_is_keeper_name(request->world.text) ||
          orr_check_world_name(world, ORR_UNKNOWN_WORLD, &error)) ||
        !pack_message(&request->message, found, name + world.size, head, &error)) {
        edge__write_api_refusal(&error, refusal);
        return false;
    }
    return true;
}

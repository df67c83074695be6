#include <protocol/http.h>
#include <support/errors.h>
#include <support/memory.h>

#include <ctype.h>
#include <llhttp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define STOP_AFTER_HEAD 2 // as llhttp reads the result of on_headers_complete

struct orr_http_head {
    llhttp_t parser;
    orr_buffer target;
    orr_buffer authority; // empty unless the target is an absolute URI
    orr_buffer headers;   // name, value, name, value..., each ending in a NUL
    size_t parsed_bytes;
    bool is_complete;
    orr_buffer query;

    llhttp_t body_parser; // Its `data` is NULL until the body is asked for.
    orr_buffer body;
    bool has_whole_body;
};

static int append(orr_buffer *buffer, const char *text, size_t size) {
    orr_buffer_append(buffer, text, size);
    return buffer->failed ? -1 : 0;
}

static int on_target_text(llhttp_t *parser, const char *text, size_t size) {
    orr_http_head *head = parser->data;
    return append(&head->target, text, size);
}

static int on_header_text(llhttp_t *parser, const char *text, size_t size) {
    orr_http_head *head = parser->data;
    return append(&head->headers, text, size);
}

static int on_header_text_end(llhttp_t *parser) {
    return on_header_text(parser, "", 1);
}

// RFC 9112, section 3.2.2: "http://host/path" is for any server, and not only for a proxy.
static int split_target(orr_http_head *head) {
    char *target = (char *)head->target.data;
    target[strcspn(target, "#")] = '\0';
    char *query = strchr(target, '?');
    if (query) {
        *query++ = '\0';
        orr_buffer_append(&head->query, query, strlen(query) + 1);
    }
    const char *separator = target[0] == '/' ? NULL : strstr(target, "://");
    if (!separator) {
        return 0;
    }
    const char *authority = separator + strlen("://");
    size_t size = strcspn(authority, "/");
    orr_buffer_append(&head->authority, authority, size);
    const char *path = authority[size] ? authority + size : "/";
    memmove(target, path, strlen(path) + 1);
    return append(&head->authority, "", 1);
}

static int on_head_end(llhttp_t *parser) {
    orr_http_head *head = parser->data;
    if (append(&head->target, "", 1) != 0 || split_target(head) != 0) {
        return -1;
    }
    head->is_complete = true;
    return STOP_AFTER_HEAD;
}

static const llhttp_settings_t callbacks = {
    .on_url = on_target_text,
    .on_header_field = on_header_text,
    .on_header_field_complete = on_header_text_end,
    .on_header_value = on_header_text,
    .on_header_value_complete = on_header_text_end,
    .on_headers_complete = on_head_end,
};

orr_http_head *orr_create_http_head(orr_direction direction) {
    orr_http_head *head = calloc(1, sizeof *head);
    if (head) {
        llhttp_type_t type = direction == ORR_FROM_CLIENT ? HTTP_REQUEST : HTTP_RESPONSE;
        llhttp_init(&head->parser, type, &callbacks);
        head->parser.data = head;
    }
    return head;
}

void orr_destroy_http_head(orr_http_head *head) {
    if (head) {
        orr_buffer_free(&head->target);
        orr_buffer_free(&head->authority);
        orr_buffer_free(&head->headers);
        orr_buffer_free(&head->query);
        orr_buffer_free(&head->body);
        free(head);
    }
}

bool orr_parse_http_head(orr_http_head *head, orr_incoming *input, orr_error *error) {
    const char *text = (const char *)input->data;
    size_t size = ORR_MIN(input->size, ORR_MAX_HTTP_HEAD_BYTES - head->parsed_bytes);
    llhttp_errno_t result = llhttp_execute(&head->parser, text, size);
    if (head->target.failed || head->authority.failed || head->headers.failed ||
        head->query.failed) {
        return ORR_FAIL_MEMORY(error);
    }
    if (result == HPE_PAUSED_UPGRADE) {
        size = (size_t)(llhttp_get_error_pos(&head->parser) - text);
    } else if (result != HPE_OK) {
        return ORR_FAIL(error, ORR_BAD_MESSAGE, "malformed HTTP: %s",
                        llhttp_get_error_reason(&head->parser));
    }
    head->parsed_bytes += orr_take_incoming(input, size).size;
    return head->is_complete || head->parsed_bytes < ORR_MAX_HTTP_HEAD_BYTES ||
           ORR_FAIL(error, ORR_TOO_LARGE, "the HTTP headers are over the limit of %d bytes",
                    ORR_MAX_HTTP_HEAD_BYTES);
}

bool orr_http_head_is_complete(const orr_http_head *head) {
    return head->is_complete;
}

size_t orr_http_head_size(const orr_http_head *head) {
    return head->parsed_bytes;
}

static int on_body_text(llhttp_t *parser, const char *text, size_t size) {
    orr_http_head *head = parser->data;
    return append(&head->body, text, size);
}

static int on_body_end(llhttp_t *parser) {
    orr_http_head *head = parser->data;
    head->has_whole_body = true;
    return HPE_PAUSED;
}

// The head's parser has stopped for good, so another is given a head with only the framing.
static void begin_body(orr_http_head *request) {
    static const llhttp_settings_t body_callbacks = {.on_body = on_body_text,
                                                     .on_message_complete = on_body_end};
    char head[80] = "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
    if (!orr_http_header(request, "Transfer-Encoding")) {
        snprintf(head, sizeof head, "POST / HTTP/1.1\r\nContent-Length: %ju\r\n\r\n",
                 (uintmax_t)request->parser.content_length);
    }
    llhttp_init(&request->body_parser, HTTP_REQUEST, &body_callbacks);
    request->body_parser.data = request;
    llhttp_execute(&request->body_parser, head, strlen(head));
}

bool orr_parse_http_body(orr_http_head *request, orr_incoming *input, size_t max_bytes,
                         orr_error *error) {
    if (!request->body_parser.data) {
        begin_body(request);
    }
    orr_incoming taken = orr_take_incoming(input, SIZE_MAX);
    bool is_sound =
        request->has_whole_body || taken.size == 0 ||
        llhttp_execute(&request->body_parser, (const char *)taken.data, taken.size) == HPE_OK;
    if (request->body.failed) {
        return ORR_FAIL_MEMORY(error);
    }
    if (ORR_MAX(request->parser.content_length, request->body.size) > max_bytes) {
        return ORR_FAIL(error, ORR_TOO_LARGE, "the body is over the limit of %zu bytes", max_bytes);
    }
    return is_sound || request->has_whole_body ||
           ORR_FAIL(error, ORR_BAD_MESSAGE, "malformed HTTP: %s",
                    llhttp_get_error_reason(&request->body_parser));
}

const orr_buffer *orr_http_body(const orr_http_head *request) {
    return request->has_whole_body ? &request->body : NULL;
}

const char *orr_http_query(const orr_http_head *request) {
    return request->query.size > 0 ? (const char *)request->query.data : "";
}

const char *orr_http_method(const orr_http_head *request) {
    return llhttp_method_name((llhttp_method_t)request->parser.method);
}

const char *orr_http_path(const orr_http_head *request) {
    return (const char *)request->target.data;
}

const char *orr_http_host(const orr_http_head *request) {
    return request->authority.size > 0 ? (const char *)request->authority.data
                                       : orr_http_header(request, "Host");
}

int orr_http_status(const orr_http_head *response) {
    return response->parser.status_code;
}

bool orr_http_is_1_1(const orr_http_head *head) {
    return head->parser.http_major == 1 && head->parser.http_minor == 1;
}

bool orr_http_has_body(const orr_http_head *head) {
    return head->parser.content_length > 0 || orr_http_header(head, "Transfer-Encoding");
}

// Returns the string of `headers` that starts at `*offset`, or NULL after the last.
static const char *next_string(const orr_buffer *headers, size_t *offset) {
    if (*offset >= headers->size) {
        return NULL;
    }
    const char *string = (const char *)headers->data + *offset;
    const char *end = memchr(string, '\0', headers->size - *offset);
    *offset = end ? *offset + (size_t)(end - string) + 1 : headers->size;
    return end ? string : NULL;
}

const char *orr_next_http_header(const orr_http_head *head, const char *name, size_t *offset) {
    for (const char *found; (found = next_string(&head->headers, offset));) {
        const char *value = next_string(&head->headers, offset);
        if (strcasecmp(found, name) == 0) {
            return value;
        }
    }
    return NULL;
}

const char *orr_http_header(const orr_http_head *head, const char *name) {
    return orr_next_http_header(head, name, &(size_t){0});
}

bool orr_http_header_lists(const orr_http_head *head, const char *name, const char *token) {
    static const char separators[] = ", \t";
    size_t offset = 0;
    for (const char *list; (list = orr_next_http_header(head, name, &offset));) {
        while (*list) {
            size_t size = strcspn(list, separators);
            if (size == strlen(token) && strncasecmp(list, token, size) == 0) {
                return true;
            }
            list += size + strspn(list + size, separators);
        }
    }
    return false;
}

int orr_percent_escape(const char *text) {
    if (text[0] != '%' || !isxdigit((unsigned char)text[1]) || !isxdigit((unsigned char)text[2])) {
        return -1;
    }
    return (int)strtol((char[]){text[1], text[2], '\0'}, NULL, 16);
}

void orr_write_strings(orr_buffer *output, ...) {
    va_list strings;
    va_start(strings, output);
    for (const char *string; (string = va_arg(strings, const char *));) {
        orr_buffer_append(output, string, strlen(string));
    }
    va_end(strings);
}

static const char *reason_phrase(int status) {
    static const struct {
        int status;
        const char *phrase;
    } phrases[] = {
        {200, "OK"},
        {302, "Found"},
        {304, "Not Modified"},
        {400, "Bad Request"},
        {401, "Unauthorized"},
        {403, "Forbidden"},
        {404, "Not Found"},
        {405, "Method Not Allowed"},
        {412, "Precondition Failed"},
        {413, "Content Too Large"},
        {422, "Unprocessable Content"},
        {426, "Upgrade Required"},
        {429, "Too Many Requests"},
        {431, "Request Header Fields Too Large"},
        {500, "Internal Server Error"},
        {503, "Service Unavailable"},
        {504, "Gateway Timeout"},
    };
    for (size_t i = 0; i < ORR_COUNT_OF(phrases); i++) {
        if (phrases[i].status == status) {
            return phrases[i].phrase;
        }
    }
    return ""; // HTTP allows an empty phrase
}

// Avoids strftime, whose names follow the locale of a program that embeds the server.
static void write_date(orr_buffer *output) {
    static const char days[][4] = {"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"};
    static const char months[][4] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                     "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
    struct tm now = {0};
    gmtime_r(&(time_t){time(NULL)}, &now);
    char line[96];
    snprintf(line, sizeof line, "Date: %s, %02d %s %d %02d:%02d:%02d GMT\r\n", days[now.tm_wday],
             now.tm_mday, months[now.tm_mon], now.tm_year + 1900, now.tm_hour, now.tm_min,
             now.tm_sec);
    orr_write_strings(output, line, NULL);
}

void orr_write_http_head(orr_buffer *output, int status, const char *content_type, size_t body_size,
                         const char *headers) {
    char start[128];
    snprintf(start, sizeof start, "HTTP/1.1 %d %s\r\nContent-Length: %zu\r\n", status,
             reason_phrase(status), body_size);
    orr_write_strings(output, start, NULL);
    write_date(output);
    orr_write_strings(output, "Content-Type: ", content_type, "\r\n", headers,
                      "X-Content-Type-Options: nosniff\r\nConnection: close\r\n\r\n", NULL);
}

void orr_write_http_refusal(orr_buffer *output, const orr_http_head *request, int status,
                            const char *headers, const char *reason) {
    orr_write_http_head(output, status, "text/plain; charset=utf-8", strlen(reason) + 1, headers);
    if (request->parser.method != HTTP_HEAD) {
        orr_write_strings(output, reason, "\n", NULL);
    }
}

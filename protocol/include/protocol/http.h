// As much HTTP/1.1 as one exchange needs: the head of a request or response, a request's body,
// and a reply.
#pragma once

#include <orrery/error.h>
#include <protocol/websocket.h>

enum {
    ORR_MAX_HTTP_HEAD_BYTES = 32 << 10,
};

typedef struct orr_http_head orr_http_head;

// The head is a request if it comes from a client, else a response. NULL when out of memory.
orr_http_head *orr_create_http_head(orr_direction direction);
void orr_destroy_http_head(orr_http_head *head); // NULL is fine

// Consumes `input` up to the end of the head, and no further. Fails with ORR_BAD_MESSAGE or
// ORR_TOO_LARGE.
bool orr_parse_http_head(orr_http_head *head, orr_incoming *input, orr_error *error);
bool orr_http_head_is_complete(const orr_http_head *head);
size_t orr_http_head_size(const orr_http_head *head); // in bytes, so far

// After the head of a request, consumes `input` as its body, whether that has a length or comes in
// chunks. Fails with ORR_BAD_MESSAGE, or with ORR_TOO_LARGE as soon as that is known.
bool orr_parse_http_body(orr_http_head *request, orr_incoming *input, size_t max_bytes,
                         orr_error *error);
const orr_buffer *orr_http_body(const orr_http_head *request); // NULL until it is complete

// The functions of this group need a complete head.
const char *orr_http_method(const orr_http_head *request);
const char *orr_http_path(const orr_http_head *request);  // without the query string
const char *orr_http_query(const orr_http_head *request); // what follows the `?`, or ""
const char *orr_http_host(const orr_http_head *request); // its target's, else its header's, or NULL
int orr_http_status(const orr_http_head *response);
bool orr_http_is_1_1(const orr_http_head *head);
bool orr_http_has_body(const orr_http_head *head);
const char *orr_http_header(const orr_http_head *head, const char *name); // the first, or NULL

// Returns each value of the named header in turn, then NULL. Start with an offset of 0.
const char *orr_next_http_header(const orr_http_head *head, const char *name, size_t *offset);

// Whether a header of this name lists the token, as "Connection: keep-alive, Upgrade" does.
bool orr_http_header_lists(const orr_http_head *head, const char *name, const char *token);

// The byte that an escape such as "%2F" at the start of `text` stands for, or -1 if there is none.
int orr_percent_escape(const char *text);

// Writes the head of a reply, after which the connection closes. `headers` are whole lines, or "".
void orr_write_http_head(orr_buffer *output, int status, const char *content_type, size_t body_size,
                         const char *headers);

// Writes a whole reply, with one line of text unless the request, even if cut short, is a HEAD.
void orr_write_http_refusal(orr_buffer *output, const orr_http_head *request, int status,
                            const char *headers, const char *reason);

// Appends each string, up to the NULL.
__attribute__((sentinel)) void orr_write_strings(orr_buffer *output, ...);

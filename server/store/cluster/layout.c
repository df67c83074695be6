#include "layout.h"

#include <protocol/pack.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

// A mark that names a log is written with this state. Version 0.1.0 knows nothing of logs, and
// would lose the pieces if it took the world. It refuses a state that it does not know.
enum {
    RUNNING_WITH_LOG = MARKED_CLOSED + 1
};

store__name store__make_name(const char *format, ...) {
    store__name name;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name.text, sizeof name.text, format, arguments);
    va_end(arguments);
    return name;
}

store__name store__node_subject(const orr_cluster_desc *desc, const char *kind, orr_node node) {
    return node ? store__make_name("%s.%s.%016" PRIx64, desc->name, kind, node)
                : store__make_name("%s.%s.*", desc->name, kind);
}

orr_node store__node_in(const char *subject, const char **rest) {
    const char *kind = strchr(subject, '.') + 1;
    char *end;
    orr_node node = strtoull(strchr(kind, '.') + 1, &end, 16);
    if (rest) {
        *rest = end + (*end == '.');
    }
    return node;
}

store__address store__lease_address(const orr_cluster_desc *desc, orr_node node) {
    return (store__address){store__make_name("%s_leases", desc->name),
                            store__node_subject(desc, "lease", node)};
}

store__address store__assignment_address(const orr_cluster_desc *desc, orr_node node,
                                         const char *world) {
    return (store__address){
        store__make_name("%s_notes", desc->name),
        store__make_name("%s.%s", store__node_subject(desc, "seat", node).text, world)};
}

store__address store__log_address(const orr_cluster_desc *desc, orr_node node, uint64_t number) {
    store__name start = store__node_subject(desc, "log", node);
    return (store__address){store__make_name("%s_logs", desc->name),
                            node ? store__make_name("%s.%" PRIu64, start.text, number)
                                 : store__make_name("%s.*", start.text)};
}

store__address store__crash_address(const orr_cluster_desc *desc, const char *world) {
    return (store__address){store__make_name("%s_notes", desc->name),
                            store__make_name("%s.crash.%s", desc->name, world)};
}

store__name store__journal_stream(const orr_cluster_desc *desc, uint32_t index) {
    return store__make_name("%s_journal_%u", desc->name, index);
}

uint32_t store__stream_index(const orr_cluster_desc *desc, const char *world) {
    return (uint32_t)(XXH3_64bits(world, strlen(world)) % desc->stream_count);
}

store__address store__journal_address(const orr_cluster_desc *desc, const char *world) {
    uint32_t index = store__stream_index(desc, world);
    return (store__address){store__journal_stream(desc, index),
                            store__make_name("%s.journal.%u.%s", desc->name, index, world)};
}

store__name store__write_mark(const store__mark *mark) {
    int state = mark->log ? RUNNING_WITH_LOG : (int)mark->state;
    store__name text = store__make_name(
        "%" PRIu64 " %" PRIu64 " %" PRIu64 " %d %d %" PRIu64 " %" PRIu64, mark->writer, mark->id,
        mark->after, state, mark->opens, mark->segment, mark->start);
    return mark->log ? store__make_name("%s %" PRIu64, text.text, mark->log) : text;
}

bool store__fail_stranger(const store__message *message, orr_error *error) {
    return ORR_FAIL(error, ORR_DAMAGED, "%s: message %" PRIu64 " is not one of Orrery's",
                    message->subject, message->sequence);
}

static bool read_number(const char **text, uint64_t *number) {
    char *end;
    *number = strtoull(*text, &end, 10);
    bool found = end != *text;
    *text = end;
    return found;
}

bool store__read_mark(void *context, const store__message *message, orr_error *error) {
    store__mark *mark = context;
    uint64_t state = 0;
    uint64_t opens = 0;
    uint64_t *const numbers[] = {&mark->writer, &mark->id,      &mark->after, &state,
                                 &opens,        &mark->segment, &mark->start};
    const char *text = message->mark;
    bool whole = text != NULL;
    mark->sequence = message->sequence;
    for (size_t i = 0; whole && i < ORR_COUNT_OF(numbers); i++) {
        whole = read_number(&text, numbers[i]);
    }
    mark->log = 0;
    if (whole && state == RUNNING_WITH_LOG) {
        state = MARKED_RUNNING;
        whole = read_number(&text, &mark->log);
    }
    if (!whole || state > MARKED_CLOSED) {
        return store__fail_stranger(message, error);
    }
    mark->state = (store__world_state)state;
    mark->opens = opens != 0;
    if (mark->segment && !mark->start) {
        mark->start = mark->sequence;
    }
    return true;
}

void store__begin_piece(orr_buffer *out, const store__piece *piece) {
    orr_pack_array(out, 4);
    orr_pack_binary(out, piece->world, strlen(piece->world) + 1);
    orr_pack_unsigned(out, piece->after);
    orr_pack_unsigned(out, piece->offset);
    orr_pack_binary_header(out, piece->bytes.size);
}

bool store__unpack_piece(const msgpack_object *packed, store__piece *piece) {
    const msgpack_object *world = orr_get_item(packed, 0);
    const msgpack_object *bytes = orr_get_item(packed, 3);
    if (!orr_is(world, MSGPACK_OBJECT_BIN) || !orr_is(bytes, MSGPACK_OBJECT_BIN)) {
        return false;
    }
    piece->world = world->via.bin.ptr;
    piece->bytes = (orr_file_bytes){(const uint8_t *)bytes->via.bin.ptr, bytes->via.bin.size};
    return memchr(piece->world, '\0', world->via.bin.size) &&
           orr_as_unsigned(orr_get_item(packed, 1), &piece->after) &&
           orr_as_unsigned(orr_get_item(packed, 2), &piece->offset);
}

void store__write_starts(orr_buffer *out, const store__starts *starts, size_t count) {
    for (size_t i = starts->count - ORR_MIN(count, starts->count); i < starts->count; i++) {
        store__name number = store__make_name("%" PRIu64 ",", starts->items[i]);
        orr_buffer_append(out, number.text, strlen(number.text));
    }
    orr_buffer_append(out, ".", sizeof "."); // a header cannot be empty
}

bool store__read_starts(void *starts, const store__message *message, orr_error *error) {
    const char *text = message->starts;
    for (uint64_t start; text && read_number(&text, &start); text += *text == ',') {
        if (!ORR_PUSH(NULL, (store__starts *)starts, start)) {
            return ORR_FAIL_MEMORY(error);
        }
    }
    return true;
}

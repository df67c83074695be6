#include <history/archive.h>
#include <support/errors.h>
#include <support/text.h>

#include <inttypes.h>

bool orr_archive_record(const orr_archive *archive, size_t offset, orr_record *record) {
    return orr_record_at(archive->file, offset, record) == ORR_RECORD_WHOLE;
}

bool orr_unpack_record(const orr_record *record, orr_unpacked *unpacked, orr_error *error) {
    return orr_unpack(record->payload, record->payload_size, SIZE_MAX, unpacked, error) ||
           ORR_FAIL_IN(error, "the record at byte %zu", record->offset);
}

// What a file says of itself may be printed, so it is kept to one harmless line.
static const char *copy_text(orr_archive *archive, const msgpack_object *object) {
    orr_string text = orr_as_string(object);
    char *copy = text.text ? orr_zone_text(archive->header.zone, text) : NULL;
    if (copy) {
        orr_make_printable(copy, text.size);
    }
    return copy;
}

static bool fail_header(orr_error *error) {
    return ORR_FAIL(error, ORR_DAMAGED, "the file's header is not understood");
}

static bool add_era(orr_archive *archive, const orr_record *record, const msgpack_object *header,
                    orr_error *error) {
    const msgpack_object *given = orr_get_key(header, "params");
    uint32_t count = orr_key_count(given);
    orr_param *params = count <= ORR_MAX_PARAMS
                            ? orr_zone_allocate(archive->header.zone, (count + 1) * sizeof *params)
                            : NULL;
    orr_era era = {record->offset,   {record->key.tick, record->end},
                   record->key.tick, copy_text(archive, orr_get_key(header, "fingerprint")),
                   params,           count};
    bool valid = params && era.fingerprint;
    for (uint32_t i = 0; valid && i < count; i++) {
        params[i] = (orr_param){copy_text(archive, &given->via.map.ptr[i].key),
                                copy_text(archive, &given->via.map.ptr[i].val)};
        valid = params[i].name && params[i].value;
    }
    if (!valid) {
        return fail_header(error);
    }
    if (archive->eras.count > 0) {
        archive->eras.items[archive->eras.count - 1].last_tick = record->key.tick;
    }
    return ORR_PUSH(NULL, &archive->eras, era) || ORR_FAIL_MEMORY(error);
}

static bool read_header(orr_archive *archive, const orr_record *record, orr_error *error) {
    if (!orr_unpack_record(record, &archive->header, error)) {
        return false;
    }
    const msgpack_object *header = &archive->header.root;
    archive->journal = orr_is_text(orr_get_key(header, "kind"), "journal");
    archive->recording = archive->journal || orr_is_text(orr_get_key(header, "kind"), "recording");
    archive->game = copy_text(archive, orr_get_key(header, "game"));
    archive->first_tick = archive->last_tick = record->key.tick;
    bool valid = record->key.kind == ORR_RECORD_HEADER && archive->game &&
                 orr_as_double(orr_get_key(header, "rate"), &archive->rate_hz) &&
                 archive->rate_hz > 1e-6 && archive->rate_hz < 1e9;
    return valid ? add_era(archive, record, header, error) : fail_header(error);
}

// What has begun, and counts only once the last part of a snapshot has come. Each is an offset, or
// 0.
typedef struct {
    size_t header;
    size_t snapshot;
} unfinished;

static bool index_header(orr_archive *archive, const orr_record *record, unfinished *open,
                         orr_error *error) {
    orr_unpacked header;
    open->header = record->offset;
    bool indexed = orr_unpack_record(record, &header, error) &&
                   (!orr_is_text(orr_get_key(&header.root, "cause"), "reload") ||
                    add_era(archive, record, &header.root, error));
    orr_free_unpacked(&header);
    return indexed;
}

static bool index_part(orr_archive *archive, const orr_record *record, unfinished *open,
                       orr_error *error) {
    orr_unpacked part;
    if (!orr_unpack_record(record, &part, error)) {
        return false;
    }
    bool more = orr_is_true(orr_get_key(&part.root, "more"));
    orr_free_unpacked(&part);
    open->snapshot = open->snapshot ? open->snapshot : record->offset;
    if (more) {
        return true;
    }
    orr_landmark landmark = {record->key.tick, open->snapshot};
    *open = (unfinished){0};
    return ORR_PUSH(NULL, &archive->snapshots, landmark) || ORR_FAIL_MEMORY(error);
}

static bool index_record(orr_archive *archive, const orr_record *record, unfinished *open,
                         orr_error *error) {
    orr_record_kind kind = record->key.kind;
    if (record->key.tick < archive->last_tick) {
        return ORR_FAIL(error, ORR_DAMAGED, "the record at byte %zu goes back in time",
                        record->offset);
    }
    if (kind != ORR_RECORD_SNAPSHOT &&
        (open->header || open->snapshot || archive->snapshots.count == 0)) {
        return ORR_FAIL(error, ORR_DAMAGED, "the record at byte %zu should be a part of a snapshot",
                        record->offset);
    }
    archive->cut_short = kind != ORR_RECORD_END;
    if (kind == ORR_RECORD_HEADER || kind == ORR_RECORD_SNAPSHOT) {
        return (kind == ORR_RECORD_HEADER ? index_header : index_part)(archive, record, open,
                                                                       error);
    }
    return kind != ORR_RECORD_KEYFRAME ||
           ORR_PUSH(NULL, &archive->keyframes, (orr_landmark){record->key.tick, record->offset}) ||
           ORR_FAIL_MEMORY(error);
}

static void drop_unfinished(orr_archive *archive, unfinished open, size_t end) {
    end = open.snapshot ? open.snapshot : end;
    archive->file.size = open.header ? open.header : end;
    if (archive->eras.items[archive->eras.count - 1].start.offset > archive->file.size) {
        archive->eras.count--;
    }
    archive->eras.items[archive->eras.count - 1].last_tick = archive->last_tick;
}

static bool fail_damaged(const orr_archive *archive, size_t offset, orr_error *error) {
    orr_set_error(error, ORR_DAMAGED,
                  "the file is damaged: record %zu at byte %zu fails its checksum",
                  archive->record_count + 1, offset);
    if (archive->recording && archive->snapshots.count > 0) {
        orr_set_error(error, ORR_DAMAGED, "%s; ticks %" PRIu64 " to %" PRIu64 " are intact",
                      error->message, archive->first_tick, archive->last_tick);
    }
    return false;
}

bool orr_find_last_commit(orr_file_bytes file, size_t *end, orr_error *error) {
    orr_record record;
    orr_record_state state = ORR_RECORD_DAMAGED;
    size_t offset = 0;
    *end = 0;
    if (orr_check_preamble(file, error)) {
        offset = ORR_PREAMBLE_BYTES;
        while ((state = orr_record_at(file, offset, &record)) == ORR_RECORD_WHOLE &&
               orr_payload_is_intact(&record)) {
            offset = record.end;
            *end = record.key.kind == ORR_RECORD_COMMIT ? offset : *end;
        }
    } else if (error->code == ORR_BAD_VERSION && file.data[ORR_PREAMBLE_BYTES - 4] != 0) {
        return false;
    }
    return state == ORR_RECORD_CUT || !orr_find_intact_record(file, offset + 1, &record) ||
           ORR_FAIL(
               error, ORR_DAMAGED,
               "the file is damaged at byte %zu, and goes on at byte %zu (see `orrery repair`)",
               offset, record.offset);
}

static bool drop_uncommitted(orr_archive *archive, orr_error *error) {
    size_t end;
    if (!orr_find_last_commit(archive->file, &end, error)) {
        return false;
    }
    archive->file.size = end ? end : archive->file.size;
    return end || ORR_FAIL(error, ORR_DAMAGED,
                           "the file is cut short: it ends at byte %zu, before a whole snapshot",
                           archive->file.size);
}

static bool scan(orr_archive *archive, orr_error *error) {
    size_t offset = ORR_PREAMBLE_BYTES;
    unfinished open = {0};
    orr_record record;
    orr_record_state state;
    while ((state = orr_record_at(archive->file, offset, &record)) != ORR_RECORD_CUT) {
        if (state == ORR_RECORD_DAMAGED || !orr_payload_is_intact(&record)) {
            return fail_damaged(archive, offset, error);
        }
        if (archive->record_count++ == 0 ? !read_header(archive, &record, error)
                                         : !index_record(archive, &record, &open, error)) {
            return false;
        }
        if (archive->record_count == 1 && archive->journal && !drop_uncommitted(archive, error)) {
            return false;
        }
        if (!open.header && !open.snapshot) {
            archive->last_tick = record.key.tick;
        }
        offset = record.end;
    }
    if (archive->snapshots.count == 0 || (archive->cut_short && !archive->recording)) {
        return ORR_FAIL(error, ORR_DAMAGED, "the file is cut short: it ends at byte %zu, %s",
                        archive->file.size,
                        archive->snapshots.count ? "before its last record"
                                                 : "before a whole snapshot");
    }
    if (!archive->cut_short && offset < archive->file.size) {
        return ORR_FAIL(error, ORR_DAMAGED,
                        "the file is damaged: stray bytes follow its end at byte %zu", offset);
    }
    drop_unfinished(archive, open, offset);
    return true;
}

bool orr_open_archive(orr_archive *archive, orr_file_bytes file, orr_error *error) {
    *archive = (orr_archive){.file = file};
    if (orr_check_preamble(file, error) && scan(archive, error)) {
        archive->cut_short = archive->journal ? archive->file.size < file.size : archive->cut_short;
        return true;
    }
    orr_close_archive(archive);
    return false;
}

bool orr_open_header(orr_archive *archive, orr_file_bytes file, orr_error *error) {
    *archive = (orr_archive){.file = file};
    orr_record record;
    if (orr_check_preamble(file, error) &&
        ((orr_archive_record(archive, ORR_PREAMBLE_BYTES, &record) &&
          orr_payload_is_intact(&record)) ||
         fail_header(error)) &&
        read_header(archive, &record, error)) {
        return true;
    }
    orr_close_archive(archive);
    return false;
}

void orr_close_archive(orr_archive *archive) {
    orr_free_unpacked(&archive->header);
    ORR_FREE_ARRAY(NULL, &archive->eras);
    ORR_FREE_ARRAY(NULL, &archive->snapshots);
    ORR_FREE_ARRAY(NULL, &archive->keyframes);
}

bool orr_resolve_tick(const orr_archive *archive, uint64_t *tick, orr_error *error) {
    if (*tick == ORR_LAST_TICK) {
        *tick = archive->last_tick;
    }
    return (*tick >= archive->snapshots.items[0].tick && *tick <= archive->last_tick) ||
           ORR_FAIL(error, ORR_BAD_ARGS,
                    "there is no tick %" PRIu64 "; the file has ticks %" PRIu64 " to %" PRIu64,
                    *tick, archive->first_tick, archive->last_tick);
}

const orr_landmark *orr_landmark_before(const orr_landmarks *landmarks, uint64_t tick) {
    size_t count = landmarks->count;
    while (count > 0 && landmarks->items[count - 1].tick > tick) {
        count--;
    }
    return count ? &landmarks->items[count - 1] : NULL;
}

const orr_era *orr_era_of(const orr_archive *archive, const orr_landmark *snapshot) {
    const orr_era *era = &archive->eras.items[archive->eras.count - 1];
    while (era->start.offset > snapshot->offset) {
        era--;
    }
    return era;
}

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

static bool read_header(orr_archive *archive, const orr_record *record, orr_error *error) {
    if (!orr_unpack_record(record, &archive->header, error)) {
        return false;
    }
    const msgpack_object *header = &archive->header.root;
    const msgpack_object *params = orr_get_key(header, "params");
    archive->recording = orr_is_text(orr_get_key(header, "kind"), "recording");
    archive->game = copy_text(archive, orr_get_key(header, "game"));
    archive->fingerprint = copy_text(archive, orr_get_key(header, "fingerprint"));
    archive->first_tick = record->key.tick;
    bool valid = record->key.kind == ORR_RECORD_HEADER && archive->game && archive->fingerprint &&
                 orr_as_double(orr_get_key(header, "rate"), &archive->rate_hz) &&
                 archive->rate_hz > 1e-6 && archive->rate_hz < 1e9 &&
                 orr_key_count(params) <= ORR_MAX_PARAMS;
    for (uint32_t i = 0; valid && i < orr_key_count(params); i++) {
        orr_param param = {copy_text(archive, &params->via.map.ptr[i].key),
                           copy_text(archive, &params->via.map.ptr[i].val)};
        valid = param.name && param.value && ORR_PUSH(NULL, &archive->params, param);
    }
    return valid || ORR_FAIL(error, ORR_DAMAGED, "the file's header is not understood");
}

// `snapshot_start` is the offset of a snapshot whose last part is still to come, or 0.
static bool index_record(orr_archive *archive, const orr_record *record, size_t *snapshot_start,
                         orr_error *error) {
    if (record->key.tick < archive->last_tick) {
        return ORR_FAIL(error, ORR_DAMAGED, "the record at byte %zu goes back in time",
                        record->offset);
    }
    orr_landmarks *landmarks = record->key.kind == ORR_RECORD_KEYFRAME ? &archive->keyframes : NULL;
    orr_landmark landmark = {record->key.tick, record->offset};
    if (record->key.kind == ORR_RECORD_SNAPSHOT) {
        orr_unpacked part;
        if (!orr_unpack_record(record, &part, error)) {
            return false;
        }
        bool more = orr_is_true(orr_get_key(&part.root, "more"));
        orr_free_unpacked(&part);
        landmark.offset = *snapshot_start ? *snapshot_start : record->offset;
        *snapshot_start = more ? landmark.offset : 0;
        landmarks = more ? NULL : &archive->snapshots;
    }
    archive->cut_short = record->key.kind != ORR_RECORD_END;
    return !landmarks || ORR_PUSH(NULL, landmarks, landmark) || ORR_FAIL_MEMORY(error);
}

static bool fail_damaged(const orr_archive *archive, size_t offset, orr_error *error) {
    orr_set_error(error, ORR_DAMAGED, "the file is damaged: record %zu at byte %zu fails its checksum",
                  archive->record_count + 1, offset);
    if (archive->recording && archive->snapshots.count > 0) {
        orr_set_error(error, ORR_DAMAGED, "%s; ticks %" PRIu64 " to %" PRIu64 " are intact",
                      error->message, archive->first_tick, archive->last_tick);
    }
    return false;
}

static bool scan(orr_archive *archive, orr_error *error) {
    size_t offset = ORR_PREAMBLE_BYTES;
    size_t snapshot_start = 0;
    orr_record record;
    orr_record_state state;
    while ((state = orr_record_at(archive->file, offset, &record)) != ORR_RECORD_CUT) {
        if (state == ORR_RECORD_DAMAGED || !orr_payload_is_intact(&record)) {
            return fail_damaged(archive, offset, error);
        }
        if (archive->record_count++ == 0 ? !read_header(archive, &record, error)
                                         : !index_record(archive, &record, &snapshot_start, error)) {
            return false;
        }
        archive->last_tick = record.key.tick;
        offset = record.end;
    }
    if (archive->snapshots.count == 0 || (archive->cut_short && !archive->recording)) {
        return ORR_FAIL(error, ORR_DAMAGED, "the file is cut short: it ends at byte %zu, %s",
                        archive->file.size,
                        archive->snapshots.count ? "before its last record" : "before a whole snapshot");
    }
    if (!archive->cut_short && offset < archive->file.size) {
        return ORR_FAIL(error, ORR_DAMAGED, "the file is damaged: stray bytes follow its end at byte %zu",
                        offset);
    }
    archive->file.size = snapshot_start ? snapshot_start : offset;
    return true;
}

bool orr_open_archive(orr_archive *archive, orr_file_bytes file, orr_error *error) {
    *archive = (orr_archive){.file = file};
    if (orr_check_preamble(file, error) && scan(archive, error)) {
        return true;
    }
    orr_close_archive(archive);
    return false;
}

void orr_close_archive(orr_archive *archive) {
    orr_free_unpacked(&archive->header);
    ORR_FREE_ARRAY(NULL, &archive->params);
    ORR_FREE_ARRAY(NULL, &archive->snapshots);
    ORR_FREE_ARRAY(NULL, &archive->keyframes);
}

bool orr_resolve_tick(const orr_archive *archive, uint64_t *tick, orr_error *error) {
    if (*tick == ORR_LAST_TICK) {
        *tick = archive->last_tick;
    }
    return (*tick >= archive->snapshots.items[0].tick && *tick <= archive->last_tick) ||
           ORR_FAIL(error, ORR_BAD_ARGS,
                    "there is no tick %" PRIu64 "; the file has ticks %" PRIu64 " to %" PRIu64, *tick,
                    archive->first_tick, archive->last_tick);
}

const orr_landmark *orr_landmark_before(const orr_landmarks *landmarks, uint64_t tick) {
    size_t count = landmarks->count;
    while (count > 0 && landmarks->items[count - 1].tick > tick) {
        count--;
    }
    return count ? &landmarks->items[count - 1] : NULL;
}

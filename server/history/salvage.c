// Damage costs a recording as little as it can: a keyframe or a periodic snapshot only itself, a
// delta the spectator's view until the next keyframe, and all else the ticks to the next snapshot.
#include "rerun.h"

#include <history/salvage.h>
#include <protocol/pack.h>
#include <support/errors.h>
#include <world/recorder.h>

#include <inttypes.h>

enum {
    FLUSH_BYTES = 1 << 20
};

typedef struct {
    orr_file_bytes file;
    const orr_salvage_desc *desc;
    orr_salvaged *kept;
    bool recording; // false for a snapshot file, which is treated as a recording with no ticks
    orr_file_writer copy;

    orr_record header;   // the last intact header; its `end` is 0 if there was none
    orr_buffer invented; // holds `header` if the file's own is lost
    size_t damage;       // the offset where the present loss began, or 0
    uint64_t seen_tick;  // the highest of any record, kept or not
    bool view_lost;      // frames are dropped until the next keyframe
    uint64_t view_tick;  // of the last frame that was kept
} salvage_job;

// Records that stand or fall together: a snapshot with any header before it, or else one record.
typedef struct {
    orr_record first; // `kind` is 0 if not even that much can be read
    size_t snapshot;  // the offset of its snapshot, or 0 if it has none
    size_t end;
    bool intact;
} unit;

ORR_PRINTF(2, 3) static void report_loss(const orr_salvage_desc *desc, const char *format, ...) {
    orr_error line;
    va_list arguments;
    va_start(arguments, format);
    orr_set_error_list(&line, ORR_DAMAGED, format, arguments);
    va_end(arguments);
    desc->tell(desc->context, line.message);
}

static const char *kind_of(const salvage_job *job) {
    return job->recording ? "recording" : "snapshot";
}

static bool is_last_part(const orr_record *record) {
    orr_unpacked part;
    bool last = orr_unpack_record(record, &part, &(orr_error){0}) &&
                !orr_is_true(orr_get_key(&part.root, "more"));
    orr_free_unpacked(&part);
    return last;
}

static unit read_unit(orr_file_bytes file, size_t offset) {
    unit found = {.end = offset};
    if (orr_record_at(file, offset, &found.first) != ORR_RECORD_WHOLE) {
        return found;
    }
    orr_record_kind kind = found.first.key.kind;
    found.end = found.first.end;
    found.intact = orr_payload_is_intact(&found.first);
    if (kind != ORR_RECORD_SNAPSHOT && (kind != ORR_RECORD_HEADER || !found.intact)) {
        return found;
    }
    found.snapshot = kind == ORR_RECORD_HEADER ? found.end : offset;
    orr_record part = found.first;
    for (orr_record next; orr_record_at(file, found.end, &next) == ORR_RECORD_WHOLE &&
                          next.key.kind == ORR_RECORD_SNAPSHOT;
         part = next) {
        found.intact &= orr_payload_is_intact(&next);
        found.end = next.end;
    }
    found.intact &= part.key.kind == ORR_RECORD_SNAPSHOT && is_last_part(&part);
    return found;
}

static bool flush(salvage_job *job, orr_error *error) {
    orr_buffer *out = &job->copy.out;
    bool written = (!out->failed || ORR_FAIL_MEMORY(error)) &&
                   job->desc->write(job->desc->context, out->data, out->size, error);
    job->copy.out_offset += out->size;
    orr_buffer_clear(out);
    return written;
}

static void copy_records(salvage_job *job, size_t offset, size_t end) {
    for (orr_record record;
         offset < end && orr_record_at(job->file, offset, &record) == ORR_RECORD_WHOLE;
         offset = record.end) {
        orr_copy_record(&job->copy, &record);
        job->kept->last_tick = record.key.tick;
    }
}

// Whether a header's key describes the world, and not that header's own place in its file.
static bool is_repeated(const msgpack_object *key) {
    return !orr_is_text(key, "kind") && !orr_is_text(key, "cause") && !orr_is_text(key, "hash") &&
           !orr_is_text(key, "after");
}

static void put_repeated_keys(orr_buffer *out, const msgpack_object *header) {
    for (uint32_t i = 0; i < orr_key_count(header); i++) {
        if (is_repeated(&header->via.map.ptr[i].key)) {
            orr_pack_object(out, &header->via.map.ptr[i].key);
            orr_pack_object(out, &header->via.map.ptr[i].val);
        }
    }
}

// Writes the last intact header again: as the file's first, or else as the end of a gap.
static void repeat_header(salvage_job *job, orr_record_key key) {
    orr_buffer *out = &job->copy.out;
    orr_unpacked header;
    out->failed |= !orr_unpack_record(&job->header, &header, &(orr_error){0});
    if (!job->kept->has_state) {
        orr_write_preamble(out);
    }
    size_t key_count = job->kept->has_state ? 3 : 1;
    for (uint32_t i = 0; i < orr_key_count(&header.root); i++) {
        key_count += is_repeated(&header.root.via.map.ptr[i].key);
    }
    size_t start = orr_begin_record(out);
    orr_pack_map(out, key_count);
    orr_put_text(out, "kind", kind_of(job));
    put_repeated_keys(out, &header.root);
    if (job->kept->has_state) {
        orr_put_text(out, "cause", "repair");
        orr_put_unsigned(out, "after", job->kept->last_tick);
    }
    orr_free_unpacked(&header);
    orr_finish_record(&job->copy, start,
                      (orr_record_key){ORR_RECORD_HEADER, key.tick, key.ordinal});
}

static void invent_header(salvage_job *job, orr_sim *sim) {
    orr_buffer_free(&job->invented);
    job->invented = orr_write_header_file(kind_of(job), sim);
    job->copy.out.failed |= job->invented.failed;
    if (!job->invented.failed) {
        orr_record_at((orr_file_bytes){job->invented.data, job->invented.size}, ORR_PREAMBLE_BYTES,
                      &job->header);
        orr_write_preamble(&job->copy.out);
        orr_copy_record(&job->copy, &job->header);
    }
    report_loss(job->desc,
                "the header is lost: the game's name, version and parameters, and its commands");
}

static void end_view_loss(salvage_job *job, uint64_t next_tick) {
    if (job->view_lost && next_tick > job->view_tick + 1) {
        report_loss(job->desc,
                    "what a spectator saw of ticks %" PRIu64 " to %" PRIu64
                    " is lost; with the game they are still exact",
                    job->view_tick + 1, next_tick - 1);
    }
    job->view_tick = next_tick;
}

static void report_gap(const salvage_job *job, size_t end, uint64_t tick) {
    uint64_t first = job->kept->has_state ? job->kept->last_tick + 1 : job->header.key.tick;
    if (first < tick && (job->kept->has_state || job->header.offset == ORR_PREAMBLE_BYTES)) {
        report_loss(job->desc, "ticks %" PRIu64 " to %" PRIu64 " are lost (bytes %zu to %zu)",
                    first, tick - 1, job->damage, end - 1);
    } else if (job->kept->has_state) {
        report_loss(job->desc,
                    "the inputs of tick %" PRIu64
                    " are lost, but not its outcome (bytes %zu to %zu)",
                    tick, job->damage, end - 1);
    } else if (tick > 0 && end > job->header.end && job->recording) {
        report_loss(job->desc, "any tick before %" PRIu64 " is lost (bytes %zu to %zu)", tick,
                    job->damage, end - 1);
    }
}

static void try_resuming(salvage_job *job, const unit *at) {
    orr_record_key key = at->first.key;
    static const orr_game unknown = {ORR_UNKNOWN_GAME, ""};
    orr_rerun_job rerun = {&(orr_archive){job->file}, &unknown};
    orr_section section = {.fingerprint = ""};
    size_t offset = at->snapshot;
    orr_sim *sim = history__restore(&rerun, &section, &offset, false, &(orr_error){0}).sim;
    if (!sim) { // the snapshot is not whole, as when its first parts are lost
        return;
    }
    if (job->kept->has_state) {
        end_view_loss(job, job->kept->last_tick + 1);
    }
    report_gap(job, at->first.offset, key.tick);
    if (job->header.end) {
        repeat_header(job, key);
    } else {
        invent_header(job, sim);
    }
    orr_destroy_sim(sim);
    copy_records(job, at->snapshot, at->end);
    job->kept->first_tick = job->kept->has_state ? job->kept->first_tick : key.tick;
    job->kept->has_state = true;
    job->damage = 0;
    job->view_lost = true;
    job->view_tick = key.tick;
}

static void keep(salvage_job *job, const unit *at) {
    orr_record_key key = at->first.key;
    // A playback passes over a keyframe that follows a delta.
    if (key.kind == ORR_RECORD_KEYFRAME && job->copy.last_kind != ORR_RECORD_DELTA) {
        end_view_loss(job, key.tick);
        job->view_lost = false;
    }
    bool is_frame = key.kind == ORR_RECORD_DELTA || key.kind == ORR_RECORD_KEYFRAME;
    if (key.kind != ORR_RECORD_END && !(is_frame && job->view_lost)) {
        copy_records(job, at->first.offset, at->end);
        job->view_tick = is_frame ? key.tick : job->view_tick;
    }
}

// Returns the offset to go on from.
static size_t pass_damage(salvage_job *job, const unit *at, size_t offset) {
    orr_record_key key = at->first.key;
    if (!job->damage && (key.kind == ORR_RECORD_SNAPSHOT || key.kind == ORR_RECORD_KEYFRAME)) {
        report_loss(job->desc,
                    "the %s of tick %" PRIu64 " is lost (bytes %zu to %zu); no tick depends on it",
                    at->snapshot ? "snapshot" : "keyframe", key.tick, offset, at->end - 1);
    } else if (!job->damage && key.kind == ORR_RECORD_END) {
        report_loss(job->desc, "the index and the last hash were damaged; the index is rebuilt");
    } else if (!job->damage && key.kind == ORR_RECORD_DELTA) {
        job->view_lost = true;
        report_loss(job->desc, "a frame of tick %" PRIu64 " is damaged (bytes %zu to %zu)",
                    key.tick, offset, at->end - 1);
    } else {
        job->damage = job->damage ? job->damage : offset;
    }
    orr_record next;
    if (at->end > offset) {
        return at->end;
    }
    return orr_find_intact_record(job->file, offset + 1, &next) ? next.offset : job->file.size;
}

// `last` is the file's last unit.
static void finish(salvage_job *job, const unit *last) {
    uint64_t tick = job->kept->last_tick;
    bool has_end = last->first.key.kind == ORR_RECORD_END;
    if (job->recording) {
        end_view_loss(job, tick + 1);
    }
    if (job->damage && job->seen_tick > tick) {
        report_loss(job->desc, "ticks %" PRIu64 " to %" PRIu64 "%s are lost (from byte %zu on)",
                    tick + 1, job->seen_tick, has_end ? "" : ", and any after them,", job->damage);
    } else if (job->damage || !has_end) {
        report_loss(job->desc,
                    "it is cut short or damaged at byte %zu: whatever followed tick %" PRIu64
                    " is lost",
                    job->damage ? job->damage : job->file.size, tick);
    }
    orr_unpacked end = {0};
    if (has_end && !job->damage) {
        orr_unpack_record(&last->first, &end, &(orr_error){0});
    }
    uint32_t key_count = ORR_MAX(orr_key_count(&end.root), ORR_INDEX_KEY_COUNT);
    orr_buffer *out = &job->copy.out;
    size_t start = orr_begin_record(out);
    orr_pack_map(out, key_count);
    for (uint32_t i = 0; i < key_count - ORR_INDEX_KEY_COUNT; i++) {
        orr_pack_object(out, &end.root.via.map.ptr[i].key);
        orr_pack_object(out, &end.root.via.map.ptr[i].val);
    }
    orr_put_index(&job->copy, start);
    orr_finish_record(&job->copy, start,
                      (orr_record_key){ORR_RECORD_END, tick, last->first.key.ordinal});
    orr_free_unpacked(&end);
}

static bool salvage_records(salvage_job *job, orr_error *error) {
    unit at = {0};
    size_t offset = ORR_PREAMBLE_BYTES;
    job->damage = offset;
    while (offset < job->file.size && at.first.key.kind != ORR_RECORD_END) {
        at = read_unit(job->file, offset);
        job->seen_tick = ORR_MAX(job->seen_tick, at.first.key.tick);
        bool has_header = at.first.key.kind == ORR_RECORD_HEADER && at.snapshot;
        job->header = has_header ? at.first : job->header;
        if (!at.intact || at.first.key.tick < job->kept->last_tick) {
            offset = pass_damage(job, &at, offset);
            continue;
        }
        if (!job->damage) {
            keep(job, &at);
        } else if (at.snapshot) {
            try_resuming(job, &at);
        }
        offset = at.end;
        if (job->copy.out.size >= FLUSH_BYTES && !flush(job, error)) {
            return false;
        }
    }
    if (!job->kept->has_state) {
        return true;
    }
    if (offset < job->file.size) {
        report_loss(job->desc, "%zu stray bytes after its end are dropped",
                    job->file.size - offset);
    }
    finish(job, &at);
    return flush(job, error);
}

// Segments

// A file of a later Orrery is refused: it is not damaged, and a repair would only harm it.
static bool check_version(orr_file_bytes file, const orr_salvage_desc *desc, orr_error *error) {
    if (orr_check_preamble(file, error)) {
        return true;
    }
    if (error->code == ORR_BAD_VERSION && file.data[ORR_PREAMBLE_BYTES - 4] > ORR_FORMAT_VERSION) {
        return false;
    }
    if (file.size >= ORR_PREAMBLE_BYTES) {
        report_loss(desc, "its first %d bytes, which every file has, were damaged",
                    ORR_PREAMBLE_BYTES);
    }
    return true;
}

typedef struct {
    size_t header_end; // 0 if the header is not intact
    size_t commit_end; // of the last commit before any damage; 0 if there is none
    size_t damage;     // where the intact records end
    bool has_later_commit;
    uint64_t later_tick;
} survey;

static survey survey_segment(orr_file_bytes file, orr_salvaged *kept) {
    survey found = {.damage = ORR_PREAMBLE_BYTES};
    for (orr_record record = {0}; orr_find_intact_record(file, record.end, &record);) {
        bool follows = record.offset == found.damage;
        found.damage = follows ? record.end : found.damage;
        if (record.offset == ORR_PREAMBLE_BYTES && record.key.kind == ORR_RECORD_HEADER) {
            found.header_end = record.end;
            kept->first_tick = record.key.tick;
        } else if (follows && record.key.kind == ORR_RECORD_COMMIT) {
            found.commit_end = record.end;
            kept->last_tick = record.key.tick;
        } else if (record.key.kind == ORR_RECORD_COMMIT) {
            found.has_later_commit = true;
            found.later_tick = record.key.tick;
        }
    }
    kept->has_state = found.commit_end > 0;
    return found;
}

static void report_segment(orr_file_bytes file, const orr_salvage_desc *desc, survey found,
                           const orr_salvaged *kept) {
    if (found.has_later_commit && kept->has_state) {
        report_loss(desc,
                    "damaged at byte %zu: all that it has after tick %" PRIu64
                    " is lost, up to tick %" PRIu64,
                    found.damage, kept->last_tick, found.later_tick);
    } else if (found.has_later_commit) {
        report_loss(desc,
                    "damaged at byte %zu, ahead of its first commit: all of it is lost, up to "
                    "tick %" PRIu64,
                    found.damage, found.later_tick);
    } else if (kept->has_state && found.commit_end < file.size) {
        report_loss(desc,
                    "its last %zu bytes, after tick %" PRIu64
                    ", hold no whole commit and are dropped",
                    file.size - found.commit_end, kept->last_tick);
    } else if (!kept->has_state && (found.header_end < file.size || !found.header_end)) {
        report_loss(desc, "its %zu bytes hold no whole commit, and are dropped", file.size);
    }
}

bool orr_salvage_segment(orr_file_bytes file, const orr_salvage_desc *desc, orr_salvaged *salvaged,
                         orr_error *error) {
    *salvaged = (orr_salvaged){0};
    if (!check_version(file, desc, error)) {
        return false;
    }
    survey found = survey_segment(file, salvaged);
    report_segment(file, desc, found, salvaged);
    size_t end = found.commit_end ? found.commit_end : found.header_end;
    if (!salvaged->has_state && (end != file.size || end == 0)) {
        return true;
    }
    orr_buffer preamble = {0};
    orr_write_preamble(&preamble);
    bool written =
        (!preamble.failed || ORR_FAIL_MEMORY(error)) &&
        desc->write(desc->context, preamble.data, preamble.size, error) &&
        desc->write(desc->context, file.data + preamble.size, end - preamble.size, error);
    orr_buffer_free(&preamble);
    return written;
}

bool orr_salvage(orr_file_bytes file, const orr_salvage_desc *desc, orr_salvaged *salvaged,
                 orr_error *error) {
    orr_archive header;
    bool is_known = orr_open_header(&header, file, &(orr_error){0});
    bool journal = header.journal;
    bool recording = header.recording;
    orr_close_archive(&header);
    // Without its header, a file is known by the records that only one kind of file has.
    for (orr_record record = {0}; !is_known && orr_find_intact_record(file, record.end, &record);) {
        journal = record.key.kind == ORR_RECORD_COMMIT;
        recording = record.key.kind == ORR_RECORD_DELTA || record.key.kind == ORR_RECORD_KEYFRAME;
        is_known = journal || recording;
    }
    if (journal) {
        return orr_salvage_segment(file, desc, salvaged, error);
    }
    *salvaged = (orr_salvaged){0};
    salvage_job job = {file, desc, salvaged, recording};
    bool done = check_version(file, desc, error) && salvage_records(&job, error);
    orr_free_file_writer(&job.copy);
    orr_buffer_free(&job.invented);
    return done;
}

// Damage to a recording costs as little as it can: a keyframe or a periodic snapshot only itself,
// a delta the spectator's view until the next keyframe, and anything else the ticks until the next
// snapshot. A checksum covers its record's offset, so each record that is kept is sealed anew.
#include "live_state.h"
#include "restore.h"
#include "salvage.h"

#include <protocol/pack.h>
#include <support/errors.h>

#include <inttypes.h>

enum {
    FLUSH_BYTES = 1 << 20
};

typedef struct {
    orr_file_bytes file;
    const orr_salvage_desc *desc;
    orr_salvaged *kept;
    bool recording;             // or else a snapshot
    history__recorder recorder; // for its buffer and its index

    orr_record header;   // the last that was intact; `end` is 0 if there was none
    orr_buffer invented; // holds that, if the file's own is lost
    size_t damage;       // where the loss that is going on began, or 0
    uint64_t seen_tick;
    bool view_lost;
    uint64_t view_tick; // of the last frame that was kept
} rescue;

// Records that stand or fall together: a snapshot with any header before it, or else one record.
typedef struct {
    orr_record first; // `kind` is 0 if not even that much can be read
    size_t snapshot;  // 0 if it has none
    size_t end;
    bool intact;
} unit;

static const char *kind_of(const rescue *job) {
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

static void end_record(rescue *job, size_t start, orr_record_key key) {
    history__recorder *recorder = &job->recorder;
    orr_end_record(&recorder->out, start, key, recorder->out_offset);
    history__index_record(&recorder->index, key, recorder->out_offset + start);
    job->kept->last_tick = key.tick;
}

static bool flush(rescue *job, orr_error *error) {
    orr_buffer *out = &job->recorder.out;
    bool written = (!out->failed || ORR_FAIL_MEMORY(error)) &&
                   job->desc->write(job->desc->context, out->data, out->size, error);
    job->recorder.out_offset += out->size;
    orr_buffer_clear(out);
    return written;
}

static void copy_records(rescue *job, size_t offset, size_t end) {
    for (orr_record record;
         offset < end && orr_record_at(job->file, offset, &record) == ORR_RECORD_WHOLE;
         offset = record.end) {
        size_t start = orr_begin_record(&job->recorder.out);
        orr_buffer_append(&job->recorder.out, record.payload, record.payload_size);
        end_record(job, start, record.key);
    }
}

// The last intact header again: as the file's first, or else as the end of a gap.
static void repeat_header(rescue *job, orr_record_key key) {
    static const char *const keys[] = {"game",         "fingerprint", "seed",  "rate",
                                       "max_entities", "params",      "given", "schema"};
    orr_buffer *out = &job->recorder.out;
    orr_unpacked header;
    out->failed |= !orr_unpack_record(&job->header, &header, &(orr_error){0});
    if (!job->kept->has_state) {
        orr_write_preamble(out);
    }
    size_t start = orr_begin_record(out);
    orr_pack_map(out, 1 + ORR_COUNT_OF(keys) + (job->kept->has_state ? 2 : 0));
    orr_put_text(out, "kind", kind_of(job));
    for (size_t i = 0; i < ORR_COUNT_OF(keys); i++) {
        orr_pack_text(out, keys[i]);
        orr_pack_object(out, orr_get_key(&header.root, keys[i]));
    }
    if (job->kept->has_state) {
        orr_put_text(out, "cause", "repair");
        orr_put_unsigned(out, "after", job->kept->last_tick);
    }
    orr_free_unpacked(&header);
    end_record(job, start, (orr_record_key){ORR_RECORD_HEADER, key.tick, key.ordinal});
}

// NULL if it is no whole snapshot, as when the parts before it are lost.
static orr_sim *restore(const rescue *job, size_t offset) {
    static const orr_game unknown = {ORR_UNKNOWN_GAME, ""};
    orr_resimulation desc = {&(orr_archive){job->file}, &unknown};
    history__restored restored;
    history__restore(&desc, &(orr_era){.fingerprint = ""}, &offset, &restored, &(orr_error){0});
    return restored.sim;
}

static void invent_header(rescue *job, orr_sim *sim) {
    orr_schema *schema = history__make_schema(sim, &(orr_error){0});
    job->recorder.sim = sim;
    if (schema) {
        history__record_header(&job->recorder, schema, kind_of(job));
    }
    orr_buffer *out = &job->recorder.out;
    orr_buffer_append(&job->invented, out->data, out->size);
    out->failed |= !schema || job->invented.failed;
    if (!out->failed) {
        orr_record_at((orr_file_bytes){job->invented.data, job->invented.size}, ORR_PREAMBLE_BYTES,
                      &job->header);
    }
    orr_destroy_schema(schema);
    history__tell(job->desc,
                  "the header is lost: the game's name, version and parameters, and its commands");
}

static void end_view_loss(rescue *job, uint64_t next_tick) {
    if (job->view_lost && next_tick > job->view_tick + 1) {
        history__tell(job->desc,
                      "what a spectator saw of ticks %" PRIu64 " to %" PRIu64
                      " is lost; with the game they are still exact",
                      job->view_tick + 1, next_tick - 1);
    }
    job->view_tick = next_tick;
}

static void tell_of_gap(const rescue *job, size_t end, uint64_t tick) {
    uint64_t first = job->kept->has_state ? job->kept->last_tick + 1 : job->header.key.tick;
    if (first < tick && (job->kept->has_state || job->header.offset == ORR_PREAMBLE_BYTES)) {
        history__tell(job->desc, "ticks %" PRIu64 " to %" PRIu64 " are lost (bytes %zu to %zu)",
                      first, tick - 1, job->damage, end - 1);
    } else if (job->kept->has_state) {
        history__tell(job->desc,
                      "the inputs of tick %" PRIu64
                      " are lost, but not its outcome (bytes %zu to %zu)",
                      tick, job->damage, end - 1);
    } else if (tick > 0 && end > job->header.end && job->recording) {
        history__tell(job->desc, "any tick before %" PRIu64 " is lost (bytes %zu to %zu)", tick,
                      job->damage, end - 1);
    }
}

static void try_resuming(rescue *job, const unit *at) {
    orr_record_key key = at->first.key;
    orr_sim *sim = restore(job, at->snapshot);
    if (!sim) {
        return;
    }
    if (job->kept->has_state) {
        end_view_loss(job, job->kept->last_tick + 1);
    }
    tell_of_gap(job, at->first.offset, key.tick);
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

static void keep(rescue *job, const unit *at) {
    orr_record_key key = at->first.key;
    // A player passes over a keyframe that follows a delta.
    if (key.kind == ORR_RECORD_KEYFRAME && job->recorder.index.last_kind != ORR_RECORD_DELTA) {
        end_view_loss(job, key.tick);
        job->view_lost = false;
    }
    bool is_frame = key.kind == ORR_RECORD_DELTA || key.kind == ORR_RECORD_KEYFRAME;
    if (key.kind != ORR_RECORD_END && !(is_frame && job->view_lost)) {
        copy_records(job, at->first.offset, at->end);
        job->view_tick = is_frame ? key.tick : job->view_tick;
    }
}

// Returns where to go on.
static size_t pass_damage(rescue *job, const unit *at, size_t offset) {
    orr_record_key key = at->first.key;
    if (!job->damage && (key.kind == ORR_RECORD_SNAPSHOT || key.kind == ORR_RECORD_KEYFRAME)) {
        history__tell(job->desc,
                      "the %s of tick %" PRIu64
                      " is lost (bytes %zu to %zu); no tick depends on it",
                      at->snapshot ? "snapshot" : "keyframe", key.tick, offset, at->end - 1);
    } else if (!job->damage && key.kind == ORR_RECORD_END) {
        history__tell(job->desc, "the index and the last hash were damaged; the index is rebuilt");
    } else if (!job->damage && key.kind == ORR_RECORD_DELTA) {
        job->view_lost = true;
        history__tell(job->desc, "a frame of tick %" PRIu64 " is damaged (bytes %zu to %zu)",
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
static void finish(rescue *job, const unit *last) {
    uint64_t tick = job->kept->last_tick;
    bool has_end = last->first.key.kind == ORR_RECORD_END;
    if (job->recording) {
        end_view_loss(job, tick + 1);
    }
    if (job->damage && job->seen_tick > tick) {
        history__tell(job->desc, "ticks %" PRIu64 " to %" PRIu64 "%s are lost (from byte %zu on)",
                      tick + 1, job->seen_tick, has_end ? "" : ", and any after them,",
                      job->damage);
    } else if (job->damage || !has_end) {
        history__tell(job->desc,
                      "it is cut short or damaged at byte %zu: whatever followed tick %" PRIu64
                      " is lost",
                      job->damage ? job->damage : job->file.size, tick);
    }
    orr_unpacked end = {0};
    if (has_end && !job->damage) {
        orr_unpack_record(&last->first, &end, &(orr_error){0});
    }
    uint32_t key_count = ORR_MAX(orr_key_count(&end.root), HISTORY__INDEX_KEY_COUNT);
    history__recorder *recorder = &job->recorder;
    size_t start = orr_begin_record(&recorder->out);
    orr_pack_map(&recorder->out, key_count);
    for (uint32_t i = 0; i < key_count - HISTORY__INDEX_KEY_COUNT; i++) {
        orr_pack_object(&recorder->out, &end.root.via.map.ptr[i].key);
        orr_pack_object(&recorder->out, &end.root.via.map.ptr[i].val);
    }
    history__put_index(&recorder->out, &recorder->index, recorder->out_offset + start);
    end_record(job, start, (orr_record_key){ORR_RECORD_END, tick, last->first.key.ordinal});
    orr_free_unpacked(&end);
}

static bool salvage_records(rescue *job, orr_error *error) {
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
        if (job->recorder.out.size >= FLUSH_BYTES && !flush(job, error)) {
            return false;
        }
    }
    if (!job->kept->has_state) {
        return true;
    }
    if (offset < job->file.size) {
        history__tell(job->desc, "%zu stray bytes after its end are dropped",
                      job->file.size - offset);
    }
    finish(job, &at);
    return flush(job, error);
}

bool history__salvage_recording(orr_file_bytes file, bool recording, const orr_salvage_desc *desc,
                                orr_salvaged *salvaged, orr_error *error) {
    rescue job = {file, desc, salvaged, recording};
    bool done = salvage_records(&job, error);
    history__free_recorder(&job.recorder);
    orr_buffer_free(&job.invented);
    return done;
}

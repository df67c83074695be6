#include "recorder.h"

#include <history/live.h>
#include <history/playback.h>
#include <history/resimulate.h>
#include <protocol/decoder.h>
#include <protocol/frame.h>
#include <protocol/pack.h>
#include <support/errors.h>

#include <stdlib.h>

struct orr_playback {
    const orr_archive *archive;
    orr_decoder *decoder;
    orr_scene scene;
    uint64_t tick;
    size_t offset; // of the next record
};

static void keep_event(void *context, orr_string name, const msgpack_object *args) {
    orr_scene *scene = context;
    orr_scene_event event = orr_begin_event(scene, 0, 0);
    orr_pack_array(&scene->event_bytes, 2);
    orr_pack_string(&scene->event_bytes, name);
    orr_pack_object(&scene->event_bytes, args);
    orr_end_event(scene, event);
}

static bool play_messages(orr_playback *playback, const uint8_t *frames, size_t size,
                          orr_error *error) {
    for (size_t at = 0, message_size; at < size; at += message_size) {
        if (size - at < ORR_FRAME_HEADER_BYTES ||
            orr_frame_size(frames + at) > size - at - ORR_FRAME_HEADER_BYTES) {
            return ORR_FAIL(error, ORR_DAMAGED, "a recorded message is cut short");
        }
        message_size = orr_frame_size(frames + at);
        at += ORR_FRAME_HEADER_BYTES;
        orr_unpacked message;
        bool played =
            orr_unpack(frames + at, message_size, SIZE_MAX, &message, error) &&
            orr_decode(playback->decoder, frames + at, message_size, &message.root, error);
        playback->scene.schema = orr_decoded_schema(playback->decoder);
        orr_free_unpacked(&message);
        if (!played) {
            return false;
        }
    }
    return playback->scene.schema || ORR_FAIL(error, ORR_DAMAGED, "a keyframe has no schema");
}

static bool play_record(orr_playback *playback, const orr_record *record, orr_error *error) {
    orr_unpacked payload;
    if (!orr_unpack_record(record, &payload, error)) {
        return false;
    }
    msgpack_object_bin frames =
        orr_is(&payload.root, MSGPACK_OBJECT_BIN) ? payload.root.via.bin : (msgpack_object_bin){0};
    orr_free_unpacked(&payload);
    return play_messages(playback, (const uint8_t *)frames.ptr, frames.size, error) ||
           ORR_FAIL_IN(error, "the record at byte %zu", record->offset);
}

// A snapshot file has no keyframe, so one is made from its exact state.
static bool show_snapshot(orr_playback *playback, orr_error *error) {
    orr_sim *sim = orr_first_snapshot(playback->archive, error);
    orr_live *live = sim ? orr_create_live(sim, error) : NULL;
    if (!live) {
        return false;
    }
    orr_encoder *encoder = orr_create_encoder();
    orr_buffer frames = {.failed = !encoder || !orr_live_publish(live)};
    if (!frames.failed) {
        history__write_view(encoder, &frames, orr_live_scene(live));
    }
    bool shown = (!frames.failed || ORR_FAIL_MEMORY(error)) &&
                 play_messages(playback, frames.data, frames.size, error);
    orr_buffer_free(&frames);
    orr_destroy_encoder(encoder);
    orr_destroy_live(live);
    playback->offset = playback->archive->file.size;
    return shown;
}

bool orr_play_frame(orr_playback *playback, orr_error *error) {
    error->code = ORR_OK;
    orr_record record;
    while (orr_archive_record(playback->archive, playback->offset, &record) &&
           record.key.tick <= playback->tick) {
        playback->offset = record.end;
        if (record.key.kind == ORR_RECORD_DELTA) {
            return play_record(playback, &record, error);
        }
    }
    return false;
}

bool orr_seek(orr_playback *playback, uint64_t tick, orr_error *error) {
    if (!orr_resolve_tick(playback->archive, &tick, error)) {
        return false;
    }
    playback->tick = tick;
    const orr_landmark *keyframe = orr_landmark_before(&playback->archive->keyframes, tick);
    orr_record record;
    if (!keyframe || !orr_archive_record(playback->archive, keyframe->offset, &record)) {
        return show_snapshot(playback, error);
    }
    playback->offset = record.end;
    bool playing = play_record(playback, &record, error);
    while (playing) {
        playing = orr_play_frame(playback, error);
        orr_clear_events(&playback->scene);
    }
    return error->code == ORR_OK;
}

bool orr_playback_advance(orr_playback *playback) {
    bool has_more = playback->tick < playback->archive->last_tick;
    playback->tick += has_more;
    return has_more;
}

orr_playback *orr_create_playback(const orr_archive *archive, uint64_t tick, orr_error *error) {
    orr_playback *playback = calloc(1, sizeof *playback);
    if (playback) {
        playback->archive = archive;
        playback->decoder = orr_create_decoder(
            &(orr_decoder_desc){.on_event = keep_event, .context = &playback->scene});
    }
    if (!((playback && playback->decoder) || ORR_FAIL_MEMORY(error)) ||
        !orr_seek(playback, tick, error)) {
        orr_destroy_playback(playback);
        return NULL;
    }
    playback->scene.replica = orr_decoded_replica(playback->decoder);
    return playback;
}

void orr_destroy_playback(orr_playback *playback) {
    if (playback) {
        orr_destroy_decoder(playback->decoder);
        orr_free_events(&playback->scene);
        free(playback);
    }
}

const orr_archive *orr_playback_archive(const orr_playback *playback) {
    return playback->archive;
}

orr_scene *orr_playback_scene(orr_playback *playback) {
    return &playback->scene;
}

uint64_t orr_playback_tick(const orr_playback *playback) {
    return playback->tick;
}

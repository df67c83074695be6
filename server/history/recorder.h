// Writes the records of a snapshot file or a recording; docs/files.md gives their contents.
#pragma once

#include <history/inputs.h>
#include <history/scene.h>
#include <protocol/encoder.h>
#include <protocol/records.h>

// Empty when zeroed, but for `sim`.
typedef struct {
    orr_sim *sim;
    orr_buffer out;
    uint64_t out_offset; // where `out` begins in the file
    uint32_t ordinal;

    orr_buffer inputs; // since the last tick record
    uint32_t input_count;

    orr_encoder *encoder;
    orr_buffer scratch;
    orr_event_list events;
    uint64_t schema_hash;
    uint64_t reset_number;
    uint64_t keyframe_tick;
    uint64_t next_keyframe_offset;
} orr__recorder;

void orr__free_recorder(orr__recorder *recorder);

void orr__record_header(orr__recorder *recorder, const orr_schema *schema, bool recording);
void orr__record_snapshot(orr__recorder *recorder);
void orr__record_end(orr__recorder *recorder);

// An exact snapshot, and the scene as a spectator who joined now would get it.
void orr__record_keyframe(orr__recorder *recorder, const orr_scene *scene);

// Inputs wait for the tick record. `ran` tells a tick from an edit between two.
void orr__record_input(orr__recorder *recorder, const orr_input *input);
void orr__record_tick(orr__recorder *recorder, bool ran);

// The scene's last frame, and a keyframe if one is due.
void orr__record_frame(orr__recorder *recorder, const orr_scene *scene);

// The frames of `schema` and a packed `snapshot`.
void orr__write_view(orr_encoder *encoder, orr_buffer *out, const orr_scene *scene);

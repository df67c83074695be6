// The player's own entity: the server's latest values, with the inputs that it has yet to apply run
// on top. What is drawn glides through the last input's step, and a correction fades away.
#pragma once

#include "blend.h"

#include <protocol/buffer.h>

typedef struct {
    client__blend blend; // Its `value` is the prediction.

    // Each has a number for each float.
    ORR_ARRAY_OF(double) before; // scratch
    ORR_ARRAY_OF(double) after;
    ORR_ARRAY_OF(double) last_step;
    ORR_ARRAY_OF(double) correction; // as of `corrected_at_s`
} client__predicted;

typedef struct {
    uint64_t number;
    orr_buffer args;
} client__sent_input;

typedef struct {
    orr_prediction_desc desc; // `components` is cleared
    uint32_t component_count;
    client__predicted components[ORR_MAX_PREDICTED];
    ORR_ARRAY_OF(client__sent_input) unapplied;
    const orr_type *input_type;
    double tick_s;

    bool has_values; // It is false until an entity is found. Clear it to skip the next smoothing.
    double stepped_at_s;
    double corrected_at_s;
} client__prediction;

bool client__init_prediction(client__prediction *prediction, const orr_prediction_desc *desc,
                             orr_error *error);
void client__free_prediction(client__prediction *prediction);

// Call it after the schema has changed.
bool client__fit_prediction(client__prediction *prediction, const orr_replica *replica,
                            const orr_type *input_type, orr_error *error);

// Forgets the inputs whose numbers are outside `first` to `last`.
void client__keep_inputs(client__prediction *prediction, uint64_t first, uint64_t last);

// Runs an input that was sent at this time. False when out of memory.
bool client__predict_input(client__prediction *prediction, uint64_t number, const orr_buffer *args,
                           double sent_at_s);

// Starts again from a new state. Takes the entity that was predicted so far, and returns the one
// that is now. Either is 0 while the player owns none with all the components.
orr_entity client__reconcile(client__prediction *prediction, orr_replica *replica, uint32_t owner,
                             orr_entity entity, double now_s);

// False unless that component is predicted. `value` must have its size.
bool client__draw_prediction(const client__prediction *prediction, const char *component,
                             double now_s, void *value);

#include "prediction.h"

#include <protocol/fields.h>
#include <support/errors.h>
#include <support/numbers.h>

#include <math.h>
#include <string.h>

enum {
    MAX_UNAPPLIED = 256, // one more drops the oldest
    DEFAULT_SMOOTHING_MS = 100,
};

#define EACH_PREDICTED(one, prediction)                                                            \
    for (client__predicted * (one) = (prediction)->components;                                     \
         (one) < (prediction)->components + (prediction)->component_count; (one)++)

bool client__init_prediction(client__prediction *prediction, const orr_prediction_desc *desc,
                             orr_error *error) {
    if (!desc->components != !desc->step) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "predict: give both `components` and `step`");
    }
    prediction->desc = *desc;
    prediction->desc.components = NULL;
    prediction->desc.smoothing_ms = desc->smoothing_ms ? desc->smoothing_ms : DEFAULT_SMOOTHING_MS;
    for (const orr_interpolation_desc *one = desc->components; one && one->component; one++) {
        if (prediction->component_count == ORR_MAX_PREDICTED) {
            return ORR_FAIL(error, ORR_BAD_ARGS, "predict: at most %d components",
                            ORR_MAX_PREDICTED);
        }
        client__blend *blend = &prediction->components[prediction->component_count++].blend;
        if (!client__init_blend(blend, one, error)) {
            return false;
        }
    }
    return true;
}

void client__free_prediction(client__prediction *prediction) {
    EACH_PREDICTED(one, prediction) {
        client__free_blend(&one->blend);
        ORR_FREE_ARRAY(NULL, &one->before);
        ORR_FREE_ARRAY(NULL, &one->after);
        ORR_FREE_ARRAY(NULL, &one->last_step);
        ORR_FREE_ARRAY(NULL, &one->correction);
    }
    client__keep_inputs(prediction, 1, 0);
    ORR_FREE_ARRAY(NULL, &prediction->unapplied);
}

static bool fit(client__predicted *one, const orr_replica *replica) {
    if (!client__fit_blend(&one->blend, replica)) {
        return false;
    }
    size_t count = one->blend.floats.count;
    return ORR_EXTEND(NULL, &one->before, count) && ORR_EXTEND(NULL, &one->after, count) &&
           ORR_EXTEND(NULL, &one->last_step, count) && ORR_EXTEND(NULL, &one->correction, count);
}

bool client__fit_prediction(client__prediction *prediction, const orr_replica *replica,
                            const orr_type *input_type, orr_error *error) {
    prediction->input_type = input_type;
    prediction->has_values = false;
    EACH_PREDICTED(one, prediction) {
        const orr_type *type = orr_replica_type(replica, one->blend.component);
        if (type && type->owns_memory) {
            return ORR_FAIL(error, ORR_BAD_ARGS,
                            "predict: %s has a string, a list or a map, so it cannot be predicted",
                            type->name);
        }
        if (!fit(one, replica)) {
            return ORR_FAIL_MEMORY(error);
        }
    }
    return true;
}

// Inputs

void client__keep_inputs(client__prediction *prediction, uint64_t first, uint64_t last) {
    size_t kept_count = 0;
    for (size_t i = 0; i < prediction->unapplied.count; i++) {
        client__sent_input *input = &prediction->unapplied.items[i];
        if (input->number >= first && input->number <= last) {
            prediction->unapplied.items[kept_count++] = *input;
        } else {
            orr_buffer_free(&input->args);
        }
    }
    prediction->unapplied.count = kept_count;
}

// An input that no longer fits the game's, as after a reload, does nothing.
static void run_input(client__prediction *prediction, const orr_buffer *args) {
    orr_unpacked map;
    if (!prediction->input_type ||
        !orr_unpack(args->data, args->size, SIZE_MAX, &map, &(orr_error){0})) {
        return;
    }
    orr_value_reader reader = {map.zone};
    void *input =
        orr_read_fields(&reader, prediction->input_type, &map.root, NULL, &(orr_error){0});
    void *values[ORR_MAX_PREDICTED];
    for (uint32_t i = 0; i < prediction->component_count; i++) {
        values[i] = prediction->components[i].blend.value.items;
    }
    if (input) {
        prediction->desc.step(prediction->desc.context, values, input, prediction->tick_s);
    }
    orr_free_unpacked(&map);
}

static void note_before(client__prediction *prediction) {
    EACH_PREDICTED(one, prediction) {
        client__load_floats(&one->blend, one->before.items);
    }
}

// Leaves in `after` how far each float has gone since note_before. False for a jump.
static bool measure_change(client__predicted *one) {
    client__load_floats(&one->blend, one->after.items);
    if (client__is_jump(&one->blend, one->before.items, one->after.items)) {
        return false;
    }
    for (size_t i = 0; i < one->blend.floats.count; i++) {
        one->after.items[i] = client__way_between(one->blend.floats.items[i], one->before.items[i],
                                                  one->after.items[i]);
    }
    return true;
}

bool client__predict_input(client__prediction *prediction, uint64_t number, const orr_buffer *args,
                           double sent_at_s) {
    if (prediction->component_count == 0) {
        return true;
    }
    if (prediction->unapplied.count == MAX_UNAPPLIED) {
        client__keep_inputs(prediction, prediction->unapplied.items[1].number, UINT64_MAX);
    }
    client__sent_input input = {number};
    orr_buffer_append(&input.args, args->data, args->size);
    if (input.args.failed || !ORR_PUSH(NULL, &prediction->unapplied, input)) {
        orr_buffer_free(&input.args);
        return false;
    }
    if (prediction->has_values) {
        note_before(prediction);
        run_input(prediction, args);
        EACH_PREDICTED(one, prediction) {
            bool is_smooth = measure_change(one);
            for (size_t i = 0; i < one->blend.floats.count; i++) {
                one->last_step.items[i] = is_smooth ? one->after.items[i] : 0;
            }
        }
        prediction->stepped_at_s = sent_at_s;
    }
    return true;
}

// States

// Reads the entity's components, if it is the player's and has them all.
static bool read_entity(client__prediction *prediction, orr_replica *replica, orr_entity entity,
                        uint32_t owner) {
    orr_owner found;
    bool fits =
        orr_replica_get(replica, entity, "Owner", &found, sizeof found) && found.client == owner;
    EACH_PREDICTED(one, prediction) {
        fits = fits && client__read_blend(&one->blend, replica, entity);
    }
    return fits;
}

static orr_entity find_entity(client__prediction *prediction, orr_replica *replica,
                              uint32_t owner) {
    orr_entity lowest = 0;
    uint32_t cursor = 0;
    for (orr_entity entity; (entity = orr_replica_next(replica, &cursor));) {
        if ((!lowest || entity < lowest) && read_entity(prediction, replica, entity, owner)) {
            lowest = entity;
        }
    }
    return lowest && read_entity(prediction, replica, lowest, owner) ? lowest : 0;
}

static double unfaded_share(const client__prediction *prediction, double now_s) {
    double since_ms = fmax(0, now_s - prediction->corrected_at_s) * 1000;
    return exp(-since_ms / prediction->desc.smoothing_ms);
}

orr_entity client__reconcile(client__prediction *prediction, orr_replica *replica, uint32_t owner,
                             orr_entity entity, double now_s) {
    if (prediction->component_count == 0) {
        return 0;
    }
    if (prediction->has_values) {
        note_before(prediction);
    }
    bool is_same = prediction->has_values && read_entity(prediction, replica, entity, owner);
    entity = is_same ? entity : find_entity(prediction, replica, owner);
    prediction->has_values = entity != 0;
    for (size_t i = 0; entity && i < prediction->unapplied.count; i++) {
        run_input(prediction, &prediction->unapplied.items[i].args);
    }
    double unfaded = unfaded_share(prediction, now_s);
    EACH_PREDICTED(one, prediction) {
        bool is_smooth = is_same && measure_change(one);
        for (size_t i = 0; i < one->blend.floats.count; i++) {
            double *correction = &one->correction.items[i];
            *correction = is_smooth ? *correction * unfaded - one->after.items[i] : 0;
            one->last_step.items[i] = is_smooth ? one->last_step.items[i] : 0;
        }
    }
    prediction->corrected_at_s = now_s;
    return entity;
}

bool client__draw_prediction(const client__prediction *prediction, const char *component,
                             double now_s, void *value) {
    const client__predicted *one = prediction->components;
    const client__predicted *end = one + prediction->component_count;
    while (one < end && strcmp(one->blend.component, component) != 0) {
        one++;
    }
    if (one == end || !prediction->has_values) {
        return false;
    }
    double since_step = fmax(0, now_s - prediction->stepped_at_s) / prediction->tick_s;
    double unstepped = fmax(0, 1 - since_step);
    double unfaded = unfaded_share(prediction, now_s);
    memcpy(value, one->blend.value.items, one->blend.value.count);
    for (size_t i = 0; i < one->blend.floats.count; i++) {
        client__float_place place = one->blend.floats.items[i];
        void *number = (uint8_t *)value + place.offset;
        double offset = one->correction.items[i] * unfaded - one->last_step.items[i] * unstepped;
        orr_store_float(place.form, number, orr_load_number(place.form, number) + offset);
    }
    return true;
}

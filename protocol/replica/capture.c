#include "replica/capture.h"
#include "replica/components.h"
#include "schema/codes.h"

#include <orrery/vectorize.h>
#include <protocol/fields.h>
#include <support/values.h>

ORR_VECTORIZED static bool are_consecutive(const uint32_t *seats, uint32_t count) {
    uint32_t differences = 0;
    for (uint32_t i = 0; i < count; i++) {
        differences |= (seats[i] - seats[0]) ^ i;
    }
    return differences == 0;
}

void orr_find_runs(orr_chunk_capture *capture, const uint32_t *seats) {
    bool consecutive = are_consecutive(seats, capture->row_count);
    capture->run_count = 0;
    for (uint32_t row = 0, count; row < capture->row_count; row += count) {
        uint32_t most =
            ORR_MIN(capture->row_count - row, ORR_PAGE_SEATS - seats[row] % ORR_PAGE_SEATS);
        count = consecutive ? most : 1;
        while (count < most && seats[row + count] == seats[row] + count) {
            count++;
        }
        capture->runs[capture->run_count++] = (orr_run){row, seats[row], count};
    }
}

// Inlined with constants, it vectorizes.
static inline void gather(uint32_t *restrict codes, const char *restrict items, size_t size,
                          size_t stride, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint16_t narrow;
        if (size == sizeof narrow) {
            memcpy(&narrow, items + i * stride, sizeof narrow);
            codes[i] = narrow;
        } else {
            memcpy(&codes[i], items + i * stride, sizeof *codes);
        }
    }
}

ORR_VECTORIZED static void gather_words(uint32_t *codes, const char *items, size_t stride,
                                        size_t count) {
    if (stride == 4) {
        gather(codes, items, 4, 4, count);
    } else if (stride == 8) {
        gather(codes, items, 4, 8, count);
    } else if (stride == 16) {
        gather(codes, items, 4, 16, count);
    } else {
        gather(codes, items, 4, stride, count);
    }
}

ORR_VECTORIZED static void gather_half_words(uint32_t *codes, const char *items, size_t stride,
                                             size_t count) {
    if (stride == 2) {
        gather(codes, items, 2, 2, count);
    } else {
        gather(codes, items, 2, stride, count);
    }
}

ORR_VECTORIZED static void quantize(uint32_t *codes, size_t count, double step) {
    for (size_t i = 0; i < count; i++) {
        codes[i] = orr_quantize_f32(codes[i], step);
    }
}

// One lane's codes. `half` picks the low or the high 32 bits of a 64-bit scalar.
static void make_codes(uint32_t *codes, const orr_schema_component *component, orr_scalar scalar,
                       const char *items, uint32_t half, uint32_t count) {
    size_t stride = component->type->size;
    if (orr_scalar_size(scalar) >= 4 && !(scalar == ORR_F64 && component->step > 0)) {
        gather_words(codes, items + half * sizeof *codes, stride, count);
    } else if (scalar == ORR_U16) {
        gather_half_words(codes, items, stride, count);
    } else {
        for (uint32_t i = 0; i < count; i++) {
            uint64_t code = orr_to_code(scalar, items + i * stride, component->step);
            codes[i] = (uint32_t)(code >> 32 * half);
        }
    }
    if (scalar == ORR_F32 && component->step > 0) {
        quantize(codes, count, component->step);
    }
}

static void scatter(const orr_chunk_capture *capture, orr_track *track, uint32_t lane,
                    const uint32_t *codes) {
    for (uint32_t i = 0; i < capture->run_count; i++) {
        orr_run run = capture->runs[i];
        orr_page *page = orr_activate(track, run.seat / ORR_PAGE_SEATS);
        uint32_t *values = &page->lanes[lane].value[run.seat % ORR_PAGE_SEATS];
        if (run.count == 1) {
            *values = codes[run.row];
        } else {
            memcpy(values, &codes[run.row], run.count * sizeof *codes);
        }
    }
}

static void capture_lanes(const orr_chunk_capture *capture, orr_track *track, uint32_t field,
                          const char *values) {
    const orr_field *declared = &track->component->type->fields[field];
    orr_field_place place = track->component->places[field];
    uint32_t halves = place.lane_count / declared->count;
    uint32_t codes[ORR_CHUNK_ROWS];
    for (uint32_t i = 0; i < place.lane_count; i++) {
        size_t offset = declared->offset + i / halves * orr_scalar_size(declared->scalar);
        make_codes(codes, track->component, declared->scalar, values + offset, i % halves,
                   capture->row_count);
        scatter(capture, track, place.first + i, codes);
    }
}

// A NULL `field` stands for a relation's pairs.
static void capture_blobs(orr_chunk_capture *capture, orr_track *track, orr_component component,
                          const orr_field *field, const char *values) {
    const orr_schema_component *declared = track->component;
    uint32_t blob = field ? declared->places[field - declared->type->fields].first : 0;
    for (uint32_t i = 0; i < capture->run_count; i++) {
        orr_run run = capture->runs[i];
        orr_page *page = orr_activate(track, run.seat / ORR_PAGE_SEATS);
        for (uint32_t j = 0; j < run.count; j++) {
            size_t row = run.row + j;
            orr_buffer_clear(&capture->blob);
            if (field) {
                orr_pack_field(&capture->blob, field, values + row * declared->type->size,
                               declared->step);
            } else {
                orr_pack_pairs(&capture->blob, capture->world, capture->entities[row], component,
                               declared->step);
            }
            orr_write_blob(capture->replica, &page->blobs[blob], run.seat + j, &capture->blob);
        }
    }
}

void orr_capture_column(orr_chunk_capture *capture, orr_track *track, orr_component component,
                        const char *values) {
    const orr_type *type = track->component->type;
    if (track->component->relation) {
        capture_blobs(capture, track, component, NULL, NULL);
        return;
    }
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (track->component->places[i].blob) {
            capture_blobs(capture, track, component, &type->fields[i], values);
        } else {
            capture_lanes(capture, track, i, values);
        }
    }
}

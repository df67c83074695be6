#include "mirror/capture.h"

#include <orrery/vectorize.h>
#include <protocol/codes.h>
#include <protocol/fields.h>
#include <protocol/replica/patches.h>
#include <support/prefetch.h>
#include <support/writes.h>

enum {
    LONG_RUN = 64,
    SHORT_BLOB_BYTES = 32, // packing so many again is as quick as asking whether they were written
    BLOBS_AHEAD = 16,      // Each is an allocation of its own, so it is fetched early.
    PART_SLOTS = 64,
    KNOWN_MEMBERS = 32,
    LINE_SLOTS = ORR_CACHE_LINE_BYTES / sizeof(uint32_t),
};

void repl__find_runs(repl__chunk_capture *capture, const uint32_t *slots, bool consecutive) {
    capture->run_count = 0;
    for (uint32_t row = 0, count; row < capture->row_count; row += count) {
        uint32_t slot = consecutive ? slots[0] + row : slots[row];
        uint32_t most = ORR_MIN(capture->row_count - row, ORR_PAGE_SLOTS - slot % ORR_PAGE_SLOTS);
        count = consecutive ? most : 1;
        while (count < most && slots[row + count] == slot + count) {
            count++;
        }
        capture->runs[capture->run_count++] = (repl__run){row, slot, count};
    }
}

// One lane of a column: the first of its items, which lie a whole component apart.
typedef struct {
    const char *items;
    size_t stride;
    const orr_form *form; // of an item
    uint32_t half;        // the low or the high 32 bits of a 64-bit scalar
    double step;
} lane_source;

typedef enum {
    STEPPED_FLOATS,
    WORDS,
    U16S,
    I16S,
    U8S,
    I8S,
    BOOLS,
} gather_kind;

#define HOT static inline __attribute__((always_inline))

// Gives what orr_to_code does.
HOT uint32_t code_at(const char *item, gather_kind kind, double step) {
    if (kind >= U8S) {
        return kind == BOOLS ? *item != 0 : kind == U8S ? (uint8_t)*item : (uint32_t)(int8_t)*item;
    }
    if (kind >= U16S) {
        uint16_t half_word;
        memcpy(&half_word, item, sizeof half_word);
        return kind == U16S ? half_word : (uint32_t)(int16_t)half_word;
    }
    uint32_t word;
    memcpy(&word, item, sizeof word);
    return kind == STEPPED_FLOATS ? orr_quantize_f32(word, step) : word;
}

HOT void gather_at(uint32_t *restrict codes, const char *restrict items, size_t count,
                   gather_kind kind, size_t stride, double step) {
    for (size_t i = 0; i < count; i++) {
        codes[i] = code_at(items + i * stride, kind, step);
    }
}

// The usual strides are spelt out, so that their loops vectorize.
HOT void gather(uint32_t *codes, const char *items, size_t count, gather_kind kind,
                const lane_source *source) {
    if (kind <= WORDS && source->stride == 4) {
        gather_at(codes, items, count, kind, 4, source->step);
    } else if (kind <= WORDS && source->stride == 8) {
        gather_at(codes, items, count, kind, 8, source->step);
    } else if (kind <= WORDS && source->stride == 16) {
        gather_at(codes, items, count, kind, 16, source->step);
    } else if ((kind == U16S || kind == I16S) && source->stride == 2) {
        gather_at(codes, items, count, kind, 2, source->step);
    } else {
        gather_at(codes, items, count, kind, source->stride, source->step);
    }
}

ORR_VECTORIZED static void make_codes(uint32_t *codes, const lane_source *source, size_t first_row,
                                      size_t count) {
    const char *items = source->items + first_row * source->stride;
    orr_scalar scalar = source->form->scalar;
    if (scalar == ORR_F32 && source->step > 0) {
        gather(codes, items, count, STEPPED_FLOATS, source);
    } else if (scalar == ORR_F64 && source->step > 0) {
        for (size_t i = 0; i < count; i++) {
            uint64_t code = orr_to_code(scalar, items + i * source->stride, source->step);
            codes[i] = (uint32_t)(code >> 32 * source->half);
        }
    } else if (source->form->size >= 4) {
        gather(codes, items + source->half * sizeof *codes, count, WORDS, source);
    } else if (scalar == ORR_U16) {
        gather(codes, items, count, U16S, source);
    } else if (scalar == ORR_I16) {
        gather(codes, items, count, I16S, source);
    } else if (scalar == ORR_U8) {
        gather(codes, items, count, U8S, source);
    } else if (scalar == ORR_I8) {
        gather(codes, items, count, I8S, source);
    } else {
        gather(codes, items, count, BOOLS, source);
    }
}

// The page's lane arrives while its codes are made, in parts that the processor can wait for at
// once.
static void capture_whole_page(orr_track *track, uint32_t lane, const lane_source *source,
                               repl__run run) {
    uint32_t codes[ORR_PAGE_SLOTS];
    uint32_t number = run.slot / ORR_PAGE_SLOTS;
    const orr_lane *numbers = &track->pages.items[number]->lanes[lane];
    bool predicted = track->component->predicted_lanes >> lane & 1;
    for (size_t first = 0; first < ORR_PAGE_SLOTS; first += PART_SLOTS) {
        for (size_t offset = first; offset < first + PART_SLOTS; offset += LINE_SLOTS) {
            __builtin_prefetch(&numbers->value[offset]);
            __builtin_prefetch(&numbers->slope[offset]);
            if (predicted) {
                __builtin_prefetch(&numbers->residual[offset]);
            }
        }
        make_codes(codes + first, source, run.row + first, PART_SLOTS);
    }
    orr_advance_lane(track, number, lane, codes);
}

// Long runs get their codes in place. Short runs would not vectorize, so their codes are made for
// the whole chunk and copied.
static void capture_lane(const repl__chunk_capture *capture, orr_track *track, uint32_t lane,
                         const lane_source *source) {
    uint32_t codes[ORR_CHUNK_ROWS];
    bool in_place = capture->run_count * LONG_RUN <= capture->row_count;
    if (!in_place) {
        make_codes(codes, source, 0, capture->row_count);
    }
    for (uint32_t i = 0; i < capture->run_count; i++) {
        repl__run run = capture->runs[i];
        uint32_t number = run.slot / ORR_PAGE_SLOTS;
        if (in_place && run.count == ORR_PAGE_SLOTS &&
            !orr_any_bit(&track->pages.items[number]->added)) {
            capture_whole_page(track, lane, source, run);
            continue;
        }
        orr_page *page = orr_activate(track, number);
        uint32_t *values = &page->lanes[lane].value[run.slot % ORR_PAGE_SLOTS];
        if (in_place) {
            make_codes(values, source, run.row, run.count);
        } else if (run.count == 1) {
            *values = codes[run.row];
        } else {
            memcpy(values, &codes[run.row], run.count * sizeof *codes);
        }
    }
}

static void capture_lanes(const repl__chunk_capture *capture, orr_track *track, uint32_t field) {
    const orr_field *declared = &capture->type->fields[field];
    orr_field_layout layout = track->component->places[field];
    const orr_form *form = orr_item_form(declared->form);
    uint32_t halves = form->size == 8 ? 2 : 1;
    for (uint32_t i = 0; i < layout.lane_count; i++) {
        lane_source source = {
            .items = capture->values + declared->offset + i / halves * form->size,
            .stride = capture->type->size,
            .form = form,
            .half = i % halves,
            .step = track->component->step,
        };
        capture_lane(capture, track, layout.first + i, &source);
    }
}

static bool is_unchanged(const repl__chunk_capture *capture, size_t row) {
    return capture->marks && capture->id_marks && capture->marks[row] <= capture->mark &&
           capture->id_marks[row] <= capture->mark;
}

// Brings the blob up to date if the world can tell which of the field's items were written.
static bool capture_items(repl__chunk_capture *capture, const orr_blob_place *place,
                          const orr_field *field, size_t row, double step) {
    uint32_t index = (uint32_t)(field - capture->type->fields);
    orr_entity entity = capture->entities[row];
    if (!(orr_written_fields(capture->world, entity, capture->component, capture->mark) >> index &
          1)) {
        return true;
    }
    orr_splices splices;
    if (!(field->form->kind & ORR_LIST_KINDS) ||
        !orr_written_items(capture->world, entity, capture->component, index, capture->mark,
                           &splices)) {
        return false;
    }
    orr_list all = orr_field_items(field, capture->values + row * capture->type->size);
    orr_buffer *packed = &capture->blob;
    for (const orr_splice *splice = splices.items; splice < splices.items + splices.count;
         splice++) {
        orr_buffer_clear(packed);
        if (splice->inserted > 0) {
            orr_pack_items(
                packed, field->form,
                (orr_list){orr_item_at(field->form, all, splice->index), splice->inserted}, step);
        }
        capture->replica->failed |= packed->failed;
        orr_replace_items(place, splice->removed,
                          (orr_packed_items){{packed->data, (uint32_t)packed->size},
                                             splice->index,
                                             splice->inserted,
                                             field->form->kind == ORR_KIND_MAP});
    }
    return true;
}

// A NULL `field` stands for a relation's pairs.
static void capture_blob(repl__chunk_capture *capture, const orr_blob_place *place,
                         const orr_field *field, size_t row, double step) {
    const orr_blob *old = *orr_blob_at(place);
    if (old && old->size > SHORT_BLOB_BYTES && field &&
        capture_items(capture, place, field, row, step)) {
        return;
    }
    orr_buffer_clear(&capture->blob);
    if (field) {
        orr_pack_field(&capture->blob, field, capture->values + row * capture->type->size, step);
    } else {
        orr_pack_pairs(&capture->blob, capture->world, capture->entities[row], capture->component,
                       step);
    }
    orr_write_blob(place, &capture->blob);
}

// A system that may write an enum seldom changes it. So the slots of a chunk that have the same
// member come to share one blob, whose address then tells that nothing has changed.
static void capture_members(repl__chunk_capture *capture, orr_track *track,
                            const orr_field *field) {
    uint32_t blob = track->component->places[field - capture->type->fields].first;
    orr_blob_place place = {capture->replica, .blob = blob, .form = field->form};
    orr_blob *known[KNOWN_MEMBERS] = {0};
    const char *values = capture->values + field->offset;
    size_t stride = capture->type->size;
    for (uint32_t i = 0; i < capture->run_count; i++) {
        repl__run run = capture->runs[i];
        place.page = orr_activate(track, run.slot / ORR_PAGE_SLOTS);
        for (uint32_t j = 0; j < run.count; j++) {
            place.slot = run.slot + j;
            uint32_t member = orr_member_index(field->form, values + (run.row + j) * stride);
            orr_blob *shared = member < KNOWN_MEMBERS ? known[member] : NULL;
            if (shared && *orr_blob_at(&place) == shared) {
                continue;
            }
            capture_blob(capture, &place, field, run.row + j, 0);
            if (shared) {
                orr_share_blob(&place.page->blobs[blob], place.slot, shared);
            } else if (member < KNOWN_MEMBERS && !capture->replica->failed) {
                known[member] = *orr_blob_at(&place);
            }
        }
    }
}

static void capture_blobs(repl__chunk_capture *capture, orr_track *track, const orr_field *field) {
    uint32_t blob = field ? track->component->places[field - capture->type->fields].first : 0;
    orr_blob_place place = {capture->replica, .blob = blob, .form = field ? field->form : NULL};
    for (uint32_t i = 0; i < capture->run_count; i++) {
        repl__run run = capture->runs[i];
        place.page = orr_activate(track, run.slot / ORR_PAGE_SLOTS);
        for (uint32_t j = 0; j < run.count; j++) {
            place.slot = run.slot + j;
            if (j + BLOBS_AHEAD < run.count && !is_unchanged(capture, run.row + j + BLOBS_AHEAD)) {
                __builtin_prefetch(orr_blob_at(&place)[BLOBS_AHEAD]);
            }
            if (!is_unchanged(capture, run.row + j) || !*orr_blob_at(&place)) {
                capture_blob(capture, &place, field, run.row + j, track->component->step);
            }
        }
    }
}

void repl__capture_column(repl__chunk_capture *capture, orr_track *track) {
    if (track->component->relation) {
        capture_blobs(capture, track, NULL);
        return;
    }
    for (uint32_t i = 0; i < capture->type->field_count; i++) {
        if (capture->type->fields[i].form->kind == ORR_KIND_ENUM) {
            capture_members(capture, track, &capture->type->fields[i]);
        } else if (track->component->places[i].blob) {
            capture_blobs(capture, track, &capture->type->fields[i]);
        } else {
            capture_lanes(capture, track, i);
        }
    }
}

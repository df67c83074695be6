// Running the calls of many rows at once. Each register has a lane for each row, so an instruction
// is decoded once for all of them, and its loop can be vectorized.
//
// The lanes follow one path: at a branch they go where most of them would. A row that would go the
// other way, exit, loop or change the world is dropped. The lanes write to a draft of the columns,
// and afterwards each row in order either takes its draft or, if it was dropped, is run by itself.
// The calls that stay in their lanes see nothing that another row can change, so the result is the
// same.
#include "machine.h"
#include "operations.h"
#include "sites.h"

#include <orrery/random.h>
#include <orrery/vectorize.h>
#include <support/numbers.h>
#include <support/prefetch.h>
#include <support/storage.h>

#include <stdlib.h>
#include <string.h>

enum {
    LANE_COUNT = 128,
    MAX_REGISTERS = 512,
    MAX_DRAFT_BYTES = 256, // of one row: copying more would cost what the lanes save
    MAX_WAIT = 128,        // in blocks, after lanes that did not pay
};

struct translate__lanes {
    uint32_t first; // of the rows of this block
    uint32_t count;
    uint32_t kept_count;
    uint32_t asking_count; // of the lanes that have asked the world something

    // Each is 1 or 0, and as wide as a register for the sake of the loops.
    _Alignas(ORR_CACHE_LINE_BYTES) int64_t kept[LANE_COUNT];
    int64_t found[LANE_COUNT]; // by the last site

    char drafts[LANE_COUNT * MAX_DRAFT_BYTES];
    orr_word registers[][LANE_COUNT];
};

typedef translate__lanes lanes;

#define INLINED static inline __attribute__((always_inline))

#define A a[i]
#define B b[i]
#define C c[i]

// No round of these loops reads what another writes, though an instruction may work in place.
#define EACH(statement)                                                                            \
    _Pragma("omp simd") for (size_t i = 0; i < count; i++) {                                       \
        statement;                                                                                 \
    }

// Each counts in `total` the lanes that are kept and meet the condition. The second drops the rest.
#define SUM(term)                                                                                  \
    _Pragma("omp simd reduction(+ : total)") for (size_t i = 0; i < count; i++) {                  \
        total += (term);                                                                           \
    }
#define COUNT(condition) SUM(block->kept[i] & (int64_t)(condition))
#define KEEP(condition) SUM(block->kept[i] &= (int64_t)(condition))

static const translate__site *site_of(const orr_translation *program,
                                      const translate__instruction *at) {
    return program->registers.items[at->b].pointer;
}

// Whether the site gives plain values, which no row of this program can change for a later one.
static bool is_steady(const orr_translation *program, const translate__site *site) {
    orr_lua_type type = site->results[0];
    bool is_plain = type != ORR_LUA_REFERENCE && type != ORR_LUA_HANDLE && type != ORR_LUA_LIST;
    bool only_reads = site->is_independent || site->run == translate__flow;
    return site->run == translate__draw || (is_plain && only_reads && !program->acts_at_once);
}

// The first read of a flow after a sync fixes its goals, so that one must come in its turn.
static bool may_ask(const orr_translation *machine, const translate__site *site) {
    return is_steady(machine, site) &&
           (site->run != translate__flow ||
            (machine->last_flow == site->object &&
             machine->last_flow_stamp == orr_sync_stamp(machine->world)));
}

// Single fields and pairs get loops of their own, which the compiler can do with shuffles.
INLINED void load_floats(orr_word *a, const float *from, size_t stride, size_t count) {
    // NOLINTBEGIN(bugprone-branch-clone): it takes all `omp simd` loops for the same one
    if (stride == 1) {
        EACH(A.number = from[i])
    } else if (stride == 2) {
        EACH(A.number = from[2 * i])
    } else {
        EACH(A.number = from[stride * i])
    }
    // NOLINTEND(bugprone-branch-clone)
}

// Each gives the compiler a form whose size it knows. The second returns how many lanes are kept.
INLINED void load_integers(orr_word *a, const char *from, size_t stride, size_t count,
                           const orr_form *form, uint32_t size) {
    const orr_form known = {.kind = form->kind, .size = size};
    EACH(A.integer = (int64_t)orr_load_integer(&known, from + i * stride))
}

INLINED int64_t store_integers(lanes *block, const orr_word *a, char *to, size_t stride,
                               const orr_form *form, uint32_t size) {
    const orr_form known = {.size = size, .min = form->min, .max = form->max};
    size_t count = block->count;
    int64_t total = 0;
    EACH(orr_store_integer(&known, to + i * stride, (uint64_t)A.integer))
    KEEP(can_hold(&known, A.integer))
    return total;
}

#define WITH_SIZE(function, ...)                                                                   \
    (form->size == 1   ? function(__VA_ARGS__, form, 1)                                            \
     : form->size == 2 ? function(__VA_ARGS__, form, 2)                                            \
     : form->size == 4 ? function(__VA_ARGS__, form, 4)                                            \
                       : function(__VA_ARGS__, form, 8))

// Every address comes from a parameter, so its lanes are evenly spaced. Returns how many are kept.
INLINED int64_t access_field(lanes *block, const translate__instruction *at) {
    size_t count = block->count;
    orr_word *a = block->registers[at->a];
    const orr_word *b = block->registers[at->b];
    char *first = (char *)b[0].pointer + at->d;
    size_t stride = (size_t)(b[1].integer - b[0].integer);
    const orr_form *form = block->registers[at->c][0].pointer;
    int64_t total = 0;
    // NOLINTBEGIN(bugprone-branch-clone)
    switch (at->operation) {
    case TRANSLATE__LOAD_F32:
        load_floats(a, (const float *)first, stride / sizeof(float), count);
        return block->kept_count;
    case TRANSLATE__LOAD_WORD:
        EACH(memcpy(&A, first + i * stride, sizeof A))
        return block->kept_count;
    case TRANSLATE__LOAD_INTEGER:
        WITH_SIZE(load_integers, a, first, stride, count);
        return block->kept_count;
    case TRANSLATE__LOAD_MEMBER:
        EACH(A.integer = orr_member_index(form, first + i * stride))
        return block->kept_count;
    case TRANSLATE__STORE_F32:
        EACH(*(float *)(first + i * stride) = (float)A.number)
        KEEP(!isnan(A.number))
        return total;
    case TRANSLATE__STORE_F64:
        EACH(*(double *)(first + i * stride) = A.number)
        KEEP(!isnan(A.number))
        return total;
    default:
        return WITH_SIZE(store_integers, block, a, first, stride);
    }
    // NOLINTEND(bugprone-branch-clone)
}

INLINED int64_t draw(lanes *block, const translate__instruction *at, const orr_chunk *chunk) {
    size_t count = block->count;
    const translate__site *site = block->registers[at->b][0].pointer;
    orr_word *a = block->registers[at->a];
    const orr_word *b = block->registers[site->arguments[0].at];
    const orr_entity *entities = chunk->entities + block->first;
    uint64_t key = chunk->random_key;
    int64_t total = 0;
    KEEP((uint64_t)B.integer >> 32 == 0)
    EACH(A.number = orr_draw(key, entities[i], (uint32_t)B.integer))
    return total;
}

// Drops the lanes whose arguments the site cannot take. Lists the rest, and returns their count.
INLINED size_t list_askers(lanes *block, const translate__site *site, uint8_t *askers) {
    size_t count = block->count;
    for (uint32_t j = 0; j < site->argument_count; j++) {
        const translate__site_argument range = site->arguments[j];
        const orr_word *a = block->registers[range.at];
        EACH(block->kept[i] &= (A.integer >= range.min) & (A.integer <= range.max))
    }
    size_t listed = 0;
    for (size_t i = 0; i < count; i++) {
        askers[listed] = (uint8_t)i;
        listed += (size_t)block->kept[i];
    }
    return listed;
}

// Calls the site for one lane after another. Returns how many are kept.
ORR_VECTORIZED static uint32_t ask(orr_translation *machine, lanes *block,
                                   const translate__instruction *at) {
    const translate__site *site = site_of(machine, at);
    if (!may_ask(machine, site)) {
        return 0;
    }
    uint8_t askers[LANE_COUNT];
    size_t asker_count = list_askers(block, site, askers);
    uint32_t kept_count = (uint32_t)asker_count;
    block->asking_count = ORR_MAX(block->asking_count, kept_count);
    const orr_word *given[ORR_COUNT_OF(site->arguments)];
    for (size_t j = 0; j < ORR_COUNT_OF(given); j++) {
        given[j] = block->registers[site->arguments[j < site->argument_count ? j : 0].at];
    }
    // The other lanes get zeros: an old integer would be a denormal float, and those are slow.
    orr_word results[LANE_COUNT][ORR_COUNT_OF(site->results)] = {0};
    for (size_t n = 0; n < asker_count; n++) {
        if (*machine->desc.interrupted) {
            return 0;
        }
        size_t i = askers[n];
        const orr_word arguments[] = {given[0][i], given[1][i], given[2][i], given[3][i]};
        translate__outcome outcome = site->run(machine, site, arguments, results[i]);
        block->found[i] = outcome == TRANSLATE__FOUND;
        if (outcome == TRANSLATE__FAILED || machine->desc.failure->code != ORR_OK) {
            machine->desc.failure->code = ORR_OK;
            block->kept[i] = 0;
            kept_count--;
        }
    }
    size_t count = block->count;
    for (uint32_t j = 0; j < site->result_count; j++) {
        orr_word *a = block->registers[at->a + j];
        EACH(A.integer = results[i][j].integer)
    }
    return kept_count;
}

#define CALCULATE(name, statement)                                                                 \
    case TRANSLATE__##name:                                                                        \
        EACH(statement)                                                                            \
        break;
#define CHECK(name, condition)                                                                     \
    case TRANSLATE__##name:                                                                        \
        KEEP(condition)                                                                            \
        block->kept_count = (uint32_t)total;                                                       \
        break;
#define BRANCH(condition)                                                                          \
    {                                                                                              \
        COUNT(condition)                                                                           \
        bool is_taken = 2 * total > block->kept_count;                                             \
        if (total > 0 && total < block->kept_count) {                                              \
            EACH(block->kept[i] &= (condition) == is_taken)                                        \
            block->kept_count = (uint32_t)(is_taken ? total : block->kept_count - total);          \
        }                                                                                          \
        next = is_taken ? code + at->d : next;                                                     \
    }
#define COMPARE(name, condition)                                                                   \
    case TRANSLATE__##name:                                                                        \
        BRANCH(condition)                                                                          \
        break;

// Returns false, having given up, if over half of the rows are dropped.
ORR_VECTORIZED static bool run(orr_translation *machine, lanes *block) {
    const translate__instruction *code = machine->code.items;
    size_t count = block->count;
    for (const translate__instruction *next = code; 2 * block->kept_count >= count;) {
        const translate__instruction *at = next++;
        orr_word *a = block->registers[at->a];
        const orr_word *b = block->registers[at->b];
        const orr_word *c = block->registers[at->c];
        int64_t total = 0;
        switch (at->operation) {
            EACH_CALCULATION(CALCULATE) // NOLINT(bugprone-branch-clone)
            EACH_CHECK(CHECK)           // NOLINT(bugprone-branch-clone)
            EACH_COMPARISON(COMPARE)    // NOLINT(bugprone-branch-clone)
        case TRANSLATE__LOAD_F32 ... TRANSLATE__STORE_INTEGER:
            block->kept_count = (uint32_t)access_field(block, at);
            break;
        case TRANSLATE__CALL:
            block->kept_count = site_of(machine, at)->run == translate__draw
                                    ? (uint32_t)draw(block, at, machine->chunk)
                                    : ask(machine, block, at);
            break;
        case TRANSLATE__IF_NOT_FOUND:
            block->kept_count = ask(machine, block, at);
            if (block->kept_count > 0) {
                BRANCH(!block->found[i])
            }
            break;
        case TRANSLATE__JUMP:
            next = code + at->d;
            break;
        default:
            return at->operation == TRANSLATE__RETURN;
        }
    }
    return false;
}

// Each draft starts at a multiple of LANE_COUNT bytes, and so is aligned.
ORR_VECTORIZED static void begin_block(const orr_translation *machine, lanes *block) {
    size_t count = block->count;
    const orr_entity *entities = machine->chunk->entities + block->first;
    char *draft = block->drafts;
    for (uint32_t j = 0; j < machine->binding_count; j++) {
        const translate__binding *binding = &machine->bindings[j];
        orr_word *a = block->registers[binding->slot];
        int64_t step = binding->step;
        int64_t first = binding->first.integer + block->first * step;
        if (binding->parameter.writable && step > 0) {
            memcpy(draft, (const char *)binding->first.pointer + block->first * step,
                   count * binding->size);
            first = (intptr_t)draft;
            draft += LANE_COUNT * step;
        }
        if (binding->parameter.gives == ORR_GIVES_ENTITY) {
            memcpy(a, entities, count * sizeof *a);
        } else if (binding->is_by_row) { // NOLINT(bugprone-branch-clone)
            EACH(A.integer =
                     translate__is_present(machine->world, &binding->parameter, entities[i]))
        } else if (step > 0 && !binding->parameter.optional) {
            a[0].integer = first; // Only these two lanes of an address are used.
            a[1].integer = first + step;
        } else {
            EACH(A.integer = first + (uint32_t)i * (uint32_t)step)
        }
    }
    EACH(block->kept[i] = 1)
    EACH(block->found[i] = 0)
    block->kept_count = block->count;
    block->asking_count = 0;
}

// Gives the rows from the machine's to `end` their drafts.
static void store_drafts(orr_translation *machine, const lanes *block, uint32_t end) {
    const char *draft = block->drafts;
    for (uint32_t i = 0; i < machine->binding_count; i++) {
        const translate__binding *binding = &machine->bindings[i];
        size_t size = (size_t)binding->step;
        if (binding->parameter.writable && size > 0) {
            memcpy((char *)binding->first.pointer + machine->row * size,
                   draft + (machine->row - block->first) * size, (end - machine->row) * size);
            draft += LANE_COUNT * size;
        }
    }
    machine->row = end;
}

// Once an edit may be queued for one of the arguments, each call must look for that by itself.
static bool must_run_singly(const orr_translation *machine) {
    return machine->edited & machine->written_bits || *machine->desc.interrupted;
}

ORR_VECTORIZED static bool finish_block(orr_translation *machine, const lanes *block) {
    size_t count = block->count;
    uint32_t end = block->first + block->count;
    bool is_kept[LANE_COUNT + 1];
    EACH(is_kept[i] = block->kept[i])
    is_kept[count] = false;
    while (machine->row < end && !must_run_singly(machine)) {
        size_t lane = machine->row - block->first;
        const bool *dropped = memchr(is_kept + lane, false, count + 1 - lane);
        store_drafts(machine, block, block->first + (uint32_t)(dropped - is_kept));
        if (machine->row < end && !translate__run_rows(machine, machine->row + 1)) {
            return false;
        }
    }
    return translate__run_rows(machine, end);
}

// Returns NULL when out of memory.
static lanes *prepare_lanes(orr_translation *machine) {
    size_t register_count = machine->registers.count;
    size_t count = LANE_COUNT;
    if (!machine->lanes) {
        machine->lanes = aligned_alloc(
            _Alignof(lanes), sizeof(lanes) + register_count * sizeof(orr_word[LANE_COUNT]));
    }
    if (machine->lanes && !machine->lanes_have_constants) {
        for (size_t j = TRANSLATE__FIRST_CONSTANT; j < register_count; j++) {
            orr_word *a = machine->lanes->registers[j];
            int64_t bits = machine->registers.items[j].integer;
            EACH(A.integer = bits)
        }
        machine->lanes_have_constants = true;
    }
    return machine->lanes;
}

bool translate__run_in_lanes(orr_translation *machine, uint32_t end) {
    while (end - machine->row >= TRANSLATE__MIN_LANES && !must_run_singly(machine)) {
        uint32_t count = ORR_MIN(end - machine->row, LANE_COUNT);
        lanes *block = machine->blocks_to_wait == 0 ? prepare_lanes(machine) : NULL;
        bool ran = false;
        machine->blocks_to_wait -= machine->blocks_to_wait > 0;
        if (block) {
            block->first = machine->row;
            block->count = count;
            begin_block(machine, block);
            ran = run(machine, block);
            // A row that is dropped asks its questions again.
            bool pays = ran && block->asking_count <= block->kept_count + count / 4;
            machine->last_wait = pays ? 0 : ORR_MIN(2 * machine->last_wait + 1, MAX_WAIT);
            machine->blocks_to_wait = machine->last_wait;
        }
        if (!(ran ? finish_block(machine, block)
                  : translate__run_rows(machine, machine->row + count))) {
            return false;
        }
    }
    return translate__run_rows(machine, end);
}

// `returns` says of each instruction whether lanes can get from it to a return.
static bool leads_to_return(const orr_translation *program, const bool *returns, size_t index) {
    const translate__instruction *at = &program->code.items[index];
    switch (at->operation) {
    case TRANSLATE__RETURN:
        return true;
    case TRANSLATE__JUMP:
        return returns[at->d];
    case TRANSLATE__IF_EQUAL_INTEGERS ... TRANSLATE__IF_AT_MOST:
        return returns[at->d] || returns[index + 1];
    case TRANSLATE__CALL:
        return is_steady(program, site_of(program, at)) && returns[index + 1];
    case TRANSLATE__IF_NOT_FOUND:
        return is_steady(program, site_of(program, at)) && (returns[at->d] || returns[index + 1]);
    default:
        return at->operation <= TRANSLATE__CHECK_RANGE && returns[index + 1];
    }
}

bool translate__suits_lanes(const orr_translation *program) {
    size_t draft_size = 0;
    for (uint32_t i = 0; i < program->binding_count; i++) {
        draft_size += program->bindings[i].parameter.writable ? program->bindings[i].size : 0;
    }
    if (program->has_overlapping_terms || draft_size > MAX_DRAFT_BYTES ||
        program->registers.count > MAX_REGISTERS) {
        return false;
    }
    bool *returns = calloc(program->code.count + 1, sizeof *returns);
    for (bool changed = returns != NULL; changed && !returns[0];) {
        changed = false;
        for (size_t i = program->code.count; i-- > 0;) {
            bool found = leads_to_return(program, returns, i);
            changed |= found != returns[i];
            returns[i] = found;
        }
    }
    bool suits = returns && returns[0];
    free(returns);
    return suits;
}

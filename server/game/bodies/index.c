#include "index.h"

#include <orrery/vectorize.h>

#include <string.h>

enum {
    LEAST_BUCKET_BITS = 4,       // so that the nine cells around any have buckets of their own
    RUN = BODIES__MAX_PAIRS / 2, // see list_run
    BATCH_ITEMS = 64,            // whose candidates are tested together
};

int32_t bodies__exponent(double size) {
    uint64_t bits;
    memcpy(&bits, &size, sizeof bits);
    return (int32_t)(bits >> 52 & 0x7ff) - 1023;
}

static double reach_of(const bodies__item *item) {
    return ORR_MAX(item->reach.x, item->reach.y);
}

// Cells beyond the range of an integer count as the last one within it.
static inline int64_t cell_of(const bodies__level *level, double coordinate) {
    double cell = coordinate * level->cells_per_unit;
    cell = cell < -0x1p60 ? -0x1p60 : cell > 0x1p60 ? 0x1p60 : cell;
    int64_t whole = (int64_t)cell;
    return whole - ((double)whole > cell);
}

// Its low bits are the cell's bucket within the level.
static inline uint32_t cell_number(const bodies__level *level, int64_t x, int64_t y) {
    return (uint32_t)y * level->row_size + (uint32_t)x;
}

// Leaves each item's level in its `bucket`, and gives the levels their counts and reaches.
static void assign_levels(bodies__index *index) {
    bodies__item *items = index->added.items;
    double largest = 0;
    double smallest = INFINITY;
    for (size_t i = 0; i < index->added.count; i++) {
        largest = ORR_MAX(largest, reach_of(&items[i]));
        smallest = ORR_MIN(smallest, reach_of(&items[i]));
        items[i].bucket = 0;
    }
    memset(index->levels, 0, sizeof index->levels);
    int32_t top = bodies__exponent(largest);
    if (top - bodies__exponent(smallest) < 2) { // as in most crowds
        index->levels[0] = (bodies__level){.count = (uint32_t)index->added.count, .reach = largest};
        return;
    }
    for (size_t i = 0; i < index->added.count; i++) {
        double reach = reach_of(&items[i]);
        items[i].bucket =
            (uint32_t)ORR_MIN((top - bodies__exponent(reach)) / 2, BODIES__LEVELS - 1);
        bodies__level *level = &index->levels[items[i].bucket];
        level->count++;
        level->reach = ORR_MAX(level->reach, reach);
    }
}

// Returns the number of buckets.
static uint32_t plan_levels(bodies__index *index, double least_cell) {
    assign_levels(index);
    uint32_t bucket_count = 0;
    for (bodies__level *level = index->levels; level < index->levels + BODIES__LEVELS; level++) {
        uint32_t bits = LEAST_BUCKET_BITS;
        while (1U << bits < 2 * level->count) {
            bits++;
        }
        level->row_size = 1U << (bits + 1) / 2;
        level->bucket_count = 1U << bits;
        level->cells_per_unit = 1 / ORR_MAX(ORR_MAX(2 * level->reach, least_cell), 1e-100);
        level->first_bucket = bucket_count;
        bucket_count += level->bucket_count;
    }
    return bucket_count;
}

// This is a counting sort, which keeps the order of adding within a bucket.
ORR_VECTORIZED bool bodies__build_index(bodies__index *index, double least_cell) {
    size_t count = index->added.count;
    uint32_t bucket_count = plan_levels(index, least_cell);
    if (!ORR_RESERVE(NULL, &index->items, count) || !ORR_RESERVE(NULL, &index->order, count) ||
        !ORR_RESERVE(NULL, &index->starts, (size_t)bucket_count + 1)) {
        return false;
    }
    uint32_t *starts = index->starts.items;
    memset(starts, 0, ((size_t)bucket_count + 1) * sizeof *starts);
    for (size_t i = 0; i < count; i++) {
        bodies__item *item = &index->added.items[i];
        const bodies__level *level = &index->levels[item->bucket];
        uint32_t cell =
            cell_number(level, cell_of(level, item->center.x), cell_of(level, item->center.y));
        item->bucket = level->first_bucket + (cell & (level->bucket_count - 1));
        starts[item->bucket]++;
    }
    for (uint32_t i = 0, end = 0; i <= bucket_count; i++) {
        end += starts[i];
        starts[i] = end;
    }
    uint32_t *order = index->order.items;
    for (uint32_t i = (uint32_t)count; i-- > 0;) {
        bodies__item *item = &index->added.items[i];
        item->place = --starts[item->bucket];
        order[item->place] = i;
    }

    // Reading out of order is much cheaper than writing out of order.
    for (size_t place = 0; place < count; place++) {
        index->items.items[place] = index->added.items[order[place]];
    }
    index->items.count = count;
    return true;
}

void bodies__free_index(bodies__index *index) {
    ORR_FREE_ARRAY(NULL, &index->added);
    ORR_FREE_ARRAY(NULL, &index->items);
    ORR_FREE_ARRAY(NULL, &index->starts);
    ORR_FREE_ARRAY(NULL, &index->order);
}

typedef struct {
    const bodies__index *index;
    bodies__item box;
    uint32_t *found;
    uint32_t count;
    uint32_t limit;
} search;

static inline uint32_t meet(const bodies__item *a, const bodies__item *b) {
    return (uint32_t)(fabs(a->center.x - b->center.x) <= a->reach.x + b->reach.x) &
           (uint32_t)(fabs(a->center.y - b->center.y) <= a->reach.y + b->reach.y) &
           (uint32_t)((a->layer & b->mask) != 0) & (uint32_t)((a->mask & b->layer) != 0);
}

// It goes backwards, so that in a pile each item finds its own neighbors, and not the same few.
static inline void scan_places(search *looking, uint32_t first, uint32_t end) {
    uint32_t count = looking->count;
    for (uint32_t place = end; place > first && count < looking->limit;) {
        looking->found[count] = --place;
        count += meet(&looking->index->items.items[place], &looking->box);
    }
    looking->count = count;
}

static inline void scan_cells(search *looking, const bodies__level *level, uint32_t first_cell,
                              uint32_t count) {
    const uint32_t *starts = looking->index->starts.items + level->first_bucket;
    uint32_t first = first_cell & (level->bucket_count - 1);
    uint32_t end = first + count;
    if (end > level->bucket_count) {
        scan_places(looking, starts[0], starts[end - level->bucket_count]);
        end = level->bucket_count;
    }
    scan_places(looking, starts[first], starts[end]);
}

// Returns how many rows or columns the search covers, from `first` on, and at most `most`.
static inline uint32_t span(const bodies__level *level, double center, double reach, uint32_t most,
                            int64_t *first) {
    *first = cell_of(level, center - reach - level->reach);
    int64_t last = cell_of(level, center + reach + level->reach);
    return (uint32_t)ORR_MIN(last - *first + 1, (int64_t)most);
}

static void search_level(search *looking, const bodies__level *level) {
    const bodies__item *box = &looking->box;
    int64_t x;
    int64_t y;
    uint32_t width = span(level, box->center.x, box->reach.x, level->bucket_count, &x);
    uint32_t height =
        span(level, box->center.y, box->reach.y, level->bucket_count / level->row_size, &y);
    if (width > level->row_size) { // The rows overlap, so they are taken as one run.
        uint64_t run = (uint64_t)(height - 1) * level->row_size + width;
        width = (uint32_t)ORR_MIN(run, level->bucket_count);
        height = 1;
    }
    for (uint32_t i = 0; i < height; i++) {
        scan_cells(looking, level, cell_number(level, x, y + i), width);
    }
}

// Searches the levels before `end`.
static inline uint32_t search_levels(search looking, const bodies__level *end) {
    for (const bodies__level *level = looking.index->levels; level < end; level++) {
        if (level->count > 0) {
            search_level(&looking, level);
        }
    }
    return looking.count;
}

uint32_t bodies__search(const bodies__index *index, const bodies__item *box, uint32_t *found,
                        uint32_t limit) {
    return search_levels((search){index, *box, found, 0, limit}, index->levels + BODIES__LEVELS);
}

// Pairs an item with RUN places from `first` on, in straight code. The caller keeps as many as it
// needs: a loop over just those would end where the processor cannot predict it.
static inline void list_run(bodies__pair *pairs, uint32_t place, uint32_t first) {
    for (uint32_t i = 0; i < RUN; i++) {
        pairs[i] = (bodies__pair){place, first + i};
    }
}

// Lists at most BODIES__MAX_PAIRS pairs that may meet, and returns how many. An item finds the
// larger ones by a search. In its own level it can reach only the next cells, and takes those
// before it: the three above, the one to its left, and the start of its own.
static inline uint32_t list_candidates(const bodies__index *index, const bodies__level *level,
                                       uint32_t place, bodies__pair *pairs) {
    const bodies__item *item = &index->items.items[place];
    const uint32_t *starts = index->starts.items + level->first_bucket;
    uint32_t cell = item->bucket - level->first_bucket;
    uint32_t above = cell - level->row_size - 1;
    if (level == index->levels && cell > level->row_size) {
        uint32_t beside_count = place - starts[cell - 1];
        uint32_t above_count = starts[above + 3] - starts[above];
        if (beside_count <= RUN && above_count <= RUN) {
            list_run(pairs, place, starts[cell - 1]);
            list_run(pairs + beside_count, place, starts[above]);
            return beside_count + above_count;
        }
    }
    uint32_t found[BODIES__MAX_PAIRS];
    search looking = {index, *item, found, 0, BODIES__MAX_PAIRS};
    looking.count = search_levels(looking, level);
    scan_places(&looking, starts[cell], place);
    scan_cells(&looking, level, cell - 1, 1);
    scan_cells(&looking, level, above, 3);
    for (uint32_t i = 0; i < looking.count; i++) {
        pairs[i] = (bodies__pair){place, found[i]};
    }
    return looking.count;
}

ORR_VECTORIZED static bool add_pairs(const bodies__index *index, const bodies__level *level,
                                     uint32_t first, uint32_t end, bodies__pairs *pairs) {
    bodies__pair candidates[BATCH_ITEMS * BODIES__MAX_PAIRS];
    size_t candidate_count = 0;
    for (uint32_t place = first; place < end; place++) {
        candidate_count += list_candidates(index, level, place, candidates + candidate_count);
    }
    size_t count = pairs->count;
    if (!ORR_RESERVE(NULL, pairs, count + candidate_count)) {
        return false;
    }
    const bodies__item *items = index->items.items;
    bodies__pair *kept = pairs->items;
    for (size_t i = 0; i < candidate_count; i++) {
        bodies__pair pair = candidates[i];
        uint32_t meets = meet(&items[pair.a], &items[pair.b]);
        kept[count] = pair;
        count += meets;
    }
    pairs->count = count;
    return true;
}

bool bodies__find_pairs(const bodies__index *index, bodies__pairs *pairs) {
    pairs->count = 0;
    uint32_t first = 0;
    for (const bodies__level *level = index->levels; first < index->items.count; level++) {
        uint32_t end = first + level->count;
        for (; first < end; first = ORR_MIN(first + BATCH_ITEMS, end)) {
            if (!add_pairs(index, level, first, ORR_MIN(first + BATCH_ITEMS, end), pairs)) {
                return false;
            }
        }
    }
    return true;
}

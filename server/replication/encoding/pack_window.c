// `packed` for one window. The residuals were worked out once, for all; here they are gathered.
#include "encoding/digest.h"
#include "encoding/packer.h"

#include <orrery/vectorize.h>
#include <support/prefetch.h>

enum {
    GROUP = 32 // the vector loops take this many at a time, and so read past the end of a list
};

typedef struct {
    repl__packer *packer;
    const orr_window *window;
    const orr_track *track;
    uint32_t first_byte;          // in the digest, if the track has changes
    repl__members holders;        // members that had the component and keep it; borrowed
    const uint32_t *holder_words; // the holders' words, from one plane
    const uint32_t *blob_changes; // by holder: 1 if any of its blobs has changed
    bool has_blob_changes;
    bool gained_or_lost;
} gathering;

// The kept members' words, from the plane that has this byte.
static const uint32_t *words_with(const gathering *job, uint32_t byte) {
    return job->packer->words.items + byte / REPL__PLANE_BYTES * job->window->kept.count;
}

// Copies the kept members' words. With nothing else in the loop, its misses of the cache overlap.
static bool gather_words(repl__packer *packer, const orr_digest *digest,
                         const repl__members *kept) {
    if (!ORR_EXTEND(NULL, &packer->words, digest->plane_count * kept->count + GROUP) ||
        !ORR_EXTEND(NULL, &packer->holder_words, kept->count + GROUP) ||
        !ORR_EXTEND(NULL, &packer->holders, kept->count + GROUP)) {
        return false;
    }
    for (size_t i = 0; !digest->has_words && digest->plane_count > 0 && i < kept->count; i++) {
        repl__digest_slot(digest, packer->replica, kept->items[i].mirror_slot,
                          packer->words.items + i, kept->count);
    }
    for (size_t plane = 0; digest->has_words && plane < digest->plane_count; plane++) {
        const uint32_t *all = digest->words.items + plane * digest->plane_size;
        uint32_t *words = packer->words.items + plane * kept->count;
#pragma GCC unroll 4
        for (size_t i = 0; i < kept->count; i++) {
            words[i] = all[kept->items[i].mirror_slot];
        }
    }
    return true;
}

typedef struct {
    uint32_t kept;
    uint32_t absent;
} state_bits;

static uint32_t first_bits(size_t count) {
    return (uint32_t)(((uint64_t)1 << ORR_MIN(count, GROUP)) - 1);
}

ORR_VECTORIZED static state_bits read_states(const uint32_t *states, uint32_t byte) {
    state_bits bits = {0};
    for (uint32_t i = 0; i < GROUP; i++) {
        int32_t entry = repl__digest_entry(states[i], byte);
        bits.kept |= (uint32_t)repl__is_kept(entry) << i;
        bits.absent |= (uint32_t)(entry == REPL__ABSENT) << i;
    }
    return bits;
}

ORR_VECTORIZED static bool are_all_kept(const uint32_t *states, size_t count, uint32_t byte) {
    uint32_t others = 0;
    for (size_t first = 0; first < count; first += GROUP) {
        uint32_t left = (uint32_t)(count - first);
        for (uint32_t i = 0; i < GROUP; i++) {
            others |=
                (uint32_t)!repl__is_kept(repl__digest_entry(states[first + i], byte)) & (i < left);
        }
    }
    return others == 0;
}

static void copy_holders(gathering *job, uint32_t byte) {
    repl__packer *packer = job->packer;
    const repl__members *kept = &job->window->kept;
    size_t count = 0;
    for (size_t group = 0; group < kept->count; group += GROUP) {
        state_bits bits = read_states(words_with(job, job->first_byte) + group, job->first_byte);
        uint32_t members = first_bits(kept->count - group);
        job->gained_or_lost |= (members & ~bits.kept & ~bits.absent) != 0;
        for (uint64_t holders = bits.kept & members; holders;) {
            uint32_t first;
            uint32_t length = orr_take_run(&holders, &first);
            memcpy(packer->holders.items + count, kept->items + group + first,
                   length * sizeof(repl__member));
            memcpy(packer->holder_words.items + count, words_with(job, byte) + group + first,
                   length * sizeof(uint32_t));
            count += length;
        }
    }
    job->holders = (repl__members){packer->holders.items, count};
    job->holder_words = packer->holder_words.items;
}

// Finds the holders, and their words from the plane that has this byte. Entities that have no
// position get a window's first slots, so the holders are often all the rest, and need no copy.
static void list_holders(gathering *job, uint32_t byte) {
    const repl__members *kept = &job->window->kept;
    const uint32_t *states = words_with(job, job->first_byte);
    size_t first = 0;
    while (first < kept->count &&
           repl__digest_entry(states[first], job->first_byte) == REPL__ABSENT) {
        first++;
    }
    if (first < kept->count && are_all_kept(states + first, kept->count - first, job->first_byte)) {
        job->holders = (repl__members){kept->items + first, kept->count - first};
        job->holder_words = words_with(job, byte) + first;
    } else {
        copy_holders(job, byte);
    }
}

// Returns a bit for each holder whose residual did not fit in its entry.
ORR_VECTORIZED static uint32_t expand_group(uint32_t *restrict residuals,
                                            const uint32_t *restrict words, uint32_t byte) {
    uint32_t large = 0;
    for (uint32_t i = 0; i < GROUP; i++) {
        int32_t entry = repl__digest_entry(words[i], byte);
        residuals[i] = (uint32_t)entry;
        large |= (uint32_t)(entry == REPL__LARGE) << i;
    }
    return large;
}

static void gather_lane(const gathering *job, uint32_t lane, uint32_t *residuals) {
    const orr_track *track = job->track;
    for (size_t first = 0, count = job->holders.count; first < count; first += GROUP) {
        uint32_t large =
            expand_group(residuals + first, job->holder_words + first, job->first_byte + lane);
        for (large &= first_bits(count - first); large; large &= large - 1) {
            size_t i = first + (size_t)__builtin_ctz(large);
            uint32_t slot = job->holders.items[i].mirror_slot;
            const orr_page *page = track->pages.items[slot / ORR_PAGE_SLOTS];
            residuals[i] = orr_residuals(track, page, lane)[slot % ORR_PAGE_SLOTS];
        }
    }
}

// The last index with a slot that is not above this one, or else 0.
static size_t index_of(const repl__members *members, uint32_t slot) {
    size_t index = 0;
    for (size_t left = members->count; left > 1; left -= left / 2) {
        index += members->items[index + left / 2].slot <= slot ? left / 2 : 0;
    }
    return index;
}

// A member that came in a frame ago was told no slope, which would have shown where it was while
// out of view. So this frame's residual is its whole slope.
static void give_whole_slopes(const gathering *job, uint32_t *residuals) {
    const orr_schema_component *component = job->track->component;
    const repl__members *fresh = &job->window->fresh;
    for (size_t i = 0; component->predicted_lanes && job->holders.count && i < fresh->count; i++) {
        repl__member member = fresh->items[i];
        size_t index = index_of(&job->holders, member.slot);
        if (job->holders.items[index].slot != member.slot) {
            continue;
        }
        const orr_page *page = job->track->pages.items[member.mirror_slot / ORR_PAGE_SLOTS];
        for (uint32_t lane = 0; lane < component->lane_count; lane++) {
            residuals[lane * job->holders.count + index] =
                page->lanes[lane].slope[member.mirror_slot % ORR_PAGE_SLOTS];
        }
    }
}

ORR_VECTORIZED static bool any_nonzero(const uint32_t *numbers, size_t count) {
    for (size_t first = 0; first < count; first += GROUP) {
        uint32_t left = (uint32_t)ORR_MIN(count - first, GROUP);
        uint32_t any = 0;
        for (uint32_t i = 0; i < GROUP; i++) {
            any |= numbers[first + i] & (i < left ? UINT32_MAX : 0);
        }
        if (any) {
            return true;
        }
    }
    return false;
}

// Finds the holders, and puts their entries in `packer->residuals`, lane after lane. Returns
// whether any residual is not 0.
static bool gather_residuals(gathering *job) {
    orr_numbers *residuals = &job->packer->residuals;
    uint32_t lane_count = job->track->component->lane_count;
    uint32_t entry_count = repl__entry_count(job->track->component);
    list_holders(job, job->first_byte);
    size_t count = job->holders.count;
    if (!ORR_RESERVE(NULL, residuals, count * entry_count + GROUP)) {
        job->packer->bits.out->failed = true;
        job->holders.count = 0;
        return false;
    }
    for (uint32_t lane = 0; lane < entry_count; lane++) {
        if (lane > 0 && (job->first_byte + lane) % REPL__PLANE_BYTES == 0) {
            list_holders(job, job->first_byte + lane);
        }
        gather_lane(job, lane, residuals->items + lane * count);
    }
    give_whole_slopes(job, residuals->items);
    job->blob_changes = residuals->items + lane_count * count;
    job->has_blob_changes = entry_count > lane_count && any_nonzero(job->blob_changes, count);
    return any_nonzero(residuals->items, count * lane_count);
}

// With no residual, a holder may still be moving as predicted, or have a new blob.
static bool has_other_changes(const gathering *job) {
    bool may_move = job->track->is_drifting;
    for (size_t i = 0; (may_move || job->has_blob_changes) && i < job->holders.count; i++) {
        if ((may_move || job->blob_changes[i]) &&
            repl__rewritten_fields(job->packer->scope, job->track,
                                   job->holders.items[i].mirror_slot)) {
            return true;
        }
    }
    return false;
}

static void list_kept(const gathering *job, int32_t state) {
    const repl__members *kept = &job->window->kept;
    for (size_t i = 0; job->gained_or_lost && i < kept->count; i++) {
        uint32_t mirror_slot = kept->items[i].mirror_slot;
        if (repl__digest_entry(words_with(job, job->first_byte)[i], job->first_byte) == state) {
            repl__list_member(job->packer, kept->items[i].slot, mirror_slot);
        }
    }
}

static void list_added(const gathering *job) {
    repl__members *members = &job->packer->members;
    const repl__members *born = &job->window->born;
    members->count = 0;
    for (size_t i = 0; i < born->count; i++) {
        uint32_t mirror_slot = born->items[i].mirror_slot;
        if (orr_page_of(job->track, mirror_slot)) {
            repl__list_member(job->packer, born->items[i].slot, mirror_slot);
        }
    }
    if (job->gained_or_lost) {
        list_kept(job, REPL__ADDED);
        orr_sort_by_number(members->items, members->count, sizeof *members->items);
    }
}

// Lists every page that has holders. In that list, `mirror_slot` is where its holders end.
static void write_residuals(const gathering *job, bool any) {
    repl__packer *packer = job->packer;
    repl__members *pages = &packer->members;
    size_t count = any ? job->holders.count : 0;
    pages->count = 0;
    for (size_t end = 0; end < count;) {
        uint32_t page = job->holders.items[end].slot / ORR_PAGE_SLOTS;
        end = ORR_MIN(end + ORR_PAGE_SLOTS, count);
        while (job->holders.items[end - 1].slot / ORR_PAGE_SLOTS != page) {
            end--;
        }
        repl__list_member(packer, page, (uint32_t)end);
    }
    repl__write_slots(packer, pages);
    for (size_t i = 0, first = 0; i < pages->count; first = pages->items[i++].mirror_slot) {
        for (size_t lane = 0; lane < job->track->component->lane_count; lane++) {
            orr_write_signed(&packer->bits, packer->residuals.items + lane * count + first,
                             pages->items[i].mirror_slot - first);
        }
    }
}

static void write_changed_blobs(const gathering *job, uint32_t blob) {
    repl__packer *packer = job->packer;
    bool is_patchable = repl__patchable_blobs(packer->scope, job->track) >> blob & 1;
    packer->members.count = 0;
    for (size_t i = 0; job->has_blob_changes && i < job->holders.count; i++) {
        if (!job->blob_changes[i]) {
            continue;
        }
        uint32_t mirror_slot = job->holders.items[i].mirror_slot;
        const orr_blobs *blobs = &orr_page_of(job->track, mirror_slot)->blobs[blob];
        if (orr_has_bit(&blobs->changed, mirror_slot) &&
            !(is_patchable && orr_has_bit(&blobs->patched, mirror_slot))) {
            repl__list_member(packer, job->holders.items[i].slot, mirror_slot);
        }
    }
    repl__write_slots(packer, &packer->members);
    repl__write_blobs(packer, job->track, blob);
}

// `digest` is NULL for a snapshot.
static bool write_track(repl__packer *packer, const orr_window *window, size_t index,
                        const orr_digest *digest) {
    const orr_track *track = &packer->replica->tracks.items[index];
    gathering job = {packer, window, track};
    bool snapshot = !digest;
    bool has_residuals = false;
    if (track->has_changes && digest) {
        job.first_byte = digest->first_bytes.items[index];
        has_residuals = gather_residuals(&job);
    }
    list_added(&job);
    repl__members *members = &packer->members;
    bool changed =
        has_residuals || job.gained_or_lost || members->count > 0 || has_other_changes(&job);
    orr_write_flag(&packer->bits, changed);
    if (!changed) {
        return false;
    }
    if (job.gained_or_lost) {
        members->count = 0;
        list_kept(&job, REPL__REMOVED);
        repl__write_slots(packer, members);
        list_added(&job);
    } else {
        orr_write_count(&packer->bits, 0);
    }
    repl__write_added(packer, track, &window->born, snapshot ? REPL__ZERO_SLOPES : REPL__NO_SLOPES);
    if (!snapshot) {
        write_residuals(&job, has_residuals);
    }
    for (uint32_t blob = 0; !snapshot && blob < track->component->blob_count; blob++) {
        write_changed_blobs(&job, blob);
    }
    return true;
}

static void prefetch_lanes(const orr_window *window, const orr_track *track) {
    uint32_t lane_count = track->component->lane_count;
    for (size_t i = 0; track->component->predicted_lanes && i < window->fresh.count; i++) {
        uint32_t slot = window->fresh.items[i].mirror_slot;
        const orr_page *page = orr_page_at(track, slot / ORR_PAGE_SLOTS);
        for (uint32_t lane = 0; page && lane < lane_count; lane++) {
            orr_prefetch(&page->lanes[lane].slope[slot % ORR_PAGE_SLOTS]);
        }
    }
    for (size_t i = 0; i < window->born.count; i++) {
        uint32_t slot = window->born.items[i].mirror_slot;
        const orr_page *page = orr_page_at(track, slot / ORR_PAGE_SLOTS);
        orr_prefetch(page);
        for (uint32_t lane = 0; page && lane < lane_count; lane++) {
            orr_prefetch(&page->lanes[lane].value[slot % ORR_PAGE_SLOTS]);
        }
    }
}

// Members that came in this frame or the last need what the digest lacks, from all over the
// replica.
static void prefetch_newcomers(const orr_scope *scope) {
    const orr_replica *replica = scope->replica;
    for (size_t i = 0; i < scope->window->born.count; i++) {
        uint32_t slot = scope->window->born.items[i].mirror_slot;
        orr_prefetch(&replica->id_pages.items[slot / ORR_PAGE_SLOTS][slot % ORR_PAGE_SLOTS]);
    }
    for (size_t i = 0; i < replica->tracks.count; i++) {
        const orr_track *track = &replica->tracks.items[i];
        if (track->has_changes && orr_in_audience(track, scope->audience)) {
            prefetch_lanes(scope->window, track);
        }
    }
}

bool repl__pack_window(repl__packer *packer, const orr_scope *scope, bool snapshot) {
    const orr_window *window = scope->window;
    ORR_ASSERT(!snapshot || window->kept.count + window->gone.count == 0);
    if (!snapshot) {
        prefetch_newcomers(scope);
    }
    const orr_digest *digest = snapshot ? NULL : scope->digest;
    ORR_ASSERT(snapshot || digest);
    // The digest is stale if there was no memory to prepare it.
    if (digest && (digest->frame_number != scope->replica->frame_number ||
                   !gather_words(packer, digest, &window->kept))) {
        packer->bits.out->failed = true;
        return false;
    }
    repl__write_born(packer, &window->born);
    bool any_changed = window->born.count > 0;
    for (size_t i = 0; i < scope->replica->tracks.count; i++) {
        const orr_track *track = &scope->replica->tracks.items[i];
        if (track->pages.count > 0 && orr_in_audience(track, scope->audience)) {
            any_changed |= write_track(packer, window, i, digest);
        } else {
            orr_write_flag(&packer->bits, false);
        }
    }
    return any_changed;
}

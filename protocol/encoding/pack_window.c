// `packed` for one window. The residuals were worked out once, for all; here they are gathered.
#include "encoding/packer.h"
#include "replica/components.h"

typedef struct {
    orr_packer *packer;
    const orr_window *window;
    const orr_track *track;
    const orr_digest *digest;   // NULL if the track has no news
    const orr_members *holders; // those who had the component and keep it
    bool gained_or_lost;
} gathering;

static void find_holders(gathering *job) {
    const orr_members *kept = &job->window->kept;
    orr_members *holders = &job->packer->scratch->holders;
    const int8_t *states = job->digest->rows.items;
    unsigned any = 0;
    unsigned all = ORR_KEPT;
    for (size_t i = 0; i < kept->count; i++) {
        unsigned state = (unsigned)states[orr_source_of(kept->items[i])];
        any |= state;
        all &= state;
    }
    job->gained_or_lost = any > ORR_KEPT;
    job->holders = all ? kept : holders;
    holders->count = 0;
    for (size_t i = 0; !all && any && i < kept->count; i++) {
        holders->items[holders->count] = kept->items[i];
        holders->count += states[orr_source_of(kept->items[i])] == ORR_KEPT;
    }
}

// The holders' residuals, which are returned, or-ed together.
static uint32_t gather_lane(const gathering *job, uint32_t index, uint32_t *residuals) {
    const int8_t *briefs = job->digest->rows.items + (1 + index) * job->digest->row_size;
    const orr_member *holders = job->holders->items;
    size_t count = job->holders->count;
    uint32_t fresh = job->track->component->predicted_lanes >> index & 1 ? ORR_FRESH : 0;
    uint32_t *exceptions = job->packer->scratch->numbers.items;
    size_t exception_count = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t source = holders[i].source;
        int32_t brief = (int32_t)briefs[source & ~ORR_FRESH];
        residuals[i] = (uint32_t)brief;
        exceptions[exception_count] = (uint32_t)i;
        exception_count += (brief == ORR_LARGE) | ((source & fresh) != 0);
    }
    for (size_t i = 0; i < exception_count; i++) {
        orr_member holder = holders[exceptions[i]];
        uint32_t seat = orr_source_of(holder);
        const orr_page *page = job->track->pages.items[seat / ORR_PAGE_SEATS];
        const uint32_t *whole = holder.source & fresh ? page->lanes[index].step
                                                      : orr_residuals(job->track, page, index);
        residuals[exceptions[i]] = whole[seat % ORR_PAGE_SEATS];
    }
    uint32_t any = 0;
    for (size_t i = 0; i < count; i++) {
        any |= residuals[i];
    }
    return any;
}

// Into `scratch->residuals`, lane after lane. Returns whether any is not 0.
static bool gather_residuals(const gathering *job) {
    orr_numbers *residuals = &job->packer->scratch->residuals;
    uint32_t lane_count = job->track->component->lane_count;
    if (!ORR_RESERVE(NULL, residuals, job->holders->count * lane_count + 1)) {
        job->packer->bits.out->failed = true;
        return false;
    }
    uint32_t any = 0;
    for (uint32_t lane = 0; lane < lane_count; lane++) {
        any |= gather_lane(job, lane, residuals->items + lane * job->holders->count);
    }
    return any != 0;
}

// With no residual, a holder may still be moving as predicted, or have a new blob.
static bool has_quiet_news(const gathering *job) {
    const orr_schema_component *component = job->track->component;
    for (size_t i = 0;
         (component->predicted_lanes || component->blob_count) && i < job->holders->count; i++) {
        if (orr_changed_fields(job->track, orr_source_of(job->holders->items[i]))) {
            return true;
        }
    }
    return false;
}

static void list_kept(const gathering *job, orr_seat_state state) {
    const orr_members *kept = &job->window->kept;
    for (size_t i = 0; job->gained_or_lost && i < kept->count; i++) {
        uint32_t source = orr_source_of(kept->items[i]);
        if (job->digest->rows.items[source] == (int8_t)state) {
            orr_list_member(job->packer, kept->items[i].seat, source);
        }
    }
}

static void list_added(const gathering *job) {
    orr_members *members = &job->packer->scratch->members;
    const orr_members *born = &job->window->born;
    members->count = 0;
    for (size_t i = 0; job->track->pages.count > 0 && i < born->count; i++) {
        uint32_t source = born->items[i].source;
        if (job->digest ? job->digest->rows.items[source] & (ORR_KEPT | ORR_ADDED)
                        : orr_page_of(job->track, source) != NULL) {
            orr_list_member(job->packer, born->items[i].seat, source);
        }
    }
    if (job->gained_or_lost) {
        list_kept(job, ORR_ADDED);
        orr_sort_by_number(members->items, members->count, sizeof *members->items);
    }
}

// Lists every page that has holders. Each member's `source` is where its holders end.
static void write_residuals(const gathering *job, bool any) {
    orr_packer *packer = job->packer;
    orr_members *pages = &packer->scratch->members;
    size_t count = any ? job->holders->count : 0;
    pages->count = 0;
    for (size_t end = 0; end < count;) {
        uint32_t page = job->holders->items[end].seat / ORR_PAGE_SEATS;
        end = ORR_MIN(end + ORR_PAGE_SEATS, count);
        while (job->holders->items[end - 1].seat / ORR_PAGE_SEATS != page) {
            end--;
        }
        orr_list_member(packer, page, (uint32_t)end);
    }
    orr_write_seats(packer, pages);
    for (size_t i = 0, first = 0; i < pages->count; first = pages->items[i++].source) {
        for (size_t lane = 0; lane < job->track->component->lane_count; lane++) {
            orr_write_signed(&packer->bits, packer->scratch->residuals.items + lane * count + first,
                             pages->items[i].source - first);
        }
    }
}

static void write_changed_blobs(const gathering *job, uint32_t blob) {
    orr_packer *packer = job->packer;
    packer->scratch->members.count = 0;
    for (size_t i = 0; i < job->holders->count; i++) {
        uint32_t source = orr_source_of(job->holders->items[i]);
        if (orr_has_bit(&orr_page_of(job->track, source)->blobs[blob].changed, source)) {
            orr_list_member(packer, job->holders->items[i].seat, source);
        }
    }
    orr_write_seats(packer, &packer->scratch->members);
    orr_write_blobs(packer, job->track, blob);
}

static bool write_track(orr_packer *packer, const orr_window *window, const orr_track *track,
                        bool snapshot) {
    gathering job = {packer, window, track, .holders = &(orr_members){0}};
    bool surprising = false;
    if (track->has_news && !snapshot) {
        job.digest = orr_digest_of(packer->replica, track);
        packer->bits.out->failed |= !job.digest;
    }
    if (job.digest) {
        find_holders(&job);
        surprising = gather_residuals(&job);
    }
    list_added(&job);
    orr_members *members = &packer->scratch->members;
    bool news = surprising || job.gained_or_lost || members->count > 0 || has_quiet_news(&job);
    orr_write_flag(&packer->bits, news);
    if (!news) {
        return false;
    }
    if (job.gained_or_lost) {
        members->count = 0;
        list_kept(&job, ORR_REMOVED);
        orr_write_seats(packer, members);
        list_added(&job);
    } else {
        orr_write_count(&packer->bits, 0);
    }
    orr_write_added(packer, track, &window->born, snapshot ? ORR_ZERO_STEPS : ORR_NO_STEPS);
    if (!snapshot) {
        write_residuals(&job, surprising);
    }
    for (uint32_t blob = 0; !snapshot && blob < track->component->blob_count; blob++) {
        write_changed_blobs(&job, blob);
    }
    return true;
}

bool orr_pack_window(orr_packer *packer, const orr_sight *sight, bool snapshot) {
    const orr_window *window = sight->window;
    ORR_ASSERT(!snapshot || window->kept.count + window->gone.count == 0);
    orr_write_gone(packer, window->gone.items, window->gone.count);
    orr_write_born(packer, &window->born);
    bool any_news = window->gone.count > 0 || window->born.count > 0;
    for (size_t i = 0; i < sight->replica->tracks.count; i++) {
        const orr_track *track = &sight->replica->tracks.items[i];
        if (orr_in_audience(track, sight->audience)) {
            any_news |= write_track(packer, window, track, snapshot);
        } else {
            orr_write_flag(&packer->bits, false);
        }
    }
    return any_news;
}

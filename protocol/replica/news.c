#include "replica/news.h"

#include <stdlib.h>

#define NO_TRACK UINT32_MAX

typedef struct orr_page_news {
    uint32_t page;
    uint32_t track;
    orr_seat_bits seats;
} page_news;

orr_seat_bits orr_changed_seats(const orr_page *page, const orr_schema_component *component) {
    orr_seat_bits seats = page->added;
    for (uint32_t i = 0; i < component->blob_count; i++) {
        orr_add_bits(&seats, &page->blobs[i].changed);
    }
    for (uint32_t i = 0; page->moving && i < component->lane_count; i++) {
        for (uint32_t slot = 0; slot < ORR_PAGE_SEATS; slot++) {
            seats.words[slot / 64] |= (uint64_t)(page->lanes[i].step[slot] != 0) << slot % 64;
        }
    }
    return seats;
}

static bool list_track(orr_news *news, const orr_news_walk *walk, uint32_t index) {
    const orr_track *track = &walk->replica->tracks.items[index];
    for (size_t i = 0; i < track->active.count; i++) {
        page_news item = {.page = track->active.items[i], .track = index};
        const orr_page *page = track->pages.items[item.page];
        if (walk->kinds & ORR_NEWS_SET) {
            item.seats = orr_changed_seats(page, track->component);
        }
        if (walk->kinds & ORR_NEWS_UNSET) {
            orr_add_bits(&item.seats, &page->removed);
        }
        if (orr_any_bit(&item.seats) && !ORR_PUSH(NULL, news, item)) {
            return false;
        }
    }
    return true;
}

static bool list_born(orr_news *news, const orr_numbers *born) {
    for (size_t i = 0; i < born->count; i++) {
        uint32_t page = born->items[i] / ORR_PAGE_SEATS;
        bool new_page = i == 0 || page != born->items[i - 1] / ORR_PAGE_SEATS;
        if (new_page && !ORR_PUSH(NULL, news, (page_news){page, NO_TRACK})) {
            return false;
        }
        orr_set_bit(&news->items[news->count - 1].seats, born->items[i]);
    }
    return true;
}

static int by_page_and_track(const void *a, const void *b) {
    const page_news *first = a;
    const page_news *second = b;
    if (first->page != second->page) {
        return first->page < second->page ? -1 : 1;
    }
    return (first->track > second->track) - (first->track < second->track);
}

static void visit_page(const orr_news_walk *walk, const page_news *items, size_t count) {
    orr_seat_bits seats = {0};
    for (size_t i = 0; i < count; i++) {
        orr_add_bits(&seats, &items[i].seats);
    }
    uint16_t tracks[ORR_MAX_COMPONENTS];
    for (uint32_t slot; orr_take_bit(&seats, &slot);) {
        uint32_t track_count = 0;
        for (size_t i = 0; i < count; i++) {
            if (items[i].track != NO_TRACK && orr_has_bit(&items[i].seats, slot)) {
                tracks[track_count++] = (uint16_t)items[i].track;
            }
        }
        walk->visit(walk->context, items->page * ORR_PAGE_SEATS + slot, tracks, track_count);
    }
}

bool orr_walk_news(orr_news *scratch, const orr_news_walk *walk) {
    scratch->count = 0;
    for (uint32_t i = 0; i < walk->replica->tracks.count; i++) {
        if (orr_in_audience(&walk->replica->tracks.items[i], walk->audience) &&
            !list_track(scratch, walk, i)) {
            return false;
        }
    }
    if (walk->kinds & ORR_NEWS_BORN && !list_born(scratch, &walk->replica->born)) {
        return false;
    }
    if (scratch->count > 1) {
        qsort(scratch->items, scratch->count, sizeof(page_news), by_page_and_track);
    }
    for (size_t first = 0, end = 0; first < scratch->count; first = end) {
        while (end < scratch->count && scratch->items[end].page == scratch->items[first].page) {
            end++;
        }
        visit_page(walk, &scratch->items[first], end - first);
    }
    return true;
}

void orr_free_news(orr_news *scratch) {
    ORR_FREE_ARRAY(NULL, scratch);
}

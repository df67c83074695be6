// A frame's changes entity by entity, where the replica keeps them component by component.
#pragma once

#include "replica/pages.h"

typedef enum {
    ORR_NEWS_SET = 1,   // a component was added or changed
    ORR_NEWS_UNSET = 2, // a component was removed, or its entity is gone
    ORR_NEWS_BORN = 4,  // an entity is new, with components or without
} orr_news_kind;

// Scratch memory; empty when zeroed.
typedef ORR_ARRAY_OF(struct orr_page_news) orr_news;

typedef struct {
    const orr_replica *replica;
    orr_audience audience;
    unsigned kinds;
    void (*visit)(void *context, uint32_t seat, const uint16_t *tracks, uint32_t track_count);
    void *context;
} orr_news_walk;

// Those of an active page that gained the component in the last frame, or whose value changed.
orr_seat_bits orr_changed_seats(const orr_page *page, const orr_schema_component *component);

// In order of seat. False when out of memory.
bool orr_walk_news(orr_news *scratch, const orr_news_walk *walk);
void orr_free_news(orr_news *scratch);

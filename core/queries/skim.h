// The quick way through a table, for the usual walk: each term is an array, and nothing needs to
// know what is written to it. It reads no memory that is the table's own but its header.
#pragma once

#include "queries/walk.h"
#include "world/world.h"

// In one visit: enough that starting and ending its loops is lost in the rest.
enum {
    ORR__SKIMMED_ROWS = 8 * ORR_CHUNK_ROWS
};

typedef struct {
    orr__cells cells; // a copy
    uint32_t term;
    bool writes;
} orr__skimmed_term;

typedef struct {
    orr_world *world;
    const orr__walk *walk;
    uint32_t term_count; // of those with values
    orr__skimmed_term terms[ORR_MAX_TERMS];
} orr__skim;

// False if this walk is not the usual kind.
bool orr__start_skim(orr__skim *skim, const orr_query *query, const orr__walk *walk);

// The processor cannot guess where the next table's arrays start.
static inline void orr__prefetch_table(const orr__skim *skim, uint32_t number) {
    for (const orr__skimmed_term *term = skim->terms; term < skim->terms + skim->term_count;
         term++) {
        if (number < term->cells.by_table.count) {
            const orr__location *at = &term->cells.by_table.items[number];
            __builtin_prefetch(at->marks);
            for (uintptr_t line = 0; line < 4; line++) {
                __builtin_prefetch(at->values + 64 * line);
            }
        }
    }
}

// For a table that has no watchers.
static inline void orr__skim_table(const orr__skim *skim, uint32_t number) {
    orr_world *world = skim->world;
    const orr__table *table = orr__table_at(world, number);
    orr_chunk *chunk = skim->walk->chunk;
    size_t position = world->scratch.position;
    for (uint32_t first = 0; first < table->count; first += ORR__SKIMMED_ROWS) {
        chunk->entities = table->entities + first;
        chunk->count = ORR_MIN(table->count - first, ORR__SKIMMED_ROWS);
        for (const orr__skimmed_term *term = skim->terms; term < skim->terms + skim->term_count;
             term++) {
            const orr__location *at = term->cells.by_table.items;
            if (number >= term->cells.by_table.count || !at[number].values) {
                chunk->columns[term->term] = NULL;
                continue;
            }
            chunk->columns[term->term] = at[number].values + first * term->cells.size;
            for (uint32_t row = 0; term->writes && row < chunk->count; row += ORR_CHUNK_ROWS) {
                at[number].marks[(first + row) / ORR_CHUNK_ROWS] = world->mark;
            }
        }
        skim->walk->visit(chunk);
        world->scratch.position = position;
    }
}

// Queries: their terms, and the cached lists of tables that they share.
#pragma once

#include "queries/tree.h"
#include "storage/table.h"

#include <support/terms.h>

typedef struct {
    orr_entity target; // of a pair; 0 for a wildcard, as for a component
    orr_component component;
    uint8_t kind;   // an orr_term_kind
    uint8_t source; // an orr_term_source
    uint8_t group;  // of alternatives, or 0
    bool read_only;
    bool changed;
    bool each;
} orr__term;

// A query's conditions, to test against a table's `low_components`.
typedef struct {
    uint64_t required;
    uint64_t excluded;
    uint64_t any; // The table has one of these. It is 0 if the conditions cannot be put this way.
} orr__summary;

// The tables that pass some conditions, in order. It always has room for every table, so catching
// up with new ones cannot fail.
typedef struct {
    uint32_t references;
    uint32_t condition_count;
    ORR_ARRAY_OF(uint16_t) tables;
    uint32_t tables_seen;
    uint64_t epoch;
    orr__summary summary;

    uint64_t conditions[ORR_MAX_TERMS]; // a term's component, group and kind; sorted and distinct
} orr__cache;

// In masks of terms, bit i stands for term i.
struct orr_query {
    orr_world *world;
    orr__cache *cache;
    uint32_t references;
    uint32_t term_count;
    uint32_t row_filters; // the terms that a table alone does not decide
    uint32_t changed;
    uint32_t parent_terms;
    uint32_t singleton_terms;
    uint32_t each_term;     // at most one
    uint32_t valued_terms;  // those that give values which the entity itself holds
    uint32_t written_terms; // those of them that are not `const`
    uint32_t placing_terms; // those of the written that may be a position or an extent
    bool has_plain_columns; // each term's values are an array, whose writes need only chunks' marks
    orr__term terms[ORR_MAX_TERMS];
    orr__tree tree; // if it has parent terms
};

static inline uint32_t orr__copied_terms(const orr_query *query) {
    return query->parent_terms | query->singleton_terms;
}

typedef struct {
    ORR_ARRAY_OF(orr_query *) all;
    ORR_ARRAY_OF(orr__cache *) caches;
} orr__queries;

orr_query *orr__create_query(orr_world *world, const char *text, bool allow_changed);
void orr__free_queries(orr_world *world);

// Call it after making tables, to keep room for them in every cache.
bool orr__reserve_caches(orr_world *world);

// Makes terms match nothing if they name a component from `count` on, which is to be undefined.
void orr__forget_terms_from(orr_world *world, size_t count);

// Call it when a component has become the base of another.
void orr__reclassify_terms(orr_world *world);

const orr__cache *orr__current_cache(const orr_query *query);
bool orr__table_matches(const orr_query *query, uint32_t table);

// The entity's table must match.
bool orr__row_matches(const orr_query *query, orr_entity entity);

// Moves the matches among some entities to the front, and returns how many they are.
uint32_t orr__keep_matches(const orr_query *query, orr_entity *entities, uint32_t count);

// Whether some of the query's terms hold for `source`: the parent, or the world entity.
bool orr__terms_hold(const orr_query *query, uint32_t terms, orr_entity source);

// Counts the rows of the tables that match, whatever the other terms say.
size_t orr__count_rows(const orr_query *query);

// Returns the column of the first component by name that derives from `base`, or 0.
uint32_t orr__derived_column(const orr_world *world, const orr__table *table, orr_component base);

// Returns the value of the one pair that a term means, or NULL.
void *orr__term_pair_value(const orr_world *world, const orr__term *term, orr_entity holder);

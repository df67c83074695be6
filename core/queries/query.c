#include "queries/columns.h"

#include <support/engine.h>
#include <support/indexes.h>
#include <support/text.h>

uint32_t orr__derived_column(const orr_world *world, const orr__table *table, orr_component base) {
    uint32_t best = 0;
    for (uint32_t i = 1; i < table->column_count; i++) {
        orr_component component = table->columns[i].component;
        if (orr__is_a(world, component, base) &&
            (!best || strcmp(orr__name_of(world, component),
                             orr__name_of(world, table->columns[best].component)) < 0)) {
            best = i;
        }
    }
    return best;
}

void *orr__term_pair_value(const orr_world *world, const orr__term *term, orr_entity holder) {
    const orr__pairs *pairs = orr__pairs_of(world, term->component);
    uint32_t node = term->target ? orr__find_pair(pairs, holder, term->target)
                                 : orr__first_pair(pairs, ORR__BY_HOLDER, holder);
    return node ? orr__pair_value(pairs, node) : NULL;
}

static bool names(const orr__cache *cache, orr_component component) {
    for (uint32_t i = 0; i < cache->condition_count; i++) {
        if (cache->conditions[i] >> 32 == component) {
            return true;
        }
    }
    return false;
}

ORR__NOT_INLINED static bool meets_conditions(const orr_query *query, uint32_t table) {
    const orr__cache *cache = query->cache;
    const orr__table *candidate = orr__table_at(query->world, table);
    uint64_t groups = 0;
    uint64_t met_groups = 1; // group 0 has the terms that are no alternatives
    for (uint32_t i = 0; i < cache->condition_count; i++) {
        orr_term_kind kind = (uint8_t)cache->conditions[i];
        uint8_t group = (uint8_t)(cache->conditions[i] >> 8);
        orr_component component = (orr_component)(cache->conditions[i] >> 32);
        bool present = orr__term_column(query->world, candidate, component) != 0;
        if (kind != ORR_OPTIONAL && present != (kind == ORR_WITH)) {
            return false;
        }
        groups |= UINT64_C(1) << group;
        met_groups |= (uint64_t)present << group;
    }
    for (uint32_t i = 1; candidate->hidden && i < candidate->column_count; i++) {
        orr_component component = candidate->columns[i].component;
        if (orr__component_at(query->world, component)->hides && !names(cache, component)) {
            return false;
        }
    }
    return table >= ORR__FIRST_TABLE && (groups & ~met_groups) == 0;
}

ORR__INLINE bool fits_summary(const orr__summary *summary, const orr__table *table) {
    uint64_t present = table->low_components;
    return ((present & (summary->required | summary->excluded)) == summary->required) &
           ((present & summary->any) != 0);
}

ORR__INLINE bool table_matches(const orr_query *query, uint32_t table) {
    const orr__summary *summary = &query->cache->summary;
    const orr__table *candidate = orr__table_at(query->world, table);
    if (ORR__UNLIKELY(!summary->any || candidate->hidden)) {
        return meets_conditions(query, table);
    }
    return fits_summary(summary, candidate);
}

bool orr__table_matches(const orr_query *query, uint32_t table) {
    return table_matches(query, table);
}

bool orr__row_matches(const orr_query *query, orr_entity entity) {
    for (uint32_t rest = query->row_filters; rest; rest &= rest - 1) {
        const orr__term *term = &query->terms[__builtin_ctz(rest)];
        if (orr_has_pair(query->world, entity, term->component, term->target) !=
            (term->kind == ORR_WITH)) {
            return false;
        }
    }
    return true;
}

bool orr__terms_hold(const orr_query *query, uint32_t terms, orr_entity source) {
    const orr__record *record = orr__find_record(&query->world->storage.ids, source);
    const orr__table *table = orr__table_at(query->world, record ? record->table : ORR__DEAD);
    for (uint32_t rest = terms; rest; rest &= rest - 1) {
        const orr__term *term = &query->terms[__builtin_ctz(rest)];
        bool present = orr__term_column(query->world, table, term->component) != 0;
        if (term->kind != ORR_OPTIONAL && present != (term->kind == ORR_WITH)) {
            return false;
        }
    }
    return true;
}

ORR__NOT_INLINED static bool matches_in_full(const orr_query *query, uint32_t table,
                                             orr_entity entity) {
    return table_matches(query, table) && orr__row_matches(query, entity) &&
           (!orr__copied_terms(query) ||
            (orr__terms_hold(query, query->singleton_terms, ORR_WORLD_ENTITY) &&
             orr__terms_hold(query, query->parent_terms, orr_parent(query->world, entity))));
}

ORR__INLINE bool has_whole_summary(const orr_query *query) {
    return !(query->row_filters | orr__copied_terms(query)) && query->cache->summary.any;
}

// Where the summary decides, no branch depends on the answer.
ORR__INLINE bool record_matches(const orr_query *query, const orr__record *record,
                                orr_entity entity) {
    const orr__table *table = orr__table_at(query->world, record->table);
    if (ORR__UNLIKELY(!has_whole_summary(query) || table->hidden)) {
        return matches_in_full(query, record->table, entity);
    }
    return fits_summary(&query->cache->summary, table);
}

bool orr_is_match(const orr_query *query, orr_entity entity) {
    const orr__record *record = orr__find_record(&query->world->storage.ids, entity);
    return record && record_matches(query, record, entity);
}

uint32_t orr__keep_matches(const orr_query *query, orr_entity *entities, uint32_t count) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        orr_entity entity = entities[i];
        entities[kept] = entity;
        kept += orr_is_match(query, entity);
    }
    return kept;
}

ORR__INLINE bool is_present_match(const orr__ids *ids, const orr_query *filter, orr_entity entity) {
    const orr__record *record = orr__find_record(ids, entity);
    return record && !record->doomed && (!filter || record_matches(filter, record, entity));
}

bool orr_is_present_match(const orr_world *world, const orr_query *filter, orr_entity entity) {
    return is_present_match(&world->storage.ids, filter, entity);
}

// It works from copies, which no store can change.
static uint32_t keep_by_summary(const orr_query *filter, orr_entity *entities, uint32_t count) {
    const orr__ids ids = filter->world->storage.ids;
    const orr__table *tables = filter->world->storage.tables.items;
    const orr__summary summary = filter->cache->summary;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        orr_entity entity = entities[i];
        const orr__record *record = orr__find_record(&ids, entity);
        if (record && !record->doomed) {
            const orr__table *table = &tables[record->table];
            entities[kept] = entity;
            kept += ORR__UNLIKELY(table->hidden) ? meets_conditions(filter, record->table)
                                                 : fits_summary(&summary, table);
        }
    }
    return kept;
}

uint32_t orr_keep_present_matches(const orr_world *world, const orr_query *filter,
                                  orr_entity *entities, uint32_t count) {
    if (filter && has_whole_summary(filter)) {
        return keep_by_summary(filter, entities, count);
    }
    const orr__ids ids = world->storage.ids; // a copy, which no store can change
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        orr_entity entity = entities[i];
        bool stays = is_present_match(&ids, filter, entity);
        entities[kept] = entity;
        kept += stays;
    }
    return kept;
}

ORR__NOT_INLINED static void catch_up(const orr_query *query) {
    orr__cache *cache = query->cache;
    if (cache->epoch != query->world->epoch) {
        cache->epoch = query->world->epoch;
        cache->tables.count = 0;
        cache->tables_seen = 0;
    }
    for (; cache->tables_seen < query->world->storage.tables.count; cache->tables_seen++) {
        if (orr__table_matches(query, cache->tables_seen)) {
            cache->tables.items[cache->tables.count++] = (uint16_t)cache->tables_seen;
        }
    }
}

const orr__cache *orr__current_cache(const orr_query *query) {
    const orr__cache *cache = query->cache;
    if (cache->epoch != query->world->epoch ||
        cache->tables_seen < query->world->storage.tables.count) {
        catch_up(query);
    }
    return cache;
}

size_t orr__count_rows(const orr_query *query) {
    const orr__cache *cache = orr__current_cache(query);
    size_t count = 0;
    for (size_t i = 0; i < cache->tables.count; i++) {
        count += orr__table_at(query->world, cache->tables.items[i])->count;
    }
    return count;
}

bool orr__reserve_caches(orr_world *world) {
    for (size_t i = 0; i < world->queries.caches.count; i++) {
        if (!ORR_RESERVE(&world->heap, &world->queries.caches.items[i]->tables,
                         world->storage.tables.count)) {
            return ORR_FAIL_MEMORY(&world->error);
        }
    }
    return true;
}

static bool resolve_term(orr_world *world, const orr_term *parsed, orr__term *term) {
    term->component = orr__component_named(world, parsed->name);
    if (!term->component || (parsed->pair && !orr__check_relation(world, term->component))) {
        return false;
    }
    if (parsed->source && orr_describe(world, term->component)->options.relation) {
        return ORR_FAIL(&world->error, ORR_BAD_ARGS,
                        "\"parent\" and \"singleton\" take a component, and \"%s\" is a relation",
                        orr__name_of(world, term->component));
    }
    term->kind = (uint8_t)parsed->kind;
    term->source = (uint8_t)parsed->source;
    term->group = (uint8_t)parsed->group;
    term->read_only = parsed->read_only;
    term->each = parsed->each;
    term->changed = parsed->changed;
    term->target = parsed->target == ORR_ANY ? 0 : parsed->target;
    if (parsed->target_name.size == 0) {
        return true;
    }
    orr_component target = orr__component_named(world, parsed->target_name);
    term->target = orr_component_target(target);
    return target != 0;
}

static bool check_bases(orr_world *world, const orr_query *query) {
    const orr__term *end = query->terms + query->term_count;
    for (const orr__term *base = query->terms; base < end; base++) {
        for (const orr__term *term = query->terms; base->kind == ORR_WITHOUT && term < end;
             term++) {
            if (term->kind == ORR_WITH && term->source == base->source &&
                term->component != base->component &&
                orr__is_a(world, term->component, base->component)) {
                return ORR_FAIL(&world->error, ORR_BAD_ARGS,
                                "the query requires \"%s\" and excludes its base \"%s\"",
                                orr__name_of(world, term->component),
                                orr__name_of(world, base->component));
            }
        }
    }
    return true;
}

static bool has_values(const orr__component *component, const orr__term *term) {
    const orr_component_desc *options = &component->info.options;
    return term->kind != ORR_WITHOUT && term->source == ORR_FROM_SELF && component->size > 0 &&
           (!options->relation || options->exclusive || term->target || term->each);
}

// A component places an entity if its base does, and a base may stand for an heir that does.
static bool may_place(const orr__component *component) {
    const orr_component_desc *options = &component->info.options;
    return options->spatial || options->extent || options->base || component->has_derived;
}

// Works out once what each walk would otherwise look up for each term.
static void classify_terms(orr_query *query) {
    query->valued_terms = query->written_terms = query->placing_terms = 0;
    query->has_plain_columns = !orr__copied_terms(query) && !query->each_term;
    for (uint32_t i = 0; i < query->term_count; i++) {
        const orr__component *component =
            orr__component_at(query->world, query->terms[i].component);
        if (!has_values(component, &query->terms[i])) {
            continue;
        }
        bool writes = !query->terms[i].read_only;
        bool places = writes && may_place(component);
        query->valued_terms |= 1U << i;
        query->written_terms |= (uint32_t)writes << i;
        query->placing_terms |= (uint32_t)places << i;
        query->has_plain_columns &= !component->info.options.relation && !component->has_derived &&
                                    !places && !(writes && component->bulky);
    }
}

void orr__reclassify_terms(orr_world *world) {
    for (size_t i = 0; i < world->queries.all.count; i++) {
        classify_terms(world->queries.all.items[i]);
    }
}

static bool resolve(orr_world *world, const char *text, bool allow_changed, orr_query *query) {
    orr_terms parsed;
    if (!orr_parse_terms(orr_text(text), &parsed, &world->error)) {
        return false;
    }
    query->term_count = parsed.count;
    for (uint32_t i = 0; i < parsed.count; i++) {
        orr__term *term = &query->terms[i];
        if (!resolve_term(world, &parsed.items[i], term)) {
            return false;
        }
        query->row_filters |= (uint32_t)(term->target && term->kind != ORR_OPTIONAL) << i;
        query->changed |= (uint32_t)term->changed << i;
        query->parent_terms |= (uint32_t)(term->source == ORR_FROM_PARENT) << i;
        query->singleton_terms |= (uint32_t)(term->source == ORR_FROM_SINGLETON) << i;
        query->each_term |= (uint32_t)term->each << i;
    }
    if (query->changed && !allow_changed) {
        return ORR_FAIL(
            &world->error, ORR_BAD_ARGS,
            "\"changed\" means since a system last ran, so only a system's query has it");
    }
    classify_terms(query);
    return check_bases(world, query);
}

static void list_conditions(const orr_query *query, orr__cache *cache) {
    uint64_t conditions[ORR_MAX_TERMS];
    uint32_t count = 0;
    for (const orr__term *term = query->terms; term < query->terms + query->term_count; term++) {
        uint8_t kind = term->kind == ORR_WITHOUT && term->target ? ORR_OPTIONAL : term->kind;
        bool counts = kind != ORR_OPTIONAL || term->group ||
                      orr__component_at(query->world, term->component)->hides;
        if (term->source == ORR_FROM_SELF && counts) {
            conditions[count++] =
                (uint64_t)term->component << 32 | (uint64_t)term->group << 8 | kind;
        } else if (term->source == ORR_FROM_PARENT && kind == ORR_WITH) {
            conditions[count++] = (uint64_t)ORR_CHILD_OF << 32 | kind;
        }
    }
    orr__sort_words(conditions, count);
    for (uint32_t i = 0; i < count; i++) {
        if (i == 0 || conditions[i] != conditions[i - 1]) {
            cache->conditions[cache->condition_count++] = conditions[i];
        }
    }
}

// A summary has room for one group of alternatives.
static orr__summary summarize_conditions(const orr__cache *cache) {
    orr__summary summary = {0};
    uint8_t only_group = 0;
    for (uint32_t i = 0; i < cache->condition_count; i++) {
        uint64_t bit = orr__low_component((orr_component)(cache->conditions[i] >> 32));
        orr_term_kind kind = (uint8_t)cache->conditions[i];
        uint8_t group = (uint8_t)(cache->conditions[i] >> 8);
        only_group = only_group ? only_group : group;
        if (!bit || (kind == ORR_OPTIONAL) != (group != 0) || (group && group != only_group)) {
            return (orr__summary){0};
        }
        *(group ? &summary.any : kind == ORR_WITH ? &summary.required : &summary.excluded) |= bit;
    }
    summary.any = only_group ? summary.any : summary.required;
    return summary.required & summary.excluded ? (orr__summary){0} : summary;
}

// Returns NULL when out of memory.
static orr__cache *share_cache(orr_world *world, const orr_query *query) {
    orr__cache wanted = {.references = 1};
    list_conditions(query, &wanted);
    wanted.summary = summarize_conditions(&wanted);
    for (size_t i = 0; i < world->queries.caches.count; i++) {
        orr__cache *cache = world->queries.caches.items[i];
        if (cache->condition_count == wanted.condition_count &&
            memcmp(cache->conditions, wanted.conditions,
                   wanted.condition_count * sizeof *wanted.conditions) == 0) {
            cache->references++;
            return cache;
        }
    }
    orr__cache *cache = orr_allocate(&world->heap, sizeof *cache);
    if (!cache || !ORR_RESERVE(&world->heap, &wanted.tables, world->storage.tables.count) ||
        !ORR_PUSH(&world->allocator, &world->queries.caches, cache)) {
        ORR_FREE_ARRAY(&world->heap, &wanted.tables);
        orr_release(&world->heap, cache, sizeof *cache);
        return NULL;
    }
    *cache = wanted;
    return cache;
}

static bool same_terms(const orr_query *a, const orr_query *b) {
    for (uint32_t i = 0; i < a->term_count; i++) {
        const orr__term *left = &a->terms[i];
        const orr__term *right = &b->terms[i];
        if (left->component != right->component || left->target != right->target ||
            left->kind != right->kind || left->read_only != right->read_only ||
            left->source != right->source || left->group != right->group) {
            return false;
        }
    }
    return a->term_count == b->term_count && a->changed == b->changed &&
           a->each_term == b->each_term;
}

orr_query *orr__create_query(orr_world *world, const char *text, bool allow_changed) {
    orr__queries *queries = &world->queries;
    orr_query wanted = {.world = world, .references = 1};
    if (orr__is_lent(world) || !resolve(world, text, allow_changed, &wanted)) {
        return NULL;
    }
    for (size_t i = 0; i < queries->all.count; i++) {
        if (same_terms(queries->all.items[i], &wanted)) {
            queries->all.items[i]->references++;
            return queries->all.items[i];
        }
    }
    orr_query *query = orr_allocate(&world->heap, sizeof *query);
    bool has_room = query && ORR_RESERVE(&world->allocator, &queries->all, queries->all.count + 1);
    wanted.cache = has_room ? share_cache(world, &wanted) : NULL;
    if (!wanted.cache) {
        orr_release(&world->heap, query, sizeof *query);
        (void)ORR_FAIL_MEMORY(&world->error);
        return NULL;
    }
    *query = wanted;
    queries->all.items[queries->all.count++] = query;
    return query;
}

orr_query *orr_create_query(orr_world *world, const char *text) {
    orr_query *query = orr__check_serial(world, "cache a query: use orr_select or orr_visit")
                           ? orr__create_query(world, text, false)
                           : NULL;
    orr__outcome(world, query != NULL);
    return query;
}

static void release_cache(orr_world *world, orr__cache *cache) {
    if (--cache->references > 0) {
        return;
    }
    orr__cache **slot = world->queries.caches.items;
    while (*slot != cache) {
        slot++;
    }
    *slot = world->queries.caches.items[--world->queries.caches.count];
    ORR_FREE_ARRAY(&world->heap, &cache->tables);
    orr_release(&world->heap, cache, sizeof *cache);
}

void orr_release_query(orr_query *query) {
    if (!query || orr_refuse_if_lent(query->world) || --query->references > 0) {
        return;
    }
    orr_world *world = query->world;
    orr_query **slot = world->queries.all.items;
    while (*slot != query) {
        slot++;
    }
    *slot = world->queries.all.items[--world->queries.all.count];
    release_cache(world, query->cache);
    orr__free_tree(world, &query->tree);
    orr_release(&world->heap, query, sizeof *query);
}

void orr__forget_terms_from(orr_world *world, size_t count) {
    for (size_t i = 0; i < world->queries.all.count; i++) {
        orr_query *query = world->queries.all.items[i];
        for (orr__term *term = query->terms; term < query->terms + query->term_count; term++) {
            term->component = term->component < count ? term->component : 0;
            if (orr_target_component(term->target) >= count) {
                term->target = orr_component_target(0);
            }
        }
        classify_terms(query);
        orr__cache *cache = query->cache;
        for (uint64_t *at = cache->conditions; at < cache->conditions + cache->condition_count;
             at++) {
            *at = *at >> 32 < count ? *at : (uint32_t)*at;
        }
        cache->summary = summarize_conditions(cache);
    }
}

void orr__free_queries(orr_world *world) {
    while (world->queries.all.count > 0) {
        world->queries.all.items[0]->references = 1;
        orr_release_query(world->queries.all.items[0]);
    }
    ORR_ASSERT(world->queries.caches.count == 0); // each belonged to some query
    ORR_FREE_ARRAY(&world->allocator, &world->queries.all);
    ORR_FREE_ARRAY(&world->allocator, &world->queries.caches);
}

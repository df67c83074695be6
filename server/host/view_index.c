// A change to an entity first takes it and its followers out of `everywhere`. Once all the changes
// are known, those that are seen from anywhere go back in, each with its followers. So a cycle of
// parents cannot keep itself in.
#include "view_index.h"

#include <sim/view_rules.h>
#include <support/storage.h>

// What all the entities of a table have in common.
typedef struct {
    uint32_t table;
    bool owned;
    bool follows;
    bool leads;
} table_traits;

typedef struct {
    host__view_index *index;
    const orr_world *world;
    const orr_view_rules *rules;
    const orr_replica *mirror;
    table_traits last;
} indexing;

static table_traits traits_of(indexing *job, orr_relocation move) {
    if (move.table == ORR_NO_TABLE) {
        return (table_traits){ORR_NO_TABLE};
    }
    if (move.table != job->last.table) {
        bool placed = orr_locate(job->world, move.entity, (double[3]){0});
        bool follows = !placed && orr_has(job->world, move.entity, ORR_CHILD_OF);
        bool always = orr_has(job->world, move.entity, job->rules->always_visible);
        job->last = (table_traits){move.table, orr_has(job->world, move.entity, ORR_OWNER), follows,
                                   always || (!placed && !follows)};
    }
    return job->last;
}

static bool leads(const host__view_index *index, uint32_t seat) {
    return seat < index->leads.count && index->leads.items[seat];
}

// Those of its followers that are in `everywhere`, or those that are not.
static bool list_followers(const indexing *job, orr_entity parent, bool everywhere) {
    host__view_index *index = job->index;
    bool listed = true;
    HOST__EACH_SEAT(seat, &index->followers, parent) {
        bool wanted = host__is_everywhere(index, seat) == everywhere && !leads(index, seat);
        listed = listed && (!wanted || ORR_PUSH(NULL, &index->waiting, seat));
    }
    return listed;
}

// `entity` is at the seat, or was until this frame.
static bool set_everywhere(const indexing *job, uint32_t seat, orr_entity entity, bool everywhere) {
    host__view_index *index = job->index;
    index->waiting.count = 0;
    for (;;) {
        if (!host__set_key(&index->everywhere, seat, everywhere ? HOST__EVERYWHERE : 0) ||
            !ORR_PUSH(NULL, &index->changed, seat) || !list_followers(job, entity, !everywhere)) {
            return false;
        }
        if (index->waiting.count == 0) {
            return true;
        }
        seat = index->waiting.items[--index->waiting.count];
        entity = orr_entity_in_seat(job->mirror, seat);
    }
}

static bool index_owner(const indexing *job, orr_relocation move, bool owned) {
    host__view_index *index = job->index;
    const orr_owner *owner = owned ? orr_get(job->world, move.entity, ORR_OWNER) : NULL;
    uint32_t client = owner ? owner->client : 0;
    if (client == host__key_of(&index->possessions, move.seat)) {
        return true;
    }
    index->owners_changed = true;
    return host__set_key(&index->possessions, move.seat, client);
}

static bool index_move(indexing *job, orr_relocation move) {
    host__view_index *index = job->index;
    table_traits traits = traits_of(job, move);
    orr_entity parent = traits.follows ? orr_parent(job->world, move.entity) : 0;
    if (!index_owner(job, move, traits.owned)) {
        return false;
    }
    if (parent == host__key_of(&index->followers, move.seat) &&
        traits.leads == leads(index, move.seat)) {
        return move.table == ORR_NO_TABLE || ORR_PUSH(NULL, &index->changed, move.seat);
    }
    if (!ORR_EXTEND(NULL, &index->leads, (size_t)move.seat + 1)) {
        return false;
    }
    index->leads.items[move.seat] = traits.leads;
    return host__set_key(&index->followers, move.seat, parent) &&
           set_everywhere(job, move.seat, move.entity, false);
}

static bool belongs_everywhere(const indexing *job, uint32_t seat) {
    orr_entity parent = host__key_of(&job->index->followers, seat);
    return leads(job->index, seat) ||
           (parent && host__is_everywhere(job->index, orr_seat_of(job->mirror, parent)));
}

static bool put_back(const indexing *job) {
    const orr_indices *changed = &job->index->changed;
    bool indexed = true;
    for (size_t i = 0, count = changed->count; indexed && i < count; i++) {
        uint32_t seat = changed->items[i];
        if (!host__is_everywhere(job->index, seat) && belongs_everywhere(job, seat)) {
            indexed = set_everywhere(job, seat, orr_entity_in_seat(job->mirror, seat), true);
        }
    }
    return indexed;
}

static bool index_table(indexing *job, uint32_t table, const uint32_t *seats) {
    orr_table_view rows = orr_view_table(job->world, table);
    if (rows.row_count == 0 || rows.disabled || rows.internal) {
        return true;
    }
    table_traits traits = traits_of(job, (orr_relocation){rows.entities[0], .table = table});
    bool matters = traits.owned || traits.follows || traits.leads;
    bool indexed = true;
    for (uint32_t row = 0; matters && indexed && row < rows.row_count; row++) {
        orr_entity entity = rows.entities[row];
        indexed = index_move(job, (orr_relocation){entity, seats[orr_entity_index(entity)], table});
    }
    return indexed;
}

static bool index_all(indexing *job, const orr_mirror *mirror) {
    host__free_view_index(job->index);
    bool indexed = true;
    for (uint32_t table = 0; indexed && table < orr_table_count(job->world); table++) {
        indexed = index_table(job, table, orr_seats_by_index(mirror));
    }
    return indexed;
}

static bool index_moves(indexing *job, const orr_mirror *mirror) {
    host__view_index *index = job->index;
    index->owners_changed = false;
    index->changed.count = 0;
    index->moves.count = 0;
    bool indexed = orr_list_relocations(mirror, &index->moves);
    for (size_t i = 0; indexed && i < index->moves.count; i++) {
        indexed = index_move(job, index->moves.items[i]);
    }
    return indexed;
}

bool host__update_view_index(host__view_index *index, orr_live *live) {
    const orr_mirror *mirror = orr_live_mirror(live);
    const orr_replica *replica = orr_mirror_replica(mirror);
    uint64_t frame_number = orr_frame_number(replica);
    bool continues = index->frame_number && index->reset_number == orr_reset_number(replica);
    if (continues && index->frame_number == frame_number) {
        return true;
    }
    const orr_sim *sim = orr_live_sim(live);
    indexing job = {index, orr_sim_world(sim), orr_sim_view_rules(sim), replica, {ORR_NO_TABLE}};
    continues = continues && index->frame_number + 1 == frame_number;
    if (!(continues ? index_moves : index_all)(&job, mirror) || !put_back(&job)) {
        host__free_view_index(index);
        return false;
    }
    index->rebuilt = !continues;
    index->frame_number = frame_number;
    index->reset_number = orr_reset_number(replica);
    return true;
}

void host__free_view_index(host__view_index *index) {
    host__free_seat_lists(&index->possessions);
    host__free_seat_lists(&index->followers);
    host__free_seat_lists(&index->everywhere);
    ORR_FREE_ARRAY(NULL, &index->leads);
    ORR_FREE_ARRAY(NULL, &index->changed);
    ORR_FREE_ARRAY(NULL, &index->moves);
    ORR_FREE_ARRAY(NULL, &index->waiting);
    *index = (host__view_index){0};
}

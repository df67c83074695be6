// A capture has two passes. The first compares each table's rows with the slots that they had, to
// find who came, went or moved. The second copies the columns of the chunks that were written.
#include "mirror/capture.h"
#include <protocol/replica/changes.h>

#include <orrery/vectorize.h>
#include <replication/mirror.h>
#include <sim/accounts.h>

#include <stdlib.h>

typedef struct {
    uint32_t table;
    uint32_t row_count; // of the rows that name this slot: 1, except while a capture moves it
} placement;

typedef struct {
    orr_numbers slots;  // by row
    orr_numbers firsts; // by chunk: its first slot if the others follow that, or else ORR_NO_SLOT
} table_slots;

struct orr_mirror {
    orr_world *world;
    orr_replica *replica;
    uint64_t mark;
    uint64_t epoch;
    uint64_t reset_number;
    orr_audience audience;      // of the tracks that are mirrored
    orr_component account_mark; // 0 unless the game has accounts

    orr_numbers tracks; // by component
    ORR_ARRAY_OF(table_slots) tables;
    ORR_ARRAY_OF(placement) placements; // by slot
    orr_numbers slots_by_index;
    orr_numbers displaced; // slots that lost a row in this capture
    orr_numbers arrivals;  // slots that came to a table in this capture
    repl__chunk_capture capture;
};

bool orr_mirror_schema(orr_mirror *mirror, const orr_schema *schema) {
    size_t count = (size_t)orr_component_count(mirror->world) + 1;
    if (!ORR_EXTEND(NULL, &mirror->tracks, count) || !orr_use_schema(mirror->replica, schema)) {
        return false;
    }
    mirror->account_mark = orr_find_component(mirror->world, ORR_ACCOUNT_MARK);
    memset(mirror->tracks.items, 0xff, mirror->tracks.count * sizeof(uint32_t));
    for (uint32_t i = 0; i < schema->components.count; i++) {
        const char *name = schema->components.items[i].type->name;
        mirror->tracks.items[orr_find_component(mirror->world, name)] = i;
    }
    return true;
}

orr_mirror *orr_create_mirror(orr_world *world, const orr_schema *schema) {
    orr_mirror *mirror = calloc(1, sizeof *mirror);
    if (!mirror) {
        return NULL;
    }
    mirror->world = world;
    mirror->audience = ORR_PUBLIC | ORR_PRIVATE;
    mirror->epoch = orr_storage_epoch(world);
    mirror->replica = orr_create_replica(schema);
    mirror->capture.world = world;
    mirror->capture.replica = mirror->replica;
    if (!mirror->replica || !orr_mirror_schema(mirror, schema)) {
        orr_destroy_mirror(mirror);
        return NULL;
    }
    return mirror;
}

static void forget_rows(orr_mirror *mirror) {
    for (size_t i = 0; i < mirror->tables.count; i++) {
        ORR_FREE_ARRAY(NULL, &mirror->tables.items[i].slots);
        ORR_FREE_ARRAY(NULL, &mirror->tables.items[i].firsts);
    }
    ORR_FREE_ARRAY(NULL, &mirror->tables);
    ORR_FREE_ARRAY(NULL, &mirror->placements);
    mirror->mark = 0;
}

void orr_destroy_mirror(orr_mirror *mirror) {
    if (!mirror) {
        return;
    }
    forget_rows(mirror);
    ORR_FREE_ARRAY(NULL, &mirror->tracks);
    ORR_FREE_ARRAY(NULL, &mirror->slots_by_index);
    ORR_FREE_ARRAY(NULL, &mirror->displaced);
    ORR_FREE_ARRAY(NULL, &mirror->arrivals);
    orr_buffer_free(&mirror->capture.blob);
    orr_destroy_replica(mirror->replica);
    free(mirror);
}

orr_replica *orr_mirror_replica(const orr_mirror *mirror) {
    return mirror->replica;
}

const uint32_t *orr_slots_by_index(const orr_mirror *mirror) {
    return mirror->slots_by_index.items;
}

const uint32_t *orr_slots_by_row(const orr_mirror *mirror, uint32_t table) {
    return mirror->tables.items[table].slots.items;
}

// NULL for a column that is not mirrored.
static orr_track *track_of(const orr_mirror *mirror, uint32_t table, uint32_t column) {
    orr_component component = orr_view_column(mirror->world, table, column).component;
    uint32_t index =
        component < mirror->tracks.count ? mirror->tracks.items[component] : ORR_NO_TRACK;
    orr_track *track = index == ORR_NO_TRACK ? NULL : &mirror->replica->tracks.items[index];
    if (track && mirror->account_mark && component != ORR_OWNER &&
        orr_view_table(mirror->world, table).internal) {
        track = track->personal || !track->component->is_account ? track->personal : track;
    }
    return track && orr_in_audience(track, mirror->audience) ? track : NULL;
}

static bool has_column(const orr_mirror *mirror, uint32_t table, orr_component component) {
    uint32_t count = orr_view_table(mirror->world, table).column_count;
    uint32_t column = 0;
    while (column < count && orr_view_column(mirror->world, table, column).component < component) {
        column++;
    }
    return column < count && orr_view_column(mirror->world, table, column).component == component;
}

// Whether the table's entities are in the exact twins.
static bool is_exact(const orr_mirror *mirror, uint32_t table) {
    return mirror->audience & ORR_EXACT && has_column(mirror, table, ORR_OWNER);
}

static bool has_accounts(const orr_mirror *mirror, uint32_t table) {
    return mirror->account_mark && has_column(mirror, table, ORR_OWNER) &&
           has_column(mirror, table, mirror->account_mark);
}

static orr_table_view visible_rows(const orr_mirror *mirror, uint32_t table) {
    orr_table_view view = orr_view_table(mirror->world, table);
    if (view.disabled || (view.internal && !has_accounts(mirror, table))) {
        view.row_count = 0;
    }
    return view;
}

bool orr_is_mirrored_table(const orr_mirror *mirror, uint32_t table) {
    return visible_rows(mirror, table).row_count > 0;
}

static void detach_lost(orr_mirror *mirror, uint32_t slot, uint32_t old_table) {
    uint32_t column_count = orr_view_table(mirror->world, old_table).column_count;
    uint32_t table = mirror->placements.items[slot].table;
    uint32_t kept_count = orr_view_table(mirror->world, table).column_count;
    for (uint32_t column = 0, kept = 0; column < column_count; column++) {
        orr_component component = orr_view_column(mirror->world, old_table, column).component;
        while (kept < kept_count &&
               orr_view_column(mirror->world, table, kept).component < component) {
            kept++;
        }
        bool lost = kept == kept_count ||
                    orr_view_column(mirror->world, table, kept).component != component;
        orr_track *track = lost ? track_of(mirror, old_table, column) : NULL;
        if (track) {
            orr_detach(track, slot);
        }
    }
}

static bool attach(const orr_mirror *mirror, orr_track *track, uint32_t table, uint32_t slot) {
    bool has_twin = track->exact && is_exact(mirror, table);
    if (track->exact && !has_twin) {
        orr_detach(track->exact, slot);
    }
    return orr_attach(mirror->replica, track, slot) &&
           (!has_twin || orr_attach(mirror->replica, track->exact, slot));
}

// Gives the entity a slot, and the components of its table. ORR_NO_SLOT when out of memory.
static uint32_t assign_slot(orr_mirror *mirror, orr_entity entity, uint32_t table,
                            uint32_t column_count) {
    orr_replica *replica = mirror->replica;
    uint32_t slot = orr_slot_of(replica, entity);
    bool known = slot != ORR_NO_SLOT;
    slot = known ? slot : orr_take_slot(replica, entity);
    if (slot == ORR_NO_SLOT || !ORR_EXTEND(NULL, &mirror->placements, (size_t)slot + 1) ||
        !ORR_EXTEND(NULL, &mirror->slots_by_index, (size_t)orr_entity_index(entity) + 1)) {
        return ORR_NO_SLOT;
    }
    mirror->slots_by_index.items[orr_entity_index(entity)] = slot;
    placement *placed = &mirror->placements.items[slot];
    uint32_t old_table = placed->table;
    *placed = (placement){table, placed->row_count + 1};
    if (known && old_table == table) {
        return slot;
    }
    if (known) {
        detach_lost(mirror, slot, old_table);
    }
    for (uint32_t column = 0; column < column_count; column++) {
        orr_track *track = track_of(mirror, table, column);
        if (track && !attach(mirror, track, table, slot)) {
            return ORR_NO_SLOT;
        }
    }
    return ORR_PUSH(NULL, &mirror->arrivals, slot) ? slot : ORR_NO_SLOT;
}

static bool displace(orr_mirror *mirror, uint32_t slot) {
    mirror->placements.items[slot].row_count--;
    return ORR_PUSH(NULL, &mirror->displaced, slot);
}

ORR_VECTORIZED static bool are_consecutive(const uint32_t *slots, uint32_t count) {
    uint32_t differences = 0;
    for (uint32_t i = 0; i < count; i++) {
        differences |= (slots[i] - slots[0]) ^ i;
    }
    return differences == 0;
}

static bool note_firsts(table_slots *rows, const orr_table_view *view, uint64_t mark) {
    if (!ORR_EXTEND(NULL, &rows->firsts, (size_t)view->row_count / ORR_CHUNK_ROWS + 1)) {
        return false;
    }
    for (uint32_t row = 0; row < view->row_count; row += ORR_CHUNK_ROWS) {
        const uint32_t *slots = rows->slots.items + row;
        if (view->marks[row / ORR_CHUNK_ROWS] > mark) {
            bool consecutive =
                are_consecutive(slots, ORR_MIN(view->row_count - row, ORR_CHUNK_ROWS));
            rows->firsts.items[row / ORR_CHUNK_ROWS] = consecutive ? slots[0] : ORR_NO_SLOT;
        }
    }
    return true;
}

static bool assign_rows(orr_mirror *mirror, uint32_t table) {
    orr_table_view view = visible_rows(mirror, table);
    orr_numbers *slots = &mirror->tables.items[table].slots;
    size_t old_count = slots->count;
    bool fits = ORR_RESERVE(NULL, slots, view.row_count);
    for (uint32_t row = view.row_count; fits && row < old_count; row++) {
        fits = displace(mirror, slots->items[row]);
    }
    for (uint32_t row = 0; fits && row < view.row_count; row++) {
        if (row % ORR_CHUNK_ROWS == 0 && view.marks[row / ORR_CHUNK_ROWS] <= mirror->mark) {
            row += ORR_CHUNK_ROWS - 1;
        } else if (row >= old_count ||
                   orr_entity_at(mirror->replica, slots->items[row]) != view.entities[row]) {
            fits = row >= old_count || displace(mirror, slots->items[row]);
            slots->items[row] = assign_slot(mirror, view.entities[row], table, view.column_count);
            fits &= slots->items[row] != ORR_NO_SLOT;
        }
    }
    slots->count = view.row_count;
    return fits && note_firsts(&mirror->tables.items[table], &view, mirror->mark);
}

static bool assign_slots(orr_mirror *mirror) {
    mirror->displaced.count = 0;
    mirror->arrivals.count = 0;
    bool fits = ORR_EXTEND(NULL, &mirror->tables, orr_table_count(mirror->world));
    for (uint32_t table = 0; fits && table < mirror->tables.count; table++) {
        fits = assign_rows(mirror, table);
    }
    for (size_t i = 0; fits && i < mirror->displaced.count; i++) {
        uint32_t slot = mirror->displaced.items[i];
        if (mirror->placements.items[slot].row_count == 0) {
            orr_empty_slot(mirror->replica, slot, false);
        }
    }
    return fits;
}

// Unless `newly_wanted` is 0, it copies just the tracks of that audience, whatever their marks.
static void copy_chunk(orr_mirror *mirror, uint32_t table, const orr_table_view *view,
                       uint32_t first_row, orr_audience newly_wanted) {
    repl__chunk_capture *capture = &mirror->capture;
    uint32_t chunk = first_row / ORR_CHUNK_ROWS;
    capture->entities = view->entities + first_row;
    capture->row_count = ORR_MIN(view->row_count - first_row, ORR_CHUNK_ROWS);
    capture->id_marks = view->row_marks ? view->row_marks + first_row : NULL;
    capture->mark = mirror->mark;
    capture->run_count = 0;
    for (uint32_t i = 0; i < view->column_count; i++) {
        orr_column_view column = orr_view_column(mirror->world, table, i);
        bool written = view->marks[chunk] > mirror->mark || column.marks[chunk] > mirror->mark;
        orr_track *track = written || newly_wanted ? track_of(mirror, table, i) : NULL;
        if (!track || (newly_wanted && !orr_track_for(track, newly_wanted))) {
            continue;
        }
        if (capture->run_count == 0) {
            const table_slots *rows = &mirror->tables.items[table];
            const uint32_t *first = &rows->firsts.items[chunk];
            bool consecutive = *first != ORR_NO_SLOT;
            repl__find_runs(capture, consecutive ? first : rows->slots.items + first_row,
                            consecutive);
        }
        capture->component = column.component;
        capture->type = orr_describe(mirror->world, column.component)->type;
        size_t offset = (size_t)first_row * capture->type->size;
        capture->values = column.values ? (const char *)column.values + offset : NULL;
        capture->marks = column.row_marks ? column.row_marks + first_row : NULL;
        if (newly_wanted != ORR_EXACT) {
            repl__capture_column(capture, track);
        }
        if (track->exact && is_exact(mirror, table)) {
            repl__capture_column(capture, track->exact);
        }
    }
}

static void copy_columns(orr_mirror *mirror, orr_audience newly_wanted) {
    for (uint32_t table = 0; table < mirror->tables.count; table++) {
        orr_table_view view = visible_rows(mirror, table);
        for (uint32_t row = 0; row < view.row_count; row += ORR_CHUNK_ROWS) {
            copy_chunk(mirror, table, &view, row, newly_wanted);
        }
    }
}

static size_t count_rows(const orr_mirror *mirror) {
    size_t count = 0;
    for (size_t table = 0; table < mirror->tables.count; table++) {
        count += mirror->tables.items[table].slots.count;
    }
    return count;
}

bool orr_capture(orr_mirror *mirror) {
    orr_replica *replica = mirror->replica;
    if (mirror->epoch != orr_storage_epoch(mirror->world)) {
        mirror->epoch = orr_storage_epoch(mirror->world);
        orr_reset_replica(replica);
    }
    if (mirror->reset_number != replica->reset_number) {
        mirror->reset_number = replica->reset_number;
        forget_rows(mirror);
    }
    orr_begin_replica_frame(replica, orr_current_tick(mirror->world));
    if (assign_slots(mirror)) {
        copy_columns(mirror, 0);
    } else {
        replica->failed = true;
    }
    ORR_ASSERT(replica->failed || replica->slots.count == count_rows(mirror));
    mirror->mark = orr_next_mark(mirror->world);
    return orr_end_replica_frame(replica, false);
}

static bool list_move(const orr_mirror *mirror, uint32_t slot, orr_relocations *moves) {
    orr_entity entity = orr_entity_at(mirror->replica, slot);
    return ORR_PUSH(NULL, moves,
                    (orr_relocation){entity, slot, mirror->placements.items[slot].table});
}

// It leaves out the slots that have gained the component, which are among the arrivals.
static bool list_changes(const orr_mirror *mirror, orr_component component,
                         orr_relocations *moves) {
    const orr_track *track = &mirror->replica->tracks.items[mirror->tracks.items[component]];
    bool listed = true;
    for (size_t i = 0; i < track->active.count; i++) {
        uint32_t number = track->active.items[i];
        const orr_page *page = track->pages.items[number];
        orr_slot_bits slots =
            orr_bits_without(orr_changed_slots(page, track->component), &page->added);
        for (uint32_t offset; listed && orr_take_bit(&slots, &offset);) {
            listed = list_move(mirror, number * ORR_PAGE_SLOTS + offset, moves);
        }
    }
    return listed;
}

bool orr_list_relocations(const orr_mirror *mirror, orr_relocations *moves) {
    const orr_departures *gone = &mirror->replica->gone;
    bool listed = true;
    for (size_t i = 0; listed && i < gone->count; i++) {
        listed =
            ORR_PUSH(NULL, moves,
                     (orr_relocation){gone->items[i].entity, gone->items[i].slot, ORR_NO_TABLE});
    }
    for (size_t i = 0; listed && i < mirror->arrivals.count; i++) {
        listed = list_move(mirror, mirror->arrivals.items[i], moves);
    }
    return listed && list_changes(mirror, ORR_OWNER, moves) &&
           list_changes(mirror, ORR_CHILD_OF, moves);
}

static void attach_wanted(orr_mirror *mirror, uint32_t table, orr_audience wanted) {
    const orr_numbers *slots = &mirror->tables.items[table].slots;
    if (wanted == ORR_EXACT && !is_exact(mirror, table)) {
        return;
    }
    for (uint32_t i = 0; i < orr_view_table(mirror->world, table).column_count; i++) {
        orr_track *track = track_of(mirror, table, i);
        track = track ? orr_track_for(track, wanted) : NULL;
        for (size_t row = 0; track && row < slots->count; row++) {
            orr_attach(mirror->replica, track, slots->items[row]);
        }
    }
}

// Starts or stops mirroring the tracks of one audience.
static bool set_wanted(orr_mirror *mirror, orr_audience audience, bool is_wanted) {
    orr_replica *replica = mirror->replica;
    bool was_wanted = (mirror->audience & audience) != 0;
    mirror->audience = is_wanted ? mirror->audience | audience : mirror->audience & ~audience;
    if (is_wanted == was_wanted || mirror->reset_number != replica->reset_number) {
        return true;
    }
    for (uint32_t table = 0; is_wanted && table < mirror->tables.count; table++) {
        attach_wanted(mirror, table, audience);
    }
    if (is_wanted && !replica->failed) {
        copy_columns(mirror, audience);
    }
    if (replica->failed) {
        orr_reset_replica(replica);
        return false;
    }
    for (size_t i = 0; i < replica->tracks.count; i++) {
        orr_track *track = orr_track_for(&replica->tracks.items[i], audience);
        if (track && is_wanted) {
            orr_end_track(track, replica->slot_count, false);
        } else if (track) {
            orr_clear_track(track);
        }
    }
    return true;
}

bool orr_mirror_everything(orr_mirror *mirror, bool everything) {
    return set_wanted(mirror, ORR_UNREPLICATED, everything);
}

bool orr_mirror_exact(orr_mirror *mirror) {
    return set_wanted(mirror, ORR_EXACT, true);
}

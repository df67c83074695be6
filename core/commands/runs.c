// Plans and applies runs, which round.h explains.
#include "commands/round.h"
#include "queries/columns.h"

enum {
    BLOCK_ROWS = 256
};

// Returns the length of an update's commands in words, or 0 unless they can start a run.
static uint32_t measure(const orr_world *world, uint32_t first, uint32_t latest) {
    uint32_t previous = 0;
    uint32_t at = first;
    while (at <= latest) {
        const orr__command *command = orr__command_at(&world->queued, at);
        if (command->link != previous || !orr__component_at(world, command->component)->plain) {
            return 0;
        }
        previous = at;
        at += command->words;
    }
    return at - first;
}

// Returns whether the commands at `other` are one entity's, and like those at `model`.
ORR__INLINE bool same_shape(const uint64_t *words, uint32_t model, uint32_t other,
                            uint32_t stride) {
    for (uint32_t at = 0, previous = 0; at < stride;) {
        const orr__command *wanted = (const orr__command *)&words[model + at];
        const orr__command *found = (const orr__command *)&words[other + at];
        if (found->link != previous || found->component != wanted->component ||
            found->kind != wanted->kind) {
            return false;
        }
        previous = other + at;
        at += wanted->words;
    }
    return true;
}

void orr__extend_run(orr_world *world, orr__update *update, uint32_t first, uint32_t from,
                     uint32_t end) {
    const uint64_t *words = world->queued.words.items;
    orr__record *records = world->storage.ids.records.items;
    uint32_t stride = measure(world, first, update->commands);
    uint32_t to_latest = update->commands - first;
    uint32_t count = 1;
    for (uint32_t at = first + stride; stride && at + stride <= end; at += stride, count++) {
        orr__record *record = &records[((const orr__command *)&words[at])->index];
        if (record->pending != at + to_latest || record->doomed || record->table != from ||
            !same_shape(words, first, at, stride)) {
            break;
        }
        record->pending = 0;
    }
    update->count = count;
    update->stride = stride;
}

// Some of a run's entities, few enough that their commands stay in the cache.
typedef struct {
    const uint64_t *latest; // the first entity's last command
    uint32_t stride;
    uint32_t count;
    uint32_t rows[BLOCK_ROWS];
} block;

static uint32_t index_in(const block *part, uint32_t nth) {
    const uint64_t *words = part->latest + (size_t)nth * part->stride;
    return ((const orr__command *)words)->index;
}

// Compiles `call` for the usual sizes, so that its copies are single instructions.
#define FOR_SIZE(size, call, ...)                                                                  \
    ((size) == 8    ? call(__VA_ARGS__, 8)                                                         \
     : (size) == 4  ? call(__VA_ARGS__, 4)                                                         \
     : (size) == 12 ? call(__VA_ARGS__, 12)                                                        \
     : (size) == 16 ? call(__VA_ARGS__, 16)                                                        \
                    : call(__VA_ARGS__, size))

// `kept` is NULL for a column that the entities lose. Each hole takes what is then the last row.
ORR__INLINE void move_cells(const block *part, char *cells, size_t end, char *kept, size_t size) {
    for (size_t i = 0, count = part->count; i < count; i++) {
        char *cell = cells + part->rows[i] * size;
        if (kept) {
            memcpy(kept + i * size, cell, size);
        }
        memmove(cell, cells + (end - 1 - i) * size, size);
    }
}

static void leave_table(orr_world *world, block *part, orr__table *from, const orr__table *to) {
    orr__record *records = world->storage.ids.records.items;
    orr_entity *entities = orr__entities_of(from);
    const orr__column ids = from->columns[0];
    uint64_t mark = world->mark;
    uint32_t end = from->count;
    for (uint32_t i = 0, count = part->count; i < count; i++) {
        uint32_t row = records[index_in(part, i)].row;
        orr_entity moved = entities[end - 1 - i];
        part->rows[i] = row;
        entities[row] = moved;
        records[(uint32_t)moved].row = row;
        orr__mark(&ids, row, mark);
    }
    orr__mark_rows_from(from, end - part->count, mark);
    from->count -= part->count;
    for (uint32_t i = 1; i < from->value_end; i++) {
        const orr__column *column = &from->columns[i];
        uint32_t kept = orr__column_of(to, column->component);
        FOR_SIZE(column->size, move_cells, part, column->values, end,
                 kept ? orr__cell(&to->columns[kept], to->count) : NULL);
    }
}

static void join_table(orr_world *world, block *part, uint32_t number) {
    const orr__ids ids = world->storage.ids;
    orr__table *to = orr__table_at(world, number);
    orr_entity *entities = orr__entities_of(to);
    uint32_t first = to->count;
    for (uint32_t i = 0, count = part->count; i < count; i++) {
        uint32_t index = index_in(part, i);
        entities[first + i] = orr__entity_at(&ids, index);
        ids.records.items[index].table = (uint16_t)number;
        ids.records.items[index].row = first + i;
        part->rows[i] = first + i;
    }
    to->count += part->count;
    to->incoming -= part->count;
    orr__mark_rows_from(to, first, world->mark);
}

ORR__INLINE void set_cells(const block *part, orr__column column, const uint64_t *values,
                           uint64_t mark, size_t size) {
    for (size_t i = 0, count = part->count, stride = part->stride; i < count; i++) {
        memcpy(column.values + part->rows[i] * size, values + i * stride, size);
        orr__mark(&column, part->rows[i], mark);
    }
}

static void apply_block(orr_world *world, const orr__update *update, block *part, uint32_t from) {
    const orr__buffer *buffer = &world->round.commands;
    const orr__table *to = orr__table_at(world, update->table);
    if (from == update->table) {
        const orr__record *records = world->storage.ids.records.items;
        for (uint32_t i = 0, count = part->count; i < count; i++) {
            part->rows[i] = records[index_in(part, i)].row;
        }
    } else {
        if (from != ORR__UNBORN) {
            leave_table(world, part, orr__table_at(world, from), to);
        }
        join_table(world, part, update->table);
    }
    ptrdiff_t shift = part->latest - &buffer->words.items[update->commands];
    ORR__EACH_COMMAND(command, buffer, update->commands) {
        const orr__column *column = &to->columns[orr__column_of(to, command->component)];
        if (command->kind == ORR__SET && column->size) {
            FOR_SIZE(column->size, set_cells, part, *column,
                     (const uint64_t *)(command + 1) + shift, world->mark);
        }
    }
}

void orr__apply_run(orr_world *world, const orr__update *update) {
    uint32_t from = orr__record_of(world, update->index)->table;
    block part;
    part.stride = update->stride;
    for (uint32_t done = 0; done < update->count; done += part.count) {
        part.latest = &world->round.commands.words.items[update->commands + done * update->stride];
        part.count = ORR_MIN(update->count - done, BLOCK_ROWS);
        apply_block(world, update, &part, from);
    }
}

// A hook may remove itself, or start the spatial index following moves.
uint32_t orr__apply_hooked_sets(orr_world *world, const orr__update *run) {
    const orr__command *command = orr__command_at(&world->round.commands, run->commands);
    const orr__table *table = orr__table_at(world, run->table);
    const orr__column column = table->columns[orr__column_of(table, command->component)];
    orr__watcher *hook = orr__only_affected_hook(world, run->table);
    uint32_t done = 1;
    if (!hook || command->link || command->kind != ORR__SET) {
        return done;
    }
    for (size_t stride = run->stride, count = run->count;
         done < count && hook->calls.on_set && !orr__follows_moves(&world->space); done++) {
        command = (const orr__command *)((const uint64_t *)command + stride);
        uint32_t row = orr__record_of(world, command->index)->row;
        if (column.size) {
            orr__copy_bytes(orr__cell(&column, row), command + 1, column.size);
            orr__mark(&column, row, world->mark);
        }
        orr__call_hook(hook, hook->calls.on_set, orr__entity_of(command), row);
    }
    return done;
}

// Starting a run of a program, and reading what an exit leaves behind.
#include "machine.h"

#include <string.h>

void orr_begin_translated_run(orr_translation *machine, double dt) {
    orr_word *registers = machine->registers.items;
    uint64_t tick = orr_current_tick(machine->world);
    double rate = orr_rate(machine->world);
    registers[TRANSLATE__DT].number = dt;
    registers[TRANSLATE__TIME].number = (double)tick / rate;
    registers[TRANSLATE__RATE].number = rate;
    registers[TRANSLATE__TICK].integer = (int64_t)tick;
    registers[TRANSLATE__SEED].integer = (int64_t)orr_seed(machine->world);
    machine->lanes_have_constants = false;
}

static void begin_chunk(orr_translation *machine, const orr_chunk *chunk) {
    for (uint32_t i = 0; i < machine->binding_count; i++) {
        translate__binding *binding = &machine->bindings[i];
        const orr_lua_parameter *parameter = &binding->parameter;
        if (parameter->gives == ORR_GIVES_VALUE) {
            binding->first.pointer = chunk->columns[parameter->column];
            binding->step = binding->first.pointer ? binding->size : 0;
        } else if (parameter->gives == ORR_GIVES_PRESENCE) {
            binding->first.integer =
                translate__is_present(machine->world, parameter, chunk->entities[0]);
        } else {
            binding->first.integer = (int64_t)chunk->target;
        }
    }
    machine->chunk = chunk;
    machine->edited = *machine->desc.edited;
}

uint32_t orr_run_translation(orr_translation *machine, const orr_chunk *chunk, uint32_t row) {
    ORR_ASSERT(row < chunk->count);
    begin_chunk(machine, chunk);
    machine->row = row;
    if (machine->suits_lanes && chunk->count - row >= TRANSLATE__MIN_LANES) {
        translate__run_in_lanes(machine, chunk->count);
    } else {
        translate__run_rows(machine, chunk->count);
    }
    return machine->row;
}

// A thread shares the code, and has all else to itself. Its world keeps its own last error.
bool orr_run_translation_in_parallel(const orr_translation *shared, const orr_chunk *chunk) {
    const sig_atomic_t interrupted = 0;
    uint64_t edited = 0;
    orr_translation machine = {
        .desc = {.failure = (orr_error *)orr_last_error(chunk->world), &interrupted, &edited},
        .world = chunk->world,
        .code.items = shared->code.items,
        .binding_count = shared->binding_count,
        .suits_lanes = shared->suits_lanes,
        .is_parallel = true,
    };
    memcpy(machine.bindings, shared->bindings, shared->binding_count * sizeof *shared->bindings);
    bool ran = !shared->has_overlapping_terms &&
               ORR_RESERVE(NULL, &machine.registers, shared->registers.count);
    if (ran) {
        memcpy(machine.registers.items, shared->registers.items,
               shared->registers.count * sizeof(orr_word));
        machine.registers.count = shared->registers.count;
        ran = orr_run_translation(&machine, chunk, 0) == chunk->count;
    }
    translate__free_machine(&machine);
    return ran;
}

size_t orr_logged_call_count(const orr_translation *machine) {
    return machine->log.count;
}

orr_logged_call orr_read_logged_call(const orr_translation *machine, size_t index) {
    ORR_ASSERT(index < machine->log.count);
    const translate__log_entry *entry = &machine->log.items[index];
    const translate__site *site = entry->site;
    orr_logged_call call = {site->kind, entry->found ? site->result_count : 1,
                            .entity = (orr_entity)entry->arguments[0].integer,
                            .component = site->component, .fields = site->fields};
    if (!entry->found) {
        call.results[0].type = site->results[0] == ORR_LUA_BOOLEAN ? ORR_LUA_BOOLEAN : ORR_LUA_NIL;
        return call;
    }
    for (uint32_t i = 0; i < call.count; i++) {
        call.results[i] = (orr_lua_value){site->results[i], entry->results[i]};
    }
    if (site->results[0] == ORR_LUA_LIST) {
        call.list = translate__list_at(machine, entry->results[0]);
    } else if (site->results[0] == ORR_LUA_MEMBER) {
        call.results[0].type = ORR_LUA_STRING;
        call.results[0].word.pointer = site->form->members[entry->results[0].integer].name;
    }
    return call;
}

orr_exit orr_last_exit(const orr_translation *machine) {
    return machine->origins.items[machine->exit];
}

orr_exit orr_first_obstacle(const orr_translation *program) {
    for (size_t i = 0; i < program->code.count; i++) {
        if (program->code.items[i].operation == TRANSLATE__EXIT && !program->code.items[i].d) {
            return program->origins.items[i];
        }
    }
    return (orr_exit){0};
}

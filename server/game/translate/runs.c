// Starting a run of a program, and reading what an exit leaves behind.
#include "machine.h"

#include <string.h>

void orr_begin_translated_run(orr_translation *translation, double dt) {
    orr_word *registers = translation->registers.items;
    uint64_t tick = orr_current_tick(translation->world);
    double rate = orr_rate(translation->world);
    registers[TRANSLATE__DT].number = dt;
    registers[TRANSLATE__TIME].number = (double)tick / rate;
    registers[TRANSLATE__RATE].number = rate;
    registers[TRANSLATE__TICK].integer = (int64_t)tick;
    registers[TRANSLATE__SEED].integer = (int64_t)orr_seed(translation->world);
    translation->lanes_have_constants = false;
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

uint32_t orr_run_translation(orr_translation *translation, const orr_chunk *chunk, uint32_t row) {
    ORR_ASSERT(row < chunk->count);
    begin_chunk(translation, chunk);
    translation->row = row;
    if (translation->suits_lanes && chunk->count - row >= TRANSLATE__MIN_LANES) {
        translate__run_in_lanes(translation, chunk->count);
    } else {
        translate__run_rows(translation, chunk->count);
    }
    return translation->row;
}

// A thread shares the code, and has all else to itself. Its world keeps its own last error.
bool orr_run_translation_in_parallel(const orr_translation *translation, const orr_chunk *chunk) {
    const sig_atomic_t interrupted = 0;
    uint64_t edited = 0;
    orr_translation machine = {
        .desc = {.failure = (orr_error *)orr_last_error(chunk->world), &interrupted, &edited},
        .world = chunk->world,
        .code.items = translation->code.items,
        .binding_count = translation->binding_count,
        .suits_lanes = translation->suits_lanes,
        .acts_at_once = translation->acts_at_once,
        .is_parallel = true,
    };
    memcpy(machine.bindings, translation->bindings,
           translation->binding_count * sizeof *translation->bindings);
    bool ran = !translation->has_overlapping_terms &&
               ORR_EXTEND(NULL, &machine.registers, translation->registers.count) &&
               machine.registers.items;
    if (ran) {
        memcpy(machine.registers.items, translation->registers.items,
               translation->registers.count * sizeof(orr_word));
        ran = orr_run_translation(&machine, chunk, 0) == chunk->count;
    }
    translate__free_machine(&machine);
    return ran;
}

size_t orr_logged_call_count(const orr_translation *translation) {
    return translation->log.count;
}

orr_logged_call orr_read_logged_call(const orr_translation *translation, size_t index) {
    ORR_ASSERT(index < translation->log.count);
    const translate__log_entry *entry = &translation->log.items[index];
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
        call.list = translate__list_at(translation, entry->results[0]);
    } else if (site->results[0] == ORR_LUA_MEMBER) {
        call.results[0].type = ORR_LUA_STRING;
        call.results[0].word.pointer = site->form->members[entry->results[0].integer].name;
    }
    return call;
}

orr_exit orr_last_exit(const orr_translation *translation) {
    return translation->origins.items[translation->exit];
}

orr_exit orr_first_obstacle(const orr_translation *translation) {
    for (size_t i = 0; i < translation->code.count; i++) {
        if (translation->code.items[i].operation == TRANSLATE__EXIT &&
            !translation->code.items[i].d) {
            return translation->origins.items[i];
        }
    }
    return (orr_exit){0};
}

#include "agents.h"
#include "reading.h"

#include <protocol/fields.h>
#include <protocol/pack.h>
#include <support/text.h>

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    NUMBER_KINDS = ORR_NUMBER_KINDS | ORR_KIND_BOOL | ORR_KIND_ENUM
};

#define LARGEST_CHOICE 0x1p53 // A double holds every whole number up to this.

static void free_probe(local__probe *probe) {
    ORR_FREE_ARRAY(NULL, &probe->runs);
    free(probe->holders);
    *probe = (local__probe){0};
}

static void unbind(local__agents *agents) {
    for (size_t i = 0; i < agents->observation.count; i++) {
        free_probe(&agents->observation.items[i]);
    }
    ORR_FREE_ARRAY(NULL, &agents->observation);
    ORR_FREE_ARRAY(NULL, &agents->action);
    free(agents->args);
    agents->args = NULL;
    free_probe(&agents->reward);
    free_probe(&agents->done);
    agents->observation_size = 0;
    agents->step_count = 0;
    agents->is_bound = false;
}

void local__free_agents(local__agents *agents) {
    unbind(agents);
    orr_free_unpacked(&agents->description);
    orr_buffer_free(&agents->packed);
    *agents = (local__agents){0};
}

bool local__describe_agents(local__agents *agents, const msgpack_object *description,
                            orr_error *error) {
    local__free_agents(agents);
    uint64_t count = 0;
    orr_as_unsigned(orr_get_key(description, "count"), &count);
    orr_as_unsigned(orr_get_key(description, "ticks_a_step"), &agents->ticks_a_step);
    orr_as_unsigned(orr_get_key(description, "max_steps"), &agents->max_steps);
    if (count < 1 || count > LOCAL__MAX_AGENTS) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "agents must be from 1 to %d", LOCAL__MAX_AGENTS);
    }
    if (agents->ticks_a_step < 1 || agents->ticks_a_step > LOCAL__MAX_TICKS_A_STEP) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "ticks_per_step must be from 1 to %d",
                        LOCAL__MAX_TICKS_A_STEP);
    }
    agents->count = (uint32_t)count;
    orr_pack_object(&agents->packed, description);
    return (!agents->packed.failed || ORR_FAIL_MEMORY(error)) &&
           orr_unpack(agents->packed.data, agents->packed.size, ORR_MAX_CLIENT_VALUES,
                      &agents->description, error);
}

// Observations

static bool bind_probe(local__probe *probe, const orr_world *world, const msgpack_object *name,
                       uint32_t agent_count, orr_error *error) {
    orr_string text = orr_as_string(name);
    const char *dot = text.size ? memchr(text.text, '.', text.size) : NULL;
    uint32_t size = dot ? (uint32_t)(dot - text.text) : text.size;
    probe->component = local__find_component(world, (orr_string){text.text, size}, error);
    if (!probe->component) {
        return false;
    }
    const orr_component_info *info = orr_describe(world, probe->component);
    if (info->options.relation) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "%s is a relation", info->type->name);
    }
    const orr_field *only = NULL;
    if (dot) {
        msgpack_object field = {MSGPACK_OBJECT_STR, .via.str = {text.size - size - 1, dot + 1}};
        only = orr_field_named(info->type, &field, error);
    }
    if (dot && !only) {
        return false;
    }
    for (orr_scalar_run run = {0}; orr_next_run(info->type, NUMBER_KINDS, &run);) {
        if (only && run.field != only) {
            continue;
        }
        if (!ORR_PUSH(NULL, &probe->runs, run)) {
            return ORR_FAIL_MEMORY(error);
        }
        probe->size += run.count;
    }
    probe->holders = calloc(agent_count, sizeof *probe->holders);
    return probe->holders || ORR_FAIL_MEMORY(error);
}

static bool bind_observation(local__agents *agents, const orr_world *world, orr_error *error) {
    const msgpack_object *names = orr_get_key(&agents->description.root, "observation");
    if (!ORR_EXTEND(NULL, &agents->observation, orr_item_count(names))) {
        return ORR_FAIL_MEMORY(error);
    }
    for (uint32_t i = 0; i < agents->observation.count; i++) {
        local__probe *probe = &agents->observation.items[i];
        const msgpack_object *name = orr_get_item(names, i);
        if (!bind_probe(probe, world, name, agents->count, error)) {
            return false;
        }
        if (probe->size == 0) {
            return ORR_FAIL(error, ORR_BAD_ARGS, "%s has no numbers",
                            orr_describe_object(name).text);
        }
        agents->observation_size += probe->size;
    }
    return true;
}

static bool bind_reward(local__agents *agents, const orr_world *world, orr_error *error) {
    const msgpack_object *name = orr_get_key(&agents->description.root, "reward");
    return !name || (bind_probe(&agents->reward, world, name, agents->count, error) &&
                     (agents->reward.size == 1 ||
                      ORR_FAIL(error, ORR_BAD_ARGS, "%s has %u numbers, and must have one",
                               orr_describe_object(name).text, agents->reward.size)));
}

static bool bind_done(local__agents *agents, const orr_world *world, orr_error *error) {
    const msgpack_object *name = orr_get_key(&agents->description.root, "done");
    return !name || (bind_probe(&agents->done, world, name, agents->count, error) &&
                     (agents->done.size <= 1 ||
                      ORR_FAIL(error, ORR_BAD_ARGS, "%s has %u numbers, and may have one",
                               orr_describe_object(name).text, agents->done.size)));
}

typedef struct {
    uint32_t client;
    orr_entity lowest;
} owned_search;

static void find_owned(orr_chunk *chunk) {
    owned_search *search = chunk->context;
    const orr_owner *owners = orr_column(chunk, 0);
    for (uint32_t i = 0; i < chunk->count; i++) {
        if (owners[i].client == search->client &&
            (!search->lowest || chunk->entities[i] < search->lowest)) {
            search->lowest = chunk->entities[i];
        }
    }
}

orr_entity local__find_holder(const local__probe *probe, orr_sim *sim, uint32_t agent) {
    orr_world *world = orr_sim_world(sim);
    owned_search search = {agent + 1};
    orr_entity *holder = &probe->holders[agent];
    const orr_owner *owner = orr_get(world, *holder, ORR_OWNER);
    if (owner && owner->client == search.client && orr_has(world, *holder, probe->component)) {
        return *holder;
    }
    orr_entity player = orr_player_of(sim, search.client);
    if (orr_has(world, player, probe->component)) {
        return player;
    }
    if (orr_has(world, ORR_WORLD_ENTITY, probe->component)) {
        return ORR_WORLD_ENTITY;
    }
    char query[ORR_MAX_NAME_BYTES + sizeof "const Owner, const "];
    snprintf(
        query, sizeof query, "const Owner%s%s", probe->component == ORR_OWNER ? "" : ", const ",
        probe->component == ORR_OWNER ? "" : orr_describe(world, probe->component)->type->name);
    orr_visit(world, query, find_owned, &search);
    *holder = search.lowest;
    return *holder;
}

// Actions

static local__action_number bound_number(const orr_field *field, const orr_arg_limit *limits) {
    const orr_form *form = field->form->kind == ORR_KIND_ARRAY ? field->form->item : field->form;
    local__action_number number = {field, form, field->offset, -FLT_MAX, FLT_MAX};
    if (form->kind == ORR_KIND_ENUM) {
        return (local__action_number){field, form, field->offset, 0, form->count - 1};
    }
    if (form->kind != ORR_KIND_FLOAT) {
        number.low = fmax((double)form->min, -LARGEST_CHOICE);
        number.high = fmin((double)form->max, LARGEST_CHOICE);
    }
    for (const orr_arg_limit *limit = limits; limit && limit->name; limit++) {
        if (strcmp(limit->name, field->name) == 0 && (limit->min != 0 || limit->max != 0)) {
            bool is_float = form->kind == ORR_KIND_FLOAT;
            number.low = fmax(number.low, is_float ? limit->min : ceil(limit->min));
            number.high = fmin(number.high, is_float ? limit->max : floor(limit->max));
        }
    }
    return number;
}

static bool bind_action_field(local__agents *agents, orr_signature signature,
                              const orr_field *field, orr_error *error) {
    local__action_number number = bound_number(field, signature.limits);
    if (!(number.form->kind & NUMBER_KINDS)) {
        return ORR_FAIL(error, ORR_BAD_ARGS,
                        "%s.%s is a %s: an action has numbers, bools, enums and arrays of them",
                        signature.type->name, field->name, field->type);
    }
    if (number.form->kind != ORR_KIND_FLOAT && number.high - number.low >= LOCAL__MAX_CHOICES) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "%s.%s has over %d values: give it a min and a max",
                        signature.type->name, field->name, LOCAL__MAX_CHOICES);
    }
    for (uint32_t i = 0; i < field->count; i++, number.offset += number.form->size) {
        if (agents->action.count == LOCAL__MAX_ACTION_SIZE) {
            return ORR_FAIL(error, ORR_BAD_ARGS, "%s has over %d numbers", signature.type->name,
                            LOCAL__MAX_ACTION_SIZE);
        }
        if (!ORR_PUSH(NULL, &agents->action, number)) {
            return ORR_FAIL_MEMORY(error);
        }
    }
    return true;
}

static bool bind_action(local__agents *agents, const orr_sim *sim, orr_error *error) {
    orr_signature signature = orr_input_signature(sim);
    const msgpack_object *name = orr_get_key(&agents->description.root, "command");
    agents->command = name ? orr_find_command(sim, orr_as_string(name), error) : NULL;
    if (name && !agents->command) {
        return false;
    }
    if (name) {
        signature = (orr_signature){agents->command->args, agents->command->limits};
    }
    if (!signature.type) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "this game has no input stream: name a command");
    }
    for (uint32_t i = 0; i < signature.type->field_count; i++) {
        if (!bind_action_field(agents, signature, &signature.type->fields[i], error)) {
            return false;
        }
    }
    if (agents->action.count == 0) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "%s has no fields", signature.type->name);
    }
    agents->args = calloc(1, signature.type->size);
    return agents->args || ORR_FAIL_MEMORY(error);
}

bool local__bind_agents(local__agents *agents, const orr_sim *sim, orr_error *error) {
    const orr_world *world = orr_sim_world(sim);
    unbind(agents);
    return (bind_action(agents, sim, error) || ORR_FAIL_IN(error, "action")) &&
           (bind_observation(agents, world, error) || ORR_FAIL_IN(error, "observation")) &&
           (bind_reward(agents, world, error) || ORR_FAIL_IN(error, "reward")) &&
           (bind_done(agents, world, error) || ORR_FAIL_IN(error, "done"));
}

void local__pack_spaces(const local__agents *agents, orr_buffer *out) {
    orr_pack_map(out, 2);
    orr_put_unsigned(out, "observation_size", agents->observation_size);
    orr_pack_text(out, "action");
    orr_pack_array(out, agents->action.count);
    for (size_t i = 0; i < agents->action.count; i++) {
        const local__action_number *number = &agents->action.items[i];
        orr_pack_array(out, 4);
        orr_pack_text(out, number->field->name);
        orr_pack_bool(out, number->form->kind == ORR_KIND_FLOAT);
        orr_pack_double(out, number->low);
        orr_pack_double(out, number->high);
    }
}

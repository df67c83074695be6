// Players that learn: their actions are numbers that become inputs, and their observations and
// rewards are numbers read from components.
#pragma once

#include <local/local.h>
#include <orrery/game.h>
#include <protocol/unpack.h>
#include <sim/inputs.h>
#include <support/forms.h>
#include <support/memory.h>

enum {
    LOCAL__MAX_AGENTS = 4096, // in one world
    LOCAL__MAX_ACTION_SIZE = 256,
    LOCAL__MAX_CHOICES = 1 << 16, // of one number of an action
    LOCAL__MAX_TICKS_A_STEP = 1024,
};

// A float is clamped to its bounds. Any other number chooses among its values, counting from 0.
typedef struct {
    const orr_field *field;
    const orr_form *form;
    uint32_t offset; // in the struct of the arguments
    double low;
    double high;
} local__action_number;

// A component, or one field of it, that is read for each agent.
typedef struct {
    orr_component component; // 0 if the caller has asked for none
    ORR_ARRAY_OF(orr_scalar_run) runs;
    uint32_t size;       // how many numbers the runs have
    orr_entity *holders; // by agent: where it was last found
} local__probe;

// It is empty when zeroed.
typedef struct {
    orr_buffer packed;        // the caller's description, for each new episode
    orr_unpacked description; // points into `packed`
    uint32_t count;
    uint64_t ticks_a_step;
    uint64_t max_steps; // 0 for no limit

    bool is_bound; // What follows belongs to the present world.
    uint64_t step_count;
    const orr_command *command; // NULL for the input stream
    ORR_ARRAY_OF(local__action_number) action;
    void *args; // has room for the struct of one action
    ORR_ARRAY_OF(local__probe) observation;
    uint32_t observation_size;
    local__probe reward;
    local__probe done;
} local__agents;

// `description` is `{count, ticks_a_step, max_steps?, command?, join?, observation: [name...],
// reward?, done?}`, where a name is "Component" or "Component.field".
bool local__describe_agents(local__agents *agents, const msgpack_object *description,
                            orr_error *error);

// Looks the names up in a new world.
bool local__bind_agents(local__agents *agents, const orr_sim *sim, orr_error *error);

// Packs `{observation_size, action: [[field, is_float, low, high]...]}`.
void local__pack_spaces(const local__agents *agents, orr_buffer *out);

// Finds the component on the player's entity, on the world's, or on one that the player owns, or
// else returns 0. Agents join a new world in order, so an agent's client id is its index plus 1.
orr_entity local__find_holder(const local__probe *probe, orr_sim *sim, uint32_t agent);

// The value that its holder has, or NULL.
static inline const char *local__probe_value(const local__probe *probe, orr_sim *sim,
                                             const orr_world *world, uint32_t agent) {
    const orr_owner *owner = orr_get(world, probe->holders[agent], ORR_OWNER);
    const char *value = owner && owner->client == agent + 1
                            ? orr_get(world, probe->holders[agent], probe->component)
                            : NULL;
    return value ? value : orr_get(world, local__find_holder(probe, sim, agent), probe->component);
}

void local__free_agents(local__agents *agents);

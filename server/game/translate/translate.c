// Following every path through a function, and joining those that know the same.
#include "machine.h"
#include "translator.h"

#include <stdlib.h>
#include <string.h>

// Past either limit, the paths that remain are exits.
enum {
    MAX_VERSIONS = 1024,
    MAX_STEPS = 1 << 15,
};

static void settle_all(translator *t, uint32_t first, uint32_t end) {
    for (uint32_t place = first; place < end; place++) {
        if (t->state.values[place].at >= TRANSLATE__FIRST_CONSTANT) {
            translate__settle(t, place);
        }
    }
}

// Returns false if the path has joined an earlier one.
static bool join(translator *t) {
    translate__state *state = &t->state;
    const translate__frame *frame = &state->frames[state->depth];
    uint64_t live = frame->function->code[frame->position].live;
    uint32_t *last = &frame->function->code[frame->position].last_version;
    for (uint32_t i = 0; frame->base + i < t->used_slot_count; i++) {
        if (i >= frame->function->slot_count || !(live >> i & 1)) {
            state->values[frame->base + i] = (translate__value){ORR_LUA_UNKNOWN};
        }
    }
    translate__drop_unused_entries(t);
    settle_all(t, 0, t->used_slot_count);
    settle_all(t, TRANSLATE__SLOT_COUNT, TRANSLATE__FIRST_TEMPORARY);
    for (uint32_t i = *last; i > 0; i = t->versions.items[i - 1].earlier) {
        const translate__version *version = &t->versions.items[i - 1];
        // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): it has no padding
        if (memcmp(&version->state, state, sizeof *state) == 0) {
            translate__emit(t, (translate__instruction){TRANSLATE__JUMP, .d = version->start});
            return false;
        }
    }
    if (t->versions.count == MAX_VERSIONS) {
        translate__exit(t, "there are too many ways through it");
    }
    if (!ORR_PUSH(NULL, &t->versions,
                  (translate__version){*state, (uint32_t)t->program->code.count, *last})) {
        translate__run_out_of_memory(t);
    }
    *last = (uint32_t)t->versions.count;
    return true;
}

static bool is_at_join(const translator *t) {
    const translate__frame *frame = &t->state.frames[t->state.depth];
    return frame->function->code[frame->position].is_join && t->state.top == 0;
}

static void begin_bytecode(translator *t, translate__decisions to_repeat) {
    t->made = (translate__decisions){0};
    t->to_repeat = to_repeat;
    t->next_temporary = TRANSLATE__FIRST_TEMPORARY;
    t->last_result = 0;
}

static bool is_zero(translator *t, translate__register slot) {
    return translate__decide(t, TRANSLATE__IF_EQUAL_INTEGERS, slot, translate__integer(t, 0).at);
}

static translate__value read_parameter(translator *t, const orr_lua_parameter *parameter,
                                       translate__register slot) {
    switch (parameter->gives) {
    case ORR_GIVES_WORLD:
        return (translate__value){ORR_LUA_WORLD};
    case ORR_GIVES_VALUE:
        if (parameter->optional && is_zero(t, slot)) {
            return translate__nil();
        }
        return (translate__value){
            ORR_LUA_REFERENCE, parameter->writable, slot, parameter->component,
            orr_describe(t->program->world, parameter->component)->type->form};
    case ORR_GIVES_PRESENCE:
        return translate__boolean(!is_zero(t, slot));
    case ORR_GIVES_TARGET:
        translate__emit(
            t, (translate__instruction){TRANSLATE__CHECK_RANGE, slot, translate__integer(t, 1).at,
                                        translate__integer(t, TRANSLATE__MAX_ENTITY).at});
        break;
    case ORR_GIVES_ENTITY:
        break;
    }
    return (translate__value){ORR_LUA_INTEGER, .at = slot};
}

static void bind(orr_translation *program, const orr_lua_parameter *parameter,
                 translate__register slot) {
    translate__binding binding = {*parameter, slot};
    if (parameter->gives == ORR_GIVES_VALUE || parameter->gives == ORR_GIVES_PRESENCE) {
        const orr_component_info *info = orr_describe(program->world, parameter->component);
        binding.size = info->type->size;
        binding.is_by_row = parameter->gives == ORR_GIVES_PRESENCE &&
                            (info->options.relation || parameter->source == ORR_FROM_PARENT);
    }
    if (parameter->gives != ORR_GIVES_WORLD) {
        program->bindings[program->binding_count++] = binding;
    }
}

static void enter_root(translator *t, const orr_translation_desc *desc) {
    const translate__function *root = translate__function_of(t, ORR_LOOKUP_ROOT);
    translate__value values[ORR_MAX_TERMS + 2] = {0};
    t->program->binding_count = 0;
    for (translate__register slot = 0; slot < desc->parameter_count; slot++) {
        if (root->code[0].live >> slot & 1) {
            bind(t->program, &desc->parameters[slot], slot);
        }
    }
    for (translate__register slot = 0; slot < desc->parameter_count; slot++) {
        if (root->code[0].live >> slot & 1) {
            values[slot] = read_parameter(t, &desc->parameters[slot], slot);
        }
    }
    memcpy(t->state.values, values, sizeof values);
    translate__enter(t, ORR_LOOKUP_ROOT, 0, desc->parameter_count);
}

// Reading the parameters counts as the first bytecode, since it too makes decisions.
static void follow_path(translator *t, const orr_translation_desc *desc, uint32_t *steps_left) {
    if (setjmp(t->end_of_path)) {
        return;
    }
    for (;;) {
        if (*steps_left == 0) {
            translate__exit(t, "there are too many ways through it");
        }
        --*steps_left;
        if (!t->state.frames[0].function) {
            enter_root(t, desc);
        } else if (!translate__step(t)) {
            return;
        }
        begin_bytecode(t, (translate__decisions){0});
        if (is_at_join(t) && !join(t)) {
            return;
        }
    }
}

// A path that only joins another is just a jump, which its branch can pass over. And a jump to a
// return can be one.
static void shorten_jumps(orr_translation *program) {
    translate__instruction *code = program->code.items;
    for (size_t i = 0; i < program->code.count; i++) {
        if (code[i].operation >= TRANSLATE__JUMP && code[code[i].d].operation == TRANSLATE__JUMP) {
            code[i].d = code[code[i].d].d;
        }
        if (code[i].operation == TRANSLATE__JUMP &&
            code[code[i].d].operation == TRANSLATE__RETURN) {
            program->origins.items[i] = program->origins.items[code[i].d];
            code[i] = code[code[i].d];
        }
    }
}

static bool build(translator *t, const orr_translation_desc *desc) {
    orr_translation *program = t->program;
    if (!ORR_EXTEND(NULL, &program->registers, TRANSLATE__FIXED_REGISTER_COUNT) ||
        !ORR_EXTEND(NULL, &t->is_constant, TRANSLATE__FIXED_REGISTER_COUNT) ||
        !ORR_EXTEND(NULL, &program->guards, ORR_LOOKUP_ROOT + 1)) {
        return false;
    }
    uint32_t steps_left = MAX_STEPS;
    begin_bytecode(t, (translate__decisions){0});
    follow_path(t, desc, &steps_left);
    while (t->paths.count > 0 && !t->is_out_of_memory) {
        const translate__path *path = &t->paths.items[--t->paths.count];
        program->code.items[path->branch].d = (uint32_t)program->code.count;
        t->state = path->state;
        begin_bytecode(t, path->decisions);
        follow_path(t, desc, &steps_left);
    }
    return !t->is_out_of_memory;
}

static void note_writes(orr_translation *program, const orr_lua_parameter *parameters,
                        uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (!parameters[i].writable) {
            continue;
        }
        program->written[program->written_count++] = parameters[i].component;
        program->written_bits |= translate__bit_of(parameters[i].component);
        for (uint32_t j = 0; j < count; j++) {
            program->has_overlapping_terms |=
                j != i && parameters[j].gives == ORR_GIVES_VALUE &&
                translate__may_overlap(program->world, parameters[i].component,
                                       parameters[j].component);
        }
    }
}

orr_translation *orr_translate(const orr_translation_desc *desc) {
    ORR_ASSERT(desc->parameter_count <= ORR_MAX_TERMS + 2);
    orr_translation *program = calloc(1, sizeof *program);
    if (!program) {
        return NULL;
    }
    program->desc = *desc;
    program->desc.parameters = NULL;
    program->world = orr_sim_world(desc->sim);
    note_writes(program, desc->parameters, desc->parameter_count);
    translator t = {program, .used_slot_count = desc->parameter_count};
    bool built = build(&t, desc);
    ORR_FREE_ARRAY(NULL, &t.paths);
    ORR_FREE_ARRAY(NULL, &t.versions);
    ORR_FREE_ARRAY(NULL, &t.functions);
    ORR_FREE_ARRAY(NULL, &t.is_constant);
    if (!built) {
        orr_free_translation(program);
        return NULL;
    }
    shorten_jumps(program);
    program->suits_lanes = translate__suits_lanes(program);
    return program;
}

void orr_free_translation(orr_translation *translation) {
    if (!translation) {
        return;
    }
    translate__free_blocks(&translation->blocks);
    ORR_FREE_ARRAY(NULL, &translation->code);
    ORR_FREE_ARRAY(NULL, &translation->origins);
    ORR_FREE_ARRAY(NULL, &translation->guards);
    translate__free_machine(translation);
    free(translation);
}

// An owner is looked up before what it owns. What was unknown is an exit, whatever it is now.
bool orr_check_translation(orr_translation *translation, orr_look_up_fn *look_up) {
    for (size_t i = ORR_LOOKUP_ROOT + 1; i < translation->guards.count; i++) {
        const translate__guard *guard = &translation->guards.items[i];
        if (guard->lookup.kind >= ORR_LOOK_UP_BYTECODE || guard->value.type == ORR_LUA_UNKNOWN) {
            continue;
        }
        orr_lua_value now = look_up(translation->desc.context, &guard->lookup);
        bool fits = guard->number ? translate__may_vary(guard, now)
                                  : now.word.integer == guard->value.word.integer;
        if (now.type != guard->value.type || !fits) {
            return false;
        }
        if (guard->number) {
            translate__take_number(translation, guard, now);
        }
    }
    return true;
}

size_t orr_lookup_count(const orr_translation *translation) {
    return translation->guards.count - 1;
}

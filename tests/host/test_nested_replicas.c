// Random nested types under random sets and edits. After each tick, a client of each encoding and
// each set of features must have the world's values, whether it has a window, a mask or neither.
#include "field.h"
#include "support/random_types.h"

#include <orrery/edit.h>

enum {
    USER_COUNT = 2 * (ORR_ALL_FEATURES + 1) + 2, // the last two are admins
    THING_COUNT = 6,
    TICK_COUNT = 24,
    LONG_COUNT = 90, // of the items that a list or a map starts with
};

typedef struct {
    rig *test;
    field_parts parts;
    randomness dice;
    orr_component components[7];
    orr_entity things[THING_COUNT];
    client *users[USER_COUNT];
    uint32_t view_kinds[USER_COUNT];
    size_t patched_frame_count;
} trial;

enum {
    NO_RULES,
    WINDOW,
    MASK,
};

static void declare(trial *run) {
    orr_world *world = run->test->world;
    declare_random_types(&run->dice, world);
    const orr_field_desc *long_fields = ORR_FIELDS(
        {"n", "f32"}, {"floats", "f32[]"}, {"structs", "S0[]"}, {"tally", "map<i16,f64[]>"});
    orr_component_desc descs[ORR_COUNT_OF(run->components)] = {
        {"Plain"},
        {"Rounded", .step = 0.25},
        {"Secret", .step = 0.01, .replicate = ORR_REPLICATE_OWNER},
        {"Unsent", .replicate = ORR_REPLICATE_NONE},
        {"Link", .relation = true, .step = 2},
        {"Long", long_fields, .step = 0.5},
        {"LongSecret", long_fields, .replicate = ORR_REPLICATE_OWNER},
    };
    for (size_t i = 0; i < ORR_COUNT_OF(descs); i++) {
        orr_field_desc *fields = random_fields(&run->dice, world, 4, 4);
        fields[i % 4].type = "f32"; // a step needs something to round
        descs[i].fields = descs[i].fields ? descs[i].fields : fields;
        run->components[i] = orr_define(world, &descs[i]);
        CHECK(run->components[i], "%s", orr_last_error(world)->message);
    }
}

static void lengthen(trial *run, const orr_form *form, orr_list *list) {
    *list =
        (orr_list){random_memory(&run->dice, (size_t)LONG_COUNT * form->item->size), LONG_COUNT};
    for (uint32_t i = 0; i < LONG_COUNT; i++) {
        random_value(&run->dice, form->item, orr_item_at(form, *list, i));
        if (form->kind == ORR_KIND_MAP) {
            *(int16_t *)orr_item_at(form, *list, i) = (int16_t)(3 * (int)i - LONG_COUNT);
        }
    }
}

static void set_anew(trial *run, orr_entity thing, const orr_component_info *info,
                     orr_component component) {
    char *value = random_memory(&run->dice, info->type->size);
    random_value(&run->dice, info->type->form, value);
    for (uint32_t i = 1; strncmp(info->type->name, "Long", 4) == 0 && i < info->type->field_count;
         i++) {
        lengthen(run, info->type->fields[i].form,
                 (orr_list *)(value + info->type->fields[i].offset));
    }
    orr_entity target = run->things[random_below(&run->dice, THING_COUNT)];
    orr_status status = info->options.relation
                            ? orr_relate(run->test->world, thing, component, target, value)
                            : orr_set(run->test->world, thing, component, value);
    CHECK(status == ORR_OK, "%s", orr_last_error(run->test->world)->message);
}

// Makes one random edit, at a random depth of the part.
static void edit_part(trial *run, orr_part part) {
    const orr_form *form = part.form;
    orr_list items =
        form->type ? (orr_list){.count = form->type->field_count} : orr_items(form, part.value);
    uint32_t index = random_below(&run->dice, items.count + 1);
    bool has_parts = !(form->kind & ORR_SCALAR_KINDS) && index < items.count;
    if (has_parts && random_below(&run->dice, 3) > 0) {
        edit_part(run, orr_item_part(part, index));
        return;
    }
    const orr_form *fresh_form = form->kind & ORR_LIST_KINDS ? form->item : form;
    char *fresh = random_memory(&run->dice, 2 * (size_t)fresh_form->size);
    random_value(&run->dice, fresh_form, fresh);
    random_value(&run->dice, fresh_form, fresh + fresh_form->size);
    orr_status status;
    if (form->kind == ORR_KIND_LIST) {
        uint32_t removed = random_below(&run->dice, ORR_MIN(items.count - index, 3) + 1);
        status = orr_splice_items(part, index, removed, fresh, random_below(&run->dice, 3));
    } else if (form->kind == ORR_KIND_MAP && has_parts && random_below(&run->dice, 2)) {
        status = orr_remove_entry(part, orr_item_at(form, items, index));
    } else if (form->kind == ORR_KIND_MAP) {
        status = orr_put_entry(part, fresh, fresh + orr_value_field(form)->offset);
    } else {
        status = orr_set_part(part, fresh);
    }
    CHECK(status == ORR_OK, "%s", orr_last_error(run->test->world)->message);
}

static void change_component(trial *run, orr_entity thing) {
    orr_world *world = run->test->world;
    orr_component component =
        run->components[random_below(&run->dice, ORR_COUNT_OF(run->components))];
    const orr_component_info *info = orr_describe(world, component);
    const void *old = info->options.relation ? NULL : orr_get(world, thing, component);
    uint32_t action = random_below(&run->dice, 30);
    if (action == 0) {
        orr_remove(world, thing, component);
    } else if (!old || action == 1) {
        set_anew(run, thing, info, component);
    } else if (action < 20) {
        for (uint32_t count = 1 + random_below(&run->dice, 4); count > 0; count--) {
            uint32_t field = random_below(&run->dice, info->type->field_count);
            edit_part(run, orr_item_part(orr_edit_part(world, thing, component), field));
        }
    } else {
        void *value = memcpy(random_memory(&run->dice, info->type->size), old, info->type->size);
        for (uint32_t count = 1 + random_below(&run->dice, 3); count > 0; count--) {
            random_change(&run->dice, info->type->form, value);
        }
        CHECK(orr_set(world, thing, component, value) == ORR_OK, "%s",
              orr_last_error(world)->message);
    }
}

static void change_something(trial *run) {
    orr_world *world = run->test->world;
    orr_entity *thing = &run->things[random_below(&run->dice, THING_COUNT)];
    uint32_t player = random_below(&run->dice, USER_COUNT - 2);
    uint32_t action = random_below(&run->dice, 100);
    if (action < 78) {
        change_component(run, *thing);
    } else if (action < 86) {
        orr_set(world, *thing, run->parts.position,
                &(place){(float)random_below(&run->dice, 150) / 10.0F, 0.1F});
    } else if (action < 92) {
        orr_set(world, *thing, ORR_OWNER, &run->users[player]->id);
    } else if (action < 93) {
        orr_remove(world, *thing, ORR_OWNER);
    } else if (action < 94) {
        orr_destroy(world, *thing);
        *thing = spawn_at(run->test, &run->parts, 1, 1);
    } else if (run->view_kinds[player] == MASK) {
        orr_set_hidden(run->test->sim, player_of(run->users[player]), *thing, action % 2);
    }
    CHECK(orr_sync(world) == ORR_OK, "%s", orr_last_error(world)->message);
}

// Returns how many things it sees.
static size_t check_user(const trial *run, size_t index) {
    const client *user = run->users[index];
    size_t seen_count = 0;
    CHECK(!user->closed, "client %zu was closed", index);
    for (size_t i = 0; i < THING_COUNT; i++) {
        const orr_owner *owner = orr_get(run->test->world, run->things[i], ORR_OWNER);
        bool owns = !user->admin && owner && owner->client == user->id;
        orr_audience own = ORR_PRIVATE | (user->features & ORR_FEATURE_EXACT ? ORR_EXACT : 0);
        if (run->view_kinds[index] == NO_RULES ||
            orr_replica_contains(user->replica, run->things[i])) {
            assert_same_entity(user->replica, run->test->world, run->things[i],
                               user->admin ? ORR_EVERYTHING : ORR_PUBLIC | (owns ? own : 0));
            seen_count++;
        }
    }
    return seen_count;
}

static void add_users(trial *run, uint64_t seed) {
    for (uint32_t i = 0; i < USER_COUNT; i++) {
        bool admin = i >= USER_COUNT - 2;
        uint32_t features = admin ? random_below(&run->dice, ORR_ALL_FEATURES + 1) : i / 2;
        run->users[i] = add_client(
            run->test, (client){.encoding = i % 2, .admin = admin, .features = features});
        run->view_kinds[i] = admin ? NO_RULES : (uint32_t)(i + seed) % 3;
    }
    tick(run->test);
    for (size_t i = 0; i < USER_COUNT; i++) {
        if (run->view_kinds[i] == WINDOW) {
            cr_assert(orr_add_view(run->test->sim,
                                   &(orr_view_desc){player_of(run->users[i]),
                                                    spawn_at(run->test, &run->parts, 0, 0), 10}));
        }
    }
}

// Each pair of a player and a view's kind comes once in three seeds.
static void run_trial(uint64_t seed) {
    trial run = {.dice = {seed}};
    run.test = create_field((orr_host_limits){0}, &run.parts);
    declare(&run);
    for (size_t i = 0; i < THING_COUNT; i++) {
        run.things[i] = spawn_at(run.test, &run.parts, 1, 1);
    }
    add_users(&run, seed);
    size_t seen_count = 0;
    for (int i = 0; i < TICK_COUNT; i++) {
        static const uint32_t amounts[] = {0, 1, 2, 10, 40};
        for (uint32_t left = amounts[i ? random_below(&run.dice, ORR_COUNT_OF(amounts)) : 4];
             left > 0; left--) {
            change_something(&run);
        }
        tick(run.test);
        run.patched_frame_count += orr_live_scene(run.test->live)->replica->patches.size > 0;
        client *returning = run.users[random_below(&run.dice, USER_COUNT)];
        drop_client(returning);
        connect_client(returning, true);
        tick(run.test);
        for (size_t user = 0; user < USER_COUNT; user++) {
            seen_count += check_user(&run, user);
        }
    }
    cr_assert_gt(run.patched_frame_count, 2);
    cr_assert_gt(seen_count, TICK_COUNT * USER_COUNT * THING_COUNT / 2);
    destroy_rig(run.test);
    free_randomness(&run.dice);
}

Test(nested_replicas, every_client_has_the_values_of_the_world_after_every_tick) {
    for (uint64_t seed = 1; seed <= seed_count(3); seed++) {
        run_trial(seed);
    }
}

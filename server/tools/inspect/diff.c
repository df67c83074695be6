// `orrery diff`: two saved ticks, side by side, in order of id.
#include "inspect/changes.h"
#include "inspect/saved_tick.h"

#include <protocol/fields.h>
#include <support/forms.h>
#include <support/text.h>

#include <inttypes.h>

typedef struct {
    tick_options source;
    uint64_t second_tick;
    const char *entity;
    const char *component;
    uint64_t limit; // 0 is no limit.
    bool internal;
} diff_options;

typedef struct {
    const diff_options *options;
    const orr_schema *schemas[2];
    orr_entity only; // The one entity to compare, or 0 for all.
    bool found_only;
    orr_entity entity; // The one being compared.
    uint64_t count;    // Of differences.
    uint64_t entity_count;
    bool has_left_out; // Internal state differs, and is not shown.
    bool printed;
    bool only_counts;
} comparison;

typedef struct {
    const msgpack_object *component; // NULL if it is about the whole entity
    const msgpack_object *field;     // NULL if it is about the whole component
    const msgpack_object *a;         // Either side is NULL if it is absent.
    const msgpack_object *b;
    const value_path *path; // NULL unless it is about a part of the field, or of a relation's pairs
} difference;

static void print_plainly(orr_entity entity, difference found) {
    printf("%" PRIu64, entity);
    if (found.component) {
        printf(" %.*s", ORR_QUOTED(orr_as_string(found.component)));
    }
    if (found.field) {
        printf("%c%.*s", found.component ? '.' : ' ', ORR_QUOTED(orr_as_string(found.field)));
    }
    tools__print_path(stdout, found.path, true);
    fputs(": ", stdout);
    orr_print_value(stdout, found.a, ORR_PRINT_EXACT);
    fputs(" -> ", stdout);
    orr_print_value(stdout, found.b, ORR_PRINT_EXACT);
    putchar('\n');
}

static void print_difference(comparison *job, difference found) {
    if ((job->count++ >= job->options->limit && job->options->limit) || job->only_counts) {
        return;
    }
    if (!job->options->source.common.json) {
        print_plainly(job->entity, found);
        return;
    }
    json_t *path = found.path ? tools__path_json(found.path) : NULL;
    job->printed &=
        (path || !found.path) &&
        tools__print_json(json_pack("{sI so so so* so so}", "entity", (json_int_t)job->entity,
                                    "component", orr_to_json(found.component), "field",
                                    orr_to_json(found.field), "path", path, "a",
                                    orr_to_json(found.a), "b", orr_to_json(found.b)),
                          "\n", &(orr_error){0});
}

static bool is_nested_in(const orr_schema *schema, difference about) {
    const orr_schema_component *component =
        orr_schema_find(schema, orr_as_string(about.component), NULL);
    if (!component || !about.field) {
        return component && orr_has_nested_field(component->type);
    }
    const orr_field *field = orr_field_named(component->type, about.field, &(orr_error){0});
    return field && orr_is_nested(field->form);
}

typedef struct {
    comparison *job;
    difference whole;
    uint64_t part_count;
} search;

// A value of a nested type differs part by part, and any other as a whole.
static void on_change(void *context, const value_path *path, const msgpack_object *a,
                      const msgpack_object *b) {
    search *in = context;
    difference whole = in->whole;
    if (whole.component &&
        (is_nested_in(in->job->schemas[0], whole) || is_nested_in(in->job->schemas[1], whole))) {
        print_difference(in->job, (difference){whole.component, whole.field, a, b, path});
    } else if (in->part_count++ == 0) {
        print_difference(in->job, whole);
    }
}

static void report(comparison *job, difference found) {
    bool compared = tools__each_change(NULL, found.a, found.b, on_change, &(search){job, found});
    job->printed &= compared;
}

static const msgpack_object *value_of(const msgpack_object *map, const msgpack_object *key) {
    for (uint32_t i = 0; i < orr_key_count(map); i++) {
        if (msgpack_object_equal(map->via.map.ptr[i].key, *key)) {
            return &map->via.map.ptr[i].val;
        }
    }
    return NULL;
}

// With no `component` the maps are of components, and otherwise of its fields.
static void compare_maps(comparison *job, const msgpack_object *component, const msgpack_object *a,
                         const msgpack_object *b) {
    uint32_t a_count = orr_key_count(a);
    for (uint32_t i = 0; i < a_count + orr_key_count(b); i++) {
        const msgpack_object *key =
            i < a_count ? &a->via.map.ptr[i].key : &b->via.map.ptr[i - a_count].key;
        const msgpack_object *first = value_of(a, key);
        const msgpack_object *second = value_of(b, key);
        const char *wanted = component ? NULL : job->options->component;
        if ((i >= a_count && first) || (wanted && !orr_is_text(key, wanted))) {
            continue;
        }
        if (component) {
            report(job, (difference){component, key, first, second});
        } else if (first && second && first->type == MSGPACK_OBJECT_MAP &&
                   second->type == first->type) {
            compare_maps(job, key, first, second);
        } else {
            report(job, (difference){key, NULL, first, second});
        }
    }
}

static void compare_marks(comparison *job, const entity_state *a, const entity_state *b) {
    msgpack_object names[] = {tools__text_object("disabled"), tools__text_object("layer")};
    msgpack_object disabled[] = {{MSGPACK_OBJECT_BOOLEAN, .via.boolean = a->disabled},
                                 {MSGPACK_OBJECT_BOOLEAN, .via.boolean = b->disabled}};
    msgpack_object layers[] = {tools__text_object(a->layer), tools__text_object(b->layer)};
    report(job, (difference){NULL, &names[0], &disabled[0], &disabled[1]});
    report(job, (difference){NULL, &names[1], a->layer ? &layers[0] : NULL,
                             b->layer ? &layers[1] : NULL});
}

// One of the two entities may be NULL.
static void compare_entities(comparison *job, const entity_state *a, const entity_state *b) {
    uint64_t count = job->count;
    const msgpack_object *first = a ? &a->components : NULL;
    const msgpack_object *second = b ? &b->components : NULL;
    if (job->only && job->entity != job->only) {
        return;
    }
    job->found_only = true;
    if (job->options->component) {
        const msgpack_object none = {MSGPACK_OBJECT_MAP};
        compare_maps(job, NULL, a ? first : &none, b ? second : &none);
    } else if (a && b) {
        compare_marks(job, a, b);
        compare_maps(job, NULL, first, second);
    } else {
        report(job, (difference){.a = first, .b = second});
    }
    job->entity_count += job->count > count;
}

static bool compare(comparison *job, saved_tick *a, saved_tick *b, orr_error *error) {
    entity_state first;
    entity_state second;
    job->schemas[0] = a->schema;
    job->schemas[1] = b->schema;
    bool going = tools__next_entity(a, &first, error) && tools__next_entity(b, &second, error);
    while (going && (first.id || second.id) && !ferror(stdout)) {
        job->entity = !second.id || (first.id && first.id < second.id) ? first.id : second.id;
        bool in_a = first.id == job->entity;
        bool in_b = second.id == job->entity;
        compare_entities(job, in_a ? &first : NULL, in_b ? &second : NULL);
        going = (job->printed || ORR_FAIL_MEMORY(error)) &&
                (!in_a || tools__next_entity(a, &first, error)) &&
                (!in_b || tools__next_entity(b, &second, error));
    }
    return going;
}

// Without --internal, what differs there is only counted, so as to say that it is left out.
static bool compare_internal(comparison *job, saved_tick *a, saved_tick *b, orr_error *error) {
    comparison unseen = {job->options, .only = job->only, .printed = true, .only_counts = true};
    if (!tools__list_entities(a, true, error) || !tools__list_entities(b, true, error) ||
        !compare(job->options->internal ? job : &unseen, a, b, error)) {
        return false;
    }
    job->found_only |= unseen.found_only;
    job->has_left_out = unseen.count > 0;
    return true;
}

static bool fail_no_entity(const diff_options *options, orr_error *error) {
    return ORR_FAIL(error, ORR_BAD_ARGS, "--entity: neither has an entity %.80s", options->entity);
}

static bool narrow_down(comparison *job, const saved_tick *a, const saved_tick *b,
                        orr_error *error) {
    const diff_options *options = job->options;
    if (options->entity) {
        job->only = tools__find_entity(a->world, options->entity);
        job->only = job->only ? job->only : tools__find_entity(b->world, options->entity);
    }
    orr_string name = orr_text(options->component);
    return (job->only || !options->entity || fail_no_entity(options, error)) &&
           (!options->component || orr_schema_find(a->schema, name, NULL) ||
            orr_schema_find(b->schema, name, error));
}

static bool conclude(const comparison *job, const saved_tick *a, const saved_tick *b,
                     orr_error *error) {
    const diff_options *options = job->options;
    if (!job->found_only) {
        return fail_no_entity(options, error);
    }
    fflush(stdout);
    if (job->has_left_out) {
        orr_log_line(options->source.common.log, "info",
                     "the engine's own state, such as players' data and timers, differs; "
                     "--internal lists that");
    }
    if (job->count > 0) {
        return ORR_FAIL(error, ORR_REJECTED,
                        "%" PRIu64 " difference%s in %" PRIu64 " entit%s, between tick %" PRIu64
                        " of %.120s and tick %" PRIu64 " of %.120s",
                        job->count, job->count == 1 ? "" : "s", job->entity_count,
                        job->entity_count == 1 ? "y" : "ies", a->tick, a->saved.path.text, b->tick,
                        b->saved.path.text);
    }
    if (a->world && a->tick == b->tick && !options->entity && !options->component &&
        orr_hash(a->world) != orr_hash(b->world)) {
        orr_log_line(options->source.common.log, "info",
                     "the entities are the same, but not the hashes, which also cover the "
                     "order of rows, free ids, the generator, timers and players");
    }
    return true;
}

static bool diff(const diff_options *options, saved_tick *a, saved_tick *b, orr_error *error) {
    comparison job = {options, .printed = true};
    if (!narrow_down(&job, a, b, error)) {
        error->code = ORR_BAD_ARGS;
        return false;
    }
    bool is_exact = a->world && b->world;
    if (options->internal && !is_exact) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "--internal needs the exact state of both");
    }
    bool compared = is_exact
                        ? compare(&job, a, b, error) && compare_internal(&job, a, b, error)
                        : tools__reduce_to_spectator(a, error) &&
                              tools__reduce_to_spectator(b, error) && compare(&job, a, b, error);
    return compared ? conclude(&job, a, b, error) : orr_not_usage(error);
}

static bool run(void *given, orr_error *error) {
    const diff_options *options = given;
    uint64_t tick = options->source.tick;
    const char *first = orr_operand(options->source.common.line, 0);
    const char *second = orr_operand(options->source.common.line, 1);
    if (!second && tick == ORR_LAST_TICK && options->second_tick == ORR_LAST_TICK) {
        return ORR_FAIL(error, ORR_BAD_ARGS,
                        "diff needs a second FILE, or two ticks of one: --tick N --tick-b N");
    }
    uint64_t second_tick =
        second && options->second_tick == ORR_LAST_TICK ? tick : options->second_tick;
    saved_tick a = {0};
    saved_tick b = {0};
    bool opened =
        tools__open_tick(&a, &options->source, first, tick, error) &&
        tools__open_tick(&b, &options->source, second ? second : first, second_tick, error);
    bool same = opened ? diff(options, &a, &b, error) : orr_not_usage(error);
    tools__close_tick(&a);
    tools__close_tick(&b);
    return same;
}

#define AT(member) ORR_MEMBER(diff_options, member)

static const orr_flag flags[] = {
    {.group = tools__tick_flags},
    ORR_TICK_FLAG("tick-b", AT(second_tick), "B's tick, if it is not A's"),
    {"entity", "ID|NAME", AT(entity),
     "only this entity: an id, or a path of names such as tank/turret"},
    {"component", "NAME", AT(component), "only this component"},
    {"limit", "N", AT(limit), "print at most this many differences", NULL, 1, 1e9},
    {"internal", NULL, AT(internal),
     "also compare the engine's own state: players and their data, timers, views, prefabs"},
    {"json", NULL, AT(source.common.json), "print JSON, an object a line"},
    {0},
};

ORR_SUBCOMMAND(orr_diff_subcommand, diff_options, "diff", "FILE [FILE]",
               "compare two files, or two ticks of one", run, flags, 1, 2);

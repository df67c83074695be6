// `orrery why`: runs the ticks again, and looks at one value after every system and every input.
#include "inspect/why.h"
#include "inspect/changes.h"
#include "inspect/saved_tick.h"
#include "inspect/selector.h"
#include "inspect/why_lines.h"
#include "progress.h"

#include <protocol/pack.h>
#include <support/forms.h>
#include <support/text.h>
#include <world/players.h>

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    const why_options *options;
    json_t *selector;    // NULL for the whole component
    uint64_t first_tick; // Earlier changes are not listed.
    uint64_t last_tick;
    progress progress;

    orr_buffer before; // Each buffer holds `[whether it is alive, its value or nil]`.
    orr_buffer now;
    detail shown;
    const char *start_cause;
    uint32_t client; // that of --player, once it has been seen
    bool was_alive;  // At any tick.
    bool was_declared;
    orr_error mistake; // Why the component or the field was not found.
    bool out_of_memory;

    ORR_ARRAY_OF(char *) lines; // A ring of the last --limit lines.
    uint64_t count;
} trace;

static bool keep_line(trace *job, const change *made) {
    char *line = NULL;
    size_t size;
    FILE *out = open_memstream(&line, &size);
    if (!out) {
        return false;
    }
    bool written = tools__write_change(out, made, job->options->common.json);
    size_t place = job->options->limit ? job->count % job->options->limit : 0;
    if (fclose(out) != 0 || !written || !ORR_EXTEND(NULL, &job->lines, place + 1)) {
        free(line);
        return false;
    }
    job->count++;
    free(job->lines.items[place]);
    job->lines.items[place] = line;
    if (!job->options->limit) {
        tools__hide_progress(&job->progress);
        puts(line);
    }
    return true;
}

static void note_change(void *differs, const value_path *path, const msgpack_object *a,
                        const msgpack_object *b) {
    (void)path, (void)a, (void)b;
    *(bool *)differs = true;
}

// `before` is NULL at the first look.
static bool compare(trace *job, change *made, const msgpack_object *before,
                    const msgpack_object *now) {
    bool was_alive = orr_is_true(orr_get_item(before, 0));
    bool is_alive = orr_is_true(orr_get_item(now, 0));
    made->is_first = !before;
    made->fate = !before || was_alive == is_alive ? NULL : is_alive ? "spawned" : "destroyed";
    made->from = tools__select(job->selector, orr_get_item(before, 1));
    made->to = tools__select(job->selector, orr_get_item(now, 1));
    bool differs = was_alive != is_alive;
    return tools__each_change(NULL, made->from, made->to, note_change, &differs) &&
           (!differs || keep_line(job, made));
}

static bool report(trace *job, uint64_t tick, const orr_cause *cause) {
    orr_unpacked before = {0};
    orr_unpacked now = {0};
    orr_error error;
    bool known = job->before.size > 0;
    bool reported =
        (!known || orr_unpack(job->before.data, job->before.size, SIZE_MAX, &before, &error)) &&
        orr_unpack(job->now.data, job->now.size, SIZE_MAX, &now, &error) &&
        compare(job, &(change){tick, cause, job->start_cause, .shown = job->shown},
                known ? &before.root : NULL, &now.root);
    orr_free_unpacked(&before);
    orr_free_unpacked(&now);
    return reported;
}

// Programs read what the first release printed, so its types keep their whole values in JSON.
static detail detail_of(const orr_component_info *info, const orr_form *selected) {
    if (orr_has_nested_field(info->type)) {
        return SHOW_PARTS;
    }
    bool has_items = selected->holds & (ORR_KIND_ARRAY | ORR_KIND_LIST);
    return has_items && !info->options.relation ? SHOW_BOTH : SHOW_WHOLE;
}

// Returns 0 unless the component is declared, with the part that is asked for.
static orr_component find_component(trace *job, const orr_world *world) {
    const char *name = job->options->component;
    orr_component component = orr_find_component(world, name);
    const orr_component_info *info = orr_describe(world, component);
    if (!info || info->signal) {
        orr_suggestion suggestion = {.wanted = orr_text(name)};
        for (orr_component other = 1; other <= orr_component_count(world); other++) {
            orr_consider(&suggestion, orr_describe(world, other)->type->name);
        }
        orr_set_error(&job->mistake, ORR_BAD_ARGS, "unknown component \"%.80s\"%s", name,
                      info ? "" : suggestion.hint);
        return 0;
    }
    if (job->selector && info->options.relation) {
        orr_set_error(&job->mistake, ORR_BAD_ARGS, "--field: a relation's pairs are shown whole");
        return 0;
    }
    const orr_form *selected = tools__selected_form(job->selector, info->type, &job->mistake);
    job->shown = selected ? detail_of(info, selected) : job->shown;
    return selected ? component : 0;
}

// With a selector, only the field that it starts with is packed.
static void pack_component(trace *job, orr_world *world, orr_entity entity) {
    orr_component component = find_component(job, world);
    job->was_declared |= component != 0;
    if (!component || !orr_alive(world, entity) || !orr_has(world, entity, component)) {
        orr_pack_nil(&job->now);
    } else if (job->selector) {
        const char *name = json_string_value(json_array_get(job->selector, 0));
        const orr_field *field = orr_find_field(orr_describe(world, component)->type, name);
        orr_pack_map(&job->now, 1);
        orr_pack_text(&job->now, name);
        orr_pack_field(&job->now, field, orr_get(world, entity, component), 0);
    } else {
        orr_pack_component(&job->now, world, entity, component);
    }
}

static void pack_now(trace *job, orr_sim *sim) {
    const why_options *options = job->options;
    orr_world *world = orr_sim_world(sim);
    job->client = options->player ? orr_client_named(sim, options->player) : 0;
    orr_entity entity = options->player ? orr_player_of(sim, job->client)
                                        : tools__find_entity(world, options->entity);
    bool alive = orr_alive(world, entity);
    job->was_alive |= alive;
    orr_buffer_clear(&job->now);
    orr_pack_array(&job->now, 2);
    orr_pack_bool(&job->now, alive);
    if (options->component) {
        pack_component(job, world, entity);
    } else if (alive) {
        orr_pack_client_data(&job->now, sim, job->client);
    } else {
        orr_pack_nil(&job->now);
    }
    job->out_of_memory |= job->now.failed;
}

static void look(void *context, orr_world *world, const orr_cause *cause) {
    trace *job = context;
    uint64_t tick = orr_current_tick(world);
    pack_now(job, cause->sim);
    if (job->was_declared && !job->out_of_memory &&
        (job->now.size != job->before.size ||
         memcmp(job->now.data, job->before.data, job->now.size) != 0)) {
        job->out_of_memory = tick >= job->first_tick && !report(job, tick, cause);
        orr_buffer spare = job->before;
        job->before = job->now;
        job->now = spare;
    }
    tools__show_progress(&job->progress, tick - ORR_MIN(tick, job->first_tick),
                         job->last_tick - job->first_tick);
}

// Starts at the last snapshot before the range, so that a short range of a long file is quick.
static bool follow_section(trace *job, const orr_saved_world *saved, orr_saved_section at,
                           orr_error *error) {
    orr_section section = *at.section;
    if (job->first_tick > section.start.tick) {
        section.start = *orr_seek_point_before(&at.archive->snapshots, job->first_tick - 1);
    }
    orr_rerun_job run = {at.archive, .tick = ORR_MIN(section.last_tick, job->last_tick),
                         .section = &section, .watch = look, .context = job};
    orr_sim *sim = orr_rerun_saved(saved, &run, error);
    orr_destroy_sim(sim);
    return sim && (!job->out_of_memory || ORR_FAIL_MEMORY(error));
}

static bool follow(trace *job, const orr_saved_world *saved, orr_error *error) {
    bool one_version = orr_has_one_version(saved);
    bool reached = false;
    uint64_t known_tick = job->first_tick;
    for (orr_saved_section at = {0}; orr_next_saved_section(saved, &at, error);) {
        if (at.section->start.tick > job->last_tick) {
            break;
        }
        if (at.section->last_tick < job->first_tick) {
            continue;
        }
        if (saved->game && !one_version && !orr_made_section(saved->game, at.section)) {
            tools__hide_progress(&job->progress);
            orr_log_line(ORR_TEXT_LOG, "warning",
                         "ticks %" PRIu64 " to %" PRIu64 " are left out: version %s ran them",
                         at.section->start.tick, at.section->last_tick, at.section->fingerprint);
            continue;
        }
        job->start_cause = job->before.size == 0                 ? "the start"
                           : at.section->start.tick > known_tick ? "ticks that cannot be run again"
                                                                 : "a reload or a restart";
        if (!follow_section(job, saved, at, error)) {
            return false;
        }
        known_tick = at.section->last_tick;
        reached = known_tick >= job->last_tick;
    }
    return reached || (error->code == ORR_OK &&
                       ORR_FAIL(error, ORR_MISUSE,
                                "%.200s: another version of the game ran tick %" PRIu64
                                "; give --game that one",
                                saved->path.text, job->last_tick));
}

static bool conclude(trace *job, orr_error *error) {
    const why_options *options = job->options;
    if (!job->was_declared) {
        *error = job->mistake;
        return false;
    }
    if (!job->was_alive) {
        return ORR_FAIL(
            error, ORR_NO_ENTITY, "there is no %s %.80s in ticks %" PRIu64 " to %" PRIu64,
            options->player ? "player" : "entity",
            options->player ? options->player : options->entity, job->first_tick, job->last_tick);
    }
    return true;
}

static bool trace_value(trace *job, const orr_saved_world *saved, orr_error *error) {
    job->first_tick = ORR_MAX(job->first_tick, orr_oldest_archive(saved->timeline)->first_tick);
    uint64_t first_tick = job->first_tick;
    if (!orr_archive_at(saved->timeline, &job->last_tick, error) ||
        (first_tick > job->last_tick && !orr_archive_at(saved->timeline, &first_tick, error))) {
        return orr_fail_in_saved(saved, error);
    }
    return follow(job, saved, error) && conclude(job, error);
}

// The lines that were kept, from the oldest.
static const char *kept_line(const trace *job, size_t index) {
    return job->lines.items[(job->count + index) % job->lines.count];
}

static void free_trace(trace *job) {
    for (size_t i = 0; i < job->lines.count; i++) {
        free(job->lines.items[i]);
    }
    ORR_FREE_ARRAY(NULL, &job->lines);
    orr_buffer_free(&job->before);
    orr_buffer_free(&job->now);
    json_decref(job->selector);
}

bool tools__pack_why(const orr_saved_world *saved, const why_options *options, uint64_t first_tick,
                     orr_buffer *out, orr_error *error) {
    trace job = {options, .first_tick = first_tick, .last_tick = options->tick,
                 .shown = SHOW_PARTS};
    job.selector = options->field ? tools__parse_selector(options->field, error) : NULL;
    bool answered = (!options->field || job.selector) && trace_value(&job, saved, error);
    if (answered) {
        orr_pack_map(out, 4);
        orr_put_unsigned(out, "first_tick", job.first_tick);
        orr_put_unsigned(out, "last_tick", job.last_tick);
        orr_put_unsigned(out, "count", job.count);
        orr_pack_text(out, "changes");
        orr_pack_array(out, job.lines.count);
        for (size_t i = 0; i < job.lines.count; i++) {
            orr_pack_text(out, kept_line(&job, i));
        }
    }
    free_trace(&job);
    return answered;
}

static bool print_trace(trace *job, const orr_saved_world *saved, orr_error *error) {
    job->progress = tools__begin_progress("re-simulating");
    bool answered = trace_value(job, saved, error);
    tools__hide_progress(&job->progress);
    for (size_t i = 0; job->options->limit && i < job->lines.count; i++) {
        puts(kept_line(job, i));
    }
    if (answered && job->count == 0) {
        orr_log_line(job->options->common.log, "info",
                     "it did not change in ticks %" PRIu64 " to %" PRIu64, job->first_tick,
                     job->last_tick);
    }
    return answered;
}

// Either end of FIRST..LAST may be left out, and one number is a range of one tick.
static bool read_range(trace *job, const char *text, orr_error *error) {
    const char *dots = strstr(text, "..");
    const char *last = dots ? dots + 2 : text;
    char first[32];
    snprintf(first, sizeof first, "%.*s", (int)(dots ? (size_t)(dots - text) : strlen(text)), text);
    return ((!first[0] || orr_parse_whole(first, 0, 0x1p62, &job->first_tick, error)) &&
            (!last[0] || orr_parse_whole(last, 0, 0x1p62, &job->last_tick, error)) &&
            job->first_tick <= job->last_tick) ||
           ORR_FAIL(
               error, ORR_BAD_ARGS,
               "--ticks: expected a rising range such as 100..200, 100.. or ..200, got \"%.80s\"",
               text);
}

static bool read_question(trace *job, why_options *options, orr_error *error) {
    if (options->player && options->entity) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "give --entity or --player, and not both");
    }
    if (!options->player && (!options->entity || !options->component)) {
        return ORR_FAIL(error, ORR_BAD_ARGS,
                        "why needs --entity ID and --component NAME, or --player WHO");
    }
    if (options->ticks && options->tick != ORR_LAST_TICK) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "give --tick or --ticks, and not both");
    }
    if (options->player &&
        (!options->component || strcmp(options->component, ORR_CLIENT_DATA) == 0)) {
        options->component = NULL;
        job->was_declared = true;
    }
    job->selector = options->field ? tools__parse_selector(options->field, error) : NULL;
    return (!options->field || job->selector || ORR_FAIL_IN(error, "--field")) &&
           (!options->ticks || read_range(job, options->ticks, error));
}

static bool run(void *given, orr_error *error) {
    why_options *options = given;
    trace job = {options, .last_tick = options->tick, .shown = SHOW_PARTS};
    orr_saved_world saved = {&options->common, .loads_game = true};
    bool answered = read_question(&job, options, error) &&
                    ((orr_open_saved(&saved, orr_operand(options->common.line, 0), error) &&
                      print_trace(&job, &saved, error)) ||
                     orr_not_usage(error));
    orr_close_saved(&saved);
    free_trace(&job);
    return answered;
}

#define AT(member) ORR_MEMBER(why_options, member)

static const orr_flag flags[] = {
    {"entity", "ID|NAME", AT(entity),
     "which entity: an id, or a path of names such as tank/turret"},
    {"player", "WHO", AT(player), "or which player: a client's id, or its token's subject"},
    {"component", "NAME", AT(component),
     "which component (default for a player: what the script keeps on its client)"},
    {"field", "PATH", AT(field),
     "only the changes to this field, or to a part such as slots[3].count"},
    ORR_TICK_FLAG("tick", AT(tick), "the last tick to look at"),
    {"ticks", "FIRST..LAST", AT(ticks), "only the changes in these ticks"},
    {"limit", "N", AT(limit), "print at most this many of the last changes", NULL, 1, 1e9},
    {"json", NULL, AT(common.json), "print JSON, an object a line"},
    ORR_WORLD_FLAG,
    ORR_GAME_FLAG,
    {0},
};

ORR_SUBCOMMAND(orr_why_subcommand, why_options, "why", "FILE",
               "list what changed an --entity's --component, or a --player's data", run, flags, 1,
               1);

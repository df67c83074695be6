// Posts and broadcasts. The payload of each is `{signal, args}`.
#include "state.h"

#include <support/events.h>
#include <support/text.h>
#include <support/values.h>

#include <inttypes.h>
#include <stdio.h>

const orr_type *sim__signal_type(const orr_sim *sim, orr_signal signal, orr_error *error) {
    const orr_component_info *info = orr_describe(sim->world, signal);
    if (info && info->signal) {
        return info->type;
    }
    orr_set_error(error, ORR_BAD_ARGS, "%u is not a signal", signal);
    return NULL;
}

// Sending

static bool pack_signal(orr_sim *sim, orr_arena *arena, const orr_post_desc *post,
                        orr_bytes *payload, orr_error *error) {
    const orr_type *type = sim__signal_type(sim, post->signal, error);
    const void *args = type && !post->args ? type->defaults : post->args;
    if (!type || !orr_check_value(type, args, ORR_ALL_FIELDS, error)) {
        return false;
    }
    const orr_member members[] = {
        {orr_text("signal"), {ORR_DATUM_STRING, .string = orr_text(type->name)}},
        {orr_text("args"), orr_value_to_datum(arena, type, args)},
    };
    size_t size = orr_pack_any(&members[1].value, NULL, 0);
    if (size > ORR_MAX_POST_BYTES) {
        return ORR_FAIL(error, ORR_TOO_LARGE, "this \"%s\" takes %zu bytes, and may take %d",
                        type->name, size, ORR_MAX_POST_BYTES);
    }
    *payload = orr_pack_payload(arena, &(orr_datum){ORR_DATUM_MAP, .map = {members, 2}});
    return !arena->failed || ORR_FAIL_MEMORY(error);
}

orr_string sim__spell(orr_arena *arena, const orr_datum *value) {
    if (value->kind == ORR_DATUM_STRING) {
        return value->string.size ? value->string : orr_text("");
    }
    if (value->kind == ORR_DATUM_BOOL) {
        return orr_text(value->boolean ? "true" : "false");
    }
    orr_float_text *digits = orr_arena_allocate(arena, sizeof *digits);
    if (digits && value->kind == ORR_DATUM_INTEGER) {
        snprintf(digits->text, sizeof digits->text, "%" PRId64, value->integer);
    } else if (digits && value->kind == ORR_DATUM_NUMBER) {
        *digits = orr_format_float(value->number, false);
    } else {
        return (orr_string){0};
    }
    return orr_text(digits->text);
}

bool sim__pack_params(orr_arena *arena, const orr_datum *params, orr_bytes *packed,
                      orr_error *error) {
    if (!sim__check_datum(params, error)) {
        return ORR_FAIL_IN(error, "create");
    }
    // A script cannot tell an empty map from an empty list.
    bool is_empty = params->kind == ORR_DATUM_LIST && params->list.count == 0;
    if (!is_empty && (params->kind != ORR_DATUM_MAP || params->map.count > ORR_MAX_PARAMS)) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "create: expected a map of at most %d parameters",
                        ORR_MAX_PARAMS);
    }
    orr_member *members = orr_arena_allocate(arena, params->map.count * sizeof *members);
    for (uint32_t i = 0; members && i < params->map.count; i++) {
        const orr_member *given = &params->map.members[i];
        orr_string text = sim__spell(arena, &given->value);
        if (!arena->failed && (!text.text || memchr(text.text, 0, text.size))) {
            return ORR_FAIL(error, ORR_BAD_ARGS,
                            "create: \"%.*s\" must be a number, a bool, or a string with no NUL",
                            ORR_QUOTED(given->key));
        }
        members[i] = (orr_member){given->key, {ORR_DATUM_STRING, .string = text}};
    }
    if (members) {
        *packed = orr_pack_payload(
            arena, &(orr_datum){ORR_DATUM_MAP, .map = {members, params->map.count}});
    }
    return !arena->failed || ORR_FAIL_MEMORY(error);
}

static orr_status send_signal(orr_sim *sim, orr_entry_kind kind, const orr_post_desc *post) {
    if (orr_refuse_if_lent(sim->world)) {
        return ORR_MISUSE;
    }
    orr_arena arena = {0};
    orr_entry entry = {kind};
    orr_error error = {0};
    orr_string to = orr_text(post->to ? post->to : "");
    sim__copy_name(entry.to, to);
    bool is_post = kind == ORR_ENTRY_POST;
    bool packed = (!sim->declaring ||
                   ORR_FAIL(&error, ORR_MISUSE, "the game is being declared: do it in on_start")) &&
                  (!is_post || orr_check_world_name(to, ORR_BAD_ARGS, &error)) &&
                  pack_signal(sim, &arena, post, &entry.payload, &error) &&
                  (!post->create || sim__pack_params(&arena, post->create, &entry.create, &error));
    orr_status status = packed ? orr_append_entry(sim, &entry)
                               : sim__fail(sim, error.code, "cannot %s: %s",
                                           is_post ? "post" : "publish", error.message);
    orr_free_arena(&arena);
    return status;
}

orr_status orr_post(orr_sim *sim, const orr_post_desc *post) {
    return send_signal(sim, ORR_ENTRY_POST, post);
}

orr_status orr_publish(orr_sim *sim, orr_signal signal, const void *args) {
    return send_signal(sim, ORR_ENTRY_BROADCAST, &(orr_post_desc){.signal = signal, .args = args});
}

// Arriving

static bool read_event(orr_sim *sim, orr_arena *arena, orr_string name, const orr_datum *args,
                       orr_event *event, orr_error *error) {
    event->signal = orr_find_renamed(sim->world, name);
    const orr_component_info *info = orr_describe(sim->world, event->signal);
    if (!info || !info->signal) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "the game has no signal \"%.*s\"", ORR_QUOTED(name));
    }
    event->args = orr_datum_to_value(arena, info->type, args, error);
    if (arena->failed) {
        orr_note_out_of_memory(sim);
    }
    return event->args != NULL;
}

bool sim__emit_named(orr_sim *sim, orr_string signal, const orr_datum *args, orr_entity about,
                     orr_error *error) {
    orr_arena arena = {0};
    orr_event event = {.about = about};
    bool emitted = read_event(sim, &arena, signal, args, &event, error);
    if (emitted) {
        sim->posts.arriving_args = event.args;
        sim->posts.refusal.code = ORR_OK;
        orr_emit(sim->world, &event);
        sim->posts.arriving_args = NULL;
        emitted = sim->posts.refusal.code == ORR_OK;
        *error = sim->posts.refusal;
    }
    orr_free_arena(&arena);
    return emitted;
}

static orr_string signal_in(const orr_datum *payload) {
    const orr_datum *name = orr_payload_member(payload, "signal");
    return name->kind == ORR_DATUM_STRING ? name->string : (orr_string){0};
}

// A reason becomes state of both worlds. So it never has an error's text, which names the game's
// files and lines.
static bool check_received(orr_sim *sim, orr_error *reason) {
    if (sim__stop_catching(sim, reason)) {
        *reason = sim->posts.refusal;
    } else if (reason->code != ORR_REJECTED) {
        sim__on_error(reason, sim);
        orr_set_error(reason, ORR_REJECTED, "its receiver ran into an error: the log says why");
    }
    return reason->code == ORR_OK;
}

static bool receive(orr_sim *sim, const char *sender, const orr_event *event, orr_error *reason) {
    if (!orr_begin_edit(sim, reason)) {
        return false;
    }
    sim->posts.sender = sender;
    sim->posts.arriving_args = event->args;
    sim->posts.refusal.code = ORR_OK;
    bool goes_on = orr_call_receivers(sim->world, event);
    sim->posts.arriving_args = NULL;
    sim->posts.sender = NULL;
    bool taken = orr_end_edit(sim, check_received(sim, reason), reason);
    if (taken && goes_on) {
        orr_show_event(sim->world, event);
    }
    return taken;
}

static bool take_post(orr_sim *sim, const orr_entry *entry, orr_error *reason) {
    orr_arena arena = {0};
    orr_event event = {0};
    const orr_datum *payload = orr_unpack_payload(&arena, entry->payload);
    bool taken = (sim__check_memory(sim, !arena.failed) || ORR_FAIL_MEMORY(reason)) &&
                 read_event(sim, &arena, signal_in(payload), orr_payload_member(payload, "args"),
                            &event, reason) &&
                 receive(sim, entry->from, &event, reason);
    orr_free_arena(&arena);
    return taken;
}

const char *orr_sender(const orr_sim *sim) {
    return sim->posts.sender;
}

// Coming back

static const sim__bounce_handler *find_bounce_handler(const orr_sim *sim, orr_signal signal) {
    for (size_t i = 0; i < sim->posts.bounce_handlers.count; i++) {
        if (sim->posts.bounce_handlers.items[i].signal == signal) {
            return &sim->posts.bounce_handlers.items[i];
        }
    }
    return NULL;
}

void orr_on_bounce(orr_sim *sim, orr_signal signal, orr_bounce_fn run, void *context) {
    if (!sim__is_declaring(sim, "what happens to a post that comes back")) {
        return;
    }
    orr_error error = {0};
    const orr_type *type = sim__signal_type(sim, signal, &error);
    if (!type) {
        sim__fail(sim, error.code, "on_bounce: %s", error.message);
    } else if (!run || find_bounce_handler(sim, signal)) {
        sim__fail(sim, ORR_BAD_ARGS, "on_bounce: \"%s\" takes exactly one function", type->name);
    } else {
        sim__bounce_handler handler = {signal, run, context};
        sim__check_memory(sim, ORR_PUSH(NULL, &sim->posts.bounce_handlers, handler));
    }
}

static void settle_post(orr_sim *sim, const orr_entry *entry, const orr_receipt *receipt) {
    orr_error reason = sim__refusal_in(receipt);
    orr_arena arena = {0};
    const orr_datum *payload = orr_unpack_payload(&arena, entry->payload);
    orr_event event = {0};
    orr_error error;
    bool fits = read_event(sim, &arena, signal_in(payload), orr_payload_member(payload, "args"),
                           &event, &error);
    const sim__bounce_handler *handler = fits ? find_bounce_handler(sim, event.signal) : NULL;
    if (handler) {
        handler->run(&(orr_call){sim, sim->world, handler->context},
                     &(orr_bounce){entry->to, reason.message, event.args});
    } else {
        sim__fail(sim, ORR_REJECTED, "a post of \"%.*s\" to \"%s\" came back (%s), and %s",
                  ORR_QUOTED(signal_in(payload)), entry->to, reason.message,
                  fits ? "the game has no on_bounce for it" : error.message);
    }
    orr_free_arena(&arena);
}

void sim__define_posts(orr_sim *sim) {
    orr_handle_entries(sim, ORR_ENTRY_POST, (orr_entry_handler){take_post, settle_post});
    orr_handle_entries(sim, ORR_ENTRY_BROADCAST, (orr_entry_handler){take_post});
}

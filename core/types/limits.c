#include "types/type.h"

#include <support/errors.h>
#include <support/limits.h>

#include <float.h>

static bool has_range(const orr_arg_limit *limit) {
    return limit->min != 0 || limit->max != 0;
}

// Returns the kinds of a form and of its items or values, at any depth short of a struct's fields.
static unsigned kinds_of_items(const orr_form *form) {
    const orr_form *item = form->kind == ORR_KIND_MAP ? orr_value_field(form)->form : form->item;
    return form->kind | (item ? kinds_of_items(item) : 0);
}

bool orr_check_limit(const orr_type *type, const orr_arg_limit *limit, orr_error *error) {
    const orr_field *field = orr_find_field(type, limit->name);
    if (!field) {
        orr_suggestion suggestion = {.wanted = orr_text(limit->name)};
        for (uint32_t i = 0; i < type->field_count; i++) {
            orr_consider(&suggestion, type->fields[i].name);
        }
        return ORR_FAIL(error, ORR_MISUSE, "there is no such field%s", suggestion.hint);
    }
    unsigned kinds = kinds_of_items(field->form);
    if (has_range(limit) && !(kinds & ORR_NUMBER_KINDS)) {
        return ORR_FAIL(error, ORR_MISUSE, "a field of type %s has no range", field->type);
    }
    if ((limit->min_length || limit->max_length) && !(kinds & ORR_OWNING_KINDS)) {
        return ORR_FAIL(error, ORR_MISUSE, "a field of type %s has no length", field->type);
    }
    if ((limit->min_characters || limit->max_characters) && !(kinds & ORR_KIND_STRING)) {
        return ORR_FAIL(error, ORR_MISUSE, "a field of type %s has no characters", field->type);
    }
    return (limit->min <= limit->max &&
            (!limit->max_length || limit->min_length <= limit->max_length) &&
            (!limit->max_characters || limit->min_characters <= limit->max_characters)) ||
           ORR_FAIL(error, ORR_MISUSE, "its minimum is above its maximum");
}

static bool check_range(const orr_arg_limit *limit, const orr_form *form, const void *scalar,
                        orr_error *error) {
    // A long double holds every number of every type exactly.
    long double number = orr_load_number(form, scalar);
    if (form->kind != ORR_KIND_FLOAT) {
        uint64_t bits = orr_load_integer(form, scalar);
        number = form->kind == ORR_KIND_SIGNED ? (long double)(int64_t)bits : (long double)bits;
    }
    // 0.1 must pass a bound of 0.1, though it has been rounded to an f32.
    if (number >= orr_round_to(form, limit->min) && number <= orr_round_to(form, limit->max)) {
        return true;
    }
    int digits = form->scalar == ORR_F32 ? 7 : 16;
    if (limit->min <= -DBL_MAX || limit->max >= DBL_MAX) {
        bool has_min = limit->min > -DBL_MAX;
        return ORR_FAIL(error, ORR_BAD_ARGS, "must be at %s %.15g, not %.*Lg",
                        has_min ? "least" : "most", has_min ? limit->min : limit->max, digits,
                        number);
    }
    return ORR_FAIL(error, ORR_BAD_ARGS, "must be from %.15g to %.15g, not %.*Lg", limit->min,
                    limit->max, digits, number);
}

static bool check_count(uint32_t count, uint32_t min, uint32_t max, const char *unit,
                        orr_error *error) {
    uint32_t bound = count < min ? min : max;
    return (count >= min && (!max || count <= max)) ||
           ORR_FAIL(error, ORR_BAD_ARGS, "must have at %s %u %s%s, not %u",
                    count < min ? "least" : "most", bound, unit, bound == 1 ? "" : "s", count);
}

// A field's limit on length is that of its outermost lists, maps or strings.
static bool is_measured(const orr_path *at) {
    for (; orr_is_item(at); at = at->outer) {
        if (at->outer->form->kind & ORR_LIST_KINDS) {
            return false;
        }
    }
    return true;
}

typedef struct {
    const orr_arg_limit *limit;
    const orr_path *field;
    orr_error *error;
} checking;

// A struct's fields have limits of their own, and a map's keys have none.
static bool is_limited(const checking *job, const orr_path *at) {
    const orr_path *field = at;
    while (field->outer && !field->field) {
        field = field->outer;
    }
    return field->outer == job->field->outer && !orr_is_key(at);
}

static bool check_scalar(const checking *job, const orr_path *at, const void *scalar) {
    const orr_arg_limit *limit = job->limit;
    const orr_string *text = scalar;
    if (at->form->kind & ORR_NUMBER_KINDS) {
        return !has_range(limit) || check_range(limit, at->form, scalar, job->error);
    }
    if (at->form->kind & ORR_TEXT_KINDS && is_measured(at) &&
        !check_count(text->size, limit->min_length, limit->max_length, "byte", job->error)) {
        return false;
    }
    return at->form->kind != ORR_KIND_STRING || !(limit->min_characters || limit->max_characters) ||
           check_count(orr_character_count(*text), limit->min_characters, limit->max_characters,
                       "character", job->error);
}

static bool check_scalars(void *context, const orr_path *at, const void *scalars, uint32_t count) {
    const checking *job = context;
    orr_path item = *at;
    count = is_limited(job, at) ? count : 0;
    for (const char *scalar = scalars; count-- > 0; scalar += at->form->size, item.index++) {
        if (!check_scalar(job, &item, scalar)) {
            return orr_fail_at(&item, job->error);
        }
    }
    return true;
}

static bool check_items(void *context, const orr_path *at, orr_list items) {
    const checking *job = context;
    return !(at->form->kind & ORR_LIST_KINDS) || !is_limited(job, at) || !is_measured(at) ||
           check_count(items.count, job->limit->min_length, job->limit->max_length, "item",
                       job->error) ||
           orr_fail_at(at, job->error);
}

// Most limits are on one number, and most numbers pass, which this tells without a walk.
static bool is_plainly_within(const orr_arg_limit *limit, const orr_form *form, const void *value) {
    if (!(form->kind & ORR_NUMBER_KINDS) || (form->size == 8 && form->kind != ORR_KIND_FLOAT)) {
        return false;
    }
    double number = orr_load_number(form, value);
    return number >= limit->min && number <= limit->max;
}

static bool check_fields(const orr_path *at, const orr_arg_limit *limits, const char *value,
                         orr_error *error) {
    static const orr_walker checker = {check_scalars, check_items};
    for (const orr_arg_limit *limit = limits; limit && limit->name; limit++) {
        const orr_field *field = orr_find_field(at->form->type, limit->name);
        if (is_plainly_within(limit, field->form, value + field->offset)) {
            continue;
        }
        orr_path path = {field->form, at, field};
        if (!orr_walk(&checker, &(checking){limit, &path, error}, &path, value + field->offset)) {
            return false;
        }
    }
    return true;
}

static bool pass_scalars(void *context, const orr_path *at, const void *scalars, uint32_t count) {
    (void)context, (void)at, (void)scalars, (void)count;
    return true;
}

static bool check_struct(void *error, const orr_path *at, orr_list parts) {
    return check_fields(at, at->form->limits, parts.items, error);
}

bool orr_has_inner_limits(const orr_type *type) {
    const orr_type_set *used = orr_types_used_by(type);
    bool found = false;
    for (size_t i = 0; !found && i < used->count; i++) {
        found = used->items[i]->limits != NULL;
    }
    return found;
}

bool orr_check_limits(const orr_type *type, const orr_arg_limit *limits, const void *value,
                      orr_error *error) {
    const orr_path whole = {type->form};
    return check_fields(&whole, limits, value, error) &&
           (!orr_has_inner_limits(type) ||
            orr_walk(&(orr_walker){pass_scalars, check_struct}, error, &whole, value));
}

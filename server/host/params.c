// An admin's `set`. A game reads its parameters as it is declared, so it is declared anew, and that
// sim takes over this one's state, as in a reload.
#include "state.h"

#include <host/recipe.h>
#include <protocol/pack.h>

enum {
    MAX_REPORTED_CHANGES = 64
};

typedef struct {
    orr_buffer lines;
    uint32_t count;
} changes;

// Only a wrong parameter is the admin's mistake.
static bool fail_as_game(orr_error *error) {
    error->code = error->code == ORR_MISUSE ? ORR_REJECTED : error->code;
    return false;
}

bool host__prepare_set(orr_host *host, const orr_request *request, bool lossy, orr_error *error) {
    orr_sim_desc recipe = orr_sim_recipe(orr_live_sim(host->desc.live));
    if (!host__check_unfinished(host, error) ||
        !orr_read_params(request, "params", &recipe, error)) {
        return false;
    }
    if (orr_key_count(orr_request_key(request, "params")) == 0) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "\"params\" must name at least one parameter");
    }
    host->next_sim = orr_create_sim(&recipe, error);
    host->next_is_lossy = lossy;
    return host->next_sim || fail_as_game(error);
}

static void keep_change(const orr_difference *difference, void *context) {
    changes *kept = context;
    if (kept->count < MAX_REPORTED_CHANGES) {
        orr_pack_text(&kept->lines, difference->message);
        kept->count++;
    }
}

bool host__set(orr_host *host, orr_buffer *result, orr_error *error) {
    orr_sim *next = host->next_sim;
    host->next_sim = NULL;
    changes kept = {0};
    orr_load_desc how = {.changed_game = true,
                         .lossy = host->next_is_lossy,
                         .on_difference = keep_change,
                         .context = &kept,
                         .set_aside = !host->next_is_lossy};
    bool done = orr_copy_sim(next, orr_live_sim(host->desc.live), &how, error) &&
                orr_replace_hosted_sim(host, next, error);
    if (done) {
        orr_pack_map(result, 1);
        orr_pack_text(result, "changes");
        orr_pack_array(result, kept.count);
        orr_pack_buffer(result, &kept.lines);
    } else {
        orr_destroy_sim(next);
    }
    orr_buffer_free(&kept.lines);
    return done || fail_as_game(error);
}

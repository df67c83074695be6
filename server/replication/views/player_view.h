// What interest.c prepares once a send, and the scratch with which player_view.c moves each view
// on.
#pragma once

#include "encoding/digest.h"
#include "events/witnesses.h"
#include "views/searches.h"
#include "views/selection.h"
#include "views/view_index.h"

#include <replication/interest.h>

// What the views that have been expected will need.
typedef struct {
    bool index;
    size_t searcher_count;
    size_t found_count;  // by their searches, last time
    size_t digest_count; // of the slots that `packed` windows will read, and 1 for each window
} repl__view_needs;

struct orr_interest {
    orr_scene *scene;
    const orr_sim *sim;
    const orr_mirror *mirror;
    repl__witnesses witnesses;
    repl__view_needs needs;

    // The rest is worked out once a send, for all the views.
    repl__view_index index; // stale unless some view needs it
    orr_digest digest;      // stale unless some window is sent `packed`
    repl__searches searches;
};

typedef ORR_ARRAY_OF(orr_entity) repl__entities;

struct orr_view_scratch {
    repl__selection seen;
    repl__selection owned;
    orr_indices found; // slots, or events
    repl__entities viewers;
    repl__entities related; // to one viewer
};

// Whether a view rule applies to the player, or has done since the view was cleared.
static inline bool repl__has_rules(const orr_player_view *view) {
    return view->player.narrowed || view->player.hiding || view->window || view->mask;
}

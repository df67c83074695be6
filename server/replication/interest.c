// The part of a send that all the views share, and the way in to the views and the witnesses.
#include "views/player_view.h"

#include <sim/sim.h>

#include <stdlib.h>

orr_interest *orr_create_interest(void) {
    return calloc(1, sizeof(orr_interest));
}

static void free_contents(orr_interest *interest) {
    repl__free_witnesses(&interest->witnesses);
    repl__free_view_index(&interest->index);
    repl__free_searches(&interest->searches);
    repl__free_digest(&interest->digest);
}

void orr_destroy_interest(orr_interest *interest) {
    if (interest) {
        free_contents(interest);
        free(interest);
    }
}

void orr_attach_interest(orr_interest *interest, orr_scene *scene, orr_sim *sim,
                         const orr_mirror *mirror) {
    interest->witnesses.sim = NULL; // it may be gone, so it is not told to stop
    free_contents(interest);
    *interest = (orr_interest){scene, sim, mirror, .searches = {sim, mirror}};
    if (sim) {
        repl__watch_events(&interest->witnesses, sim, scene);
    }
}

void orr_judge_events(orr_interest *interest) {
    if (interest->sim) {
        repl__judge_events(&interest->witnesses);
    }
}

void orr_finish_views(orr_interest *interest) {
    orr_clear_events(interest->scene);
    repl__clear_verdicts(&interest->witnesses.verdicts);
}

void orr_expect_view(orr_interest *interest, orr_player_view *view, uint32_t client,
                     orr_encoding encoding) {
    repl__view_needs *needs = &interest->needs;
    view->player = orr_rules_of_player(interest->sim, client);
    needs->index |= repl__has_rules(view) || view->exact || interest->scene->schema->has_private;
    needs->searcher_count += view->player.narrowed;
    needs->found_count += view->found_count;
    needs->digest_count += view->window && encoding == ORR_PACKED ? view->member_count + 1 : 0;
}

// Whatever fails here is left stale, which each view that needs it finds out for itself.
void orr_prepare_views(orr_interest *interest) {
    // Once the index is built, following each frame is cheaper than building it again.
    if (interest->needs.index || interest->index.frame_number) {
        (void)repl__update_view_index(&interest->index, interest->sim, interest->mirror);
    }
    if (interest->needs.searcher_count > 0) {
        repl__prepare_searches(&interest->searches, interest->needs.searcher_count,
                               interest->needs.found_count);
    }
    if (interest->needs.digest_count > 0) {
        (void)repl__prepare_digest(&interest->digest, interest->scene->replica,
                                   interest->needs.digest_count);
    }
    interest->needs = (repl__view_needs){0};
}

orr_scope orr_scope_of(const orr_interest *interest, const orr_player_view *view) {
    bool has_private =
        view->owned && view->owned->slot_count > 0 && interest->scene->schema->has_private;
    return (orr_scope){
        .replica = interest->scene->replica,
        .audience = ORR_PUBLIC,
        .window = view->window,
        .owner = has_private ? view->player.client : 0,
        .mask = view->mask,
        .digest = &interest->digest,
    };
}

size_t orr_view_cost(const orr_interest *interest, const orr_player_view *view) {
    return (view->owned ? view->owned->slot_count : 0) +
           (view->window ? view->window->slot_count : view->exceptions.count) +
           (view->mask_is_narrowed ? interest->scene->replica->slot_count : 0);
}

bool orr_witnessed_all(const orr_interest *interest, const orr_player_view *view, uint32_t client) {
    return interest->scene->end_of_about == 0 ||
           repl__witnessed_all(&interest->witnesses.verdicts, client, view->window || view->mask);
}

bool orr_list_view_events(const orr_interest *interest, const orr_player_view *view,
                          uint32_t client, orr_view_scratch *scratch, orr_event_list *events) {
    if (orr_witnessed_all(interest, view, client)) {
        return orr_list_events(interest->scene, client, NULL, events);
    }
    orr_scope scope = orr_scope_of(interest, view);
    return repl__list_witnessed(&interest->witnesses.verdicts, client, &scope, &scratch->found) &&
           orr_list_events(interest->scene, client, &scratch->found, events);
}

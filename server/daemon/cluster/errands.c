// The queue of the stewards. A search stays in it when its client has gone, so the limit on
// connections does not bound it. One world gets only a part, so that it cannot crowd out the rest.
#include "node.h"
#include "registry.h"

#include <sim/matches.h>

#include <stdlib.h>

enum {
    MAX_ERRANDS = 16384,
    MAX_ERRANDS_PER_WORLD = 1024,
    MAX_ASKING = 2, // so that two nodes that wait for each other still have stewards to answer
};

static void free_errand(daemon__errand *errand) {
    orr_destroy_request(errand->control);
    free(errand->asker);
    free(errand);
}

// Under the lock, like the next two.
static uint32_t count_errands(const daemon__cluster *cluster, const char *world, bool only_taken) {
    uint32_t count = 0;
    const daemon__errand *errand;
    TAILQ_FOREACH(errand, &cluster->errands, link) {
        if (only_taken && !errand->is_taken) {
            break; // those that are taken come first
        }
        count += strcmp(errand->world.text, world) == 0;
    }
    return count;
}

static daemon__errand *take_next(daemon__cluster *cluster) {
    daemon__errand *errand;
    TAILQ_FOREACH(errand, &cluster->errands, link) {
        if (!(errand->report && cluster->asking_count == MAX_ASKING) &&
            count_errands(cluster, errand->world.text, true) == 0) {
            TAILQ_REMOVE(&cluster->errands, errand, link);
            TAILQ_INSERT_HEAD(&cluster->errands, errand, link);
            errand->is_taken = true;
            cluster->asking_count += errand->report != NULL;
            break;
        }
    }
    return errand;
}

static void enqueue(daemon__cluster *cluster, daemon__errand *errand) {
    TAILQ_INSERT_TAIL(&cluster->errands, errand, link);
    cluster->errand_count++;
    pthread_cond_signal(&cluster->has_errand);
}

// Takes over the contents, unless it fails.
static bool add(daemon__cluster *cluster, daemon__errand contents, orr_error *error) {
    daemon__errand *errand = malloc(sizeof *errand);
    if (!errand) {
        return ORR_FAIL_MEMORY(error);
    }
    *errand = contents;
    pthread_mutex_lock(&cluster->lock);
    bool has_room = cluster->errand_count < MAX_ERRANDS &&
                    count_errands(cluster, contents.world.text, false) < MAX_ERRANDS_PER_WORLD;
    if (has_room) {
        enqueue(cluster, errand);
    } else {
        free(errand);
    }
    pthread_mutex_unlock(&cluster->lock);
    return has_room ||
           ORR_FAIL(error, ORR_SHUTTING_DOWN, "too many are waiting for a world: try again");
}

bool daemon__start_search(daemon__cluster *cluster, daemon__search *search, orr_error *error) {
    return add(cluster, (daemon__errand){.world = search->name, .search = search}, error);
}

bool daemon__start_control(daemon__cluster *cluster, orr_string world, const orr_request *request,
                           daemon__report *report, orr_error *error) {
    daemon__errand errand = {.world = daemon__name_of(world), .report = report};
    errand.control = orr_read_request(request->bytes, request->size, error);
    if (errand.control && add(cluster, errand, error)) {
        return true;
    }
    orr_destroy_request(errand.control);
    return false;
}

// A question is the control itself, which the asking node has checked.
void daemon__take_question(void *context, orr_file_bytes question, const char *asker) {
    daemon__cluster *cluster = context;
    orr_error error = {ORR_NO_MEMORY, "out of memory"};
    daemon__errand errand = {.asker = strdup(asker)};
    errand.control = errand.asker ? orr_read_request(question.data, question.size, &error) : NULL;
    if (errand.control) {
        orr_string world = orr_as_string(orr_request_key(errand.control, "world"));
        if (orr_check_world_name(world, ORR_BAD_ARGS, &error)) {
            errand.world = daemon__name_of(world);
            if (add(cluster, errand, &error)) {
                return;
            }
        }
    }
    orr_answer_node(cluster->store, asker, &error);
    orr_destroy_request(errand.control);
    free(errand.asker);
}

void daemon__start_adoption(daemon__cluster *cluster, const orr_seat *seat) {
    pthread_mutex_lock(&cluster->lock);
    bool is_due = count_errands(cluster, seat->world, false) == 0;
    pthread_mutex_unlock(&cluster->lock);
    if (is_due && orr_check_world_name(orr_text(seat->world), ORR_BAD_ARGS, &(orr_error){0})) {
        daemon__errand errand = {.world = daemon__name_of(orr_text(seat->world)),
                                 .seat = seat->node};
        add(cluster, errand, &(orr_error){0});
    }
}

static void run(daemon__cluster *cluster, daemon__errand *errand) {
    if (errand->search) {
        daemon__search_for_world(cluster, errand->search);
    } else if (errand->control) {
        bool creates = orr_is_text(orr_request_key(errand->control, "do"), "create");
        if ((creates ? daemon__create_in_cluster : daemon__close_in_cluster)(cluster, errand)) {
            errand->error.code = ORR_OK;
        }
    } else {
        daemon__adopt_world(cluster, errand->world.text, errand->seat);
    }
}

// The name is free by now, since the other node may be asking this one about the same world.
static void answer(daemon__cluster *cluster, daemon__errand *errand) {
    if (errand->delegate) {
        orr_file_bytes question = {errand->control->bytes, errand->control->size};
        orr_ask_node(cluster->store, errand->delegate, question, &errand->error);
    } else if (errand->control) {
        daemon__send_news(cluster); // so that the next list of worlds shows what was done
    }
    const orr_error *error = errand->error.code == ORR_OK ? NULL : &errand->error;
    if (errand->search) {
        daemon__post_search(errand->search);
    } else if (errand->report) {
        daemon__send_report(errand->report, error);
    } else if (errand->asker) {
        orr_answer_node(cluster->store, errand->asker, error);
    }
}

void *daemon__run_steward(void *context) {
    daemon__cluster *cluster = context;
    pthread_mutex_lock(&cluster->lock);
    for (daemon__errand *errand; (errand = take_next(cluster)) != NULL || !cluster->stopping;) {
        if (!errand) {
            pthread_cond_wait(&cluster->has_errand, &cluster->lock);
            continue;
        }
        pthread_mutex_unlock(&cluster->lock);
        run(cluster, errand);
        pthread_mutex_lock(&cluster->lock);
        TAILQ_REMOVE(&cluster->errands, errand, link);
        cluster->errand_count--;
        pthread_cond_signal(&cluster->has_errand);
        pthread_mutex_unlock(&cluster->lock);
        answer(cluster, errand);
        pthread_mutex_lock(&cluster->lock);
        cluster->asking_count -= errand->report != NULL;
        free_errand(errand);
    }
    pthread_mutex_unlock(&cluster->lock);
    return NULL;
}

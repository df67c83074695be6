#include "projector.h"
#include "live_state.h"

#include <support/errors.h>

static const orr_buffer *write_frame(history__projector *projector, orr_error *error) {
    orr_buffer *frames = &projector->recorder.scratch;
    frames->failed |= !orr_live_publish(projector->live);
    if (!frames->failed) {
        history__write_frame(&projector->recorder, orr_live_scene(projector->live));
    }
    orr_clear_events(orr_live_scene(projector->live));
    return !frames->failed || ORR_FAIL_MEMORY(error) ? frames : NULL;
}

const orr_buffer *history__start_projector(history__projector *projector,
                                           const orr_archive *archive, const orr_game *game,
                                           uint64_t tick, orr_error *error) {
    projector->job = (orr_resimulation){archive, game, .tick = tick};
    projector->recorder = (history__recorder){.reset_number = UINT64_MAX};
    projector->recorder.encoder = orr_create_encoder();
    history__runner runner = {0};
    if ((projector->recorder.encoder || ORR_FAIL_MEMORY(error)) &&
        history__begin_rerun(&projector->run, &projector->job, &runner, error) &&
        history__continue_rerun(&projector->run, error)) {
        projector->live = orr_create_live(history__take_sim(&runner), error);
    }
    history__free_runner(&runner);
    projector->run.live = projector->live;
    projector->run.runner = projector->live ? &projector->live->runner : NULL;
    return projector->live ? write_frame(projector, error) : NULL;
}

const orr_buffer *history__project(history__projector *projector, uint64_t tick, orr_error *error) {
    uint64_t run_count = projector->run.run_count;
    size_t adopted_count = projector->job.adopted_count;
    projector->job.tick = tick;
    orr_buffer_clear(&projector->recorder.scratch);
    if (!history__continue_rerun(&projector->run, error)) {
        return NULL;
    }
    if (projector->job.adopted_count > adopted_count) {
        projector->recorder.reset_number = UINT64_MAX; // its replica is a new one
        return write_frame(projector, error);
    }
    return projector->run.run_count > run_count ? write_frame(projector, error)
                                                : &projector->recorder.scratch;
}

void history__stop_projector(history__projector *projector) {
    orr_destroy_live(projector->live);
    history__end_rerun(&projector->run);
    history__free_recorder(&projector->recorder);
    *projector = (history__projector){0};
}

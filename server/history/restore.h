// A file's snapshot becomes a sim: as it was then, to run its ticks again; or to go on from now.
#pragma once

#include <history/resimulate.h>

typedef struct {
    orr_sim *sim;
    bool reshaped;    // a component of the file's is gone, or has other fields
    bool same_fields; // it is not reshaped, and has no new component
    bool resumed;     // the job resumes, and has no tick to run, so the sim is ready to go on
} history__restored;

// The snapshot at `*offset`, which is left after it.
bool history__restore(const orr_resimulation *job, const orr_era *era, size_t *offset,
                      history__restored *restored, orr_error *error);

// A copy of a sim that has run the era's ticks again, under today's defaults and limits.
orr_sim *history__resume(const orr_resimulation *job, const orr_era *era, orr_sim *rerun,
                         orr_error *error);

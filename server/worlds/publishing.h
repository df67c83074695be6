// The side of <worlds/summary.h> that only this room uses.
#pragma once

#include <worlds/summary.h>

// For the world's job. `admitted_count` players stop being expected just as the status counts them,
// so no seat is counted twice. Returns whether the listing has changed.
bool worlds__publish(orr_world_summary *summary, const orr_host_status *status,
                     const orr_live *live, uint32_t admitted_count);
void worlds__note_identity(orr_world_summary *summary, const uint8_t *identity, bool has_session);
void worlds__free_summary(orr_world_summary *summary);

// The caller holds the summary's lock.
bool worlds__has_identity(const orr_world_summary *summary, uint64_t key);

// Any thread may call these.
bool worlds__is_stuck(const orr_world_summary *summary);
bool worlds__is_empty(orr_world_summary *summary);

#define MATCH_PREFIX "match-"

bool worlds__names_a_match(const char *name);

// Whether the world takes players who ask for a match. This is for its job, and is up to date.
bool worlds__is_open(const char *name, const orr_live *live);

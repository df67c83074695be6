// What the writers of `packed` for a whole replica and for a window have in common.
#pragma once

#include "encoding/blocks.h"
#include "encoding/packed.h"

typedef struct {
    orr_bit_writer bits;
    const orr_replica *replica;
    orr_packed_scratch *scratch; // each of its lists has room for every seat
} orr_packer;

// Adds to `scratch->members`.
static inline void orr_list_member(orr_packer *packer, uint32_t seat, uint32_t source) {
    orr_members *members = &packer->scratch->members;
    members->items[members->count++] = (orr_member){seat, source};
}

void orr_write_seats(orr_packer *packer, const orr_members *members);
void orr_write_gone(orr_packer *packer, const orr_departure *gone, size_t count);
void orr_write_born(orr_packer *packer, const orr_members *born);

// A snapshot of a window tells no steps, so that it does not show where anything has been.
typedef enum {
    ORR_NO_STEPS,
    ORR_LAST_STEPS,
    ORR_ZERO_STEPS,
} orr_step_form;

// The members that gain the component, with their values.
void orr_write_added(orr_packer *packer, const orr_track *track, const orr_members *born,
                     orr_step_form steps);

// The members' blobs.
void orr_write_blobs(orr_packer *packer, const orr_track *track, uint32_t blob);

// Each returns whether it had anything to tell.
bool orr_pack_replica(orr_packer *packer, orr_audience audience, bool snapshot);
bool orr_pack_window(orr_packer *packer, const orr_sight *sight, bool snapshot);

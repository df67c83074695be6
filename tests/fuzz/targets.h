// Each target gives an input to a parser, and aborts if anything is amiss.
#pragma once

#include "pieces.h"

#include <support/errors.h>

#define NOT_IN_PIECES UINT32_MAX

typedef struct {
    const char *name;
    void (*run)(orr_bytes input);
    uint32_t head_size; // of its pieces, or NOT_IN_PIECES
} fuzz_target;

// Ends with one that has no name.
extern const fuzz_target fuzz_targets[];

void fuzz_frames(orr_bytes input);
void fuzz_upgrade(orr_bytes input);
void fuzz_messages(orr_bytes input);
void fuzz_packed(orr_bytes input);
void fuzz_values(orr_bytes input);
void fuzz_queries(orr_bytes input);
void fuzz_snapshots(orr_bytes input);
void fuzz_types(orr_bytes input);
void fuzz_files(orr_bytes input);
void fuzz_import(orr_bytes input);
void fuzz_any(orr_bytes input);
void fuzz_jwt(orr_bytes input);
void fuzz_jwks(orr_bytes input);
void fuzz_json(orr_bytes input);
void fuzz_csv(orr_bytes input);
void fuzz_tiled(orr_bytes input);
void fuzz_config(orr_bytes input);
void fuzz_patterns(orr_bytes input);
void fuzz_bytecode(orr_bytes input);

// The head of a piece that stands for a record: its kind, its tick and its ordinal.
enum {
    RECORD_HEAD_BYTES = 3
};

// ORR_ASSERT, with the error's message in place of the condition.
#define MUST(condition, error)                                                                     \
    ((condition) ? (void)0 : orr_assert_failed((error)->message, __FILE__, __LINE__))

// Aborts unless the error has a code, and a message that is one line of UTF-8.
void check_refusal(const orr_error *error);

// Targets leave files in the current folder. This one is in memory, where a sync costs nothing.
void enter_scratch_folder(void);
void leave_scratch_folder(void);

void write_file(const char *path, orr_bytes contents);
orr_buffer read_file(const char *path);

// The exit code of `orrery`, with the bazaar built in.
#define ORRERY(...) run_orrery((const char *[]){"orrery", __VA_ARGS__, NULL})
int run_orrery(const char **arguments);

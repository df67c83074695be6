#include "targets.h"
#include "game.h"
#include "stage.h"

#include <orrery/server.h>
#include <store/files.h>
#include <support/text.h>

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define SCRATCH "/dev/shm/orrery-"

const fuzz_target fuzz_targets[] = {
    {"frames", fuzz_frames, NOT_IN_PIECES},
    {"upgrade", fuzz_upgrade, NOT_IN_PIECES},
    {"messages", fuzz_messages, SCRIPT_HEAD_BYTES},
    {"packed", fuzz_packed, 0},
    {"values", fuzz_values, 1},
    {"queries", fuzz_queries, NOT_IN_PIECES},
    {"snapshots", fuzz_snapshots, NOT_IN_PIECES},
    {"types", fuzz_types, NOT_IN_PIECES},
    {"files", fuzz_files, RECORD_HEAD_BYTES},
    {"import", fuzz_import, NOT_IN_PIECES},
    {"any", fuzz_any, NOT_IN_PIECES},
    {"jwt", fuzz_jwt, NOT_IN_PIECES},
    {"jwks", fuzz_jwks, NOT_IN_PIECES},
    {"json", fuzz_json, NOT_IN_PIECES},
    {"csv", fuzz_csv, NOT_IN_PIECES},
    {"tiled", fuzz_tiled, NOT_IN_PIECES},
    {"config", fuzz_config, NOT_IN_PIECES},
    {"patterns", fuzz_patterns, NOT_IN_PIECES},
    {"bytecode", fuzz_bytecode, NOT_IN_PIECES},
    {0},
};

void check_refusal(const orr_error *error) {
    size_t size = strlen(error->message);
    ORR_ASSERT(error->code != ORR_OK && size > 0 && !strpbrk(error->message, "\r\n"));
    ORR_ASSERT(orr_utf8_prefix(error->message, size) == size);
}

void enter_scratch_folder(void) {
    char path[] = SCRATCH "XXXXXX";
    ORR_ASSERT(mkdtemp(path) && chdir(path) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void leave_scratch_folder(void) {
    char path[PATH_MAX];
    ORR_ASSERT(getcwd(path, sizeof path) && strncmp(path, SCRATCH, strlen(SCRATCH)) == 0);
    ORR_ASSERT(nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS) == 0);
}

void write_file(const char *path, orr_bytes contents) {
    FILE *file = fopen(path, "wb");
    ORR_ASSERT(file && (contents.size == 0 || fwrite(contents.data, contents.size, 1, file) == 1));
    ORR_ASSERT(fclose(file) == 0);
}

orr_buffer read_file(const char *path) {
    orr_file_bytes file;
    orr_error error;
    MUST(orr_map_file(path, &file, &error), &error);
    orr_buffer contents = {0};
    orr_buffer_append(&contents, file.data, file.size);
    orr_unmap_file(file);
    return contents;
}

int run_orrery(const char **arguments) {
    int count = 0;
    while (arguments[count]) {
        count++;
    }
    return orr_main(&bazaar, count, (char **)arguments);
}

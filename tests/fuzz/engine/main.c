// libFuzzer's entry points. It leaves alone a flag with two dashes, so `--NAME` chooses the target.
#include "mutate.h"
#include "targets.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerInitialize(const int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

static const fuzz_target *chosen;

int LLVMFuzzerInitialize(const int *count, char ***arguments) {
    const char *flag = *count > 1 ? (*arguments)[1] : "";
    for (chosen = fuzz_targets; chosen->name; chosen++) {
        if (strncmp(flag, "--", 2) == 0 && strcmp(flag + 2, chosen->name) == 0) {
            return 0;
        }
    }
    for (const fuzz_target *target = fuzz_targets; target->name; target++) {
        puts(target->name);
    }
    exit(*count > 1 ? 2 : 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    chosen->run((orr_bytes){data, (uint32_t)size});
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    orr_buffer changed = {0};
    bool by_value =
        chosen->head_size != NOT_IN_PIECES && seed % 4 != 0 &&
        mutate_pieces((orr_bytes){data, (uint32_t)size}, chosen->head_size, seed, &changed) &&
        changed.size <= max_size;
    if (by_value) {
        memcpy(data, changed.data, changed.size);
    }
    size = by_value ? changed.size : LLVMFuzzerMutate(data, size, max_size);
    orr_buffer_free(&changed);
    return size;
}

// A dump or a scene. What is imported must make a snapshot that can be read.
#include "targets.h"

void fuzz_import(orr_bytes input) {
    write_file("input.json", input);
    if (ORRERY("import", "input.json", "--save", "imported.orr") == 0) {
        ORR_ASSERT(ORRERY("dump", "imported.orr") == 0);
    }
}

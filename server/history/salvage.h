// What the ways of salvaging share.
#pragma once

#include <history/salvage.h>
#include <support/errors.h>

ORR_PRINTF(2, 3) void history__tell(const orr_salvage_desc *desc, const char *format, ...);

// Or a snapshot file, which is a recording with no ticks.
bool history__salvage_recording(orr_file_bytes file, bool recording, const orr_salvage_desc *desc,
                                orr_salvaged *salvaged, orr_error *error);

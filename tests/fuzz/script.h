// A script for the stage, as a person writes it: on each line a head, and then JSON or nothing.
#pragma once

#include <protocol/buffer.h>

// The caller frees the pieces.
orr_buffer read_script(const char *path);

// A world's allocator, unless it is given one: libc's, except that a large block gets huge pages
// where the system has them. A random access to a large table then seldom misses the TLB, and fresh
// memory costs one fault in 2 MiB.
#pragma once

#include <orrery/allocator.h>

orr_allocator orr__default_allocator(void);

// Telling which requests were running when game code crashed.
#pragma once

#include <orrery/threads.h>

// orr_threads_executor, with helpers whose crash is blamed as that of their world's own thread.
orr_executor orr_blaming_executor(orr_threads *threads);

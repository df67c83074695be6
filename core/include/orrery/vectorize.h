// Put ORR_VECTORIZED before a function with a hot loop: it is then compiled twice, and its AVX2
// form is chosen at start-up where the processor has it. Both give the same results.
#pragma once

// The sanitizers' runtimes are not ready when the choice is made.
#if defined(__x86_64__) && defined(__gnu_linux__) && !defined(__clang__) &&                        \
    !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
#define ORR_VECTORIZED __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define ORR_VECTORIZED
#endif

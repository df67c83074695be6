orrery_room(translate orrery::paths)
target_compile_options(orrery_translate PRIVATE -fopenmp-simd
                       $<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>) # not every loop can be vectorized

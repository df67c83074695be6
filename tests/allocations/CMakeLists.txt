orrery_test(. fuzz_targets)
foreach(call malloc calloc realloc aligned_alloc strdup strndup
        msgpack_unpack msgpack_zone_new msgpack_zone_malloc_expand)
    target_link_options(test_allocations PRIVATE LINKER:--wrap=${call})
endforeach()

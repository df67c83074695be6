orrery_test(. orrery::lua orrery::threads)
target_sources(test_translate PRIVATE ../support/any_bytecode.c)
target_compile_definitions(test_translate PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")

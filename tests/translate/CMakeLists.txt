orrery_test(. orrery::lua orrery::threads)
target_compile_definitions(test_translate PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")

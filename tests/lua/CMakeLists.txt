orrery_test(. orrery::lua)
target_compile_definitions(test_lua PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")

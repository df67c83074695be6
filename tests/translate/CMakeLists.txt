orrery_test(. orrery::lua)
target_compile_definitions(test_translate PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")

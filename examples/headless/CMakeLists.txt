add_executable(wildfire wildfire.c)
orrery_compile(wildfire)
target_link_libraries(wildfire PRIVATE orrery::core)

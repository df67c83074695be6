set(ORRERY_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python with pytest, msgpack and websockets")

# One test a file, so that ctest runs them side by side. To run some by hand:
#   ORRERY_PROGRAMS=build/test/bin /usr/bin/python3 -m pytest tests/e2e -k resum
file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file ${files})
    string(REGEX REPLACE ".*/test_(.*)\\.py" "e2e/\\1" name ${file})
    add_test(NAME ${name} COMMAND ${ORRERY_PYTHON} -m pytest ${file})
    set_tests_properties(${name} PROPERTIES TIMEOUT ${hang_seconds}
                         ENVIRONMENT ORRERY_PROGRAMS=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endforeach()

# One test a file. To run one by hand, after `./dev test` has made what it needs:
#   node tests/web/inspector.test.js
if(NOT (ORRERY_WEB AND ORRERY_NPM AND ORRERY_NODE))
    message(NOTICE "Leaving out the tests of the JavaScript client and the pages")
    return()
endif()

add_test(NAME web/package-build COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/prepare)
set_tests_properties(web/package-build PROPERTIES TIMEOUT ${hang_seconds} FIXTURES_SETUP node_modules)

file(GLOB files CONFIGURE_DEPENDS *.test.js)
foreach(file ${files})
    string(REGEX REPLACE ".*/(.*)\\.test\\.js" "web/\\1" name ${file})
    add_test(NAME ${name} COMMAND ${ORRERY_NODE} ${file})
    set_tests_properties(${name} PROPERTIES TIMEOUT ${hang_seconds} FIXTURES_REQUIRED node_modules
                         ENVIRONMENT ORRERY_PROGRAMS=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endforeach()

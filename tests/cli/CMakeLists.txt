jfrc_add_suite(cli_rendering test_rendering.c)
target_link_libraries(test_cli_rendering PRIVATE jfrc_rendering)

find_package(Python3 3.11 REQUIRED)
set(suites diff inputs manners old_format print profiles questions selection)
if(NOT JFRC_SANITIZE)
    list(APPEND suites flame_page jdk selection_jdk)
endif()
foreach(suite ${suites})
    add_test(NAME cli_${suite} COMMAND Python3::Interpreter -B -m unittest test_${suite}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(cli_${suite} PROPERTIES TIMEOUT ${test_timeout} ENVIRONMENT JFRC=$<TARGET_FILE:jfrc>)
endforeach()

pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)

# jfrc_add_suite(NAME SOURCE...): a Criterion program that sees the library's private functions.
function(jfrc_add_suite name)
    add_executable(test_${name} ${ARGN})
    target_link_libraries(test_${name} PRIVATE jfrc_objects PkgConfig::CRITERION)
    set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    add_test(NAME ${name} COMMAND test_${name} --jobs=1)
    set_tests_properties(${name} PROPERTIES TIMEOUT 300)
endfunction()

add_subdirectory(format)
add_subdirectory(reader)
add_subdirectory(cli)
add_subdirectory(fuzz)

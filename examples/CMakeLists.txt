# Built with the tests, which run them. Each file also builds alone against an installed jfrcore.
add_executable(example_native native.c)
target_link_libraries(example_native PRIVATE jfrcore::jfrcore jfrc_warnings)

add_library(checksums MODULE mixed/checksums.c)
target_include_directories(checksums SYSTEM PRIVATE ${JFRC_JDK}/include ${JFRC_JDK}/include/linux)
target_link_libraries(checksums PRIVATE jfrcore::jfrcore)
set_target_properties(example_native checksums PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

pkg_check_modules(LUA REQUIRED IMPORTED_TARGET lua5.4)
add_executable(example_lua lua/host.c)
target_link_libraries(example_lua PRIVATE jfrcore::jfrcore PkgConfig::LUA jfrc_warnings)
set_target_properties(example_lua PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_library(reader_fuzz_target OBJECT reader_target.c)
target_link_libraries(reader_fuzz_target PRIVATE jfrc_rendering)

# Any compiler can run the target on seeded mutations. The same program writes the fuzzer's first input.
add_executable(reader_mutations mutations.c ../reader/builder.c)
target_include_directories(reader_mutations PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(reader_mutations PRIVATE reader_fuzz_target jfrc_rendering)
if(NOT JFRC_SANITIZE MATCHES thread) # it has one thread
    add_test(NAME reader_mutations COMMAND reader_mutations)
endif()

add_library(selection_fuzz_target OBJECT selection_target.c ../reader/builder.c)
target_include_directories(selection_fuzz_target PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(selection_fuzz_target PRIVATE jfrc_rendering)
add_executable(selection_mutations selection_mutations.c)
target_link_libraries(selection_mutations PRIVATE selection_fuzz_target jfrc_rendering)
if(NOT JFRC_SANITIZE MATCHES thread)
    add_test(NAME selection_mutations COMMAND selection_mutations)
endif()

# Recovery takes a black box or a recording. The stored box and its chunks are the first inputs.
file(ARCHIVE_EXTRACT INPUT ${CMAKE_CURRENT_SOURCE_DIR}/../blackbox/version-1.tar.zst
     DESTINATION ${CMAKE_CURRENT_BINARY_DIR}/stored)
add_library(recover_fuzz_target OBJECT recover_target.c)
target_link_libraries(recover_fuzz_target PRIVATE jfrcore_static)
target_include_directories(recover_fuzz_target PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(recover_fuzz_target PUBLIC STORED="${CMAKE_CURRENT_BINARY_DIR}/stored")
add_executable(recover_mutations recover_mutations.c)
target_link_libraries(recover_mutations PRIVATE recover_fuzz_target jfrcore_static)
if(NOT JFRC_SANITIZE MATCHES thread)
    add_test(NAME recover_mutations COMMAND recover_mutations)
endif()

if(JFRC_SANITIZE MATCHES fuzzer-no-link)
    add_executable(reader_fuzzer)
    target_link_libraries(reader_fuzzer PRIVATE reader_fuzz_target jfrc_rendering)
    target_link_options(reader_fuzzer PRIVATE -fsanitize=fuzzer)
    add_executable(selection_fuzzer)
    target_link_libraries(selection_fuzzer PRIVATE selection_fuzz_target jfrc_rendering)
    target_link_options(selection_fuzzer PRIVATE -fsanitize=fuzzer)
    add_executable(recover_fuzzer)
    target_link_libraries(recover_fuzzer PRIVATE recover_fuzz_target jfrcore_static)
    target_link_options(recover_fuzzer PRIVATE -fsanitize=fuzzer)
endif()

add_library(reader_fuzz_target OBJECT reader_target.c)
target_link_libraries(reader_fuzz_target PRIVATE jfrc_rendering)

# Any compiler can run the target on seeded mutations. The same program writes the fuzzer's first input.
add_executable(reader_mutations mutations.c ../reader/builder.c)
target_include_directories(reader_mutations PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(reader_mutations PRIVATE reader_fuzz_target jfrc_rendering)
if(NOT JFRC_SANITIZE MATCHES thread) # it has one thread
    add_test(NAME reader_mutations COMMAND reader_mutations)
endif()

if(JFRC_SANITIZE MATCHES fuzzer-no-link)
    add_executable(reader_fuzzer)
    target_link_libraries(reader_fuzzer PRIVATE reader_fuzz_target jfrc_rendering)
    target_link_options(reader_fuzzer PRIVATE -fsanitize=fuzzer)
endif()

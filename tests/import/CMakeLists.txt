jfrc_add_suite(import import_target.c round_trip.c test_feed.c test_importer.c test_tick_map.c ../reader/builder.c)

add_executable(import_file import_file.c round_trip.c)
target_link_libraries(import_file PRIVATE jfrc_objects)
set_target_properties(import_file PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

if(JFRC_SANITIZE MATCHES fuzzer-no-link)
    add_executable(import_fuzzer import_target.c round_trip.c)
    target_link_libraries(import_fuzzer PRIVATE jfrc_objects)
    target_link_options(import_fuzzer PRIVATE -fsanitize=fuzzer)
endif()

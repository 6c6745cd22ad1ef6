# Not under the sanitizers, which follow neither fibres nor a crashing child.
jfrc_add_suite(host test_host.c ../api/fixture.c)

add_library(host_plugin MODULE plugin.c)
set_target_properties(host_plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_dependencies(test_host host_plugin)
target_compile_definitions(test_host PRIVATE PLUGIN="$<TARGET_FILE:host_plugin>")

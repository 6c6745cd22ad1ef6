# Takes the place of Criterion's runner under ThreadSanitizer. It is always compiled, so that it is linted.
add_library(plain_runner OBJECT plain_runner.c)
target_link_libraries(plain_runner PRIVATE PkgConfig::CRITERION)
if(JFRC_SANITIZE MATCHES thread)
    set_property(TARGET PkgConfig::CRITERION APPEND PROPERTY INTERFACE_LINK_LIBRARIES $<TARGET_OBJECTS:plain_runner>)
endif()

jfrc_add_suite(format test_encodings.c test_schema.c ../reader/builder.c)

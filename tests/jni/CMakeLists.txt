set(classes ${CMAKE_CURRENT_BINARY_DIR}/classes)
add_custom_command(OUTPUT ${classes}/Natives.class DEPENDS Natives.java
    COMMAND ${JFRC_JDK}/bin/javac -g -d ${classes} ${CMAKE_CURRENT_SOURCE_DIR}/Natives.java VERBATIM)
add_custom_target(harness_classes DEPENDS ${classes}/Natives.class)

jfrc_add_suite(jni test_arm_code.c test_classfile.c test_options.c test_values.c test_x86_code.c)

# A program that starts a JVM and calls the shared library's exports, with no agent.
add_executable(test_harness harness.c)
target_include_directories(test_harness SYSTEM PRIVATE ${JFRC_JDK}/include ${JFRC_JDK}/include/linux)
target_link_libraries(test_harness PRIVATE jfrcore ${runner} PkgConfig::CRITERION ${JFRC_TARGET_JDK}/lib/server/libjvm.so)
add_test(NAME harness COMMAND test_harness --jobs=1)
set_tests_properties(harness PROPERTIES TIMEOUT ${test_timeout} FAIL_REGULAR_EXPRESSION "WARNING")

foreach(target test_jni test_harness)
    add_dependencies(${target} harness_classes)
    target_compile_definitions(${target} PRIVATE CLASSES="${classes}")
    set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endforeach()

add_test(NAME exports COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-exports $<TARGET_FILE:jfrcore> ${PROJECT_SOURCE_DIR}/include)

jfrc_add_suite(trace test_specification.c test_text.c)

include(../java/FindJdks.cmake)

add_library(traced_agent MODULE agent.c)
target_include_directories(traced_agent SYSTEM PRIVATE ${JFRC_JDK}/include ${JFRC_JDK}/include/linux)
set_target_properties(traced_agent PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

set(classes ${CMAKE_CURRENT_BINARY_DIR}/classes)
set(support ${PROJECT_BINARY_DIR}/tests/java/classes)
set(sources ${CMAKE_CURRENT_SOURCE_DIR}/TraceTest.java ${CMAKE_CURRENT_SOURCE_DIR}/Traced.java)
add_custom_command(OUTPUT ${classes}/TraceTest.class DEPENDS ${sources} java_tests
    COMMAND ${JFRC_JDK}/bin/javac --release 11 -g -nowarn -d ${classes} -cp ${support} ${sources} VERBATIM)
add_custom_target(trace_tests ALL DEPENDS ${classes}/TraceTest.class)
add_dependencies(trace_tests traced_agent jfrcore)

# The tests of tests/java report a VM that is missing.
function(add_trace_test vm java)
    add_test(NAME ${vm}.TraceTest COMMAND ${PROJECT_SOURCE_DIR}/tests/java/run ${java}/bin/java
             -XX:TieredStopAtLevel=1 -Dtest.vm=${vm} -Dtest.library=$<TARGET_LINKER_FILE:jfrcore>
             -Dtest.agent=$<TARGET_FILE:traced_agent> -cp ${classes}:${support} Check TraceTest ${ARGN})
    set_tests_properties(${vm}.TraceTest PROPERTIES TIMEOUT ${test_timeout} LABELS ${vm})
endfunction()

# What does not depend on the VM runs on the newest only.
set(on_every_vm testNativeAgent testDebugger testJavaAgent)
foreach(label 11 17 21)
    if(jdk_${label})
        add_trace_test(jdk${label} ${jdk_${label}} ${on_every_vm})
    endif()
endforeach()
if(jdk_25)
    add_trace_test(jdk25 ${jdk_25})
endif()
if(EXISTS "${jdk_17}/lib/zero/libjvm.so")
    add_trace_test(zero ${jdk_17} ${on_every_vm})
endif()
if(jdk_8 AND JFRC_FULL_MATRIX)
    set(classes ${classes_8})
    add_trace_test(jdk8 ${jdk_8} ${on_every_vm})
endif()

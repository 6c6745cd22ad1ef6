include(../java/FindJdks.cmake)
find_package(Python3 3.11 REQUIRED)

set(classes ${CMAKE_CURRENT_BINARY_DIR}/classes)
add_custom_command(OUTPUT ${classes}/Workload.class DEPENDS Workload.java
    COMMAND ${JFRC_JDK}/bin/javac --release 11 -g -d ${classes} ${CMAKE_CURRENT_SOURCE_DIR}/Workload.java VERBATIM)
add_custom_target(attach_classes ALL DEPENDS ${classes}/Workload.class)

add_library(attach_swap MODULE swap.c)
target_link_libraries(attach_swap PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(attach_swap PROPERTIES C_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# add_attach_test(VM JAVA SUITE CLASS): JAVA is a command line.
function(add_attach_test vm java suite class)
    set(name ${vm}.attach.${class})
    if(JFRC_SANITIZE)
        set(java "${PROJECT_SOURCE_DIR}/tests/java/preload $<TARGET_FILE:jfrcore> ${java}")
    endif()
    add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest -v test_${suite}.${class}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES TIMEOUT ${test_timeout} LABELS ${vm} SKIP_REGULAR_EXPRESSION "OK \\(skipped="
        ENVIRONMENT "JFRC=$<TARGET_FILE:jfrc>;LIBRARY=$<TARGET_FILE:jfrcore>;CLASSES=${classes};JAVA=${java};JFR=${JFRC_JDK}/bin/jfr")
endfunction()

function(add_attach_tests vm java)
    add_attach_test(${vm} "${java}" recordings Commands)
    if(NOT vm STREQUAL jdk11.0.1) # which differs from 11 only in its front end
        add_attach_test(${vm} "${java}" probes Counts)
    endif()
endfunction()

foreach(label ${jdk_labels})
    if(jdk_${label})
        add_attach_tests(jdk${label} ${jdk_${label}}/bin/java)
    endif()
endforeach()
if(EXISTS "${jdk_17}/lib/zero/libjvm.so")
    add_attach_tests(zero "${jdk_17}/bin/java -zero")
endif()

if(jdk_11) # whose -Xcheck:jni is the strictest
    add_attach_test(jdk11 ${jdk_11}/bin/java probes Everywhere)
endif()
if(CMAKE_CROSSCOMPILING) # which has no other JDK
    add_attach_test(jdk17 ${jdk_17}/bin/java probes Everywhere)
endif()
if(jdk_17 AND NOT JFRC_SANITIZE) # these load the library into programs without ASan
    add_attach_test(jdk17 ${jdk_17}/bin/java refusals Refusals)
    add_attach_test(jdk17 ${jdk_17}/bin/java refusals Boundaries)
    add_attach_test(jdk17 ${jdk_17}/bin/java links Links)
    set_property(TEST jdk17.attach.Links APPEND PROPERTY ENVIRONMENT SWAP=$<TARGET_FILE:attach_swap>)
endif()
if(jdk_17)
    add_attach_test(jdk17 ${jdk_17}/bin/java probes Clients)
endif()
if(jdk_21)
    add_attach_test(jdk21 ${jdk_21}/bin/java recordings HotSpotInCharge)
    add_attach_test(jdk21 ${jdk_21}/bin/java probes Examples)
    add_attach_test(jdk21 ${jdk_21}/bin/java probes Everywhere)
endif()
if(jdk_8 AND JFRC_FULL_MATRIX)
    set(classes ${classes_8})
    add_attach_tests(jdk8 ${jdk_8}/bin/java)
endif()

include(../java/FindJdks.cmake)

set(support ${CMAKE_CURRENT_BINARY_DIR}/../java/classes)
set(classes ${CMAKE_CURRENT_BINARY_DIR}/classes)
add_custom_command(OUTPUT ${classes}/PeriodicTest.class DEPENDS PeriodicTest.java
    COMMAND ${JFRC_JDK}/bin/javac --release 11 -g -nowarn -cp ${support} -d ${classes}
            ${CMAKE_CURRENT_SOURCE_DIR}/PeriodicTest.java VERBATIM)
add_custom_target(periodic_tests ALL DEPENDS ${classes}/PeriodicTest.class)
add_dependencies(periodic_tests java_tests)

if(CMAKE_CROSSCOMPILING) # as in scripts/with-arm64
    set(emulator QEMU_LD_PREFIX=${CMAKE_SYSROOT} QEMU_CPU=neoverse-n1)
endif()

# The environment is made up, so that a failure prints nothing of the machine's. Secrets contain "hush".
function(add_periodic_test vm source java)
    if(NOT vm STREQUAL jdk8) # where it warns of the launcher
        list(APPEND ARGN -Xcheck:jni)
    endif()
    add_test(NAME ${vm}.PeriodicTest.${source} COMMAND
        env -i ${emulator} PATH=/usr/bin:/bin "COLOUR=dark blue" API_TOKEN=hush1 "JAVA_TOOL_OPTIONS=-Dtool.secret=hush2 -XX:MaxJavaStackTraceDepth=777"
        ${PROJECT_SOURCE_DIR}/tests/java/run ${java} ${ARGN} -XX:+UseSerialGC -Xmx128m -XX:MaxGCPauseMillis=123
        "-XX:OnError=true --token hush3" "-Ddb.password=hush4 -hush5" -Ddb.user=scott -agentpath:$<TARGET_FILE:jfrcore>=vmevents=${source}
        -Dtest.vmevents=${source} -Dtest.library=$<TARGET_LINKER_FILE:jfrcore> -cp ${classes}:${support} PeriodicTest --api-key "hush6 -hush7" input.txt)
    set_tests_properties(${vm}.PeriodicTest.${source} PROPERTIES TIMEOUT ${test_timeout} LABELS ${vm}
                         FAIL_REGULAR_EXPRESSION "WARNING|Warning|\\[(warning|error) *\\]")
endfunction()

# tests/java reports the VMs that are missing.
foreach(label ${jdk_labels})
    if(jdk_${label})
        add_periodic_test(jdk${label} own ${jdk_${label}}/bin/java)
        add_periodic_test(jdk${label} hotspot ${jdk_${label}}/bin/java)
    endif()
endforeach()
if(EXISTS "${jdk_17}/lib/zero/libjvm.so")
    add_periodic_test(zero own ${jdk_17}/bin/java -zero)
endif()
if(jdk_8 AND JFRC_FULL_MATRIX)
    set(classes ${classes_8})
    add_periodic_test(jdk8 own ${jdk_8}/bin/java)
    add_periodic_test(jdk8 hotspot ${jdk_8}/bin/java)
endif()

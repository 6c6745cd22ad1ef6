include(FindJdks.cmake)

set(classes ${CMAKE_CURRENT_BINARY_DIR}/classes)
file(GLOB sources_11 CONFIGURE_DEPENDS support/*.java programs/*.java any/*.java vm/*.java
     ${PROJECT_SOURCE_DIR}/examples/mixed/*.java)
file(GLOB sources_17 CONFIGURE_DEPENDS since17/*.java)
add_custom_command(OUTPUT ${classes}/Check.class DEPENDS ${sources_11} ${sources_17}
    COMMAND ${JFRC_JDK}/bin/javac --release 11 -g -nowarn -d ${classes} ${sources_11}
    COMMAND ${JFRC_JDK}/bin/javac --release 17 -g -nowarn -d ${classes} -cp ${classes} ${sources_17} VERBATIM)
add_custom_target(java_tests ALL DEPENDS ${classes}/Check.class)

add_library(attachers MODULE programs/attachers.c)
add_library(mixed MODULE programs/mixed.c)
target_link_libraries(mixed PRIVATE jfrcore::jfrcore)
target_compile_options(mixed PRIVATE -fno-optimize-sibling-calls) # the test names its frames
add_executable(launcher programs/launcher.c)
target_link_libraries(launcher PRIVATE jfrcore::static ${JFRC_TARGET_JDK}/lib/server/libjvm.so)
target_link_options(launcher PRIVATE LINKER:--undefined=Agent_OnLoad_jfrcore -rdynamic)
if(CMAKE_CROSSCOMPILING) # CMake would leave out the sysroot, and the JVM would not find its own files
    target_link_options(launcher PRIVATE LINKER:-rpath,${JFRC_TARGET_JDK}/lib/server)
endif()
foreach(target attachers mixed launcher)
    target_include_directories(${target} SYSTEM PRIVATE ${JFRC_JDK}/include ${JFRC_JDK}/include/linux)
    set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests
                          LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endforeach()

# add_java_test(CLASS [AS NAME] [COLD] [OWN] [AGENT OPTIONS] [FLAGS FLAG...] [SPARED VM...]): for the VM in `vm`, `java`
# and `vm_flags`. A spared VM is like its neighbour in what the test is about, and runs it only in the full matrix.
# COLD leaves out C2, here and in children, where the test is not about what compiled code does.
# OWN takes the VM's events from JVMTI, and not from HotSpot's recorder.
function(add_java_test class)
    cmake_parse_arguments(PARSE_ARGV 1 test "COLD;OWN" "AS;AGENT" "FLAGS;SPARED")
    if(NOT class MATCHES "^(Encoding|Fields|Stacks)Test$" OR test_AS)
        list(APPEND test_SPARED jdk8)
    endif()
    if(vm IN_LIST test_SPARED AND NOT JFRC_FULL_MATRIX)
        return()
    endif()
    if(vm STREQUAL jdk8)
        list(FILTER test_FLAGS EXCLUDE REGEX "^--add-|^-Xcheck:jni") # which warns of its own launcher
        set(classes ${classes_8})
    endif()
    if(test_COLD)
        list(APPEND test_FLAGS -XX:TieredStopAtLevel=1 -Dtest.cold=true)
    endif()
    if(test_OWN)
        string(JOIN "," test_AGENT vmevents=own ${test_AGENT})
        list(APPEND test_FLAGS -Dtest.vmevents=own)
        list(APPEND test_AS own)
    endif()
    string(JOIN "." name ${vm} ${class} ${test_AS})
    add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${java} ${vm_flags} ${test_FLAGS}
             -agentpath:$<TARGET_FILE:jfrcore>=${test_AGENT} -Dtest.library=$<TARGET_LINKER_FILE:jfrcore>
             -Dtest.source=${PROJECT_SOURCE_DIR} -cp ${classes} Check ${class})
    # -Xcheck:jni and jfrcore only print their complaints.
    set_tests_properties(${name} PROPERTIES TIMEOUT ${test_timeout} LABELS ${vm}
                         FAIL_REGULAR_EXPRESSION "WARNING|Warning|\\[(warning|error) *\\]")
endfunction()

# The other tests have the default collector.
set(collector_jdk8 G1)
set(collector_jdk11.0.1 Serial)
set(collector_jdk11 Parallel)
set(collector_jdk17 Z)
set(collector_jdk21 Serial)
set(collector_jdk25 Z)
# Those whose pauses are compared with the VM's log.
set(logged_collectors_jdk8 Parallel)
set(logged_collectors_jdk11.0.1 G1)
set(logged_collectors_jdk11 G1,Parallel)
set(logged_collectors_jdk17 G1,Shenandoah)
set(logged_collectors_jdk21 G1,Shenandoah)
set(logged_collectors_jdk25 G1,Serial)
if(JFRC_SANITIZE MATCHES address) # whose shadow memory lies where ZGC wants its heap
    set(collector_jdk17 G1)
    set(collector_jdk25 G1)
endif()

function(add_java_tests vm feature java vm_flags)
    if(feature GREATER_EQUAL 25)
        list(APPEND vm_flags --enable-native-access=ALL-UNNAMED)
    endif()
    add_java_test(MixedTest FLAGS -Xcheck:jni SPARED jdk11.0.1 jdk21)
    add_java_test(FieldsTest FLAGS -Xcheck:jni)
    add_java_test(EncodingTest AGENT memorysize=64m SPARED jdk11 zero
                  FLAGS -Xbatch -XX:+UnlockDiagnosticVMOptions -XX:+BytecodeVerificationLocal)
    add_java_test(SettingsTest FLAGS -Xcheck:jni)
    add_java_test(RotationTest FLAGS -Xcheck:jni SPARED jdk11 jdk17 jdk25)
    add_java_test(StringPoolTest FLAGS -Xcheck:jni SPARED jdk11 jdk21 zero)
    add_java_test(MemoryTest AGENT memorysize=256k FLAGS -Xcheck:jni SPARED jdk11 jdk21 zero)
    add_java_test(StacksTest AGENT stacks=verify FLAGS -Xcheck:jni -Xbatch)
    set(allocation +AllocationTest)
    if(vm STREQUAL jdk8) # whose JVMTI has no allocation sampler
        set(allocation "")
    endif()
    add_java_test(ThreadsTest${allocation}+CollectionsTest COLD OWN FLAGS -Xcheck:jni -Xmx256m
                  SPARED jdk11.0.1 zero)
    add_java_test(SamplesTest OWN SPARED jdk11.0.1)
    add_java_test(LoadingTest COLD SPARED jdk11.0.1 jdk21)
    add_java_test(OptionsTest COLD SPARED jdk21)
    add_java_test(OperationTest COLD SPARED jdk11.0.1 jdk21)
    if(feature GREATER_EQUAL 11 AND NOT JFRC_SANITIZE)
        add_java_test(BackgroundTest COLD SPARED jdk11.0.1 zero)
    endif()
    if(NOT vm STREQUAL zero)
        add_java_test(StacksTest AS jvmti COLD AGENT stacks=jvmti FLAGS -Dtest.walker=jvmti
                      SPARED jdk11.0.1 jdk11 jdk21)
        add_java_test(StacksTest AS c2 AGENT stacks=verify FLAGS -XX:-TieredCompilation -Xbatch SPARED jdk11.0.1)
        add_java_test(RotationTest AS c2 FLAGS -XX:-TieredCompilation SPARED jdk11.0.1 jdk21)
        if(NOT JFRC_SANITIZE)
            add_java_test(JarTest COLD SPARED jdk11.0.1 jdk11 jdk21 jdk25)
        endif()
        add_java_test(ClockTest SPARED jdk11.0.1 jdk11 jdk21)
        add_java_test(RealProgramsTest SPARED jdk11.0.1 jdk17 jdk21)
        set(collector -Xmx256m -XX:+UnlockExperimentalVMOptions -XX:+Use${collector_${vm}}GC)
        add_java_test(CollectionsTest+ChurnTest OWN FLAGS ${collector} SPARED jdk11.0.1 jdk21)
        if(feature GREATER_EQUAL 21 AND TEST ${vm}.CollectionsTest+ChurnTest.own)
            # Any complaint but "virtual threads and their carriers are not sampled".
            set_tests_properties(${vm}.CollectionsTest+ChurnTest.own PROPERTIES FAIL_REGULAR_EXPRESSION
                                 "WARNING|Warning|\\[error *\\]|\\[warning *\\]([^ ]| [^v])")
        elseif(vm STREQUAL jdk8 AND TEST ${vm}.CollectionsTest+ChurnTest.own)
            # Any complaint but "jdk.ObjectAllocationSample is not recorded".
            set_tests_properties(${vm}.CollectionsTest+ChurnTest.own PROPERTIES FAIL_REGULAR_EXPRESSION
                                 "WARNING|Warning|\\[error *\\]|\\[warning *\\]([^ ]| [^j]| jdk\\.[^O])")
        endif()
        add_java_test(ChurnTest FLAGS ${collector} SPARED jdk11.0.1 jdk17)
        add_java_test(MergeTest COLD FLAGS -Xcheck:jni --add-exports=jdk.jfr/jdk.jfr.internal=ALL-UNNAMED
                      SPARED jdk11.0.1 jdk21)
        add_java_test(DiagnosesTest COLD FLAGS -Xmx256m -Dtest.collectors=${logged_collectors_${vm}} SPARED jdk17)
        # Parallel may make two collections in one stop, which JVMTI shows as one pause.
        string(REPLACE ",Parallel" "" collectors ${logged_collectors_${vm}})
        add_java_test(DiagnosesTest COLD OWN FLAGS -Xmx256m -Dtest.collectors=${collectors} SPARED jdk11.0.1 jdk17 jdk25)
    endif()
    if(feature GREATER_EQUAL 17)
        add_java_test(StreamTest COLD FLAGS -Xcheck:jni SPARED jdk21 zero)
    endif()
    if(feature GREATER_EQUAL 21)
        add_java_test(VirtualThreadsTest AGENT stacks=verify
                      FLAGS -Xcheck:jni --add-exports=jdk.jfr/jdk.jfr.internal=ALL-UNNAMED)
    endif()
    if(CMAKE_CROSSCOMPILING)
        add_java_test(WalkTest COLD OWN AGENT stacks=verify FLAGS -Xmx128m -Xbatch -XX:+UseSerialGC -XX:CompileCommand=quiet
                      -XX:CompileCommand=compileonly,StacksTest::emit)
    endif()
    if(vm STREQUAL jdk17)
        add_java_test(CheckTest COLD)
        add_java_test(StaticLinkTest)
        if(jdk_24)
            add_java_test(UnknownJdkTest COLD FLAGS -Dtest.unknown=${jdk_24})
        elseif(NOT JFRC_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
            add_missing_vm(jdk24)
        endif()
    endif()
    if(vm STREQUAL jdk17 AND NOT JFRC_SANITIZE) # ASan keeps freed memory
        # HotSpot 17's recorder grows with each thread that starts, which would hide a leak of ours.
        add_java_test(FootprintTest OWN AGENT memorysize=2m FLAGS -Xms64m -Xmx64m -XX:+AlwaysPreTouch)
    endif()
endfunction()

function(add_missing_vm vm)
    add_test(NAME ${vm} COMMAND ${CMAKE_COMMAND} -E echo "not installed")
    if(JFRC_REQUIRE_ALL_VMS)
        set_tests_properties(${vm} PROPERTIES WILL_FAIL ON)
    else()
        set_tests_properties(${vm} PROPERTIES SKIP_REGULAR_EXPRESSION "not installed")
    endif()
endfunction()

option(JFRC_REQUIRE_ALL_VMS "Fail, and do not skip, where a supported JDK is missing" OFF)
foreach(label ${jdk_labels})
    string(REGEX MATCH "^[0-9]+" feature ${label})
    if(jdk_${label})
        add_java_tests(jdk${label} ${feature} ${jdk_${label}}/bin/java "")
    else()
        add_missing_vm(jdk${label})
    endif()
endforeach()
if(jdk_8)
    add_java_tests(jdk8 8 ${jdk_8}/bin/java "")
    # At the end of main, the launcher attaches a thread, and on a full heap HotSpot may sample each of its objects.
    add_test(NAME jdk8.attaches_after_a_poll COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${jdk_8}/bin/java -Xmx64m -XX:+UseParallelGC
             -agentpath:$<TARGET_FILE:jfrcore>=start -cp ${classes_8} Brim)
    set_tests_properties(jdk8.attaches_after_a_poll PROPERTIES TIMEOUT ${test_timeout} LABELS jdk8)
elseif(NOT JFRC_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
    add_missing_vm(jdk8)
endif()
if(jdk_11.0.1)
    # Without allocation buffers, HotSpot samples each object of an attaching thread.
    add_test(NAME jdk11.0.1.attaches_during_rotations
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${jdk_11.0.1}/bin/java -XX:-UseTLAB
                     -agentpath:$<TARGET_FILE:jfrcore>=start -cp ${classes} Attachers $<TARGET_FILE:attachers> 50)
    set_tests_properties(jdk11.0.1.attaches_during_rotations PROPERTIES TIMEOUT ${test_timeout} LABELS jdk11.0.1)
endif()
if(jdk_21 AND NOT CMAKE_CROSSCOMPILING)
    set(flags_debugger -agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0)
    foreach(company sampler debugger)
        add_test(NAME jdk21.attaches_beside_the_${company}
                 COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${jdk_21}/bin/java ${flags_${company}}
                         -agentpath:$<TARGET_FILE:jfrcore>=start,vmevents=own
                         -cp ${classes} Attachers $<TARGET_FILE:attachers> 8)
        set_tests_properties(jdk21.attaches_beside_the_${company} PROPERTIES TIMEOUT ${test_timeout} LABELS jdk21
                             ENVIRONMENT MALLOC_PERTURB_=165)
    endforeach()
endif()
if(EXISTS "${jdk_17}/lib/zero/libjvm.so")
    add_java_tests(zero 17 ${jdk_17}/bin/java -zero)
elseif(17 IN_LIST jdk_labels AND NOT CMAKE_CROSSCOMPILING)
    add_missing_vm(zero)
endif()

jfrc_add_suite(blackbox fixture.c test_box.c test_lives.c test_repair.c ../api/fixture.c ../reader/builder.c)

# The rest kill and crash processes, which the sanitizers do not follow.
if(JFRC_SANITIZE)
    return()
endif()

add_executable(victim victim.c)
target_link_libraries(victim PRIVATE jfrc_objects)
target_compile_options(victim PRIVATE -fno-optimize-sibling-calls) # the tests name its frames
set_target_properties(victim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_executable(embedder embedder.c)
target_include_directories(embedder SYSTEM PRIVATE ${JFRC_JDK}/include ${JFRC_JDK}/include/linux)
target_link_libraries(embedder PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(embedder PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

jfrc_add_suite(blackbox_deaths fixture.c test_deaths.c ../api/fixture.c)
target_compile_definitions(test_blackbox_deaths PRIVATE VICTIM="$<TARGET_FILE:victim>")
add_dependencies(test_blackbox_deaths victim)

find_package(Python3 3.11 REQUIRED)
add_test(NAME blackbox_command COMMAND Python3::Interpreter -B -m unittest test_command
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(blackbox_command PROPERTIES TIMEOUT ${test_timeout}
                     ENVIRONMENT "JFRC=$<TARGET_FILE:jfrc>;PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli")

set(support ${PROJECT_BINARY_DIR}/tests/java/classes)
set(classes ${CMAKE_CURRENT_BINARY_DIR}/classes)
file(GLOB sources CONFIGURE_DEPENDS java/*.java)
add_custom_command(OUTPUT ${classes}/Victim.class DEPENDS ${sources} java_tests VERBATIM
                   COMMAND ${JFRC_JDK}/bin/javac -g -nowarn -source 11 -target 11 -XDignore.symbol.file
                           -d ${classes} -cp ${support} ${sources})
add_custom_target(blackbox_java_tests ALL DEPENDS ${classes}/Victim.class)

# add_blackbox_test(VM HOME FLAGS METHOD...). A missing VM shows as a skip among the tests of tests/java.
function(add_blackbox_test vm home flags)
    if(home)
        add_test(NAME ${vm}.BlackBoxTest
                 COMMAND ${PROJECT_SOURCE_DIR}/tests/java/run ${home}/bin/java ${flags} -XX:TieredStopAtLevel=1
                         -Dtest.library=$<TARGET_LINKER_FILE:jfrcore> -Dtest.jfrc=$<TARGET_FILE:jfrc>
                         -Dtest.victim=$<TARGET_FILE:victim> -Dtest.embedder=$<TARGET_FILE:embedder>
                         -cp ${classes}:${support} Check BlackBoxTest ${ARGN})
        set_tests_properties(${vm}.BlackBoxTest PROPERTIES TIMEOUT ${test_timeout} LABELS ${vm})
    endif()
endfunction()

# Any method can be run on any VM. These cover the ways in which the VMs differ.
include(../java/FindJdks.cmake)
add_blackbox_test(jdk11 "${jdk_11}" "" testKillOnDisk testHotSpotsRepository testTheAbortHook)
add_blackbox_test(jdk17 "${jdk_17}" "" testKillOfC testKillOnDisk testKillInMemory testCrashInNativeCode
                  testFaults testExit)
add_blackbox_test(jdk21 "${jdk_21}" "" testCrashOnOutOfMemory testAbort testHalt testDeletedRepository
                  testEachAbortThatIsSurvivedGetsADump testASmallSignalStackIsNotOverrun
                  testAnAbortThatIsRaisedAgainIsACrash testExitWaitsForAnAbort testAnAbortInSigsuspendKills)
add_blackbox_test(jdk25 "${jdk_25}" "" testKillInMemory testCrashWithoutCore testHotSpotsRepository
                  testTheAbortHook)

add_executable(service service.c)
target_link_libraries(service PRIVATE jfrcore)
set_target_properties(service PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
set(environment JFRC=$<TARGET_FILE:jfrc> LIBRARY=$<TARGET_FILE:jfrcore> SERVICE=$<TARGET_FILE:service>
    CLASSES=${classes} JDKS=${JFRC_JDK}:${jdk_11}:${jdk_25} PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli)
foreach(suite folder triggers)
    add_test(NAME blackbox_${suite} COMMAND Python3::Interpreter -B -m unittest test_${suite}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(blackbox_${suite} PROPERTIES TIMEOUT 600 ENVIRONMENT "${environment}")
endforeach()
if(jdk_8 AND JFRC_FULL_MATRIX)
    set(classes ${classes_8})
    add_blackbox_test(jdk8 ${jdk_8} "" testKillOnDisk testKillInMemory testCrashInNativeCode testHalt testExit)
endif()

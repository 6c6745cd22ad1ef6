# What programs do to the library: docs/daemons.md. Not under the sanitizers, which do not follow forks.
foreach(plugin first other static)
    add_library(hosts_${plugin} MODULE plugin.c)
    target_compile_definitions(hosts_${plugin} PRIVATE FUNCTION=${plugin}_function)
    target_compile_options(hosts_${plugin} PRIVATE -fno-optimize-sibling-calls)
    target_link_options(hosts_${plugin} PRIVATE LINKER:--build-id=none) # so that only the file tells them apart
    set_target_properties(hosts_${plugin} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
target_link_libraries(hosts_first PRIVATE jfrcore::jfrcore)
target_link_libraries(hosts_other PRIVATE jfrcore::jfrcore)
target_link_libraries(hosts_static PRIVATE jfrcore::static)
target_link_options(hosts_static PRIVATE LINKER:--exclude-libs,ALL)
set(plugins FIRST_PLUGIN="$<TARGET_FILE:hosts_first>" SECOND_PLUGIN="$<TARGET_FILE:hosts_other>")

add_executable(rough_host rough_host.c rough_judge.c)
target_include_directories(rough_host PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(rough_host PRIVATE ${plugins})
target_link_libraries(rough_host PRIVATE jfrcore::jfrcore Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(rough_host PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_dependencies(rough_host hosts_first hosts_other)
add_test(NAME rough_host COMMAND rough_host 15)
set_tests_properties(rough_host PROPERTIES TIMEOUT ${test_timeout})

file(GLOB suites CONFIGURE_DEPENDS test_*.c)
jfrc_add_suite(hosts fixture.c ${suites} ../api/fixture.c)
target_include_directories(test_hosts SYSTEM PRIVATE ${JFRC_JDK}/include ${JFRC_JDK}/include/linux)

add_executable(plugin_host plugins.c)
add_executable(static_plugin_host plugins.c)
target_link_libraries(plugin_host PRIVATE jfrcore::jfrcore ${CMAKE_DL_LIBS})
target_link_libraries(static_plugin_host PRIVATE jfrcore::static)
target_link_options(plugin_host PRIVATE LINKER:--no-as-needed -l:libstdc++.so.6) # which demangles
add_executable(allocator_host allocator.c)
target_link_libraries(allocator_host PRIVATE jfrcore::jfrcore Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(plugin_host static_plugin_host allocator_host PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(fixed_host forking.c)
target_compile_options(fixed_host PRIVATE -fno-pie)
target_link_options(fixed_host PRIVATE -no-pie)
add_executable(leak_checked_host forking.c)
target_link_options(leak_checked_host PRIVATE -fsanitize=leak)
foreach(host fixed_host leak_checked_host)
    target_link_libraries(${host} PRIVATE jfrcore::jfrcore)
    set_target_properties(${host} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()

add_library(hosts_early SHARED early.c)
target_compile_definitions(hosts_early PRIVATE IS_LIBRARY)
target_link_libraries(hosts_early PUBLIC jfrcore::jfrcore)
add_executable(early_host early.c)
target_link_libraries(early_host PRIVATE hosts_early)
set_target_properties(hosts_early early_host PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME hosts_early COMMAND early_host)
set_tests_properties(hosts_early PROPERTIES TIMEOUT ${test_timeout})

find_package(Python3 3.11 REQUIRED)
add_test(NAME hosts_plugins COMMAND Python3::Interpreter -B -m unittest test_plugins
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(hosts_plugins PROPERTIES TIMEOUT ${test_timeout} ENVIRONMENT
    "JFRC=$<TARGET_FILE:jfrc>;HOST=$<TARGET_FILE:plugin_host>;ALLOCATOR_HOST=$<TARGET_FILE:allocator_host>;FIXED_HOST=$<TARGET_FILE:fixed_host>;LEAK_CHECKED_HOST=$<TARGET_FILE:leak_checked_host>;STATIC_HOST=$<TARGET_FILE:static_plugin_host>;STATIC_PLUGIN=$<TARGET_FILE:hosts_static>;FIRST_PLUGIN=$<TARGET_FILE:hosts_first>;SECOND_PLUGIN=$<TARGET_FILE:hosts_other>")

foreach(library hosts_natives hosts_bare_natives)
    add_library(${library} MODULE natives.c)
    target_include_directories(${library} SYSTEM PRIVATE ${JFRC_JDK}/include ${JFRC_JDK}/include/linux)
    target_link_libraries(${library} PRIVATE jfrcore::jfrcore)
    set_target_properties(${library} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
target_compile_definitions(hosts_natives PRIVATE HAS_ON_LOAD)

include(../java/FindJdks.cmake)
set(support ${PROJECT_BINARY_DIR}/tests/java/classes)
set(classes ${CMAKE_CURRENT_BINARY_DIR}/classes)
file(GLOB sources CONFIGURE_DEPENDS java/*.java)
if(jdk_17) # later ones lack the bytecode library that ParkWrapper uses
    add_custom_command(OUTPUT ${classes}/Guest.class DEPENDS ${sources} java_tests VERBATIM
                       COMMAND ${jdk_17}/bin/javac -g -nowarn -source 11 -target 11 -d ${classes} -cp ${support}
                               --add-exports=java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED ${sources})
    add_custom_target(hosts_java_tests ALL DEPENDS ${classes}/Guest.class)

    add_test(NAME jdk17.attach.Deployed COMMAND Python3::Interpreter -B -m unittest test_deployed
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(jdk17.attach.Deployed PROPERTIES TIMEOUT ${test_timeout} LABELS jdk17 ENVIRONMENT
        "JFRC=$<TARGET_FILE:jfrc>;LIBRARY=$<TARGET_FILE:jfrcore>;CLASSES=${PROJECT_BINARY_DIR}/tests/attach/classes;JAVA=${jdk_17}/bin/java;JFR=${jdk_17}/bin/jfr;PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/attach")
endif()

# add_hosts_test(VM HOME METHOD...). A missing VM shows as a skip among the tests of tests/java.
function(add_hosts_test vm home)
    if(home AND jdk_17)
        add_test(NAME ${vm}.HostsTest
                 COMMAND ${PROJECT_SOURCE_DIR}/tests/java/run ${home}/bin/java -XX:TieredStopAtLevel=1 -Dtest.cold=true
                         -Dtest.library=$<TARGET_LINKER_FILE:jfrcore> -Dtest.natives=$<TARGET_FILE:hosts_natives>
                         -Dtest.upcall=${CMAKE_CURRENT_SOURCE_DIR}/Upcall.java
                         -Dtest.bareNatives=$<TARGET_FILE:hosts_bare_natives> -cp ${classes}:${support}
                         Check HostsTest ${ARGN})
        set_tests_properties(${vm}.HostsTest PROPERTIES TIMEOUT ${test_timeout} LABELS ${vm})
    endif()
endfunction()

add_hosts_test(jdk11 "${jdk_11}" testSettingsNoneAndHelp testARenamedThreadHasItsNewNameInTheNextChunk
               testAHaltDoesNotWaitForSuspendedThreads testDebugNonSafepointsIsNeverTurnedOff
               testAWaitForAnInitialiserIsRecorded testAStopTellsOfEventsThatASuspendedThreadKeeps
               testAHaltKeepsTheLastSamplesAndEvents testTheBoxOutlivesAKillInAShutdownHook)
add_hosts_test(jdk17 "${jdk_17}" testTextFromJniAndThreadsWithSignalsBlocked testHandlersNeverEnterTheVm
               testParksAreRecordedUnderAnotherAgentsPrefix testEventsFromCThatGoNowhereAreSpokenOf
               testALibraryWithoutOnLoadSaysThatItTakesOver testTheModuleIsLoadedIfNobodyRequiresIt
               testParksAreRecordedAgainAfterAnotherAgentsBinding testAHaltKeepsTheLastSamplesAndEvents
               testAHaltTellsOfEventsThatASuspendedThreadKeeps)
add_hosts_test(jdk21 "${jdk_21}" testACriticalRegionOnAVirtualThreadSeesNoJniCall
               testARecordingStartsWhileTheMainThreadRetransforms testAnEventClassIsRetransformedWhileItIsInitialised
               testAnOldObjectGetsNoLineOfLaterCode)
add_hosts_test(jdk25 "${jdk_25}" testACriticalRegionOnAVirtualThreadSeesNoJniCall testAnAotCacheIsStillUsed
               testSamplesInAnUpcallReachTheFramesBelow testLinesFollowAnotherAgentsHotSwap
               testTheBoxOutlivesAKillInAShutdownHook
               testARenamedThreadHasItsNewNameInTheNextChunk)

find_package(Python3 3.11 REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_compile_options(-O2 -g -fomit-frame-pointer)

add_executable(profile_linked linked.c)
target_link_libraries(profile_linked PRIVATE jfrcore::jfrcore Threads::Threads)
set(suites linked)

# A sanitizer cannot be preloaded, and ThreadSanitizer holds signals back.
if(NOT JFRC_SANITIZE)
    enable_language(CXX)
    add_executable(profile_subject subject.c)
    add_executable(profile_static subject.c)
    target_link_options(profile_static PRIVATE -static)
    add_executable(profile_stress stress.cpp)
    foreach(program subject static stress)
        target_link_libraries(profile_${program} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
    endforeach()
    foreach(size 16 4000)
        add_library(profile_plugin_${size} MODULE plugin.cpp)
        target_compile_definitions(profile_plugin_${size} PRIVATE SIZE=${size})
    endforeach()
    list(APPEND suites record lua)

    add_library(profile_mixed MODULE mixed.c)
    target_include_directories(profile_mixed SYSTEM PRIVATE ${JFRC_JDK}/include ${JFRC_JDK}/include/linux)
    add_custom_command(OUTPUT Mixed.class DEPENDS Mixed.java
        COMMAND ${JFRC_JDK}/bin/javac --release 11 -d . ${CMAKE_CURRENT_SOURCE_DIR}/Mixed.java VERBATIM)
    add_custom_target(profile_classes ALL DEPENDS Mixed.class)
    list(APPEND suites jvm)
endif()

foreach(suite ${suites})
    add_test(NAME profile_${suite} COMMAND Python3::Interpreter -B -m unittest test_${suite}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set(environment JFRC=$<TARGET_FILE:jfrc> JDK=${JFRC_JDK} PROGRAMS=${CMAKE_CURRENT_BINARY_DIR}
        PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli)
    set_tests_properties(profile_${suite} PROPERTIES TIMEOUT 300 ENVIRONMENT "${environment}")
endforeach()

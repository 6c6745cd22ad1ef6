find_package(Python3 3.11 REQUIRED)

# add_stand_in(RELEASE DIRECTORY): a library of empty functions with the release's exports and version nodes. A
# program that is linked to it asks today's library for just what a program of that release would.
function(add_stand_in release directory)
    file(STRINGS ${release}/exports.txt exports)
    list(TRANSFORM exports REPLACE "(.*) .*" "void \\1(void) {}\n" OUTPUT_VARIABLE functions)
    list(TRANSFORM exports REPLACE ".* " "" OUTPUT_VARIABLE nodes)
    list(REMOVE_DUPLICATES nodes)
    foreach(node ${nodes})
        set(names ${exports})
        list(FILTER names INCLUDE REGEX " ${node}$")
        list(TRANSFORM names REPLACE " .*" "")
        string(APPEND map "${node} { ${names}; };\n")
    endforeach()
    list(JOIN functions "" functions)
    file(CONFIGURE OUTPUT ${directory}/stand_in.c CONTENT "${functions}")
    file(CONFIGURE OUTPUT ${directory}/stand_in.map CONTENT "${map}")

    add_library(compat_${release} SHARED ${directory}/stand_in.c)
    target_link_options(compat_${release} PRIVATE LINKER:--version-script=${directory}/stand_in.map)
    set_target_properties(compat_${release} PROPERTIES OUTPUT_NAME jfrcore SOVERSION 0 C_VISIBILITY_PRESET default
                          LIBRARY_OUTPUT_DIRECTORY ${directory}/stand_in)
endfunction()

function(add_release release)
    set(directory ${CMAKE_CURRENT_BINARY_DIR}/${release})
    file(ARCHIVE_EXTRACT INPUT ${CMAKE_CURRENT_SOURCE_DIR}/${release}/headers.tar.zst DESTINATION ${directory})
    add_stand_in(${release} ${directory})

    set(prefix compat_${release})
    add_executable(${prefix}_writer programs/writer.c programs/events.c)
    add_executable(${prefix}_host programs/host.c programs/events.c)
    add_executable(${prefix}_reader programs/reader.c)
    add_executable(${prefix}_recover programs/recover.c)
    add_library(${prefix}_natives MODULE programs/natives.c programs/events.c)
    foreach(program writer host reader recover natives)
        set(target ${prefix}_${program})
        target_include_directories(${target} SYSTEM PRIVATE ${directory}/include ${JFRC_JDK}/include
                                   ${JFRC_JDK}/include/linux)
        target_compile_options(${target} PRIVATE -fno-optimize-sibling-calls) # the tests name their frames
        target_link_libraries(${target} PRIVATE ${prefix} Threads::Threads)
        target_link_options(${target} PRIVATE LINKER:-rpath,$<TARGET_FILE_DIR:jfrcore>)
        set_target_properties(${target} PROPERTIES OUTPUT_NAME ${program} SKIP_BUILD_RPATH ON
                              RUNTIME_OUTPUT_DIRECTORY ${directory} LIBRARY_OUTPUT_DIRECTORY ${directory})
    endforeach()

    add_test(NAME ${prefix} COMMAND Python3::Interpreter -B -m unittest test_files test_programs
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set(environment JFRC=$<TARGET_FILE:jfrc> LIBRARY=$<TARGET_FILE:jfrcore> JDK=${JFRC_JDK} RELEASE=${release}
        PROGRAMS=${directory} PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli)
    set_tests_properties(${prefix} PROPERTIES TIMEOUT ${test_timeout} ENVIRONMENT "${environment}")
endfunction()

add_release(0.2.0)

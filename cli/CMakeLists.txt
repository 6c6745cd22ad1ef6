pkg_check_modules(LIBARCHIVE REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET libprotobuf-c)
find_program(PROTOC_C protoc-c REQUIRED)

# pprof's messages. They are made now, so that the lint finds their header without a build.
set(generated ${PROJECT_BINARY_DIR}/generated)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS profile/pprof.proto)
file(MAKE_DIRECTORY ${generated})
execute_process(COMMAND ${PROTOC_C} --c_out=${generated} pprof.proto
                WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/profile COMMAND_ERROR_IS_FATAL ANY)
add_library(jfrc_pprof STATIC ${generated}/pprof.pb-c.c)
set_target_properties(jfrc_pprof PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${generated})
target_include_directories(jfrc_pprof SYSTEM PUBLIC ${generated})
target_link_libraries(jfrc_pprof PUBLIC PkgConfig::PROTOBUF_C)

# The flame graph page, as the characters of a C array.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS profile/flame.html)
file(READ profile/flame.html page HEX)
string(REGEX REPLACE "(..)" "0x\\1," page "${page}")
file(CONFIGURE OUTPUT flame_html.inc CONTENT "${page}\n")

# What turns chunks into text. The fuzz target links it too.
add_library(jfrc_rendering OBJECT
    profile/collapsed.c profile/html.c profile/period.c profile/pprof.c profile/profile.c profile/samples.c
    profile/svg.c
    render/amounts.c render/json.c render/numbers.c render/printer.c render/scalars.c render/text.c
    render/thread_history.c render/times.c render/xml.c
    select/doubt.c select/fields.c select/literals.c select/matcher.c select/occasion.c select/patterns.c
    select/selected.c select/selection.c select/spans.c
    support/buffer.c support/ending.c support/escape.c support/filter.c support/java_names.c
    support/message.c support/output.c support/tally.c support/temporary.c
    symbols/debug_files.c symbols/demangle.c symbols/libdw.c symbols/source_frames.c)
target_include_directories(jfrc_rendering PUBLIC . PRIVATE ${CMAKE_CURRENT_BINARY_DIR} ${XXHASH_INCLUDE_DIRS})
target_compile_definitions(jfrc_rendering PRIVATE XXH_INLINE_ALL)
target_link_libraries(jfrc_rendering PUBLIC jfrcore_static jfrc_pprof PkgConfig::ZLIB iberty ${CMAKE_DL_LIBS} m
                      PRIVATE jfrc_warnings)

add_executable(jfrc main.c attach.c boxes.c cut.c diff.c flame.c hot.c metadata.c pack.c print.c probes.c record.c recover.c
    stats.c summary.c timeline.c verify.c
    diff/changes.c diff/side.c record/native.c record/paths.c select/options.c select/survey.c stats/series.c
    timeline/arguments.c timeline/tracks.c
    support/folder.c support/follow.c support/gzip.c support/kept.c support/recordings.c support/source.c)
target_link_libraries(jfrc PRIVATE jfrc_rendering PkgConfig::LIBARCHIVE PkgConfig::ZSTD jfrc_warnings)
file(RELATIVE_PATH library_from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(jfrc PRIVATE JFRC_LIBRARY_FROM_PROGRAM="${library_from_program}")

if(TARGET jfrcore-preload)
    add_dependencies(jfrc jfrcore-preload)
endif()

install(TARGETS jfrc)
install(FILES jfrc.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

add_subdirectory(sql)

target_include_directories(jfrc_objects SYSTEM PUBLIC ${JFRC_JDK}/include ${JFRC_JDK}/include/linux)
target_sources(jfrc_objects PRIVATE
    builtin.c java.c jvm.c
    frontend/front_end.c
    helpers/helpers.c
    natives/event_classes.c natives/event_writer.c natives/host.c natives/keys.c natives/life_cycle.c
    natives/logging.c natives/native_events.c natives/retransform.c natives/settings.c natives/strings.c natives/table.c natives/unsupported.c
    objects/classes.c objects/tags.c objects/threads.c)
foreach(folder agent blackbox classfile events facts probes stacks trace)
    add_subdirectory(${folder})
endforeach()

foreach(library jfrcore jfrcore_static)
    target_sources(${library} PRIVATE agent/entry.c)
    target_include_directories(${library} SYSTEM PRIVATE ${JFRC_JDK}/include ${JFRC_JDK}/include/linux)
    target_include_directories(${library} PRIVATE ${PROJECT_SOURCE_DIR})
endforeach()
target_compile_definitions(jfrcore_static PRIVATE JFRC_STATIC)

# The helpers join the package jdk.jfr.internal at run time, and are compiled without sight of it.
set(helper_dir ${CMAKE_CURRENT_BINARY_DIR}/classes/jdk/jfr/internal)
set(helper_classes ${helper_dir}/JfrcoreNatives.class ${helper_dir}/JfrcoreClassKey.class)
set(helper_sources ${CMAKE_CURRENT_SOURCE_DIR}/helpers/JfrcoreNatives.java
                   ${CMAKE_CURRENT_SOURCE_DIR}/helpers/JfrcoreClassKey.java)
add_custom_command(OUTPUT ${helper_classes} DEPENDS ${helper_sources}
    COMMAND ${JFRC_JDK}/bin/javac -source 11 -target 11 -Xlint:all,-options $<$<BOOL:${JFRC_WERROR}>:-Werror>
            --limit-modules java.base --add-exports java.base/jdk.internal.misc=ALL-UNNAMED
            -d ${CMAKE_CURRENT_BINARY_DIR}/classes ${helper_sources}
    COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(jfrc_helpers DEPENDS ${helper_classes})
add_dependencies(jfrc_objects jfrc_helpers)
set_source_files_properties(helpers/helpers.c TARGET_DIRECTORY jfrc_objects PROPERTIES
    OBJECT_DEPENDS "${helper_sources}" COMPILE_DEFINITIONS JFRC_HELPER_DIR="${helper_dir}")

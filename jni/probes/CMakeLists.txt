target_sources(jfrc_objects PRIVATE classes.c hooks.c instrument.c methods.c monitors.c running.c switch.c)

set(hooks_class ${CMAKE_CURRENT_BINARY_DIR}/classes/java/jfrcore/Probes.class)
set(hooks_source ${CMAKE_CURRENT_SOURCE_DIR}/Probes.java)
add_custom_command(OUTPUT ${hooks_class} DEPENDS ${hooks_source}
    COMMAND ${JFRC_JDK}/bin/javac -source 11 -target 11 -Xlint:all,-options $<$<BOOL:${JFRC_WERROR}>:-Werror>
            --add-exports java.base/jdk.internal.misc=ALL-UNNAMED
            -d ${CMAKE_CURRENT_BINARY_DIR}/classes ${hooks_source}
    COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(jfrc_probe_hooks DEPENDS ${hooks_class})
add_dependencies(jfrc_objects jfrc_probe_hooks)
set_source_files_properties(hooks.c TARGET_DIRECTORY jfrc_objects PROPERTIES
    OBJECT_DEPENDS ${hooks_source} COMPILE_DEFINITIONS JFRC_HOOKS_FILE="${hooks_class}")

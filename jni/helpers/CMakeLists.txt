target_sources(jfrc_objects PRIVATE helpers.c)

# The helpers join the package jdk.jfr.internal at run time, and are compiled without sight of it.
set(helper_dir ${CMAKE_CURRENT_BINARY_DIR}/classes/jdk/jfr/internal)
set(helper_classes ${helper_dir}/JfrcoreNatives.class ${helper_dir}/JfrcoreClassKey.class)
set(helper_sources ${CMAKE_CURRENT_SOURCE_DIR}/JfrcoreNatives.java
                   ${CMAKE_CURRENT_SOURCE_DIR}/JfrcoreClassKey.java)
add_custom_command(OUTPUT ${helper_classes} DEPENDS ${helper_sources}
    COMMAND ${JFRC_JDK}/bin/javac -source 11 -target 11 -Xlint:all,-options $<$<BOOL:${JFRC_WERROR}>:-Werror>
            --limit-modules java.base --add-exports java.base/jdk.internal.misc=ALL-UNNAMED
            -d ${CMAKE_CURRENT_BINARY_DIR}/classes ${helper_sources}
    COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(jfrc_helpers DEPENDS ${helper_classes})
add_dependencies(jfrc_objects jfrc_helpers)
set_source_files_properties(helpers.c TARGET_DIRECTORY jfrc_objects PROPERTIES
    OBJECT_DEPENDS "${helper_sources}" COMPILE_DEFINITIONS JFRC_HELPER_DIR="${helper_dir}")

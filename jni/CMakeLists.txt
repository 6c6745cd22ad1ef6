target_include_directories(jfrc_objects SYSTEM PUBLIC ${JFRC_JDK}/include ${JFRC_JDK}/include/linux)

# jfrc_add_helper_classes(C_FILE PACKAGE_DIR CLASS...): compiles Java that the C file embeds from JFRC_CLASSES_8 or
# JFRC_CLASSES_11. The two builds differ in where Unsafe is.
function(jfrc_add_helper_classes embedder package)
    foreach(release 8 11)
        set(folder ${CMAKE_CURRENT_BINARY_DIR}/${release})
        set(sources "")
        set(classes "")
        list(TRANSFORM ARGN APPEND .java OUTPUT_VARIABLE originals)
        foreach(original ${originals} ${PROJECT_SOURCE_DIR}/jni/helpers/Unsafe.java)
            set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${original})
            file(READ ${original} text)
            if(release EQUAL 8)
                string(REPLACE jdk.internal.misc sun.misc text "${text}")
            endif()
            cmake_path(GET original FILENAME name)
            file(CONFIGURE OUTPUT ${folder}/${name} CONTENT "@text@" @ONLY)
            list(APPEND sources ${folder}/${name})
        endforeach()
        foreach(class ${ARGN})
            list(APPEND classes ${folder}/${package}/${class}.class)
        endforeach()
        add_custom_command(OUTPUT ${classes} DEPENDS ${sources} COMMAND_EXPAND_LISTS VERBATIM
            COMMAND ${JFRC_JDK}/bin/javac -J-XX:TieredStopAtLevel=1 --release 8 -Xlint:all,-options
                    $<$<BOOL:${JFRC_WERROR}>:-Werror> -d ${folder} ${sources})
        add_custom_target(jfrc_${ARGV2}_${release} DEPENDS ${classes})
        add_dependencies(jfrc_objects jfrc_${ARGV2}_${release})
        set_property(SOURCE ${embedder} TARGET_DIRECTORY jfrc_objects APPEND PROPERTY OBJECT_DEPENDS ${sources})
        set_property(SOURCE ${embedder} TARGET_DIRECTORY jfrc_objects APPEND PROPERTY
                     COMPILE_DEFINITIONS JFRC_CLASSES_${release}="${folder}/${package}")
    endforeach()
endfunction()

foreach(folder java jdk classfile hotspot helpers objects stacks events natives probes trace agent)
    add_subdirectory(${folder})
endforeach()

foreach(library jfrcore jfrcore_static)
    target_sources(${library} PRIVATE agent/entry.c)
    target_include_directories(${library} SYSTEM PRIVATE ${JFRC_JDK}/include ${JFRC_JDK}/include/linux)
    target_include_directories(${library} PRIVATE ${PROJECT_SOURCE_DIR})
endforeach()
target_compile_definitions(jfrcore_static PRIVATE JFRC_STATIC)

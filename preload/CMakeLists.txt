# What `jfrc record` preloads. A sanitizer's runtime cannot be loaded after the start of a program.
if(NOT JFRC_SANITIZE)
    add_library(jfrcore-preload SHARED ends.c exec.c identity.c other_stack.c preload.c signals.c)
    target_include_directories(jfrcore-preload PRIVATE ${PROJECT_SOURCE_DIR})
    target_link_libraries(jfrcore-preload PRIVATE jfrcore ${CMAKE_DL_LIBS} jfrc_warnings)
    # now: binding in a handler takes much stack.
    target_link_options(jfrcore-preload PRIVATE LINKER:-z,now LINKER:-Bsymbolic-functions)
    set_target_properties(jfrcore-preload PROPERTIES INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)
    install(TARGETS jfrcore-preload DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()

target_sources(jfrc_objects PRIVATE client.c error.c hotspot.c library.c listener.c native.c request.c target.c wire.c)
file(RELATIVE_PATH library_from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(library.c TARGET_DIRECTORY jfrc_objects PROPERTIES COMPILE_DEFINITIONS
    "JFRC_LIBRARY_FROM_PROGRAM=\"${library_from_program}\";JFRC_LIBRARY_DIR=\"${CMAKE_INSTALL_FULL_LIBDIR}\"")

target_sources(jfrc_objects PRIVATE log.c status.c)

add_subdirectory(format)
add_subdirectory(constants)
add_subdirectory(recorder)
add_subdirectory(api)
add_subdirectory(host)
add_subdirectory(reader)
add_subdirectory(archive)

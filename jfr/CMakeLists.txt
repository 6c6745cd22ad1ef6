target_sources(jfrc_objects PRIVATE status.c)

add_subdirectory(format)
add_subdirectory(reader)
add_subdirectory(archive)

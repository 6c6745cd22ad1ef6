target_sources(jfrc_objects PRIVATE allocation.c field_numbers.c leaks.c root_paths.c)

target_sources(jfrc_objects PRIVATE cache.c intern.c store.c value.c)

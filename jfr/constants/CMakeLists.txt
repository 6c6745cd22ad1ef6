target_sources(jfrc_objects PRIVATE cache.c intern.c named.c store.c value.c)

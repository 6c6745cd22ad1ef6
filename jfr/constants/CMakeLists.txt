target_sources(jfrc_objects PRIVATE cache.c frames.c intern.c named.c store.c table.c value.c)

target_sources(jfrc_objects PRIVATE classes.c tags.c threads.c)

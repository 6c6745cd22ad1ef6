target_sources(jfrc_objects PRIVATE events.c)

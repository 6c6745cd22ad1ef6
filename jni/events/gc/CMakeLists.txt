target_sources(jfrc_objects PRIVATE pauses.c)

target_sources(jfrc_objects PRIVATE triggers.c watch.c)

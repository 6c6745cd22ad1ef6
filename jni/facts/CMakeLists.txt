target_sources(jfrc_objects PRIVATE facts.c)

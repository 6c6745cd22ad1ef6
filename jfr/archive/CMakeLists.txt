target_sources(jfrc_objects PRIVATE pack.c)

target_sources(jfrc_objects PRIVATE trace.c)

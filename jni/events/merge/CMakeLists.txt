target_sources(jfrc_objects PRIVATE merge.c)

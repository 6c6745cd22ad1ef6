target_sources(jfrc_objects PRIVATE java.c)

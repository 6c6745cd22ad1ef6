target_sources(jfrc_objects PRIVATE bytes.c header.c)

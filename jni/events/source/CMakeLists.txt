target_sources(jfrc_objects PRIVATE pending.c source.c worker.c)

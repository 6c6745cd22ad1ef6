target_sources(jfrc_objects PRIVATE buffer.c epoch.c pool.c region.c wait.c writer.c)

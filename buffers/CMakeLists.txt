target_sources(jfrc_objects PRIVATE buffer.c epoch.c pool.c queue.c region.c writer.c)

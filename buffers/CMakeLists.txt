target_sources(jfrc_objects PRIVATE buffer.c epoch.c os.c pool.c region.c writer.c)

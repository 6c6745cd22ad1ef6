target_sources(jfrc_objects PRIVATE flags.c memory.c periodic.c process.c thread_load.c threads.c)

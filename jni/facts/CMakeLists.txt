target_sources(jfrc_objects PRIVATE
    facts.c flags.c machine.c management.c memory.c process.c secrets.c system_files.c thread_load.c threads.c)

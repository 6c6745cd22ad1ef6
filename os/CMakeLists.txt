target_sources(jfrc_objects PRIVATE clock.c file.c lock.c log.c memory.c system_files.c thread.c time.c)

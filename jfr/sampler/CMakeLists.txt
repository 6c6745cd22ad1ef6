target_sources(jfrc_objects PRIVATE schedule.c signals.c threads.c)

target_sources(jfrc_objects PRIVATE events.c frames.c host.c host_threads.c log.c recordings.c status.c types.c text.c)

target_sources(jfrc_objects PRIVATE events.c host.c host_threads.c log.c mask.c recordings.c status.c types.c)

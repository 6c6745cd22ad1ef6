target_sources(jfrc_objects PRIVATE classes.c tag_change.c tags.c thread_notes.c threads.c)

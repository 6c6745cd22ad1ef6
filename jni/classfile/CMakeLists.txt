target_sources(jfrc_objects PRIVATE classfile.c event_class.c event_hook.c forward.c prologue.c)

target_sources(jfrc_objects PRIVATE classfile.c code.c code_edit.c event_class.c event_hook.c forward.c stack_map.c)

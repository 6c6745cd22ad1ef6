target_sources(jfrc_objects PRIVATE classfile.c code.c code_edit.c event_class.c stack_map.c)

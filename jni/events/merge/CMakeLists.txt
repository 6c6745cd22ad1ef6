target_sources(jfrc_objects PRIVATE merge.c vm_exit.c)

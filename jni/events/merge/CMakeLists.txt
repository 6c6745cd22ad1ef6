target_sources(jfrc_objects PRIVATE attachers.c merge.c vm_exit.c)

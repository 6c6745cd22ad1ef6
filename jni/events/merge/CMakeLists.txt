target_sources(jfrc_objects PRIVATE attachers.c group_table.c merge.c vm_exit.c)

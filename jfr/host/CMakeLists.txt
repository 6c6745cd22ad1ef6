target_sources(jfrc_objects PRIVATE options.c start_up.c vm.c)

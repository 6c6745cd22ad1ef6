target_sources(jfrc_objects PRIVATE collectors.c events.c vm_event.c)

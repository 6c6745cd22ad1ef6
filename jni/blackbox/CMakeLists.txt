target_sources(jfrc_objects PRIVATE crash_hooks.c fresh_metadata.c rotation.c)

target_sources(jfrc_objects PRIVATE cut.c pack.c scrub.c secrets.c)

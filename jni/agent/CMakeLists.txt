target_sources(jfrc_objects PRIVATE agent.c commands.c takeover.c)

target_sources(jfrc_objects PRIVATE agent.c clients.c commands.c takeover.c)

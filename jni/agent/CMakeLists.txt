target_sources(jfrc_objects PRIVATE agent.c clients.c commands.c event_hook.c forward.c handover.c takeover.c)

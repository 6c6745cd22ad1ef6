target_sources(jfrc_objects PRIVATE agent.c background.c clients.c commands.c entrances.c event_hook.c forward.c
               handover.c takeover.c writer_class.c)
jfrc_add_helper_classes(entrances.c jdk/jfr/internal JfrcoreGate)

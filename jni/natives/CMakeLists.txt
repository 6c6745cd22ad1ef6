target_sources(jfrc_objects PRIVATE
    box_repository.c c_events.c crash_hooks.c event_classes.c event_settings.c event_writer.c fresh_metadata.c host.c
    instrument.c keys.c life_cycle.c logging.c periodic.c retransform.c rotation.c set_up.c settings.c
    strings.c table.c tracing.c)

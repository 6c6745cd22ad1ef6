target_sources(jfrc_objects PRIVATE
    controller.c definition.c descriptor.c destination.c ending.c exec.c forks.c gate.c options.c periodic.c
    process.c recording.c repository.c session.c start_up.c tasks.c threads.c types.c unrecorded.c upkeep.c
    value_types.c)

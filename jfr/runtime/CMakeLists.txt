target_sources(jfrc_objects PRIVATE
    controller.c definition.c descriptor.c destination.c ending.c exec.c gate.c options.c periodic.c process.c
    recording.c repository.c session.c start_up.c tasks.c threads.c types.c unrecorded.c value_types.c)

target_sources(jfrc_objects PRIVATE
    controller.c definition.c descriptor.c options.c periodic.c process.c repository.c session.c start_up.c
    tasks.c threads.c types.c value_types.c)

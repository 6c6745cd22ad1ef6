target_sources(jfrc_objects PRIVATE
    commit.c descriptor.c native_stack.c process.c repository.c session.c tasks.c threads.c types.c utf8.c
    value_types.c)

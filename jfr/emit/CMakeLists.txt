target_sources(jfrc_objects PRIVATE
    backtrace.c commit.c hosted_stack.c machine.c process.c vm_event.c vm_settings.c)

target_sources(jfrc_objects PRIVATE
    arm_code.c collectors.c crash_report.c flags.c frames.c frozen.c heap.c layout.c management.c method_wrapper.c mount.c
    perf_data.c process.c
    recorder.c sample.c scopes.c threads.c vm_structs.c x86_code.c)

# A walk from a guess, or of a stack that is changing, reads any word of that stack: also those between C variables.
if(JFRC_SANITIZE MATCHES address)
    set_source_files_properties(sample.c TARGET_DIRECTORY jfrc_objects PROPERTIES COMPILE_OPTIONS -fno-sanitize=address)
endif()

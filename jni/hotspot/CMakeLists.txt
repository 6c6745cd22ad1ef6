target_sources(jfrc_objects PRIVATE
    arm_code.c collectors.c crash_report.c flags.c frames.c heap.c layout.c management.c method_wrapper.c mount.c
    perf_data.c process.c
    recorder.c sample.c scopes.c threads.c vm_structs.c x86_code.c)

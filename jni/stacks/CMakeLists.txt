target_sources(jfrc_objects PRIVATE
    filters.c hotspot_frames.c hotspot_layout.c hotspot_sample.c hotspot_scopes.c methods.c perf_data.c raw_stack.c stacks.c
    vm_structs.c x86_code.c)

target_sources(jfrc_objects PRIVATE
    allocation.c blocking.c collectors.c events.c field_numbers.c gc.c heap.c leaks.c lives.c native_hook.c pending.c
    root_paths.c sampled_threads.c sampler.c settings.c signals.c source.c vm_event.c worker.c)

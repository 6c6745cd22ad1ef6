target_sources(jfrc_objects PRIVATE blocking.c lives.c method_ids.c mixed_profile.c profiled_threads.c
    sampled_threads.c samples.c)

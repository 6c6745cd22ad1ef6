target_sources(jfrc_objects PRIVATE blocking.c lives.c sampled_threads.c samples.c)

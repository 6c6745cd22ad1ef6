target_sources(jfrc_objects PRIVATE
    box.c chunk_builder.c crash.c from_box.c from_chunks.c output.c pools.c recover.c snapshot.c)

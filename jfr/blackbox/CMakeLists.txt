target_sources(jfrc_objects PRIVATE
    box.c box_file.c chunk_builder.c crash.c fatal_signals.c folder.c from_box.c from_chunks.c joining.c keeper.c
    life.c lives.c names.c output.c pools.c recover.c retention.c saving.c snapshot.c tidying.c type_ids.c)

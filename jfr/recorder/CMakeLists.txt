target_sources(jfrc_objects PRIVATE
    checkpoint.c chunk_file.c chunk_writer.c journal.c metadata.c recorder.c scan.c symbols.c)

jfrc_add_suite(reader builder.c fixture.c test_chunk.c test_cut.c test_pipeline.c test_reader.c test_value.c)

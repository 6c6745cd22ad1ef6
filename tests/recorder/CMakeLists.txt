jfrc_add_suite(recorder fixture.c test_chunks.c test_failures.c test_races.c ../reader/builder.c)

jfrc_add_suite(api fixture.c test_embedding.c test_events.c test_process.c test_recordings.c test_types.c)

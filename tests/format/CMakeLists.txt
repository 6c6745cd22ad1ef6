jfrc_add_suite(format test_encodings.c test_schema.c ../reader/builder.c)

jfrc_add_suite(constants test_constants.c ../buffers/fixture.c)

jfrc_add_suite(buffers fixture.c test_epoch.c test_pool.c test_region.c)

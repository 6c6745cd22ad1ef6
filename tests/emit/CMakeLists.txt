jfrc_add_suite(secrets test_secrets.c)

target_sources(jfrc_objects PRIVATE jdk.c jvm.c threads.c)

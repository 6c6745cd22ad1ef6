target_sources(jfrc_objects PRIVATE class_loads.c shutdown.c)

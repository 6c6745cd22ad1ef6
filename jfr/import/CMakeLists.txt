target_sources(jfrc_objects PRIVATE feed.c foreign_pools.c importer.c masking.c tick_map.c translate.c)

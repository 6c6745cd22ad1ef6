target_sources(jfrc_objects PRIVATE arena.c bytes.c cursor.c element.c header.c memory.c schema.c text.c)

target_sources(jfrc_objects PRIVATE
    arena.c bytes.c cursor.c element.c event.c header.c schema.c sized.c text.c utf8.c)

target_sources(jfrc_objects PRIVATE interpose.c names.c points.c record.c report.c text.c trace.c values.c)

target_sources(jfrc_objects PRIVATE helpers.c)

# The helpers join the package jdk.jfr.internal at run time, and are compiled without sight of it.
jfrc_add_helper_classes(helpers.c jdk/jfr/internal JfrcoreNatives JfrcoreClassKey JfrcoreEncoder JfrcoreGuest)

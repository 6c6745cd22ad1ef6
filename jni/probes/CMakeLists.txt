target_sources(jfrc_objects PRIVATE classes.c hooks.c instrument.c methods.c monitors.c running.c switch.c)
jfrc_add_helper_classes(hooks.c java/jfrcore Probes)

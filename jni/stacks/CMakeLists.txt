target_sources(jfrc_objects PRIVATE filters.c methods.c raw_stack.c stacks.c)

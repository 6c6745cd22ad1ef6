target_sources(jfrc_objects PRIVATE cancellation.c child_stacks.c clock.c elf_symbols.c file.c fork.c identity.c linker_lock.c loaded_files.c local_time.c lock.c log.c memory.c private_file.c restarts.c service.c system_files.c thread.c time.c)
target_sources(jfrc_objects PRIVATE unwind/cfi.c unwind/code_map.c unwind/unwind.c)

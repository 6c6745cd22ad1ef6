jfrc_add_suite(recorder fixture.c test_chunks.c test_clock.c test_elf_symbols.c test_failures.c test_overload.c
               test_races.c test_scan.c test_system_calls.c ../reader/builder.c)
foreach(call jfrc_open pwritev pread ftruncate fstat)
    target_link_options(test_recorder PRIVATE LINKER:--wrap=${call})
endforeach()

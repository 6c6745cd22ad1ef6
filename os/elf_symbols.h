/* The symbol tables of a 64-bit ELF file. They are read, not mapped: overwriting a mapped file would crash
 * us. */
#ifndef JFRC_OS_ELF_SYMBOLS_H
#define JFRC_OS_ELF_SYMBOLS_H

#include <elf.h>

/* What the names of one file's symbols lie in. Starts as zeros. */
struct jfrc_elf_names {
    char *tables[2];
};

typedef void jfrc_elf_symbol_fn(void *context, const Elf64_Sym *symbol, const char *name);

/* Visits the static and the dynamic table, leaving out what is damaged. Names last until `names` is freed. */
void jfrc_elf_symbols_visit(int fd, struct jfrc_elf_names *names, jfrc_elf_symbol_fn *visit, void *context);
void jfrc_elf_names_free(struct jfrc_elf_names *names);

#endif

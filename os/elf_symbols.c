#include "os/elf_symbols.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/macros.h"

/* With a zero after it. NULL unless all of it is in the file. */
static void *read_part(int fd, uint64_t offset, uint64_t bytes)
{
    struct stat file;
    if (fstat(fd, &file) != 0 || offset > (uint64_t)file.st_size || bytes > (uint64_t)file.st_size - offset)
        return NULL;
    char *part = calloc(1, bytes + 1);
    for (size_t done = 0; part && done < bytes;) {
        ssize_t count = TEMP_FAILURE_RETRY(pread(fd, part + done, bytes - done, (off_t)(offset + done)));
        if (count <= 0) {
            free(part);
            return NULL;
        }
        done += (size_t)count;
    }
    return part;
}

static Elf64_Shdr *read_sections(int fd, size_t *count)
{
    Elf64_Ehdr header;
    if (pread(fd, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_shentsize != sizeof(Elf64_Shdr))
        return NULL;
    *count = header.e_shnum;
    return read_part(fd, header.e_shoff, *count * sizeof(Elf64_Shdr));
}

void jfrc_elf_symbols_visit(int fd, struct jfrc_elf_names *names, jfrc_elf_symbol_fn *visit, void *context)
{
    size_t count = 0;
    Elf64_Shdr *sections = read_sections(fd, &count);
    for (const Elf64_Shdr *table = sections; sections && table < sections + count; table++) {
        char **text = &names->tables[table->sh_type == SHT_DYNSYM];
        if ((table->sh_type != SHT_SYMTAB && table->sh_type != SHT_DYNSYM) || table->sh_link >= count ||
            *text)
            continue;
        const Elf64_Shdr *strings = &sections[table->sh_link];
        *text = read_part(fd, strings->sh_offset, strings->sh_size);
        Elf64_Sym *symbols = *text ? read_part(fd, table->sh_offset, table->sh_size) : NULL;
        for (size_t i = 0; symbols && i < table->sh_size / sizeof *symbols; i++) {
            if (symbols[i].st_name < strings->sh_size)
                visit(context, &symbols[i], *text + symbols[i].st_name);
        }
        free(symbols);
    }
    free(sections);
}

void jfrc_elf_names_free(struct jfrc_elf_names *names)
{
    for (size_t i = 0; i < JFRC_COUNT(names->tables); i++)
        free(names->tables[i]);
}

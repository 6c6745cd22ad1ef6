#include <criterion/criterion.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "os/elf_symbols.h"

static void count_main(void *count, const Elf64_Sym *symbol, const char *name)
{
    *(int *)count += strcmp(name, "count_main") == 0 && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC;
}

static int count_in(int fd)
{
    int count = 0;
    struct jfrc_elf_names names = {0};
    jfrc_elf_symbols_visit(fd, &names, count_main, &count);
    jfrc_elf_names_free(&names);
    return count;
}

Test(elf_symbols, a_damaged_or_cut_file_gives_less)
{
    int self = open("/proc/self/exe", O_RDONLY), copy = memfd_create("copy", 0);
    cr_assert_gt(sendfile(copy, self, NULL, 1 << 30), 0);
    cr_assert_eq(count_in(copy), 1);

    Elf64_Ehdr header;
    cr_assert_eq(pread(copy, &header, sizeof header, 0), sizeof header);
    for (size_t i = 0; i < header.e_shnum * sizeof(Elf64_Shdr); i += sizeof(uint32_t)) {
        off_t at = (off_t)(header.e_shoff + i);
        uint32_t before, after = UINT32_MAX;
        cr_assert_eq(pread(copy, &before, sizeof before, at), sizeof before);
        cr_assert_eq(pwrite(copy, &after, sizeof after, at), sizeof after);
        cr_assert_leq(count_in(copy), 1);
        cr_assert_eq(pwrite(copy, &before, sizeof before, at), sizeof before);
    }
    cr_assert_eq(ftruncate(copy, (off_t)header.e_shoff + 1), 0);
    cr_assert_eq(count_in(copy), 0);
}

#include "symbols/debug_files.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static struct buffer folders;

struct search {
    struct debug_info *info;
    const char *build_id;
    const char *link; /* from a .gnu_debuglink */
};

void debug_files_add_folder(const char *folder)
{
    put_bytes(&folders, (const void *)&folder, sizeof folder);
}

static bool has_build_id(Elf *elf, const char *wanted)
{
    const void *bytes;
    ssize_t count = dw.dwelf_elf_gnu_build_id(elf, &bytes);
    struct buffer text = {0};
    for (ssize_t i = 0; i < count; i++)
        put_format(&text, "%02x", ((const unsigned char *)bytes)[i]);
    bool is_same = strcmp(buffer_text(&text), wanted) == 0;
    buffer_free(&text);
    return is_same;
}

/* Of the names of one function, the plainest comes first. */
static int by_start(const void *a, const void *b)
{
    const struct debug_symbol *first = a, *second = b;
    if (first->start != second->start)
        return first->start > second->start ? 1 : -1;
    int order = (int)strlen(first->name) - (int)strlen(second->name);
    return order ? order : strcmp(first->name, second->name);
}

static void read_symbols(struct buffer *symbols, Elf *elf)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = dw.elf_nextscn(elf, section));) {
        Elf_Data *data = dw.gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB
                             ? dw.elf_getdata(section, NULL)
                             : NULL;
        GElf_Sym entry;
        for (int i = 0; data && dw.gelf_getsym(data, i, &entry); i++) {
            struct debug_symbol symbol = {entry.st_value, entry.st_size,
                                          dw.elf_strptr(elf, header.sh_link, entry.st_name)};
            if (GELF_ST_TYPE(entry.st_info) == STT_FUNC && symbol.bytes && symbol.name)
                put_bytes(symbols, &symbol, sizeof symbol);
        }
    }
    if (symbols->size > 0)
        qsort(symbols->data, symbols->size / sizeof(struct debug_symbol), sizeof(struct debug_symbol),
              by_start);
}

/* The recording gives part of the path, so nothing but a regular file is opened. */
__attribute__((format(printf, 2, 3))) static void try_file(struct search *search, const char *format, ...)
{
    struct debug_info *info = search->info;
    char path[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    struct stat status;
    if ((info->dwarf && info->symbols.size) || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    Elf *elf = fd < 0 ? NULL : dw.elf_begin(fd, ELF_C_READ_MMAP, NULL);
    if (elf && has_build_id(elf, search->build_id)) {
        put_bytes(&info->files, (const void *)&elf, sizeof(Elf *));
        if (!search->link)
            search->link = dw.dwelf_elf_gnu_debuglink(elf, &(GElf_Word){0});
        if (info->symbols.size == 0)
            read_symbols(&info->symbols, elf);
        if (!info->dwarf)
            info->dwarf = dw.dwarf_begin_elf(elf, DWARF_C_READ, NULL);
        dw.elf_cntl(elf, ELF_C_FDDONE);
    } else if (elf) {
        dw.elf_end(elf);
    }
    if (fd >= 0)
        close(fd);
}

static const char *folder_at(size_t index)
{
    size_t count = folders.size / sizeof(char *);
    return index < count    ? ((const char **)(void *)folders.data)[index]
           : index == count ? "/usr/lib/debug"
                            : NULL;
}

void debug_info_find(struct debug_info *info, const char *build_id, const char *path)
{
    struct search search = {info, build_id, NULL};
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path, *folder;
    int parent_bytes = (int)(name - path);
    if (strlen(build_id) < 4 || build_id[strspn(build_id, "0123456789abcdef")])
        return;
    try_file(&search, "%s", path);
    for (size_t i = 0; (folder = folder_at(i)); i++) {
        try_file(&search, "%s/.build-id/%.2s/%s.debug", folder, build_id, build_id + 2);
        try_file(&search, "%s/%.2s/%s.debug", folder, build_id, build_id + 2);
        try_file(&search, "%s/%s", folder, name);
        try_file(&search, "%s/%s.debug", folder, name);
        try_file(&search, "%s/%s", folder, path);
    }
    if (!search.link)
        return;
    try_file(&search, "%.*s%s", parent_bytes, path, search.link);
    try_file(&search, "%.*s.debug/%s", parent_bytes, path, search.link);
    for (size_t i = 0; (folder = folder_at(i)); i++) {
        try_file(&search, "%s/%s", folder, search.link);
        try_file(&search, "%s/%.*s%s", folder, parent_bytes, path, search.link);
    }
}

static int by_containment(const void *address, const void *element)
{
    const struct debug_symbol *symbol = element;
    uint64_t wanted = *(const uint64_t *)address;
    return wanted < symbol->start ? -1 : wanted - symbol->start >= symbol->bytes;
}

const char *debug_info_symbol(const struct debug_info *info, uint64_t address)
{
    const struct debug_symbol *all = (const void *)info->symbols.data;
    const struct debug_symbol *symbol =
        all ? bsearch(&address, all, info->symbols.size / sizeof *all, sizeof *all, by_containment) : NULL;
    while (symbol && symbol > all && symbol[-1].start == symbol->start)
        symbol--;
    return symbol ? symbol->name : NULL;
}

#include "jfr/recorder/symbols.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utlist.h>

#include "jfr/constants/intern.h"
#include "os/macros.h"
#include "os/thread.h"

#define PROGRAM_LINK "/proc/self/exe"

enum {
    MAX_GONE_FILES = 256,
    IDENTIFYING_BYTES = 1024, /* at the start of a file: its segments' sizes and its build id */
};

/* From the C++ library, if the process has one. */
extern char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status) __attribute__((weak));

struct symbol {
    uint64_t start, bytes;
    const char *name; /* in the mapped file */
};

struct file {
    uint64_t start, end, bias;
    uint64_t last_generation; /* in which it was seen loaded */
    bool was_read;
    Elf *elf;
    struct jfrc_bytes functions; /* by address */
    struct file *next;
    char path[]; /* empty for the program itself */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic uint64_t generation = 1;
static struct file *files; /* the newest first */

uint64_t jfrc_symbols_generation(void)
{
    return generation;
}

static int note_file(struct dl_phdr_info *info, size_t size JFRC_UNUSED, void *unused JFRC_UNUSED)
{
    struct file *file = files;
    while (file && !(file->bias == info->dlpi_addr && strcmp(file->path, info->dlpi_name) == 0))
        file = file->next;
    if (!file && (file = calloc(1, sizeof *file + strlen(info->dlpi_name) + 1))) {
        memcpy(file->path, info->dlpi_name, strlen(info->dlpi_name));
        file->bias = info->dlpi_addr;
        for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
             segment++) {
            if (segment->p_type != PT_LOAD)
                continue;
            file->start = file->end ? file->start : file->bias + segment->p_vaddr;
            file->end = file->bias + segment->p_vaddr + segment->p_memsz;
        }
        LL_PREPEND(files, file);
    }
    if (file)
        file->last_generation = generation;
    return 0;
}

static void forget_oldest_gone_files(void)
{
    size_t gone_count = 0;
    for (struct file **link = &files, *file; (file = *link);) {
        if (file->last_generation == generation || ++gone_count <= MAX_GONE_FILES) {
            link = &file->next;
            continue;
        }
        *link = file->next;
        elf_end(file->elf);
        jfrc_bytes_free(&file->functions);
        free(file);
    }
}

void jfrc_symbols_before_unloading(void)
{
    pthread_mutex_lock(&lock);
    dl_iterate_phdr(note_file, NULL);
    forget_oldest_gone_files();
    generation++;
    pthread_mutex_unlock(&lock);
}

/* Of those that have had the address, the first to go after it was taken. */
static struct file *find_known_file(uint64_t address, uint64_t taken_in)
{
    struct file *found = NULL;
    for (struct file *file = files; file; file = file->next) {
        if (address >= file->start && address < file->end && file->last_generation >= taken_in &&
            (!found || file->last_generation < found->last_generation))
            found = file;
    }
    return found;
}

static struct file *find_file(uint64_t address, uint64_t taken_in)
{
    if (!find_known_file(address, taken_in))
        dl_iterate_phdr(note_file, NULL);
    return find_known_file(address, taken_in);
}

/* Appends the symbols of one type. Their names are in the result, which may be NULL. */
static Elf *read_symbols(int fd, unsigned type, size_t only_bytes, struct jfrc_bytes *out)
{
    /* Read, not mapped: overwriting a mapped file would crash us. Only the tables are read. */
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Sym entry;
        for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
            if (GELF_ST_TYPE(entry.st_info) != type || entry.st_shndx == SHN_UNDEF || !entry.st_size ||
                (only_bytes && entry.st_size != only_bytes))
                continue;
            struct symbol symbol = {entry.st_value, entry.st_size,
                                    elf_strptr(elf, header.sh_link, entry.st_name)};
            if (symbol.name)
                jfrc_bytes_put(out, &symbol, sizeof symbol);
        }
    }
    elf_cntl(elf, ELF_C_FDDONE);
    return elf;
}

static int open_file(const struct file *file)
{
    return open(file->path[0] ? file->path : PROGRAM_LINK, O_RDONLY | O_CLOEXEC);
}

static int by_start(const void *a, const void *b)
{
    uint64_t first = ((const struct symbol *)a)->start, second = ((const struct symbol *)b)->start;
    return (first > second) - (first < second);
}

static int by_containment(const void *address, const void *element)
{
    const struct symbol *function = element;
    uint64_t wanted = *(const uint64_t *)address;
    return wanted < function->start ? -1 : wanted - function->start >= function->bytes;
}

static void read_functions(struct file *file)
{
    file->was_read = true;
    int fd = open_file(file);
    if (fd < 0)
        return;
    file->elf = read_symbols(fd, STT_FUNC, 0, &file->functions);
    close(fd);
    if (file->functions.size > 0)
        qsort(file->functions.data, file->functions.size / sizeof(struct symbol), sizeof(struct symbol),
              by_start);
}

/* For the caller to free. Without a symbol it is the offset in the file, which addr2line understands. */
static char *function_name(struct file *file, uint64_t address)
{
    if (file && !file->was_read)
        read_functions(file);
    uint64_t offset = address - (file ? file->bias : 0);
    const struct symbol *function = NULL;
    if (file && file->functions.size > 0)
        function = bsearch(&offset, file->functions.data, file->functions.size / sizeof *function,
                           sizeof *function, by_containment);
    char *name = NULL;
    if (!function)
        return asprintf(&name, "0x%" PRIx64, offset) < 0 ? NULL : name;
    if (__cxa_demangle && strncmp(function->name, "_Z", 2) == 0)
        name = __cxa_demangle(function->name, NULL, NULL, &(int){0});
    return name ? name : strdup(function->name);
}

/* Needs the lock. Not argv[0], which a program may change. */
static const char *program_path(void)
{
    static char path[PATH_MAX];
    return path[0] || readlink(PROGRAM_LINK, path, sizeof path - 1) > 0 ? path : program_invocation_name;
}

static jfrc_ref symbol(struct jfrc_constants *constants, const char *text)
{
    return jfrc_intern_symbol(constants, (struct jfrc_text){text, text ? strlen(text) : 0});
}

jfrc_ref jfrc_symbols_resolve(struct jfrc_constants *constants, uint64_t address, uint64_t taken_in)
{
    pthread_mutex_lock(&lock);
    struct file *file = find_file(address, taken_in);
    char *name = function_name(file, address);
    const char *library = !file ? "unknown" : basename(file->path[0] ? file->path : program_path());
    const uint64_t class[JFRC_MAX_PARTS] = {0, symbol(constants, library)};
    pthread_mutex_unlock(&lock);

    const uint64_t method[JFRC_MAX_PARTS] = {
        jfrc_intern_parts(constants, JFRC_CLASSES, class), symbol(constants, name),
        symbol(constants, JFRC_NATIVE_DESCRIPTOR), JFRC_NATIVE_MODIFIERS};
    free(name);
    return jfrc_intern_parts(constants, JFRC_METHODS, method);
}

/* An update may have replaced the file since it was loaded. */
static bool is_as_loaded(const struct file *file, int fd)
{
    char start[IDENTIFYING_BYTES];
    return pread(fd, start, sizeof start, 0) == sizeof start &&
           memcmp(start, (const void *)(uintptr_t)file->start, sizeof start) == 0;
}

void *jfrc_symbols_find_variable(const void *neighbour, const char *name, size_t size)
{
    pthread_mutex_lock(&lock);
    const struct file *file = find_file((uintptr_t)neighbour, generation);
    int fd = file ? open_file(file) : -1;
    struct jfrc_bytes list = {0};
    Elf *elf = fd >= 0 && is_as_loaded(file, fd) ? read_symbols(fd, STT_OBJECT, size, &list) : NULL;
    const struct symbol *variables = (const struct symbol *)list.data;
    void *found = NULL;
    for (size_t i = 0; elf && i < list.size / sizeof *variables; i++) {
        if (strcmp(variables[i].name, name) == 0)
            found = (void *)(uintptr_t)(file->bias + variables[i].start);
    }
    pthread_mutex_unlock(&lock);
    elf_end(elf);
    jfrc_bytes_free(&list);
    if (fd >= 0)
        close(fd);
    return found;
}

JFRC_AFTER_FORK(2)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    files = NULL;
}

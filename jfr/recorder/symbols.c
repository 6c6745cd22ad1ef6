#include "jfr/recorder/symbols.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utlist.h>

#include "jfr/constants/intern.h"
#include "os/elf_symbols.h"
#include "os/file.h"
#include "os/fork.h"
#include "os/loaded_files.h"
#include "os/lock.h"
#include "os/macros.h"
#include "os/private_file.h"
#include "os/thread.h"

#define PROGRAM_LINK "/proc/thread-self/exe"

enum {
    MAX_GONE_FILES = 256,
};

/* From the C++ library, if the process has one. */
extern char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status) __attribute__((weak));

struct symbol {
    uint64_t start, bytes;
    const char *name; /* among its file's names */
};

struct file {
    struct jfrc_loaded_file *loaded;
    uint64_t first_generation, last_generation; /* in which it was seen loaded */
    bool was_read;
    struct jfrc_elf_names names;
    struct jfrc_bytes functions; /* by address */
    struct file *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct file *files; /* the newest first */
static _Atomic uint64_t generation = 1;
static uint64_t unloaded_count;
static _Atomic uint64_t change_count; /* loads and unloads that `files` knows of; stored after `generation` */

/* Takes it over. */
static void note_file(struct jfrc_loaded_file *loaded, uint64_t generation_before)
{
    struct file *file = files;
    while (file &&
           !(file->last_generation >= generation_before && jfrc_loaded_file_is_same(file->loaded, loaded)))
        file = file->next;
    if (!file && (file = calloc(1, sizeof *file))) {
        *file = (struct file){.loaded = loaded, .first_generation = generation};
        LL_PREPEND(files, file);
    } else {
        jfrc_loaded_file_destroy(loaded);
    }
    if (file)
        file->last_generation = generation;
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
        jfrc_elf_names_free(&file->names);
        jfrc_bytes_free(&file->functions);
        jfrc_loaded_file_destroy(file->loaded);
        free(file);
    }
}

uint64_t jfrc_symbols_refresh(void)
{
    struct jfrc_load_counts counts = jfrc_load_counts();
    if (counts.loaded + counts.unloaded == change_count)
        return generation;
    jfrc_lock(&lock);
    struct jfrc_loaded_file *list = jfrc_loaded_files_list(&counts);
    uint64_t before = generation, now = before + (counts.unloaded != unloaded_count);
    generation = now;
    for (struct jfrc_loaded_file *next; list; list = next) {
        next = list->next;
        note_file(list, before);
    }
    forget_oldest_gone_files();
    unloaded_count = counts.unloaded;
    change_count = counts.loaded + counts.unloaded;
    jfrc_unlock(&lock);
    return now;
}

/* Needs the lock. Within one generation, no address has had two files. */
static struct file *find_file(uint64_t address, uint64_t taken_in)
{
    struct file *file = files;
    while (file && !(address >= file->loaded->start && address < file->loaded->end &&
                     taken_in >= file->first_generation && taken_in <= file->last_generation))
        file = file->next;
    return file;
}

/* Which symbols to read, and what was found. */
struct reading {
    const struct file *file;
    unsigned type;
    size_t only_bytes;
    struct jfrc_bytes symbols;
    struct jfrc_elf_names names;
};

static void take_symbol(void *context, const Elf64_Sym *entry, const char *name)
{
    struct reading *reading = context;
    struct symbol symbol = {entry->st_value, entry->st_size, name};
    if (ELF64_ST_TYPE(entry->st_info) == reading->type && entry->st_shndx != SHN_UNDEF && entry->st_size &&
        (!reading->only_bytes || entry->st_size == reading->only_bytes))
        jfrc_bytes_put(&reading->symbols, &symbol, sizeof symbol);
}

static bool read_symbols(void *context)
{
    struct reading *reading = context;
    struct jfrc_file file;
    for (int tries = 0; tries < 3 && jfrc_file_adopt(&file, jfrc_loaded_file_open(reading->file->loaded));
         tries++) {
        jfrc_elf_symbols_visit(file.fd, &reading->names, take_symbol, reading);
        bool is_intact = jfrc_file_is_intact(&file); /* in the application's table, it may be closed by now */
        jfrc_file_close(&file);
        if (is_intact)
            return true;
        jfrc_elf_names_free(&reading->names);
        reading->names = (struct jfrc_elf_names){0};
        reading->symbols.size = 0;
    }
    return false;
}

/* Of the names of one function, the plainest comes first: malloc before __libc_malloc. */
static int by_start(const void *a, const void *b)
{
    const struct symbol *first = a, *second = b;
    if (first->start != second->start)
        return first->start > second->start ? 1 : -1;
    int order = (int)strspn(first->name, "_") - (int)strspn(second->name, "_");
    order = order ? order : (int)strlen(first->name) - (int)strlen(second->name);
    return order ? order : strcmp(first->name, second->name);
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
    struct reading reading = {.file = file, .type = STT_FUNC};
    jfrc_with_private_files(read_symbols, &reading);
    file->names = reading.names;
    file->functions = reading.symbols;
    if (file->functions.size > 0)
        qsort(file->functions.data, file->functions.size / sizeof(struct symbol), sizeof(struct symbol),
              by_start);
}

/* For the caller to free. Without a symbol it is the offset of `start`, which addr2line understands. */
static char *function_name(struct file *file, uint64_t address, uint64_t start)
{
    if (file && !file->was_read)
        read_functions(file);
    uint64_t offset = address - (file ? file->loaded->bias : 0);
    const struct symbol *function = NULL;
    if (file && file->functions.size > 0)
        function = bsearch(&offset, file->functions.data, file->functions.size / sizeof *function,
                           sizeof *function, by_containment);
    char *name = NULL;
    if (!function)
        return asprintf(&name, "0x%" PRIx64, offset - (address - start)) < 0 ? NULL : name;
    while (function > (const struct symbol *)file->functions.data && function[-1].start == function->start)
        function--;
    if (__cxa_demangle && strncmp(function->name, "_Z", 2) == 0)
        name = __cxa_demangle(function->name, NULL, NULL, &(int){0});
    return name ? name : strdup(function->name);
}

/* Needs the lock. Not argv[0], which a program may change. */
static const char *program_path(void)
{
    static char path[PATH_MAX];
    /* The first is gone once the main thread has ended, and under an emulator the second names that. */
    return path[0] || readlink("/proc/self/exe", path, sizeof path - 1) > 0 ||
                   readlink(PROGRAM_LINK, path, sizeof path - 1) > 0
               ? path
               : program_invocation_name;
}

static jfrc_ref method_in(struct jfrc_constants *constants, const char *library, jfrc_ref package,
                          const char *name)
{
    const uint64_t class[JFRC_MAX_PARTS] = {0, jfrc_intern_name(constants, library), package};
    const uint64_t method[JFRC_MAX_PARTS] = {
        jfrc_intern_parts(constants, JFRC_CLASSES, class), jfrc_intern_name(constants, name),
        jfrc_intern_name(constants, JFRC_NATIVE_DESCRIPTOR), JFRC_NATIVE_MODIFIERS};
    return jfrc_intern_parts(constants, JFRC_METHODS, method);
}

/* Needs the lock. */
static jfrc_ref method_at(struct jfrc_constants *constants, struct file *file, uint64_t address,
                          uint64_t start)
{
    const char *library = "unknown";
    jfrc_ref package = 0;
    if (file) {
        const struct jfrc_loaded_file *loaded = file->loaded;
        const char *path = loaded->name[0] ? loaded->name : program_path(), *slash = strrchr(path, '/');
        library = slash ? slash + 1 : path;
        const uint64_t module[JFRC_MAX_PARTS] = {
            jfrc_intern_name(constants, library), jfrc_intern_name(constants, loaded->build_id),
            jfrc_intern_name(constants, loaded->path ? loaded->path : path)};
        const uint64_t parts[JFRC_MAX_PARTS] = {module[0],
                                                jfrc_intern_parts(constants, JFRC_MODULES, module)};
        package = jfrc_intern_parts(constants, JFRC_PACKAGES, parts);
    }
    char *name = function_name(file, address, start);
    jfrc_ref method = method_in(constants, library, package, name);
    free(name);
    return method;
}

jfrc_ref jfrc_symbols_resolve(struct jfrc_constants *constants, uint64_t address, uint64_t taken_in)
{
    jfrc_lock(&lock);
    jfrc_ref method = method_at(constants, find_file(address, taken_in), address, address);
    jfrc_unlock(&lock);
    return method;
}

static int32_t offset_in(const struct file *file, uint64_t address)
{
    return file && address - file->loaded->bias <= INT32_MAX ? (int32_t)(address - file->loaded->bias) : 0;
}

int32_t jfrc_symbols_offset(uint64_t address, uint64_t taken_in)
{
    jfrc_lock(&lock);
    int32_t offset = offset_in(find_file(address, taken_in), address);
    jfrc_unlock(&lock);
    return offset;
}

struct jfrc_frame jfrc_symbols_frame(struct jfrc_constants *constants, uint64_t address, uint64_t start,
                                     uint64_t earliest, uint64_t latest)
{
    jfrc_lock(&lock);
    struct file *file = find_file(address, latest);
    file = file && file->first_generation <= earliest ? file : NULL;
    struct jfrc_frame frame = {file ? method_at(constants, file, address, start)
                                    : method_in(constants, "unknown", 0, "code"),
                               -1, offset_in(file, address), JFRC_FRAME_NATIVE};
    jfrc_unlock(&lock);
    return frame;
}

void *jfrc_symbols_find_variable(const void *neighbour, const char *name, size_t size)
{
    uint64_t now = jfrc_symbols_refresh();
    jfrc_lock(&lock);
    struct reading reading = {
        .file = find_file((uintptr_t)neighbour, now), .type = STT_OBJECT, .only_bytes = size};
    void *found = NULL;
    if (reading.file && jfrc_with_private_files(read_symbols, &reading)) {
        const struct symbol *variables = (const struct symbol *)reading.symbols.data;
        for (size_t i = 0; i < reading.symbols.size / sizeof *variables; i++) {
            if (strcmp(variables[i].name, name) == 0)
                found = (void *)(uintptr_t)(reading.file->loaded->bias + variables[i].start);
        }
    }
    jfrc_unlock(&lock);
    jfrc_elf_names_free(&reading.names);
    jfrc_bytes_free(&reading.symbols);
    return found;
}

JFRC_AFTER_FORK(2)
{
    jfrc_keep_reachable(files);
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    files = NULL;
    change_count = 0;
}

#include "os/loaded_files.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

#include "os/file.h"
#include "os/fork.h"
#include "os/macros.h"
#include "os/memory.h"
#include "os/private_file.h"

enum {
    HEAD_BYTES = 1024, /* at the start of a file: its segments' sizes and its build id */
    MAPS_BYTES = 64 << 10,
    LISTING_TRIES = 4,
    USUAL_FILE_COUNT = 64,
};

int jfrc_visit_loaded_files(int (*visit)(struct dl_phdr_info *file, size_t size, void *context),
                            void *context)
{
    bool is_held_off = jfrc_fork_hold_off(JFRC_LIBC_LOADED_FILES);
    int result = dl_iterate_phdr(visit, context);
    jfrc_fork_allow(JFRC_LIBC_LOADED_FILES, is_held_off);
    return result;
}

#pragma weak _DYNAMIC /* which a static program lacks */

static bool is_marked_to_stay(void)
{
    for (const ElfW(Dyn) *entry = _DYNAMIC; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_FLAGS_1)
            return entry->d_un.d_val & DF_1_NODELETE;
    }
    return false;
}

/* One that is loaded, or NULL. The linker warns a static program that names dlopen(). */
static void *open_again(const char *name, int flags)
{
    void *(*open_library)(const char *, int) = dlsym(RTLD_DEFAULT, "dlopen");
    void *library = open_library ? open_library(name, RTLD_LAZY | RTLD_NOLOAD | flags) : NULL;
    if (!library)
        dlerror();
    return library;
}

void *jfrc_find_in_libc(const char *name)
{
    void *libc = open_again("libc.so.6", 0);
    return libc ? dlsym(libc, name) : NULL;
}

void jfrc_stay_loaded(void)
{
    static _Atomic bool is_done;
    Dl_info self;
    if (!is_done && !is_marked_to_stay() && dladdr(&is_done, &self))
        open_again(self.dli_fname, RTLD_NODELETE); /* which fails if we are in the program itself */
    is_done = true;
}

void jfrc_load_unwinder(void)
{
    backtrace(&(void *){NULL}, 1);
}

static bool is_called_by_linker(void)
{
    enum {
        MAX_FRAMES = 128
    };
    void *frames[MAX_FRAMES];
    Dl_info outermost;
    int count = gettid() == getpid() ? backtrace(frames, MAX_FRAMES) : 0;
    return count > 0 && dladdr(frames[count - 1], &outermost) &&
           (uintptr_t)outermost.dli_fbase == getauxval(AT_BASE);
}

/* glibc's exit() destroys thread-local objects first. musl lacks the function, and has no need of it. */
void jfrc_precede_library_destructors(void (*run)(void *unused))
{
    static char in_this_file;
    if (!is_called_by_linker())
        return;
    int (*add)(void (*)(void *), void *object, void *file) = dlsym(RTLD_DEFAULT, "__cxa_thread_atexit_impl");
    if (add)
        add(run, NULL, &in_this_file);
    else
        dlerror();
}

static int has_name(struct dl_phdr_info *file, size_t size JFRC_UNUSED, void *name)
{
    const char *slash = strrchr(file->dlpi_name, '/');
    return strcmp(slash ? slash + 1 : file->dlpi_name, *(const char **)name) == 0;
}

bool jfrc_library_is_loaded(const char *name)
{
    return jfrc_visit_loaded_files(has_name, (void *)&name);
}

struct search {
    const char *needed;
    char found[JFRC_LIBRARY_NAME_BYTES];
};

static int find_user(struct dl_phdr_info *file, size_t size JFRC_UNUSED, void *context)
{
    struct search *search = context;
    const ElfW(Dyn) *entries = NULL;
    for (size_t i = 0; i < file->dlpi_phnum && file->dlpi_name[0]; i++) {
        if (file->dlpi_phdr[i].p_type == PT_DYNAMIC)
            entries = (const ElfW(Dyn) *)(file->dlpi_addr + file->dlpi_phdr[i].p_vaddr);
    }
    uintptr_t strings = 0;
    for (const ElfW(Dyn) *entry = entries; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_STRTAB) /* which the linker has made an address, unless it is read-only */
            strings = entry->d_un.d_ptr + (entry->d_un.d_ptr < file->dlpi_addr ? file->dlpi_addr : 0);
    }
    for (const ElfW(Dyn) *entry = entries; strings && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_NEEDED &&
            strncmp((const char *)strings + entry->d_un.d_val, search->needed, strlen(search->needed)) == 0) {
            snprintf(search->found, sizeof search->found, "%s", file->dlpi_name);
            return 1;
        }
    }
    return 0;
}

char *jfrc_loaded_library_that_needs(const char *name)
{
    struct search search = {.needed = name};
    return jfrc_visit_loaded_files(find_user, &search) ? strdup(search.found) : NULL;
}

static int read_counts(struct dl_phdr_info *file, size_t size JFRC_UNUSED, void *counts)
{
    /* Never 0, which musl gives until the first dlopen(). */
    *(struct jfrc_load_counts *)counts = (struct jfrc_load_counts){file->dlpi_adds + 1, file->dlpi_subs};
    return 1;
}

struct jfrc_load_counts jfrc_load_counts(void)
{
    struct jfrc_load_counts counts = {0};
    jfrc_visit_loaded_files(read_counts, &counts);
    return counts;
}

struct draft {
    struct jfrc_loaded_file file;
    char name[PATH_MAX];
};

struct listing {
    struct draft *drafts;
    size_t count, capacity; /* the count goes on beyond it */
    struct jfrc_load_counts *counts;
};

static void read_build_id(struct jfrc_loaded_file *file, const ElfW(Phdr) * notes)
{
    const uint64_t padding = notes->p_align == 8 ? 7 : 3;
    const uint8_t *start = (const uint8_t *)(uintptr_t)(file->bias + notes->p_vaddr);
    ElfW(Nhdr) head;
    for (uint64_t at = 0; at + sizeof head <= notes->p_filesz;) {
        memcpy(&head, start + at, sizeof head);
        uint64_t name = at + sizeof head, content = (name + head.n_namesz + padding) & ~padding;
        at = (content + head.n_descsz + padding) & ~padding;
        if (head.n_type != NT_GNU_BUILD_ID || content + head.n_descsz > notes->p_filesz ||
            head.n_namesz != sizeof "GNU" || memcmp(start + name, "GNU", sizeof "GNU") != 0 ||
            head.n_descsz > sizeof file->build_id / 2)
            continue;
        for (size_t i = 0; i < head.n_descsz; i++)
            snprintf(file->build_id + 2 * i, sizeof "00", "%02x", start[content + i]);
    }
}

static int list_file(struct dl_phdr_info *info, size_t size, void *context)
{
    struct listing *listing = context;
    read_counts(info, size, listing->counts);
    if (listing->count++ >= listing->capacity)
        return 0;
    struct draft *draft = &listing->drafts[listing->count - 1];
    struct jfrc_loaded_file *file = &draft->file;
    /* Some linkers give the kernel's code no name, as they give the program none. */
    bool is_kernels = (uintptr_t)info->dlpi_phdr - getauxval(AT_SYSINFO_EHDR) < HEAD_BYTES;
    snprintf(draft->name, sizeof draft->name, "%s", is_kernels ? "linux-vdso.so.1" : info->dlpi_name);
    file->bias = info->dlpi_addr;
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        if (segment->p_type == PT_NOTE)
            read_build_id(file, segment);
        if (segment->p_type != PT_LOAD)
            continue;
        if (!file->end) {
            file->start = file->bias + segment->p_vaddr;
            if (segment->p_offset == 0 && (segment->p_flags & (PF_R | PF_W)) == PF_R)
                file->head_bytes = segment->p_filesz < HEAD_BYTES ? segment->p_filesz : HEAD_BYTES;
        }
        file->end = file->bias + segment->p_vaddr + segment->p_memsz;
    }
    file->head_hash = XXH3_64bits((const void *)(uintptr_t)file->start, file->head_bytes);
    return 0;
}

struct jfrc_loaded_file *jfrc_loaded_files_sketch(struct jfrc_load_counts *counts)
{
    struct jfrc_loaded_file *files = NULL;
    for (size_t capacity = USUAL_FILE_COUNT;;) {
        struct listing listing = {jfrc_map_zeros(capacity * sizeof(struct draft)), 0, capacity, counts};
        if (!listing.drafts) {
            *counts = jfrc_load_counts();
            return NULL;
        }
        jfrc_visit_loaded_files(list_file, &listing);
        for (size_t i = 0; i < listing.count && listing.count <= capacity; i++) {
            struct jfrc_loaded_file *file = malloc(sizeof *file);
            if (!file)
                break;
            *file = listing.drafts[i].file;
            file->next = files;
            if ((file->name = strdup(listing.drafts[i].name)))
                files = file;
            else
                free(file);
        }
        munmap(listing.drafts, capacity * sizeof(struct draft));
        if (listing.count <= capacity)
            return files;
        capacity = 2 * listing.count;
    }
}

static void set_path(struct jfrc_loaded_file *file, const char *path)
{
    if (stat(path, &file->status) == 0)
        file->path = realpath(path, NULL);
}

/* START-END PERMISSIONS OFFSET DEVICE INODE PATH. A path that ends in " (deleted)" leads nowhere. */
static void read_mapping(struct jfrc_loaded_file *files, char *line)
{
    char *at;
    uint64_t start = strtoull(line, &at, 16), end = *at ? strtoull(at + 1, &at, 16) : 0;
    for (int skipped = 0; skipped < 3 && at && *at; skipped++)
        at = strchr(at + 1, ' ');
    uint64_t inode = at ? strtoull(at, &at, 10) : 0;
    for (struct jfrc_loaded_file *file = files; file && inode; file = file->next) {
        if (file->start >= start && file->start < end && !file->inode) {
            file->inode = inode;
            set_path(file, at + strspn(at, " "));
        }
    }
}

/* The linker's name may be relative to an earlier directory, or be another file's by now. The kernel knows.
 */
static bool find_paths(void *files)
{
    struct jfrc_file maps;
    int fd = jfrc_file_hold(&maps, jfrc_open("/proc/thread-self/maps", O_RDONLY, 0));
    char *text = fd >= 0 ? malloc(MAPS_BYTES) : NULL;
    size_t size = 0;
    for (ssize_t got; text && jfrc_file_is_intact(&maps) &&
                      (got = TEMP_FAILURE_RETRY(read(fd, text + size, MAPS_BYTES - size))) > 0;) {
        char *line = text, *end = text + size + got;
        for (char *feed; (feed = memchr(line, '\n', (size_t)(end - line))); line = feed + 1) {
            *feed = '\0';
            read_mapping(files, line);
        }
        size = (size_t)(end - line);
        memmove(text, line, size);
    }
    free(text);
    jfrc_file_close(&maps);
    return fd >= 0;
}

/* If a file is unloaded before the kernel is asked, the path at its address may be its successor's. */
struct jfrc_loaded_file *jfrc_loaded_files_list(struct jfrc_load_counts *counts)
{
    for (int tries = 1;; tries++) {
        struct jfrc_loaded_file *files = jfrc_loaded_files_sketch(counts);
        if (!jfrc_with_private_files(find_paths, files)) {
            for (struct jfrc_loaded_file *file = files; file; file = file->next)
                set_path(file, file->name); /* then only the head vouches for it */
        }
        if (jfrc_load_counts().unloaded == counts->unloaded)
            return files;
        for (struct jfrc_loaded_file *file = files, *next; file; file = next) {
            next = file->next;
            free(file->path);
            file->path = NULL;
            if (tries < LISTING_TRIES)
                jfrc_loaded_file_destroy(file);
        }
        if (tries == LISTING_TRIES)
            return files;
    }
}

void jfrc_loaded_file_destroy(struct jfrc_loaded_file *file)
{
    if (!file)
        return;
    free(file->name);
    free(file->path);
    free(file);
}

static bool is_unchanged(const struct stat *a, const struct stat *b)
{
    return jfrc_is_same_file(a, b) && a->st_size == b->st_size && a->st_mtim.tv_sec == b->st_mtim.tv_sec &&
           a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

bool jfrc_loaded_file_is_same(const struct jfrc_loaded_file *earlier, const struct jfrc_loaded_file *later)
{
    return earlier->start == later->start && earlier->inode == later->inode &&
           earlier->head_hash == later->head_hash && strcmp(earlier->name, later->name) == 0 &&
           (!later->path || is_unchanged(&earlier->status, &later->status));
}

int jfrc_loaded_file_open(const struct jfrc_loaded_file *file)
{
    /* The kernel keeps the program within reach, unless that is the dynamic linker. */
    const char *paths[] = {file->path, file->name[0] ? NULL : "/proc/thread-self/exe"};
    for (size_t i = 0; i < JFRC_COUNT(paths); i++) {
        int fd = paths[i] ? jfrc_open(paths[i], O_RDONLY | O_NONBLOCK, 0) : -1;
        char head[HEAD_BYTES];
        struct stat now;
        if (fd >= 0 && fstat(fd, &now) == 0 &&
            (paths[i] != file->path || is_unchanged(&now, &file->status)) &&
            pread(fd, head, file->head_bytes, 0) == (ssize_t)file->head_bytes &&
            XXH3_64bits(head, file->head_bytes) == file->head_hash)
            return fd;
        jfrc_close(fd);
    }
    return -1;
}

/* The program and its libraries, as the dynamic linker has them. */
#ifndef JFRC_OS_LOADED_FILES_H
#define JFRC_OS_LOADED_FILES_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

enum {
    JFRC_LIBRARY_NAME_BYTES = 512 /* as much as a message has of one */
};

/*
 * As dl_iterate_phdr(), whose lock a forked child would find taken for good. So a fork waits for this.
 * `visit` must not use the heap: an allocator may unwind, or fork, under its own lock.
 */
int jfrc_visit_loaded_files(int (*visit)(struct dl_phdr_info *file, size_t size, void *context),
                            void *context);

/*
 * Keeps dlclose() from unloading a plugin that has the static library in it, under our threads and the
 * destructors of the application's. Except in the shared library, the first call takes the dynamic linker's
 * lock.
 */
void jfrc_stay_loaded(void);

/* Has glibc load what backtrace() needs, which neither a commit nor a fork handler may wait for. */
void jfrc_load_unwinder(void);

/* Whatever else has that name. NULL in a static program. */
void *jfrc_find_in_libc(const char *name);

/*
 * If the caller is a library's constructor before main(), has the calling thread's exit() begin with `run`.
 * What that gives to atexit() comes only after the destructors of the libraries that need ours.
 */
void jfrc_precede_library_destructors(void (*run)(void *unused));

/* By its file's name. Unlike a dlsym() that fails, this takes nothing from the heap. */
bool jfrc_library_is_loaded(const char *name);

/* The name of a library that links one whose name starts so, for the caller to free. Or NULL. */
char *jfrc_loaded_library_that_needs(const char *name);

/* How often the linker has loaded a file, and unloaded one. */
struct jfrc_load_counts {
    uint64_t loaded, unloaded;
};

struct jfrc_load_counts jfrc_load_counts(void);

/* One as it was while it was loaded. It may have been unloaded, moved or replaced since. */
struct jfrc_loaded_file {
    uint64_t start, end, bias;
    char *name;                /* the linker's; empty for the program itself */
    char build_id[2 * 32 + 1]; /* in hexadecimal; empty if it has none */
    struct jfrc_loaded_file *next;

    /* These tell it from any other file that has had its name or its address. */
    char *path; /* absolute; NULL if it had none any more */
    uint64_t inode;
    struct stat status;
    uint64_t head_hash, head_bytes;
};

/* All that are loaded, or fewer when out of memory. Each is the caller's to destroy. */
struct jfrc_loaded_file *jfrc_loaded_files_list(struct jfrc_load_counts *counts);

/* The same, without asking the kernel for their paths. */
struct jfrc_loaded_file *jfrc_loaded_files_sketch(struct jfrc_load_counts *counts);

void jfrc_loaded_file_destroy(struct jfrc_loaded_file *file);

bool jfrc_loaded_file_is_same(const struct jfrc_loaded_file *earlier, const struct jfrc_loaded_file *later);

/* As jfrc_open(), but -1 unless it is the very file that was loaded. For a job of jfrc_with_private_files().
 */
int jfrc_loaded_file_open(const struct jfrc_loaded_file *file);

#endif

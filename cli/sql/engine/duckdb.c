#include "sql/engine/duckdb.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/buffer.h"
#include "support/message.h"

#define LIBRARY "libduckdb.so"

struct duck_functions duckdb;

static _Noreturn void explain(const char *cause)
{
    message("this command needs the library of DuckDB 1.5 or later: %s", cause);
    die("put " LIBRARY
        " beside jfrc or on the loader's path, or name it in JFRC_DUCKDB. In jfrcore's source, "
        "scripts/install-duckdb fetches it; elsewhere, 'conda install -c conda-forge libduckdb' does");
}

/* Returns only if that fails. */
static void start_again(void)
{
    FILE *file = fopen("/proc/self/cmdline", "re");
    struct buffer arguments = {0};
    for (char *argument = NULL; file && getdelim(&argument, &(size_t){0}, '\0', file) > 0; argument = NULL)
        put_bytes(&arguments, &argument, sizeof argument);
    put_repeated(&arguments, 0, sizeof(char *));
    char program[PATH_MAX];
    if (file && fclose(file) == 0 && realpath("/proc/self/exe", program))
        execv(program, (char **)(void *)arguments.data);
    buffer_free(&arguments);
}

/*
 * conda-forge's build needs the libstdc++ that lies beside it. But libarchive has already brought in the
 * system's, which may be older, and a process can have only one. So jfrc starts again with the newer first.
 */
static void *open_file(const char *path)
{
    void *library = dlopen(path, RTLD_LAZY);
    if (library)
        return library;
    const char *error = dlerror();
    char folder[PATH_MAX];
    const char *others = getenv("LD_PRELOAD");
    others = others ? others : "";
    if (strstr(error, "libstdc++") && !strstr(others, "libstdc++") && realpath(path, folder)) {
        *strrchr(folder, '/') = '\0';
        struct buffer preload = {0}; /* through a descriptor, since LD_PRELOAD cannot hold a space */
        put_format(&preload, "/proc/self/fd/%d/libstdc++.so.6", open(folder, O_PATH));
        if (access(buffer_text(&preload), R_OK) == 0) {
            put_format(&preload, "%s%s", *others ? ":" : "", others);
            setenv("LD_PRELOAD", buffer_text(&preload), 1);
            start_again();
        }
        buffer_free(&preload);
    }
    explain(error);
}

/* The first file that exists is the one, so that a broken library is reported and not passed over. */
static void *open_library(void)
{
    const char *chosen = getenv("JFRC_DUCKDB");
    if (chosen && *chosen)
        return open_file(chosen);
    char folder[PATH_MAX];
    if (realpath("/proc/self/exe", folder)) {
        *strrchr(folder, '/') = '\0';
        static const char *const places[] = {".", JFRC_LIBRARY_FROM_PROGRAM};
        for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
            char path[2 * PATH_MAX];
            char real[PATH_MAX]; /* the library finds what it needs beside its real self */
            snprintf(path, sizeof path, "%s/%s/" LIBRARY, folder, places[i]);
            if (realpath(path, real))
                return open_file(real);
        }
    }
    return open_file(LIBRARY);
}

static void find(void *library, const char *name, void *member)
{
    void *function = dlsym(library, name);
    if (!function)
        explain(dlerror());
    memcpy(member, &function, sizeof function);
}

void duckdb_load(void)
{
    void *library = open_library();
#define DUCK_FIND(result, name, ...) find(library, "duckdb_" #name, &duckdb.name);
    DUCK_FUNCTIONS(DUCK_FIND)
    const char *version = duckdb.library_version();
    if (strverscmp(version, "v1.5") < 0) {
        char cause[128];
        snprintf(cause, sizeof cause, "the one found is %s", version);
        explain(cause);
    }
}

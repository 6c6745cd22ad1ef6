/* exec() and its like, before which the file is written. */
#include <alloca.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "preload/ends.h"
#include "preload/signals.h"

#if !__GLIBC_PREREQ(2, 34)
int execveat(int folder, const char *path, char *const words[], char *const variables[], int flags);
#endif

/* clang-format off */
#define FOR_EACH_CALL(X) X(execv) X(execve) X(execveat) X(execvp) X(execvpe) X(fexecve)
/* clang-format on */
#include "preload/interpose.h"

/* False only if exec() is sure to fail, as it does for most files in a search. */
static bool may_run(const char *path)
{
    return faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) == 0 ||
           (errno != ENOENT && errno != ENOTDIR && errno != EACCES);
}

static bool may_find(const char *name)
{
    const char *folders = getenv("PATH");
    if (strchr(name, '/'))
        return may_run(name);
    if (!folders || strlen(name) > NAME_MAX || strlen(folders) > PATH_MAX)
        return true;
    char *path = alloca(strlen(folders) + strlen(name) + sizeof "/"); /* a handler's stack may be small */
    for (const char *at = folders, *end = ""; at == folders || *end; at = end + 1) {
        end = strchrnul(at, ':');
        size_t length = (size_t)(end - at);
        memcpy(stpcpy(mempcpy(path, at, length), length ? "/" : ""), name, strlen(name) + 1);
        if (may_run(path))
            return true;
    }
    return false;
}

/* Returns whether the library was told. */
static bool prepare(bool may_succeed)
{
    bool was_told = may_succeed && hooks->before_exec();
    if (was_told)
        unwatch_signals();
    await_death();
    return was_told;
}

static void go_on(void)
{
    watch_signals();
    hooks->on_failed_exec();
}

#define EXEC(name, may_succeed, ...)                 \
    await_death();                                   \
    bool was_told = prepare(hooks && (may_succeed)); \
    int result = NEXT(name)(__VA_ARGS__);            \
    if (was_told)                                    \
        go_on();                                     \
    return result

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved */
EXPORTED int execv(const char *path, char *const words[])
{
    EXEC(execv, may_run(path), path, words);
}

EXPORTED int execve(const char *path, char *const words[], char *const variables[])
{
    EXEC(execve, may_run(path), path, words, variables);
}

EXPORTED int execvp(const char *path, char *const words[])
{
    EXEC(execvp, may_find(path), path, words);
}

EXPORTED int execvpe(const char *path, char *const words[], char *const variables[])
{
    EXEC(execvpe, may_find(path), path, words, variables);
}

EXPORTED int fexecve(int fd, char *const words[], char *const variables[])
{
    EXEC(fexecve, true, fd, words, variables);
}

EXPORTED int execveat(int folder, const char *path, char *const words[], char *const variables[], int flags)
{
    if (!NEXT(execveat)) { /* the program has looked for it by name, and found ours alone */
        errno = ENOSYS;
        return -1;
    }
    EXEC(execveat, true, folder, path, words, variables, flags);
}

/* Without the heap, as a child of vfork() must. */
static int exec_list(int (*exec)(const char *, char *const[], char *const[]), bool has_variables,
                     const char *path, const char *first, va_list rest)
{
    size_t count = 1;
    va_list counted;
    va_copy(counted, rest);
    for (const char *word = first; word; word = va_arg(counted, const char *))
        count++;
    va_end(counted);
    char **words = alloca(count * sizeof *words);
    words[0] = (char *)(uintptr_t)first;
    for (size_t i = 1; i < count; i++)
        words[i] = va_arg(rest, char *);
    return exec(path, words, has_variables ? va_arg(rest, char **) : environ);
}

#define EXEC_LIST(exec, has_variables)                              \
    va_list rest;                                                   \
    va_start(rest, first);                                          \
    int result = exec_list(exec, has_variables, path, first, rest); \
    va_end(rest);                                                   \
    return result

EXPORTED int execl(const char *path, const char *first, ...)
{
    EXEC_LIST(execve, false);
}

EXPORTED int execle(const char *path, const char *first, ...)
{
    EXEC_LIST(execve, true);
}

EXPORTED int execlp(const char *path, const char *first, ...)
{
    EXEC_LIST(execvpe, false);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

#include "os/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "os/cancellation.h"
#include "os/macros.h"

enum {
    USUAL_LIMIT = 1024,
    HIGH_NUMBERS = 64,
};

/*
 * These make their system calls directly. Sanitizers and other wrappers of libc keep one list of descriptors
 * for a process, and would take a private one for the application's of that number.
 */
int jfrc_open(const char *path, int flags, mode_t mode)
{
    return jfrc_move_out_of_reach(
        (int)TEMP_FAILURE_RETRY(syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NOCTTY, mode)));
}

int jfrc_move_out_of_reach(int file)
{
    struct rlimit limit;
    if (file < 0 || getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return file;
    long lowest = (limit.rlim_cur < USUAL_LIMIT ? (long)limit.rlim_cur : USUAL_LIMIT) - HIGH_NUMBERS;
    long moved = lowest > STDERR_FILENO ? syscall(SYS_fcntl, file, F_DUPFD_CLOEXEC, lowest) : -1;
    if (moved < 0 && file > STDERR_FILENO)
        return file;
    if (moved < 0)
        moved = syscall(SYS_fcntl, file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    jfrc_close(file);
    if (moved < 0)
        errno = EMFILE;
    return (int)moved;
}

void jfrc_close(int file)
{
    int saved_errno = errno;
    if (file >= 0)
        syscall(SYS_close, file);
    errno = saved_errno;
}

bool jfrc_write_fully(int file, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        long written = TEMP_FAILURE_RETRY(syscall(SYS_write, file, (const char *)data + done, size - done));
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

size_t jfrc_read_at(int file, void *data, size_t size, uint64_t offset)
{
    size_t done = 0;
    for (long count = 1; count > 0 && done<size; done += count> 0 ? (size_t)count : 0)
        count =
            TEMP_FAILURE_RETRY(syscall(SYS_pread64, file, (char *)data + done, size - done, offset + done));
    return done;
}

bool jfrc_list_directory(int directory, void *buffer, size_t size,
                         void (*visit)(void *context, int directory, const char *name), void *context)
{
    long filled;
    while ((filled = TEMP_FAILURE_RETRY(syscall(SYS_getdents64, directory, buffer, size))) > 0) {
        for (long at = 0; at < filled;) {
            /* On 64 bits, libc's structure is the kernel's. */
            const struct dirent *entry = (const void *)((const char *)buffer + at);
            at += entry->d_reclen;
            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
                visit(context, directory, entry->d_name);
        }
    }
    return filled == 0;
}

static const int write_signals[] = {SIGXFSZ, SIGPIPE};

/* `chosen` has a bit for each of those. */
static sigset_t set_of(unsigned chosen)
{
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < JFRC_COUNT(write_signals); i++) {
        if (chosen >> i & 1)
            sigaddset(&set, write_signals[i]);
    }
    return set;
}

static unsigned those_not_in(const sigset_t *set)
{
    unsigned chosen = 0;
    for (size_t i = 0; i < JFRC_COUNT(write_signals); i++)
        chosen |= (unsigned)!sigismember(set, write_signals[i]) << i;
    return chosen;
}

/*
 * Gives those that were not blocked, and above them those that were not pending. One that is blocked anyway
 * must be taken away too, since it would strike once the thread opens it.
 */
unsigned jfrc_begin_writing(void)
{
    sigset_t set = set_of(~0U), before, pending;
    pthread_sigmask(SIG_BLOCK, &set, &before);
    sigpending(&pending);
    return those_not_in(&before) | those_not_in(&pending) << JFRC_COUNT(write_signals);
}

void jfrc_end_writing(unsigned held_signals)
{
    int saved_errno = errno, cancellation = jfrc_cancellation_off();
    for (size_t i = 0; i < JFRC_COUNT(write_signals); i++) {
        sigset_t set = set_of(held_signals >> JFRC_COUNT(write_signals) & 1U << i);
        siginfo_t info;
        if (sigtimedwait(&set, &info, &(struct timespec){0}) > 0 && info.si_pid && info.si_pid != getpid())
            kill(getpid(), write_signals[i]); /* another process has sent it to the program */
    }
    sigset_t set = set_of(held_signals);
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
    jfrc_cancellation_restore(cancellation);
    errno = saved_errno;
}

void jfrc_claim_folder(const char *path)
{
    struct stat folder;
    if (stat(path, &folder) == 0 && (folder.st_mode & S_IRWXU) != S_IRWXU)
        chmod(path, (folder.st_mode & ALLPERMS) | S_IRWXU);
}

void jfrc_make_folder(const char *path, mode_t mode)
{
    if (mkdir(path, mode) == 0)
        jfrc_claim_folder(path);
}

void jfrc_make_parents(const char *path)
{
    char *copy = strdup(path);
    for (char *slash = copy; slash && *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        jfrc_make_folder(copy, 0700);
        *slash = '/';
    }
    free(copy);
}

size_t jfrc_path_stem_bytes(const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    return (size_t)(name - path) + strnlen(name, NAME_MAX - sizeof ".crash-4194304.part");
}

bool jfrc_exists(const char *path)
{
    return stat(path, &(struct stat){0}) == 0;
}

/* With that flag it is a system call of Linux 5.8, which an older seccomp filter fails with EPERM. */
bool jfrc_may_write_in(const char *directory)
{
    return faccessat(AT_FDCWD, directory, W_OK | X_OK, AT_EACCESS) == 0 ||
           (errno == EPERM && access(directory, W_OK | X_OK) == 0);
}

static bool lists_descriptors(const char *folder)
{
    return strncmp(folder, "/proc/", strlen("/proc/")) == 0 && strcmp(strrchr(folder, '/'), "/fd") == 0;
}

bool jfrc_leads_to_descriptor(const char *path)
{
    enum {
        MAX_LINKS = 40 /* the kernel's */
    };
    char *name = strdup(path), *target = malloc(PATH_MAX);
    /* By name too, since chroot() may take those links away. */
    bool does = strcmp(path, "/dev/stdout") == 0 || strcmp(path, "/dev/stderr") == 0;
    for (int i = 0; name && target && !does && i < MAX_LINKS; i++) {
        ssize_t length = readlink(name, target, PATH_MAX);
        char *folder = realpath(dirname(name), NULL);
        does = folder && lists_descriptors(folder);
        free(name);
        if (!folder || length <= 0 ||
            asprintf(&name, "%s/%.*s", target[0] == '/' ? "" : folder, (int)length, target) < 0)
            name = NULL;
        free(folder);
    }
    free(name);
    free(target);
    return does;
}

mode_t jfrc_mode_to_replace(const char *path, mode_t mode)
{
    struct stat old;
    return stat(path, &old) == 0 && old.st_uid == geteuid() ? mode & (old.st_mode | S_IRWXU) : mode;
}

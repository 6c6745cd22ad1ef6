/*
 * Files that the application cannot close, replace or inherit. All that we write, or hold for long, is one.
 *
 * No check of a descriptor can be safe against a thread that closes all and opens its own. So ours are not in
 * the application's table at all: a thread that has an empty table to itself makes the system calls, and its
 * user waits. Such a thread has no standard error, and a thread that it started would share its table. So a
 * job does not log, start a thread, take a lock of ours, or call the application.
 *
 * Before Linux 5.9, or when no thread can be had, the user does the job itself in the application's table.
 * There a descriptor has a high number, and is compared with its file before each use.
 *
 * No call is a cancellation point, or lets SIGPIPE or SIGXFSZ through. Each hands the job's errno on.
 */
#ifndef JFRC_OS_PRIVATE_FILE_H
#define JFRC_OS_PRIVATE_FILE_H

#include <stdbool.h>
#include <sys/types.h>

/* For a job that closes what it has opened with jfrc_open(). Returns its result. */
bool jfrc_with_private_files(bool (*job)(void *context), void *context);

/* The same, for files that need neither the caller's rights nor its folder. Any thread then uses the nursery.
 */
bool jfrc_with_system_files(bool (*job)(void *context), void *context);

/* Zeroed, it is closed. It has one user at a time. */
struct jfrc_file {
    bool is_open, is_regular;
    int fd;                     /* for jobs alone, unless it was adopted */
    struct jfrc_keeper *keeper; /* NULL if it is in the application's table */
    dev_t device;
    ino_t inode;
};

/* `make` is a job that returns a descriptor of jfrc_open() or jfrc_move_out_of_reach(), or -1. */
bool jfrc_file_make(struct jfrc_file *file, int (*make)(void *context), void *context);
bool jfrc_file_open(struct jfrc_file *file, const char *path, int flags, mode_t mode);

/* Takes over a descriptor of the application's table, or fails for -1. Signal-safe. */
bool jfrc_file_adopt(struct jfrc_file *file, int fd);

/* The same, for one that is in use for long and ends with jfrc_file_close(). Returns it, or -1. */
static inline int jfrc_file_hold(struct jfrc_file *file, int fd)
{
    return jfrc_file_adopt(file, fd) ? fd : -1;
}

/* For one who uses an adopted descriptor itself: is it still that file's? Signal-safe. */
bool jfrc_file_is_intact(const struct jfrc_file *file);

/* Fails with EBADF if the file is closed, by us or by the application. Signal-safe if the job is. */
bool jfrc_file_use(const struct jfrc_file *file, bool (*job)(int fd, void *context), void *context);

/* Accepts a closed one, and preserves errno. Signal-safe for one that was adopted. */
void jfrc_file_close(struct jfrc_file *file);

/* In a forked child, which has a copy only if the file was in the application's table. */
void jfrc_file_forget(struct jfrc_file *file);

/*
 * A thread that takes an empty table first gets a copy of the lowest 64 descriptors of the one it has. Until
 * it has closed those, the application's own close() releases no lock and leaves no epoll set. So while this
 * is on, there is one more such thread, which starts the others for our threads. It must never be the last
 * thread.
 */
void jfrc_files_keep_nursery(bool keeps);

/*
 * Is a file being opened, or a regular one in use, so that its user waits for the disk and for nothing else?
 * Some wait without a limit while that holds, so a job on a regular file must not use the heap.
 */
bool jfrc_files_are_busy(void);

/* Has it turned out that there are no private tables? */
bool jfrc_files_are_shared(void);

/* For tests: behave as on a kernel that has no private tables. */
void jfrc_files_force_sharing(void);

#endif

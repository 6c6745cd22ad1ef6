/* Paths, and descriptors in the application's table. os/private_file.h has those that it cannot touch. */
#ifndef JFRC_OS_FILE_H
#define JFRC_OS_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

/*
 * As open(), but the descriptor is closed on exec, and is never a standard one. It gets a high number if
 * there is one, which the application's next files will not. No cancellation point. Signal-safe.
 */
int jfrc_open(const char *path, int flags, mode_t mode);

/* Moves a descriptor that came from elsewhere to such a number. Passes -1 on. Signal-safe. */
int jfrc_move_out_of_reach(int file);

/* Accepts -1, and preserves errno. No cancellation point. Signal-safe. */
void jfrc_close(int file);

/* False leaves the cause in errno. Signal-safe. */
bool jfrc_write_fully(int file, const void *data, size_t size);

/* Returns how many bytes it has read, which are fewer at the file's end or an error. Signal-safe. */
size_t jfrc_read_at(int file, void *data, size_t size, uint64_t offset);

/* Visits all but "." and "..". `buffer` is 8-byte aligned. Unlike readdir(), it is signal-safe. */
bool jfrc_list_directory(int directory, void *buffer, size_t size,
                         void (*visit)(void *context, int directory, const char *name), void *context);

/* False with errno. Unlike access(), these ask with the effective user's rights. */
bool jfrc_exists(const char *path);
bool jfrc_may_write_in(const char *directory);

/* As /dev/stdout, /dev/fd/3 and any link to them do, whether or not that is open. */
bool jfrc_leads_to_descriptor(const char *path);

/* `mode`, without the bits for group and others that this user's present file there lacks. Signal-safe. */
mode_t jfrc_mode_to_replace(const char *path, mode_t mode);

static inline bool jfrc_is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static inline uint64_t jfrc_bytes_on_disk(const struct stat *file)
{
    return (uint64_t)file->st_blocks * 512;
}

/*
 * Between these two, a write past `ulimit -f` or to a pipe without a reader fails, and does not end the
 * process. The second takes what the first returned, and preserves errno. Signal-safe.
 */
unsigned jfrc_begin_writing(void);
void jfrc_end_writing(unsigned held_signals);

/* For a folder that we have just made: gives its owner the rights that a umask such as 0177 has taken. */
void jfrc_claim_folder(const char *path);

/* Makes and claims it, unless it is there. Whoever then uses it sees a failure. */
void jfrc_make_folder(const char *path, mode_t mode);

/* Makes the directories that `path` lies in, for their owner alone. Whoever then opens it sees a failure. */
void jfrc_make_parents(const char *path);

/* How much of a path leaves room for the ending of a temporary file beside it. Signal-safe. */
size_t jfrc_path_stem_bytes(const char *path);

#endif

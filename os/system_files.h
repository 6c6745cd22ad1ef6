/* The small text files of /proc, /sys and /etc. */
#ifndef JFRC_OS_SYSTEM_FILES_H
#define JFRC_OS_SYSTEM_FILES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    JFRC_STATUS_BYTES = 32 << 10 /* of a process's status, where some 2,800 groups may come before the rest */
};

/* Reads as much of the file's start as fits, and ends it with a NUL. Empty if it cannot be read. It may be
 * read with another thread's rights. */
size_t jfrc_file_read(const char *path, char *text, size_t size);

/* A thread of ours has those read in a private table. With the one of this file, that needs no new thread. */
struct jfrc_file;
void jfrc_file_read_beside(const struct jfrc_file *file);

/* Are its ids not ours, as after `unshare --pid --fork` without a new /proc? */
bool jfrc_proc_is_foreign(void);

/* The path by which other threads reach a descriptor of the caller's table, even then. False without /proc.
 */
bool jfrc_path_of_descriptor(int fd, char *path, size_t size);

/* What follows the colon in the line that is named `name`, up to and past that line's end. Else "". */
const char *jfrc_file_field(const char *text, const char *name);

/* A process's or thread's `stat` file from the field of that number on, as proc(5) counts from 3. Else "". */
const char *jfrc_stat_field(const char *text, int number);

/* The number that `text` starts with, times `unit`. JFRC_UNKNOWN if there is none. */
int64_t jfrc_file_number(const char *text, int64_t unit);

/* The number of kilobytes in the line that is named `name`, as bytes. JFRC_UNKNOWN if there is none. */
int64_t jfrc_file_bytes(const char *text, const char *name);

#endif

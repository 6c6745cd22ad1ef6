/* The file that a recording is written to. Calls that fail leave the cause in errno. */
#ifndef JFRC_RUNTIME_DESTINATION_H
#define JFRC_RUNTIME_DESTINATION_H

#include <sys/stat.h>

#include "jfr/runtime/repository.h"

/* Fills in %p and %t. For the caller to free; NULL when out of memory. */
char *jfrc_destination_expand(const char *pattern);

/*
 * That, for a file that is written later: absolute, since the application may change its directory. `present`
 * is what it leads to now, or zeroed. False if it cannot be written.
 */
bool jfrc_destination_resolve(const char *pattern, char path[PATH_MAX], struct stat *present);

/* Is it a regular file, or new? A device, a pipe or a link is written to, and not replaced. */
bool jfrc_destination_is_replaced(const char *path);

/* Does it lead to a pipe or a device? */
bool jfrc_destination_is_stream(const char *path);

bool jfrc_destination_is_same(const char *path, const char *other);

/*
 * Does it name one of the application's descriptors, which no longer has the file that it had `earlier`?
 * Then errno is 0 if it has another, and else says why it has none.
 */
bool jfrc_destination_has_strayed(const char *path, const struct stat *earlier);

/* Is it a regular file that is not as it was `earlier`? Signal-safe. */
bool jfrc_destination_was_written(const char *path, const struct stat *earlier);

/* These take a list of jfrc_repository_hold(). What is replaced, is replaced atomically. */
bool jfrc_destination_write(const char *path, struct jfrc_stored_chunk *const *chunks, bool is_awaited);

/* Adds those that have events to a regular file that is as it was `earlier`: all of them, or none. */
bool jfrc_destination_extend(const char *path, const struct stat *earlier,
                             struct jfrc_stored_chunk *const *chunks);

/* Is some thread adding to a file, or writing one that `is_awaited`, and waiting for nothing else?
 * Signal-safe. */
bool jfrc_destination_is_busy(void);

#endif

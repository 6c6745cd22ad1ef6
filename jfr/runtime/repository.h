/* The chunks of a recording that C code runs: files in a directory of their own, or in memory. */
#ifndef JFRC_RUNTIME_REPOSITORY_H
#define JFRC_RUNTIME_REPOSITORY_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include "jfr/recorder/recorder.h"
#include "os/private_file.h"

/* While a copy holds it, only `hold_count` and `next` change. */
struct jfrc_stored_chunk {
    char *path;
    unsigned number;
    bool is_in_memory;
    struct jfrc_file memory; /* until it is finished */
    /*
     * In memory, all of the chunk. On disk and for root, its first page: that keeps the file within reach
     * after setuid() or chroot(), and takes no descriptor. Else NULL. A forked child gets none.
     */
    void *mapping;
    ino_t mapped_inode; /* on disk */
    struct jfrc_finished_chunk content;
    uint64_t finished_ns; /* monotonic */
    unsigned hold_count;  /* the repository, and each copy that is under way */
    bool keeps_file;
    struct jfrc_stored_chunk *next;
};

/* Starts zeroed. Not thread-safe. Calls that fail leave the cause in errno. */
struct jfrc_repository {
    char directory[PATH_MAX]; /* empty in memory */
    uid_t owner;
    bool has_moved;                     /* so earlier chunks are in another directory */
    struct jfrc_stored_chunk *finished; /* oldest first */
    struct jfrc_stored_chunk *newest;   /* of those, if there are any */
    struct jfrc_stored_chunk *open;
    uint64_t finished_bytes;
    unsigned made_count;
    unsigned mapped_count; /* of the finished ones */
};

/*
 * Where repositories go by default. A thread of ours gets what one of the application's got last, since that
 * may be calling setenv().
 */
const char *jfrc_temporary_directory(void);

/* Makes a directory under `parent`, and that if need be. */
bool jfrc_repository_open(struct jfrc_repository *repository, const char *parent);

/* Names the next chunk, for jfrc_repository_advance(). A new user gets a new directory. NULL on failure. */
struct jfrc_stored_chunk *jfrc_repository_prepare(struct jfrc_repository *repository);

/* The recorder has `finished` the open chunk, if any, and is now writing `next`, which may be NULL. */
void jfrc_repository_advance(struct jfrc_repository *repository, struct jfrc_finished_chunk finished,
                             struct jfrc_stored_chunk *next);

/* Deletes the oldest finished chunks, in memory also beyond 4096, but never the newest. 0 is no limit. */
void jfrc_repository_trim(struct jfrc_repository *repository, uint64_t max_bytes, uint64_t max_age_ns);

/*
 * The finished chunks from `first_number` on, in a list that ends with NULL; or NULL. They may be read
 * without the repository's lock, and outlast any trim or close, until they are released under it.
 */
struct jfrc_stored_chunk **jfrc_repository_hold(const struct jfrc_repository *repository,
                                                unsigned first_number);
void jfrc_repository_release(const struct jfrc_repository *repository, struct jfrc_stored_chunk **held);

/* Before a fork whose child is to have the repository, and after it in the process that has it then. */
void jfrc_repository_bequeath(const struct jfrc_repository *repository);
void jfrc_repository_keep(const struct jfrc_repository *repository, bool is_child);

/* Are there chunks, finished or not, that a listing of the directory would not find? Signal-safe. */
static inline bool jfrc_repository_has_chunks_elsewhere(const struct jfrc_repository *repository)
{
    return repository->directory[0] ? repository->has_moved && repository->finished_bytes > 0
                                    : repository->made_count > 0;
}

/* Takes the finished chunks' names away, for up to 4096 of them. Their mappings keep them until exec(). */
void jfrc_repository_unlink(struct jfrc_repository *repository);

/* After that, makes a directory under `parent`, and gives names there to the chunks that no copy holds. */
void jfrc_repository_move(struct jfrc_repository *repository, const char *parent);

/* Leaves it zeroed. */
void jfrc_repository_close(struct jfrc_repository *repository, bool keeps_files);

/* Deletes the files by their names alone, for a caller that cannot have the lock. */
void jfrc_repository_remove_files(const struct jfrc_repository *repository);

#endif

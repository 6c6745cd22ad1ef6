/* The chunks of a recording that C code runs: files in a directory of their own, or in memory. */
#ifndef JFRC_RUNTIME_REPOSITORY_H
#define JFRC_RUNTIME_REPOSITORY_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct jfrc_stored_chunk;

/* Starts zeroed. Not thread-safe. Calls that fail leave the cause in errno. */
struct jfrc_repository {
    char directory[PATH_MAX];           /* empty in memory */
    struct jfrc_stored_chunk *finished; /* oldest first */
    struct jfrc_stored_chunk *newest;   /* of those, if there are any */
    struct jfrc_stored_chunk *open;
    uint64_t finished_bytes;
    unsigned made_count;
};

/* Makes a directory under `parent`, and that if need be. */
bool jfrc_repository_open(struct jfrc_repository *repository, const char *parent);

/* Names the next chunk, for jfrc_repository_advance(). NULL on failure. */
struct jfrc_stored_chunk *jfrc_repository_prepare(struct jfrc_repository *repository);
const char *jfrc_stored_chunk_path(const struct jfrc_stored_chunk *chunk);

/* The recorder has finished the open chunk, if any, and is now writing `next`, which may be NULL. */
void jfrc_repository_advance(struct jfrc_repository *repository, struct jfrc_stored_chunk *next);

/* Deletes the oldest finished chunks. The size limit spares the newest. 0 is no limit. */
void jfrc_repository_trim(struct jfrc_repository *repository, uint64_t max_bytes, uint64_t max_age_ns);

/* Writes the finished chunks to `path`, which is replaced atomically if it is a regular file or new. */
bool jfrc_repository_copy(const struct jfrc_repository *repository, const char *path);

/* Could jfrc_repository_copy() write there? */
bool jfrc_repository_can_copy_to(const char *path);

/* Leaves it zeroed. */
void jfrc_repository_close(struct jfrc_repository *repository, bool keeps_files);

#endif

/*
 * One chunk's file: records are appended, and then published by rewriting the header in the order
 * that stream readers rely on. What was appended but not published can be taken back, so the file is
 * valid after any failed write. Calls that return bool leave the cause in errno.
 */
#ifndef JFRC_RECORDER_CHUNK_FILE_H
#define JFRC_RECORDER_CHUNK_FILE_H

#include <sys/uio.h>

#include "jfr/format/bytes.h"
#include "jfr/format/header.h"
#include "os/clock.h"
#include "os/private_file.h"

#define JFRC_CHUNK_IN_MEMORY "jfrcore-chunk" /* its name for memfd_create() */

struct jfrc_chunk_file {
    struct jfrc_file file;
    bool has_slept;               /* in the last append, so that it was the disk that took the time */
    bool had_name;                /* when it was opened, which a file in memory has not */
    struct jfrc_header published; /* the state to fall back to */
    struct jfrc_header appended;  /* as it would be if published now */
};

/* What a publication says besides the sizes. */
struct jfrc_publication {
    uint64_t now_ns;         /* wall time */
    uint64_t header_type_id; /* of jdk.types.ChunkHeader, or 0 in formats without it */
    bool ends_batch;
    bool completes;
    bool is_final;
};

/* Empties or creates the file, and its directory if need be, and writes a header with nothing published. */
bool jfrc_chunk_file_open(struct jfrc_chunk_file *file, const char *path, uint16_t minor_version,
                          struct jfrc_moment start);

/* Has somebody deleted it? It can still be written and read. */
bool jfrc_chunk_file_is_deleted(const struct jfrc_chunk_file *file);

/* Without private descriptors, the application may have closed ours. False if that is for good. */
bool jfrc_chunk_file_reopen_if_closed(struct jfrc_chunk_file *file, const char *path);

/* Has somebody cut it down to nothing, as logrotate's copytruncate does? */
bool jfrc_chunk_file_was_emptied(const struct jfrc_chunk_file *file);

/* Copies a deleted file back to `path`, and goes on there. */
bool jfrc_chunk_file_restore(struct jfrc_chunk_file *file, const char *path);

/* Appends all of the parts or none. May change `parts`. */
bool jfrc_chunk_file_append(struct jfrc_chunk_file *file, struct iovec *parts, size_t count);

/* `pools` is a pool count and the pools. */
bool jfrc_chunk_file_append_checkpoint(struct jfrc_chunk_file *file, const struct jfrc_bytes *pools);

bool jfrc_chunk_file_append_metadata(struct jfrc_chunk_file *file, uint64_t id, const uint8_t *descriptor,
                                     size_t size);

bool jfrc_chunk_file_read(const struct jfrc_chunk_file *file, uint64_t offset, uint8_t *out, size_t size);

bool jfrc_chunk_file_publish(struct jfrc_chunk_file *file, struct jfrc_publication publication);

/*
 * Makes what was appended the state to fall back to, without showing it. A stream that found an empty
 * first batch would take the second for the first, and miss it if its end time has passed.
 */
void jfrc_chunk_file_settle(struct jfrc_chunk_file *file);

/* Takes back all that is not published. */
bool jfrc_chunk_file_roll_back(struct jfrc_chunk_file *file);

/*
 * If no publication completed the chunk, ends it at the last one, which needs no disk space. A chunk
 * that was never settled, or that cannot be ended, becomes an empty file, which disappears when chunks are
 * concatenated. Returns whether the chunk is there.
 */
bool jfrc_chunk_file_close(struct jfrc_chunk_file *file, const char *path, struct jfrc_publication last);

/* Ends a chunk at its last publication, whoever has it open. Signal-safe. */
void jfrc_chunk_file_cut_off(const char *path);

#endif

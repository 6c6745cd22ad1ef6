/*
 * The chunk writer: the pool's consumer. It moves events into a file, follows them with the constants
 * and metadata that they need, and publishes the result.
 *
 * No call fails. When the file cannot be written, one message names the cause, the events are counted
 * in the next jdk.DataLoss that can be written, and every later call tries again.
 *
 * Not thread-safe: the recorder lets one thread in at a time.
 */
#ifndef JFRC_RECORDER_CHUNK_WRITER_H
#define JFRC_RECORDER_CHUNK_WRITER_H

#include "buffers/pool.h"
#include "jfr/constants/store.h"
#include "jfr/recorder/finished_chunk.h"
#include "jfr/recorder/journal.h"
#include "jfr/recorder/metadata.h"
#include "jfr/recorder/watcher.h"
#include "os/clock.h"

struct jfrc_chunk_writer;

/* Borrows all four. NULL on failure. */
struct jfrc_chunk_writer *jfrc_chunk_writer_create(struct jfrc_pool *pool, struct jfrc_constants *constants,
                                                   struct jfrc_metadata *metadata,
                                                   struct jfrc_journal *journal);

/* No chunk may be open. */
void jfrc_chunk_writer_destroy(struct jfrc_chunk_writer *writer);

/* Borrows `path` until the chunk is closed. */
void jfrc_chunk_writer_open(struct jfrc_chunk_writer *writer, const char *path, struct jfrc_moment start);

/* Appends what the pool has queued, and its constants. Readers do not see it yet. */
void jfrc_chunk_writer_drain(struct jfrc_chunk_writer *writer);

/* From now on, it is shown all that is drained. NULL for none. */
void jfrc_chunk_writer_set_watcher(struct jfrc_chunk_writer *writer, jfrc_event_watcher *watcher);

/* With no open chunk: shows the watcher, if any, what has been committed since the last call. */
void jfrc_chunk_writer_show_retained(struct jfrc_chunk_writer *writer);

/* Makes every event committed before the call visible to readers. */
void jfrc_chunk_writer_flush(struct jfrc_chunk_writer *writer);

/* Likewise, and completes the chunk. Returns its end, which is after its start. */
struct jfrc_moment jfrc_chunk_writer_close(struct jfrc_chunk_writer *writer, bool is_final);

/* Of the chunk that was closed last. */
struct jfrc_finished_chunk jfrc_chunk_writer_finished(const struct jfrc_chunk_writer *writer);

uint64_t jfrc_chunk_writer_bytes(const struct jfrc_chunk_writer *writer);

/* Has the chunk been emptied, or closed for good? Only a new one takes events then. */
bool jfrc_chunk_writer_is_cut_off(const struct jfrc_chunk_writer *writer);

/* The oldest epoch whose constants the events in the file still need, or UINT64_MAX. */
uint64_t jfrc_chunk_writer_oldest_epoch(const struct jfrc_chunk_writer *writer);

/* For a forked child: lets go of the file, and leaves it as it is. Signal-safe. */
void jfrc_chunk_writer_abandon(struct jfrc_chunk_writer *writer);

#endif

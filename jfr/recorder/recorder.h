/*
 * The recorder: owns the region, the pool and the constants, and runs the life cycle of chunks.
 *
 * Every call is thread-safe. Those that touch the file do their work on the calling thread and return
 * when it is done; between them, the thread jfrcore-flush drains the pool and frees old constants.
 */
#ifndef JFRC_RECORDER_RECORDER_H
#define JFRC_RECORDER_RECORDER_H

#include "jfr/constants/store.h"
#include "jfr/recorder/finished_chunk.h"
#include "jfr/recorder/watcher.h"
#include "jfrcore_status.h"

struct jfrc_recorder;

/* Called on the flusher, with no lock held, when the open chunk has grown past its limit, and as it grows on.
 */
typedef void jfrc_chunk_full_hook(void);

/* Takes address space but next to no memory, and starts no thread. NULL on failure. */
struct jfrc_recorder *jfrc_recorder_create(jfrc_chunk_full_hook *on_chunk_full);

/* Ends the recording. All writers and caches must have been destroyed. */
void jfrc_recorder_destroy(struct jfrc_recorder *recorder);

/* For a forked child, which must not use the recorder again: gives up its file and spare address space. */
void jfrc_recorder_abandon(struct jfrc_recorder *recorder);

/* After `ulimit -v` has been lowered: keeps only the share of it that a new recorder would take. */
void jfrc_recorder_fit_address_space(struct jfrc_recorder *recorder);

/* For one who makes constants outside recordings too, when no flusher frees them. It may free some. */
void jfrc_recorder_reclaim_if_idle(struct jfrc_recorder *recorder);

/* Borrowed for the recorder's life. */
struct jfrc_pool *jfrc_recorder_pool(struct jfrc_recorder *recorder);
struct jfrc_constants *jfrc_recorder_constants(struct jfrc_recorder *recorder);

/* For a crash dump. Signal-safe. */
struct jfrc_region *jfrc_recorder_region(struct jfrc_recorder *recorder);

/*
 * Moves the region to the empty `file`, which is borrowed for good, with space for the pool as it is sized
 * now. Returns 0 or an errno, which is EBUSY while recording.
 */
int jfrc_recorder_move_to_file(struct jfrc_recorder *recorder, const struct jfrc_file *file);

/* How much that would reserve. */
uint64_t jfrc_recorder_file_bytes(const struct jfrc_recorder *recorder);

/* Memory is the product of the last two, so whichever of the three was set last decides. */
enum jfrc_size_setting {
    JFRC_SIZE_CHUNK_BYTES,
    JFRC_SIZE_THREAD_BUFFER_BYTES,
    JFRC_SIZE_MEMORY_BYTES,
    JFRC_SIZE_GLOBAL_BUFFER_BYTES,
    JFRC_SIZE_GLOBAL_BUFFER_COUNT,
    JFRC_SIZE_SETTING_COUNT,
};

uint64_t jfrc_recorder_initial_size(enum jfrc_size_setting setting);

/* Takes effect at once. A value out of range is moved into it, with a warning. */
void jfrc_recorder_set_size(struct jfrc_recorder *recorder, enum jfrc_size_setting setting, uint64_t value);

/* In a forked child, from the one that it has abandoned. */
void jfrc_recorder_inherit_buffer_sizes(struct jfrc_recorder *recorder, const struct jfrc_recorder *parents);

/* Chunks are full at this size, if it is less than their setting. 0 is no limit. Never waits. */
void jfrc_recorder_limit_chunks(struct jfrc_recorder *recorder, uint64_t bytes);

/* It is shown each event, at most an epoch after the commit. NULL for none. */
void jfrc_recorder_set_watcher(struct jfrc_recorder *recorder, jfrc_event_watcher *watcher);

/* Shows the watcher all that is committed, and calls `look` while no event moves from the region to a file.
 */
void jfrc_recorder_pause(struct jfrc_recorder *recorder, void (*look)(void *context), void *context);

/* Copies the descriptor. It goes into the open chunk and all later ones. Only Java pools strings. */
enum jfrc_status jfrc_recorder_set_metadata(struct jfrc_recorder *recorder, const uint8_t *descriptor,
                                            size_t size, bool pools_strings);

/*
 * Chooses the next chunk's file, or memory for NULL. While recording, completes the open chunk first;
 * events that were retained in memory go into the new one, which then starts when they did.
 */
enum jfrc_status jfrc_recorder_set_output(struct jfrc_recorder *recorder, const char *path);

/* Drops older events and starts recording. Fails only if the flusher cannot be started. */
enum jfrc_status jfrc_recorder_begin(struct jfrc_recorder *recorder);

/* Completes the open chunk, if there is one, and stops recording. */
void jfrc_recorder_end(struct jfrc_recorder *recorder);

/* After that, and not beside a jfrc_recorder_begin(): ends the flusher, which the next recording starts
 * again. */
void jfrc_recorder_rest(struct jfrc_recorder *recorder);

/* Of the chunk that was completed last. */
struct jfrc_finished_chunk jfrc_recorder_finished_chunk(struct jfrc_recorder *recorder);

/* Shows streams every event committed so far. Does nothing without an open chunk. */
void jfrc_recorder_flush(struct jfrc_recorder *recorder);

/* Tells streams that no chunk follows the open one. */
void jfrc_recorder_mark_final(struct jfrc_recorder *recorder);

/* The rest never wait. */

bool jfrc_recorder_is_recording(const struct jfrc_recorder *recorder);
bool jfrc_recorder_should_rotate(const struct jfrc_recorder *recorder);

/* The wall time at which the last chunk ended and the current one began. */
uint64_t jfrc_recorder_boundary_ns(const struct jfrc_recorder *recorder);

/* A byte that flips between 0 and 1 at each boundary. */
const _Atomic uint8_t *jfrc_recorder_boundary_parity(const struct jfrc_recorder *recorder);

#endif

/*
 * Where another recorder in this process writes its chunks, and the thread jfrcore-import that reads them.
 *
 * It writes to two files in memory by turns, so it meets no full disk and leaves nothing behind. What has
 * been read is given back to the kernel at once. The thread enters no VM, so it can still read when one has
 * crashed, and its stack is large enough for the longest chain of constants.
 *
 * There is one feed, and it lasts until the process ends. Calls must not overlap, unless they say so.
 */
#ifndef JFRC_IMPORT_FEED_H
#define JFRC_IMPORT_FEED_H

#include "jfr/constants/store.h"
#include "jfr/import/importer.h"
#include "jfr/import/tick_map.h"

enum {
    JFRC_FEED_PATH_COUNT = 3,
    JFRC_FEED_MAX_UNREAD_BYTES = 64 << 20, /* the events of a larger piece are counted as lost */
};

/* Returns what stands in the way, or NULL. */
const char *jfrc_feed_open(struct jfrc_pool *pool, struct jfrc_constants *constants);

/* Copies the metadata of both recorders. Any thread, at any time. */
void jfrc_feed_set_descriptor(const uint8_t *descriptor, size_t size);

/* Both clocks at this moment, and our ticks for one of theirs. Without a call, they are one clock. */
void jfrc_feed_note_clocks(struct jfrc_tick_pair now, double rate);

/* As jfrc_importer_exclude(). */
void jfrc_feed_exclude(uint64_t java_id, bool excluded);

/* The paths never change. */
const char *jfrc_feed_path(int index);

/* The index of the path where the next chunk must go, or -1 if the application has closed that file. */
int jfrc_feed_next_path(void);

/* The recorder has closed its last chunk. */
void jfrc_feed_note_end(void);

/*
 * For the moment before the recorder is made to write. It ends the process when a write fails, so while the
 * size of files is limited, its descriptor and the next path lead to /dev/null.
 */
void jfrc_feed_mute_if_limited(void);

struct jfrc_feed_state {
    struct jfrc_import_state import;
    uint64_t file_bytes; /* 0 if the recorder could not open it, is muted, or has yet to write */
    bool is_muted;
    bool is_finished; /* by the recorder's own choice, as it does when the VM ends */
};

/*
 * Returns when all that the recorder has published is in our pool. `flags` are of jfrc_import_flag. With
 * `ends_chunk`, it has finished the chunk, and any further one is at the next path.
 */
struct jfrc_feed_state jfrc_feed_read(unsigned flags, bool ends_chunk);

/* Reads the rest, with null for what is missing. Waits two seconds at most. Any thread; signal-safe. */
void jfrc_feed_read_last(void);

#endif

/*
 * A private copy of all that matters in an image of a region. The image is untrusted, and may be changing.
 * Signal-safe for a thread that avoids the heap (os/memory.h).
 */
#ifndef JFRC_BLACKBOX_SNAPSHOT_H
#define JFRC_BLACKBOX_SNAPSHOT_H

#include "jfr/format/bytes.h"
#include "jfr/recorder/journal.h"

/* A run of one writer's events, which no other piece has. */
struct jfrc_piece {
    uint64_t writer_id, stream_offset;
    size_t start, size; /* in `events` */
};

struct jfrc_snapshot {
    uint32_t pid;
    struct jfrc_progress progress;  /* with all losses counted in */
    struct jfrc_bytes repositories; /* paths, each with its zero byte */
    struct jfrc_bytes pieces;       /* of the events that are not in the chunk's file */
    struct jfrc_bytes events;
    struct jfrc_bytes constants; /* a ref, a size and a value for each, the first two as varints */
    struct jfrc_bytes descriptor;
    bool is_damaged;
    bool is_torn; /* a changing image has led a walk astray, so some of it may be missing */
};

/* `image` is 8-byte aligned. False when out of memory. Free the snapshot whatever the result. */
bool jfrc_snapshot_take(struct jfrc_snapshot *snapshot, const void *image, size_t image_bytes,
                        bool is_changing);
void jfrc_snapshot_free(struct jfrc_snapshot *snapshot);

#endif

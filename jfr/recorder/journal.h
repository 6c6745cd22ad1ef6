/*
 * What recovery needs to join the region with the repository: where the chunks are, and how far the open one
 * has got. The pool's consumer writes it.
 *
 * An event is in exactly one place. Buffers get the ticket of a batch and are appended to the file. Then one
 * store says both that the file is longer and that the batch is done. Only then are the buffers released.
 */
#ifndef JFRC_RECORDER_JOURNAL_H
#define JFRC_RECORDER_JOURNAL_H

#include "buffers/region.h"

enum {
    JFRC_JOURNAL_REPOSITORIES = 8, /* an older one is forgotten */
};

struct jfrc_progress {
    uint64_t start_ns, start_ticks, ticks_per_second; /* of the open chunk, or of the events in memory */
    uint64_t chunk_bytes;                             /* of its file that count; 0 if it has none */
    uint64_t lost_bytes;                              /* that no jdk.DataLoss tells of yet */
    uint64_t reported_lost_bytes;
    uint32_t batch; /* the last that is in the file, or lost */
    uint32_t is_recording;
};
JFRC_PIN(jfrc_progress, start_ticks, 8);
JFRC_PIN(jfrc_progress, ticks_per_second, 16);
JFRC_PIN(jfrc_progress, chunk_bytes, 24);
JFRC_PIN(jfrc_progress, lost_bytes, 32);
JFRC_PIN(jfrc_progress, reported_lost_bytes, 40);
JFRC_PIN(jfrc_progress, batch, 48);
JFRC_PIN(jfrc_progress, is_recording, 52);

/* The payload of the JFRC_BLOCK_PROGRESS. */
struct jfrc_progress_record {
    _Atomic uint64_t serial; /* its lowest bit is the slot that holds */
    struct jfrc_progress slots[2];
};
JFRC_PIN(jfrc_progress_record, slots[0], 8);
JFRC_PIN(jfrc_progress_record, slots[1], 64);

/* Starts zeroed. Its blocks go with the region. */
struct jfrc_journal {
    struct jfrc_progress progress; /* change it, and then save it */
    struct jfrc_region *region;
    struct jfrc_progress_record *record;
    char *repositories[JFRC_JOURNAL_REPOSITORIES]; /* JFRC_BLOCK_REPOSITORY: a path, and a zero byte */
    size_t repository_count;                       /* that there have been */
};

/* False when the region is full. */
bool jfrc_journal_open(struct jfrc_journal *journal, struct jfrc_region *region);

void jfrc_journal_save(struct jfrc_journal *journal);

/* Remembers the directory of a chunk's file. */
void jfrc_journal_note_chunk(struct jfrc_journal *journal, const char *path);

#endif

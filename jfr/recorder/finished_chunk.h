/* What has become of a chunk that was closed. */
#ifndef JFRC_RECORDER_FINISHED_CHUNK_H
#define JFRC_RECORDER_FINISHED_CHUNK_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct jfrc_finished_chunk {
    uint64_t bytes; /* 0 if it was lost */
    bool has_events;
    ino_t inode;
};

#endif

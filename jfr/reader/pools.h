/* The index of a chunk's constants, built when the first one is wanted. */
#ifndef JFRC_READER_POOLS_H
#define JFRC_READER_POOLS_H

#include "jfr/reader/chunk.h"

enum {
    JFRC_POOLS_MAX_CONSTANTS = 1 << 26,
};

/* Indexes the constants of a loaded chunk, unless that is done. */
void jfrc_pools_index(struct jfrc_chunk *chunk);

/* The constant's number, or 0 if the chunk has none. */
uint32_t jfrc_pools_find(struct jfrc_chunk *chunk, uint64_t type_id, uint64_t key);

#endif

/* The index of a chunk's constants, built when the first one is wanted. */
#ifndef JFRC_READER_POOLS_H
#define JFRC_READER_POOLS_H

#include "jfr/reader/chunk.h"

enum {
    JFRC_POOLS_MAX_CONSTANTS = 1 << 26,
};

/* Indexes the constants of a loaded chunk, unless that is done. */
void jfrc_pools_index(struct jfrc_chunk *chunk);

/* The slot that holds the constant, or the empty one where it would go. */
static inline uint32_t *jfrc_pools_slot(const struct jfrc_pools *pools, uint64_t type_id, uint64_t key)
{
    uint64_t hash = (key ^ pools->seed) * 0x9e3779b97f4a7c15U;
    hash = ((hash ^ hash >> 32) + type_id) * 0xd6e8feb86659fd93U;
    for (size_t index = (size_t)(hash >> 36);; index++) {
        uint32_t *slot = &pools->slots[index & pools->slot_mask];
        if (!*slot)
            return slot;
        const struct jfrc_constant *constant = &pools->constants[*slot - 1];
        if (constant->key == key && constant->type->id == type_id)
            return slot;
    }
}

/* The same as jfrc_pools_find(), without its shortcut. */
uint32_t jfrc_pools_search(struct jfrc_chunk *chunk, uint64_t type_id, uint64_t key);

/* The constant's number, or 0 if the chunk has none. */
static inline uint32_t jfrc_pools_find(struct jfrc_chunk *chunk, uint64_t type_id, uint64_t key)
{
    uint32_t number = chunk->pools.slots ? *jfrc_pools_slot(&chunk->pools, type_id, key) : 0;
    return number || (key == 0 && chunk->pools.slots) ? number : jfrc_pools_search(chunk, type_id, key);
}

#endif

/* The index of a chunk's constants, built when the first one is wanted. */
#ifndef JFRC_READER_POOLS_H
#define JFRC_READER_POOLS_H

#include "jfr/format/cursor.h"
#include "jfr/format/schema.h"
#include "jfr/reader/problem.h"

enum {
    JFRC_POOLS_MAX_CONSTANTS = 1 << 26,
};

struct jfrc_constant {
    uint64_t key;
    const struct jfrc_type *type;
    const uint8_t *at; /* its encoded value, which is known to be whole */
};

/* Starts zeroed. */
struct jfrc_pools {
    bool is_indexed;
    struct jfrc_constant *constants; /* constant number n is at n - 1 */
    uint32_t count;
    uint32_t *slots; /* open addressing, at most half full; constant numbers, or 0 */
    size_t slot_mask;
    uint64_t seed;
    struct jfrc_problem_slot loss; /* why some constants are unknown; told only if one is missed */
};

/* Reads a checkpoint's first fields: the last is the distance to the checkpoint before it. */
static inline uint64_t jfrc_checkpoint_read_delta(struct jfrc_cursor *body)
{
    jfrc_cursor_skip_varints(body, 2); /* start and duration */
    return jfrc_cursor_varint(body);
}

/* Indexes the constants of a loaded chunk, unless that is done. */
void jfrc_pools_index(struct jfrc_chunk *chunk);

/* The constant's number, or 0 if the chunk has none. */
uint32_t jfrc_pools_find(struct jfrc_chunk *chunk, uint64_t type_id, uint64_t key);

void jfrc_pools_free(struct jfrc_pools *pools);

#endif

/* Many small allocations that are freed together. */
#ifndef JFRC_FORMAT_ARENA_H
#define JFRC_FORMAT_ARENA_H

#include <stddef.h>

/* Starts zeroed. */
struct jfrc_arena {
    struct jfrc_arena_block *newest;
    size_t used_bytes; /* of the newest block */
};

/* Zeroed room for `count` objects of `size` bytes, 8-aligned, or NULL if memory is short. */
void *jfrc_arena_allocate(struct jfrc_arena *arena, size_t count, size_t size);

/* Frees all allocations and leaves `arena` zeroed. */
void jfrc_arena_free(struct jfrc_arena *arena);

#endif

#include "jfr/format/arena.h"

#include <stdint.h>

#include "os/memory.h"

enum {
    BLOCK_BYTES = 32 * 1024,
};

struct jfrc_arena_block {
    struct jfrc_arena_block *older;
    size_t capacity_bytes;
    _Alignas(8) char data[];
};

void *jfrc_arena_allocate(struct jfrc_arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        return NULL;
    bytes = (bytes + 7) & ~(size_t)7;
    if (!arena->newest || bytes > arena->newest->capacity_bytes - arena->used_bytes) {
        size_t capacity = bytes > BLOCK_BYTES ? bytes : BLOCK_BYTES;
        struct jfrc_arena_block *block = jfrc_memory_zeroed(sizeof *block + capacity);
        if (!block)
            return NULL;
        block->older = arena->newest;
        block->capacity_bytes = capacity;
        *arena = (struct jfrc_arena){.newest = block};
    }
    arena->used_bytes += bytes;
    return arena->newest->data + arena->used_bytes - bytes;
}

void jfrc_arena_free(struct jfrc_arena *arena)
{
    while (arena->newest) {
        struct jfrc_arena_block *block = arena->newest;
        arena->newest = block->older;
        jfrc_memory_free(block, sizeof *block + block->capacity_bytes);
    }
    arena->used_bytes = 0;
}

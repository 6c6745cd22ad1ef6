/*
 * The memory of byte arrays, arenas and schemas. It is the C heap's, but for a thread that is writing a crash
 * dump: the heap may be what broke, or that thread may hold its lock. So for it, all of those are
 * signal-safe.
 */
#ifndef JFRC_OS_MEMORY_H
#define JFRC_OS_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* For one thread at a time, the calling one. It must free memory in the way in which it took it. */
void jfrc_memory_avoid_heap(bool avoids);

/* As calloc(), realloc() and free(). */
void *jfrc_memory_zeroed(size_t bytes);
void *jfrc_memory_resize(void *memory, size_t old_bytes, size_t new_bytes);
void jfrc_memory_free(void *memory, size_t bytes);

/* Never the heap's. For munmap(); NULL if there is none. */
void *jfrc_map_zeros(size_t bytes);

/* As qsort(), which takes from the heap too. */
void jfrc_sort(void *items, size_t count, size_t item_bytes, int (*compare)(const void *, const void *));

/* Could eight bytes be read there, at this moment? Signal-safe, but it changes errno. */
bool jfrc_memory_can_read(const void *address);

/* How much is known of memory that belongs to somebody else. */
enum jfrc_trust {
    JFRC_TRUST_FULLY,
    JFRC_TRUST_IF_MAPPED, /* the address may be wrong, but what is there now will stay */
    JFRC_TRUST_NOT,       /* it may be unmapped at any moment, so the kernel does the reading */
};

/* Starts with only `trust`, and serves for one short look. */
struct jfrc_peeker {
    enum jfrc_trust trust;
    uintptr_t mapped_page; /* the last that was found so */
};

/* Copies up to a page. If that cannot be read, gives zeros and false. Signal-safe, but it changes errno. */
bool jfrc_peek(struct jfrc_peeker *peeker, void *out, const void *address, size_t size);

#endif

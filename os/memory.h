/*
 * The memory of byte arrays, arenas and schemas. It is the C heap's, but for a thread that is writing a crash
 * dump: the heap may be what broke, or that thread may hold its lock. So for it, all of those are
 * signal-safe.
 */
#ifndef JFRC_OS_MEMORY_H
#define JFRC_OS_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

/* For one thread at a time, the calling one. It must free memory in the way in which it took it. */
void jfrc_memory_avoid_heap(bool avoids);

/* As calloc(), realloc() and free(). */
void *jfrc_memory_zeroed(size_t bytes);
void *jfrc_memory_resize(void *memory, size_t old_bytes, size_t new_bytes);
void jfrc_memory_free(void *memory, size_t bytes);

/* As qsort(), which takes from the heap too. */
void jfrc_sort(void *items, size_t count, size_t item_bytes, int (*compare)(const void *, const void *));

/* Could eight bytes be read there, at this moment? Signal-safe, but it changes errno. */
bool jfrc_memory_can_read(const void *address);

#endif

/* A pointer for each of some threads, which a signal handler can look up by the thread's id. */
#ifndef JFRC_SAMPLER_THREAD_TABLE_H
#define JFRC_SAMPLER_THREAD_TABLE_H

#include <stdbool.h>
#include <sys/types.h>

/* Define one statically. Thread-local storage will not do, since its first use may allocate. */
struct jfrc_thread_table {
    struct jfrc_thread_slot *_Atomic slots;
};

/* Calls for one thread must not overlap. NULL removes it. False if there is no room. */
bool jfrc_thread_table_set(struct jfrc_thread_table *table, pid_t thread, void *value);

/* For a forked child, where the heap may still be locked. */
void jfrc_thread_table_clear(struct jfrc_thread_table *table);

/* NULL if it has none. Signal-safe. */
void *jfrc_thread_table_get(struct jfrc_thread_table *table, pid_t thread);

#endif

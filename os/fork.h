/* What a fork() must wait for, and fork handlers that need the heap. */
#ifndef JFRC_OS_FORK_H
#define JFRC_OS_FORK_H

#include <stdbool.h>
#include <sys/types.h>

/* Locks of the C library that a child finds taken for good, if one of our threads had them at the fork. */
enum jfrc_libc_lock {
    JFRC_LIBC_LOADED_FILES, /* dl_iterate_phdr() */
    JFRC_LIBC_OTHERS,       /* the time zone, atexit() */
    JFRC_LIBC_LOCK_COUNT,
};

/*
 * Around a call that takes one. A fork waits a second for it, and it a second for a fork. The second takes
 * what the first gave.
 */
bool jfrc_fork_hold_off(enum jfrc_libc_lock which);
void jfrc_fork_allow(enum jfrc_libc_lock which, bool is_held_off);

/* atexit() between those two, and without signals: exit() in a handler would wait for its lock. */
void jfrc_at_exit(void (*run)(void));

/*
 * As pthread_atfork(), for handlers that allocate or wait for a thread that does. An allocator such as
 * jemalloc is locked from one of its own handlers to the next, and adds them at its first call. So ours come
 * after that.
 */
void jfrc_watch_forks(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

/*
 * Is that our id, and the process in which it was noted? The first process of a namespace may clone() the
 * first of another, and no fork handler runs there. Signal-safe.
 */
bool jfrc_is_this_process(pid_t id);

/* For heap memory that a child forgets. A leak checker would fail the child for it. `memory` may be NULL. */
void jfrc_keep_reachable(const void *memory);

#endif

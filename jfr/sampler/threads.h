/*
 * The threads that the sampler chooses from, kept only while it runs.
 *
 * A thread is added as it starts, and marked as it ends, both under one lock. While that is held, a live
 * entry's stack cannot go. Only the sampling thread frees entries, so it may use their other fields at any
 * time.
 */
#ifndef JFRC_SAMPLER_THREADS_H
#define JFRC_SAMPLER_THREADS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "os/hash_table.h"

struct jfrc_sampled_thread {
    uint64_t id;        /* the runtime's, and not 0 */
    void *object;       /* the runtime's, until the entry is dropped */
    const void *walked; /* what the walker needs of the thread; NULL if it cannot be walked, or not yet */
    pid_t os_id;
    _Atomic bool has_ended;
    int question_count; /* the sampling thread's: while it has questions to the thread, the entry stays */
    UT_hash_handle hh;
};

/* Any thread may call these three. */
bool jfrc_sampler_is_open(void);

/* NULL if it is there already, if the list is closed, and when out of memory. */
struct jfrc_sampled_thread *jfrc_sampler_add(uint64_t id, void *object, const void *walked, pid_t os_id);
void jfrc_sampler_mark_ended(uint64_t id);

/* The rest is the sampling thread's. */
void jfrc_sampler_open(void);

/* For a thread that was added by another. Unless it has ended, `find_os_id` is given `walked` under the lock.
 */
void jfrc_sampler_complete(struct jfrc_sampled_thread *thread, const void *walked,
                           pid_t (*find_os_id)(const void *walked));

/* Frees the entries of ended threads or, with `closes`, all: then none may be asked. `release` gets each
 * object. */
void jfrc_sampler_drop(bool closes, void (*release)(void *context, void *object), void *context);

/*
 * Calls `visit` for live threads, under the lock, until it returns false or all have had their turn.
 * `position` is the caller's, and makes the next call go on from there.
 */
void jfrc_sampler_visit(uint64_t *position, bool (*visit)(struct jfrc_sampled_thread *thread, void *context),
                        void *context);

#endif

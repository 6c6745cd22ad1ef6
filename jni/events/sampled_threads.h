/*
 * The platform threads that the sampler chooses from, kept only while it runs.
 *
 * A thread adds itself as it starts, and says so as it ends, both under one lock. While that is held, a
 * live entry's JavaThread and stack cannot go. Only the worker frees entries, so it may use their other
 * fields at any time.
 */
#ifndef JFRC_EVENTS_SAMPLED_THREADS_H
#define JFRC_EVENTS_SAMPLED_THREADS_H

#include <sys/types.h>

#include "jfr/hash_table.h"
#include "jni/jvm.h"

struct jfrc_sampled_thread {
    uint64_t java_id;
    jthread object;          /* a global reference */
    const char *java_thread; /* HotSpot's; NULL if its layout is not known */
    pid_t os_id;
    _Atomic bool has_ended;
    int question_count; /* the worker's: while it has questions to the thread, the entry stays */
    UT_hash_handle hh;
};

void jfrc_sampled_threads_on_start(JNIEnv *env, jthread thread);
void jfrc_sampled_threads_on_end(JNIEnv *env, jthread thread);

/* The rest is the worker's. None may be asked when it closes. */
void jfrc_sampled_threads_open(JNIEnv *env);
void jfrc_sampled_threads_close(JNIEnv *env);
void jfrc_sampled_threads_drop_ended(JNIEnv *env);

/*
 * Calls `visit` for live threads, under the lock, until it returns false or all have had their turn.
 * `position` is the caller's, and makes the next call go on from there.
 */
void jfrc_sampled_threads_visit(uint64_t *position,
                                bool (*visit)(struct jfrc_sampled_thread *thread, void *context),
                                void *context);

#endif

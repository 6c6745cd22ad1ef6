/*
 * Which Java thread has which OS thread, while the mixed profile runs. A thread is added as it starts and
 * marked as it ends. Only the sampling thread frees entries, once no sample of theirs can be on its way.
 */
#ifndef JFRC_JNI_EVENTS_THREADS_PROFILED_THREADS_H
#define JFRC_JNI_EVENTS_THREADS_PROFILED_THREADS_H

#include <jvmti.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* On the thread itself. */
void jfrc_profiled_threads_on_start(JNIEnv *env, jthread thread);
void jfrc_profiled_threads_on_end(void);

/* HotSpot's JavaThread, or NULL. Of the calling thread, or of another while they are held. Signal-safe. */
const void *jfrc_profiled_thread_walked(pid_t id);

/* The rest is the sampling thread's. */
void jfrc_profiled_threads_open(JNIEnv *env);
void jfrc_profiled_threads_close(JNIEnv *env);
void jfrc_profiled_threads_hold(bool holds);

/* The one that had that OS thread at that time, or NULL. Borrowed until the next sweep. */
jthread jfrc_profiled_thread_find(pid_t id, uint64_t ticks);
void jfrc_profiled_threads_sweep(JNIEnv *env);

#endif

/* Remembers each thread's CPU times from one reading to the next. Thread-safe. */
#ifndef JFRC_JNI_EVENTS_PERIODIC_THREAD_LOAD_H
#define JFRC_JNI_EVENTS_PERIODIC_THREAD_LOAD_H

#include "jni/jdk/jvm.h"

/* Parts of one processor, together at most 1. */
struct jfrc_thread_load {
    double user, system;
};

/*
 * The load since the thread's last reading, or since its start. False if it has used under a millisecond,
 * which then counts towards its next load, or if its start is not known. `is_last` is for a thread that reads
 * itself as it ends.
 */
bool jfrc_thread_load_read(const struct jfrc_jvm *jvm, JNIEnv *env, jthread thread, bool is_last,
                           struct jfrc_thread_load *load);

/* The clock of the readings. */
uint64_t jfrc_thread_load_now_ns(void);

/* Forgets the threads that have not been read since then. */
void jfrc_thread_load_forget(uint64_t before_ns);

#endif

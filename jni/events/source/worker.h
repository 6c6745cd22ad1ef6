/* The thread jfrcore-events, which polls HotSpot's recorder, or else samples the others and writes pending
 * events. With nothing to do, it sleeps. */
#ifndef JFRC_JNI_EVENTS_SOURCE_WORKER_H
#define JFRC_JNI_EVENTS_SOURCE_WORKER_H

#include <jni.h>
#include <stdbool.h>
#include <stdint.h>

struct jfrc_worker_jobs {
    void (*run)(JNIEnv *env);
    uint64_t (*due_ns)(void);
    bool (*write_pending)(JNIEnv *env); /* says whether there was any; may be NULL */
};

/* Once. It runs until the VM exits. */
bool jfrc_worker_start(const struct jfrc_worker_jobs *jobs);

/* At the VM's death: it does no more. Never waits. */
void jfrc_worker_retire(void);

/* Is it the calling thread? */
bool jfrc_is_worker(void);

/* These two never wait. The second lets work gather for some milliseconds. */
void jfrc_worker_wake(void);
void jfrc_worker_wake_soon(void);

/* Waits until all that is pending has been written. False if it has given up: a debugger may have stopped it.
 */
bool jfrc_worker_catch_up(void);

#endif

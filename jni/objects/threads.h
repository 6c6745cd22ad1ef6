/* Java threads: as constants, as owners of buffers, and as excluded from recording. */
#ifndef JFRC_OBJECTS_THREADS_H
#define JFRC_OBJECTS_THREADS_H

#include "jfr/constants/value.h"
#include "jni/jdk/jvm.h"
#include "os/hash_table.h"

/* A Java EventWriter and the buffer behind it. `object` is a global reference, and is set last. */
struct jfrc_java_writer {
    struct jfrc_writer *writer;
    jobject object;
    jobject helper_entry;
    uint64_t helper_id; /* which chooses the entry's slot */
};

/*
 * The state of an OS thread, made when it first records and freed by itself when it ends. Others
 * reach it only through the registry, under its lock, and then use only `own.writer` and the name.
 */
struct jfrc_java_thread {
    uint64_t java_id;
    jfrc_ref ref; /* held */
    _Atomic uint32_t name_hash;
    _Atomic bool is_renamed; /* since `ref` was made */
    struct jfrc_java_writer own;

    struct jfrc_java_writer guest; /* for whichever virtual thread is mounted */

    int pause_count;
    struct jfrc_bytes scratch; /* for stack walks */
    UT_hash_handle hh;
};

/* NULL if the calling thread has none. */
struct jfrc_java_thread *jfrc_java_thread_if_any(void);

/* Makes it if need be. NULL when out of memory. */
struct jfrc_java_thread *jfrc_java_thread(void);

/* Frees it, as the thread ends. */
void jfrc_java_thread_close(JNIEnv *env);

/* As `thread` starts. The OS thread may have recorded after an earlier one's end, or before it had an id. */
void jfrc_java_thread_close_if_stale(JNIEnv *env, jthread thread);

/* Gives the calling platform thread, `thread`, its key and its own buffer. False when out of memory. */
bool jfrc_java_thread_open(const struct jfrc_jvm *jvm, JNIEnv *env, struct jfrc_java_thread *self,
                           jthread thread);

/* Likewise for the buffer of the virtual threads that it carries. */
bool jfrc_java_thread_open_guest(const struct jfrc_jvm *jvm, JNIEnv *env, struct jfrc_java_thread *self);

/*
 * Around Java code that we run in the middle of an event: drops the events that it records. From JDK 21
 * nothing else keeps them from being written into the middle of the open one.
 */
void jfrc_java_thread_pause(JNIEnv *env);
void jfrc_java_thread_resume(void);

/* Once this has returned, nothing here that takes a jthread runs Java code. */
void jfrc_threads_prepare(const struct jfrc_jvm *jvm, JNIEnv *env);

/* Also for threads that have not started or have ended. Call inside an open event. */
jfrc_ref jfrc_thread_ref(const struct jfrc_jvm *jvm, JNIEnv *env, jthread thread);

/* As a chunk begins: from now on, events have the names that their threads have now. */
void jfrc_threads_look_for_new_names(const struct jfrc_jvm *jvm, JNIEnv *env);

/* Gives the calling platform thread a new `ref`, if that has found it renamed. Returns whether it has. */
bool jfrc_java_thread_take_new_name(const struct jfrc_jvm *jvm, JNIEnv *env, struct jfrc_java_thread *self);

void jfrc_thread_set_excluded(const struct jfrc_jvm *jvm, JNIEnv *env, jthread thread, bool excluded);
bool jfrc_thread_is_excluded(const struct jfrc_jvm *jvm, jthread thread);

#endif

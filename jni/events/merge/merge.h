/*
 * HotSpot's recorder as the source of the VM's events. It runs under ours, writes to jfr/import's feed, and
 * never sees a Java event. Every call does nothing unless jfrc_merge_create() has succeeded.
 */
#ifndef JFRC_JNI_EVENTS_MERGE_MERGE_H
#define JFRC_JNI_EVENTS_MERGE_MERGE_H

#include "jfr/runtime/options.h"
#include "jni/jdk/jvm.h"

/* The option vmevents. */
void jfrc_merge_take_options(const struct jfrc_options *options);

/* Is HotSpot to be told of settings? So it is from the start, until it is known that the merge will not be.
 */
bool jfrc_merge_is_wanted(void);

/* Creates HotSpot's recorder, or says why not. Only the first call counts. */
void jfrc_merge_create(const struct jfrc_jvm *jvm, JNIEnv *env);

/* Inside our own recording. */
void jfrc_merge_begin(JNIEnv *env);
void jfrc_merge_end(JNIEnv *env);

/* Each returns when all that has happened is in our pool. The second is for the end of one of our chunks. */
void jfrc_merge_catch_up(JNIEnv *env);
void jfrc_merge_end_chunk(JNIEnv *env);

void jfrc_merge_on_thread_start(void);
void jfrc_merge_set_excluded(JNIEnv *env, jthread thread, bool excluded);

/* As the second, but it waits six seconds at most. False if that was in vain. */
bool jfrc_merge_on_vm_death(JNIEnv *env);

/* How long one of the VM's events may take to reach our pool, from either source. */
uint64_t jfrc_merge_lag_ns(void);

/* From a crash handler: takes what HotSpot has saved, and leaves no file of its. Signal-safe. */
void jfrc_merge_on_crash(void);

/* Around a call that HotSpot expects never to meet one of its flushes or rotations. They nest. */
void jfrc_merge_pause(void);
void jfrc_merge_resume(void);

/* From now until recording ends, Java's events may refer to methods by HotSpot's keys. */
void jfrc_merge_want_all_methods(void);

/* A span and a time of ours, in HotSpot's ticks. */
jlong jfrc_merge_span(JNIEnv *env, jlong ticks);
jlong jfrc_merge_time(JNIEnv *env, jlong ticks);

#endif

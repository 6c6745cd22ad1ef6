/* HotSpot's JavaThread, which is opaque outside this folder. */
#ifndef JFRC_JNI_HOTSPOT_THREADS_H
#define JFRC_JNI_HOTSPOT_THREADS_H

#include <sys/types.h>

#include "jni/jdk/jvm.h"

/* Finds where this VM keeps things, which runs Java code. */
void jfrc_hotspot_prepare(const struct jfrc_jvm *jvm, JNIEnv *env);

/* Has that found all that a walk needs? If not, the next four give NULL or 0. */
bool jfrc_hotspot_can_walk(void);

/* Of the calling thread, and of one that is alive. */
const void *jfrc_hotspot_current_thread(JNIEnv *env);
const void *jfrc_hotspot_find_thread(JNIEnv *env, jthread thread);

/* The address of the VM's monitor that the calling thread is about to enter, or waits on. */
uintptr_t jfrc_hotspot_entered_monitor(JNIEnv *env);
uintptr_t jfrc_hotspot_awaited_monitor(JNIEnv *env);

/* Of a platform thread that may end meanwhile. 0 if it has, or if that cannot be told. */
pid_t jfrc_hotspot_find_os_id(JNIEnv *env, jthread thread);

/* After the first, on a Java thread, the second is true on all of the VM's threads, Java's or not. */
void jfrc_hotspot_find_thread_key(JNIEnv *env);
bool jfrc_hotspot_knows_caller(void);

/* The native of Thread.holdsLock(), or NULL. */
typedef jboolean JNICALL jfrc_holds_lock_fn(JNIEnv *env, jclass unused, jobject object);
jfrc_holds_lock_fn *jfrc_hotspot_find_holds_lock(void);

/* These three are signal-safe. The thread must not exit meanwhile. */
pid_t jfrc_hotspot_os_id(const void *thread);
bool jfrc_hotspot_is_in_java(const void *thread);
bool jfrc_hotspot_is_in_native(const void *thread);

/* Where the object is at this moment, or 0 for NULL. Only for a local reference, and on HotSpot. */
uintptr_t jfrc_hotspot_object_address(jobject object);

#endif

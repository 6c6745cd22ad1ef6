/* Keeps the sampler's list (jfr/sampler/threads.h) of platform threads. An entry's object is a global
 * reference. */
#ifndef JFRC_JNI_EVENTS_THREADS_SAMPLED_THREADS_H
#define JFRC_JNI_EVENTS_THREADS_SAMPLED_THREADS_H

#include <jni.h>
#include <jvmti.h>
#include <stdbool.h>

void jfrc_sampled_threads_on_start(JNIEnv *env, jthread thread);
void jfrc_sampled_threads_on_end(JNIEnv *env, jthread thread);

/* These two are the worker's. */
void jfrc_sampled_threads_open(JNIEnv *env);
void jfrc_sampled_threads_drop(JNIEnv *env, bool closes);

#endif

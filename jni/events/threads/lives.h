/* The starts and ends of threads. */
#ifndef JFRC_JNI_EVENTS_THREADS_LIVES_H
#define JFRC_JNI_EVENTS_THREADS_LIVES_H

#include <jni.h>
#include <jvmti.h>

void jfrc_lives_on_thread_start(JNIEnv *env, jthread thread);
void jfrc_lives_on_thread_end(JNIEnv *env);

#endif

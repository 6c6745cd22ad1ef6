/* The starts and ends of threads, of classes, and of the VM. */
#ifndef JFRC_EVENTS_LIVES_H
#define JFRC_EVENTS_LIVES_H

#include <jvmti.h>

void jfrc_lives_on_thread_start(JNIEnv *env, jthread thread);
void jfrc_lives_on_thread_end(JNIEnv *env);

/* Nothing tells an agent that the last thread has ended before the hook that stops recording runs. */
void jfrc_lives_check_for_shutdown(JNIEnv *env);

#endif

/* A signal handler cannot make a method's id, so while a sampler runs, all are made beforehand. */
#ifndef JFRC_JNI_EVENTS_THREADS_METHOD_IDS_H
#define JFRC_JNI_EVENTS_THREADS_METHOD_IDS_H

#include <jvmti.h>

/* Makes those of the loaded classes. The callback is for ClassPrepare, which must be on first. */
void jfrc_method_ids_make_all(jvmtiEnv *jvmti, JNIEnv *env);
void JNICALL jfrc_method_ids_make(jvmtiEnv *jvmti, JNIEnv *env, jthread thread, jclass class);

#endif

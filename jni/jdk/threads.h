/* Who a java.lang.Thread is. The first call of each of the last two runs Java code. */
#ifndef JFRC_JNI_JDK_THREADS_H
#define JFRC_JNI_JDK_THREADS_H

#include "jni/jdk/jvm.h"

/* The mounted virtual thread, or else the platform thread. NULL if the VM is going down. */
jthread jfrc_thread_current(const struct jfrc_jvm *jvm);

bool jfrc_thread_is_virtual(const struct jfrc_jvm *jvm, JNIEnv *env, jthread thread);

uint64_t jfrc_thread_java_id(JNIEnv *env, jthread thread);

#endif

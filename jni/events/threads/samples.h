/* jdk.ExecutionSample and jdk.NativeMethodSample. Both calls are the worker's. */
#ifndef JFRC_JNI_EVENTS_THREADS_SAMPLES_H
#define JFRC_JNI_EVENTS_THREADS_SAMPLES_H

#include <jni.h>
#include <stdint.h>

/* Takes the samples that are due, and writes those that threads have answered with. */
void jfrc_java_samples_take(JNIEnv *env);

/* When to run next, on the monotonic clock, or JFRC_NEVER. */
uint64_t jfrc_java_samples_due_ns(void);

#endif

/* jdk.ExecutionSample and jdk.NativeMethodSample. Both calls are the worker's. */
#ifndef JFRC_EVENTS_SAMPLER_H
#define JFRC_EVENTS_SAMPLER_H

#include <jni.h>
#include <stdint.h>

/* Takes the samples that are due, and writes those that threads have answered with. */
void jfrc_sampler_run(JNIEnv *env);

/* When to run next, on the monotonic clock, or JFRC_NEVER. */
uint64_t jfrc_sampler_due_ns(void);

#endif

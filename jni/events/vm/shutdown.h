/* jdk.Shutdown. */
#ifndef JFRC_JNI_EVENTS_VM_SHUTDOWN_H
#define JFRC_JNI_EVENTS_VM_SHUTDOWN_H

#include <jni.h>
#include <stdbool.h>

/* Have they begun to? Only the first call needs room in the heap. */
bool jfrc_shutdown_hooks_run(JNIEnv *env);

/* Nothing tells an agent that the last thread has ended before the hook that stops recording runs. */
void jfrc_shutdown_check(JNIEnv *env);

/* Has exit() and halt() pass the gate of gate.h first. Returns what stands in the way, or NULL. */
const char *jfrc_shutdown_guard_exits(JNIEnv *env);

#endif

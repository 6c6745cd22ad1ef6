/* Tells, without entering the VM, whether a carrier still has the same virtual thread. */
#ifndef JFRC_JNI_HOTSPOT_MOUNT_H
#define JFRC_JNI_HOTSPOT_MOUNT_H

#include <jni.h>
#include <stdbool.h>

/* Of the calling virtual thread. It replaces its carrier's last. NULL unless jfrc_hotspot_can_walk(). */
const void *jfrc_mount_note(JNIEnv *env, jobject thread);

/* On that carrier. Signal-safe. It may be false for a moment while the collector moves the thread. */
bool jfrc_mount_lasts(const void *mount);

/* As a thread ends. */
void jfrc_mount_forget(JNIEnv *env);

#endif

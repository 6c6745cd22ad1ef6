/* jdk.OldObjectSample: follows sampled objects weakly, and tells of those that outlive collections. */
#ifndef JFRC_JNI_EVENTS_HEAP_LEAKS_H
#define JFRC_JNI_EVENTS_HEAP_LEAKS_H

#include <jni.h>

#include "jfr/emit/vm_event.h"

#define JFRC_LEAKS_OPTION "old-object-queue-size"

extern struct jfrc_vm_type jfrc_old_object_type;

/* How many survivors to keep, from the next recording on. Moved into range. */
void jfrc_leaks_set_capacity(int64_t count);

/* That, or what HotSpot's own option says, or the default. */
size_t jfrc_leaks_capacity(void);

/* An object that the calling thread has just allocated, which stands for `weight` bytes. Never waits. */
void jfrc_leaks_offer(JNIEnv *env, jobject object, jlong bytes, double weight);

/* Writes the survivors, or with `emit_all` every sample. Looks for their roots for up to `cutoff_ticks`. */
void jfrc_leaks_emit(JNIEnv *env, int64_t cutoff_ticks, bool emit_all);

#endif

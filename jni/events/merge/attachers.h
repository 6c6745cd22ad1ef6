/*
 * Keeps native threads from attaching to the VM while HotSpot's recorder ends a chunk. On JDK 8, and on 11
 * before 11.0.23, that crashes if it meets a thread which has no Thread object yet (JDK-8322511). They also
 * wait for what group_table.h describes.
 */
#ifndef JFRC_JNI_EVENTS_MERGE_ATTACHERS_H
#define JFRC_JNI_EVENTS_MERGE_ATTACHERS_H

#include <jni.h>
#include <stdbool.h>

/* Once. Until then, the others do nothing. */
void jfrc_attachers_watch(JavaVM *vm);

/*
 * Waits for those that are attaching, but only once for each, and a second at most, not counting pauses of
 * the VM. New ones wait until the second call, or for five seconds. One caller at a time.
 */
void jfrc_attachers_hold_off(JNIEnv *env);
void jfrc_attachers_let_in(bool is_recording);

#endif

/*
 * From JDK 17 on, the front end hands over new event types only at its next flush or rotation, and in memory
 * it has neither. A crash would leave their events unreadable, so we fetch them before they can be used.
 */
#ifndef JFRC_JNI_NATIVES_FRESH_METADATA_H
#define JFRC_JNI_NATIVES_FRESH_METADATA_H

#include <jni.h>

/* When recording has begun, on any JDK: fetches the types that were registered since the output was chosen.
 */
void jfrc_metadata_fetch_if_stale(JNIEnv *env);

/* From isRecording(), which the front end calls between registering a type and enabling it. */
void jfrc_metadata_fetch_if_registering(JNIEnv *env);

#endif

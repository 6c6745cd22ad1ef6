/*
 * The few natives of HotSpot's own recorder that ours pass on to. None of them starts that recorder.
 *
 * HotSpot instruments event classes with its own type ids (always from JDK 21, and before that with
 * retransform=false), so the ids and its verdicts on classes must be its. Its log serves -Xlog:jfr.
 *
 * Where its clock is the TSC, ours follows it, and counterTime() stays a native that the JIT replaces with a
 * plain call. A JNI call costs more than the reading.
 */
#ifndef JFRC_JNI_HOTSPOT_RECORDER_H
#define JFRC_JNI_HOTSPOT_RECORDER_H

#include <jvmti.h>

#include "jni/jdk/jvm.h"

/* The rewritten class JVM keeps each forwarded native under this prefix, for HotSpot to bind. */
#define JFRC_NATIVE_PREFIX "jfrcore$"

/* Each is NULL if the VM has no recorder, or one without that native. Set before ours are bound. */
extern struct jfrc_hotspot_recorder {
    jlong(JNICALL *type_id)(JNIEnv *, jobject, jclass);
    jboolean(JNICALL *is_class_excluded)(JNIEnv *, jobject, jclass);
    jboolean(JNICALL *is_class_instrumented)(JNIEnv *, jobject, jclass);
    jboolean(JNICALL *is_containerized)(JNIEnv *, jobject);
    jboolean(JNICALL *is_product)(JNIEnv *, jobject);
    void(JNICALL *subscribe_log_level)(JNIEnv *, jobject, jobject, jint);
    void(JNICALL *log)(JNIEnv *, jobject, jint, jint, jstring);
    void(JNICALL *log_event)(JNIEnv *, jobject, jint, jobjectArray, jboolean);
    jlong(JNICALL *counter_time)(JNIEnv *, jobject); /* also NULL if that native was forwarded */
    jlong(JNICALL *ticks_frequency)(JNIEnv *, jobject);
} jfrc_hotspot_recorder;

/* Lets HotSpot bind its natives to the rewritten class, notes their addresses, and follows a shared clock. */
void jfrc_hotspot_recorder_capture(JNIEnv *env, jclass front_end);

/* The JVMTI callback that tells them. */
void JNICALL jfrc_hotspot_recorder_on_bind(jvmtiEnv *jvmti, JNIEnv *env, jthread thread, jmethodID method,
                                           void *address, void **new_address);

/* May counterTime() be left to HotSpot? Ask before the class is rewritten. */
bool jfrc_hotspot_recorder_can_share_clock(const struct jfrc_jvm *jvm);

#endif

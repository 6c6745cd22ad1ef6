/*
 * The natives of HotSpot's own recorder that ours pass on to. None looks at its receiver.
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
    jboolean(JNICALL *should_log)(JNIEnv *, jclass, jint level);
    void(JNICALL *log_event)(JNIEnv *, jobject, jint, jobjectArray, jboolean);
    jlong(JNICALL *counter_time)(JNIEnv *, jobject);     /* also NULL if that native was forwarded */
    jlong(JNICALL *own_counter_time)(JNIEnv *, jobject); /* only then, and so if the clock is not shared */
    jlong(JNICALL *ticks_frequency)(JNIEnv *, jobject);
    jlong(JNICALL *type_id_by_name)(JNIEnv *, jobject, jstring);

    /* These run it as a source of events. On JDK 11, emit_old_objects has no last argument. */
    jboolean(JNICALL *create)(JNIEnv *, jobject, jboolean);
    jboolean(JNICALL *destroy)(JNIEnv *env, jobject unused);
    void(JNICALL *begin)(JNIEnv *, jobject);
    void(JNICALL *end)(JNIEnv *, jobject);
    void(JNICALL *set_output)(JNIEnv *, jobject, jstring);
    void(JNICALL *flush)(JNIEnv *, jobject);
    void(JNICALL *store_descriptor)(JNIEnv *, jobject, jbyteArray);
    void(JNICALL *emit_data_loss)(JNIEnv *, jobject, jlong);
    void(JNICALL *set_chunk_bytes)(JNIEnv *, jobject, jlong);
    void(JNICALL *set_buffer_count)(JNIEnv *, jobject, jlong);
    void(JNICALL *set_buffer_bytes)(JNIEnv *, jobject, jlong);
    void(JNICALL *set_memory_bytes)(JNIEnv *, jobject, jlong);
    void(JNICALL *set_thread_buffer_bytes)(JNIEnv *, jobject, jlong);
    void(JNICALL *set_stack_depth)(JNIEnv *, jobject, jint);
    void(JNICALL *set_sample_threads)(JNIEnv *, jobject, jboolean);
    void(JNICALL *set_enabled)(JNIEnv *, jobject, jlong, jboolean);
    void(JNICALL *set_stack_trace)(JNIEnv *, jobject, jlong, jboolean);
    jboolean(JNICALL *set_threshold)(JNIEnv *, jobject, jlong, jlong);
    jboolean(JNICALL *set_cutoff)(JNIEnv *, jobject, jlong, jlong);
    void(JNICALL *set_miscellaneous)(JNIEnv *, jobject, jlong, jlong);
    jboolean(JNICALL *set_throttle)(JNIEnv *, jobject, jlong, jlong, jlong);
    void(JNICALL *set_sampling_period)(JNIEnv *, jobject, jlong, jlong);
    void(JNICALL *set_cpu_rate)(JNIEnv *, jobject, jdouble);
    void(JNICALL *set_cpu_period)(JNIEnv *, jobject, jlong);
    jlongArray(JNICALL *set_trace_filters)(JNIEnv *, jobject, jobjectArray, jobjectArray, jobjectArray,
                                           jintArray);
    jlongArray(JNICALL *drain_tracer_ids)(JNIEnv *, jobject);
    jboolean(JNICALL *emit_event)(JNIEnv *, jobject, jlong, jlong, jlong);
    void(JNICALL *emit_old_objects)(JNIEnv *, jobject, jlong, jboolean, jboolean);
    void(JNICALL *exclude)(JNIEnv *, jobject, jobject);
    void(JNICALL *include)(JNIEnv *, jobject, jobject);
} jfrc_hotspot_recorder;

/* Lets HotSpot bind its natives to the rewritten class, notes their addresses, and follows a shared clock. */
void jfrc_hotspot_recorder_capture(JNIEnv *env, jclass front_end);

/* The JVMTI callback that tells them. */
void JNICALL jfrc_hotspot_recorder_on_bind(jvmtiEnv *jvmti, JNIEnv *env, jthread thread, jmethodID method,
                                           void *address, void **new_address);

/* May counterTime() be left to HotSpot? Ask before the class is rewritten. */
bool jfrc_hotspot_recorder_can_share_clock(const struct jfrc_jvm *jvm);

/* HotSpot's numbers for a class that is not primitive, and for one of its methods. 0 if they are not known.
 */
uint64_t jfrc_hotspot_class_id(JNIEnv *env, jclass class);
uint64_t jfrc_hotspot_method_id(JNIEnv *env, jclass class, jmethodID method);

/* Before it is created. False if the VM has no symbols, since no native sets this. */
bool jfrc_hotspot_set_old_object_count(JavaVM *vm, int64_t count);

/* Removes the empty file that its crash report may have made. Signal-safe. */
void jfrc_hotspot_remove_empty_dump(void);

#endif

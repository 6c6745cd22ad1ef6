/* The natives that set sizes, places, and the settings of the VM's own events. */
#include <pthread.h>

#include "jfr/emit/vm_settings.h"
#include "jfr/recorder/recorder.h"
#include "jfr/runtime/types.h"
#include "jfr_jni.h"
#include "jni/events/events.h"
#include "jni/events/source/worker.h"
#include "jni/java/java.h"
#include "jni/natives/set_up.h"
#include "jni/stacks/stacks.h"
#include "os/log.h"
#include "os/macros.h"

static pthread_mutex_t dump_path_lock = PTHREAD_MUTEX_INITIALIZER;
static jstring dump_path; /* a global reference */

static void set_size(JNIEnv *env, enum jfrc_size_setting setting, jlong value)
{
    if (jfrc_jvm(env))
        jfrc_recorder_set_size(jfrc_jvm(env)->recorder, setting, value < 0 ? 0 : (uint64_t)value);
}

void JNICALL jfr_set_file_notification(JNIEnv *env, jobject unused JFRC_UNUSED, jlong chunk_bytes)
{
    set_size(env, JFRC_SIZE_CHUNK_BYTES, chunk_bytes);
}

void JNICALL jfr_set_global_buffer_count(JNIEnv *env, jobject unused JFRC_UNUSED, jlong count)
{
    set_size(env, JFRC_SIZE_GLOBAL_BUFFER_COUNT, count);
}

void JNICALL jfr_set_global_buffer_size(JNIEnv *env, jobject unused JFRC_UNUSED, jlong bytes)
{
    set_size(env, JFRC_SIZE_GLOBAL_BUFFER_BYTES, bytes);
}

void JNICALL jfr_set_thread_buffer_size(JNIEnv *env, jobject unused JFRC_UNUSED, jlong bytes)
{
    set_size(env, JFRC_SIZE_THREAD_BUFFER_BYTES, bytes);
}

void JNICALL jfr_set_memory_size(JNIEnv *env, jobject unused JFRC_UNUSED, jlong bytes)
{
    set_size(env, JFRC_SIZE_MEMORY_BYTES, bytes);
}

void JNICALL jfr_set_stack_depth(JNIEnv *env JFRC_UNUSED, jobject unused JFRC_UNUSED, jint frames)
{
    jfrc_stacks_set_depth(frames);
}

/* The front end names each chunk's file in full, so the directory is only worth telling. */
void JNICALL jfr_set_repository_location(JNIEnv *env, jobject unused JFRC_UNUSED, jstring directory)
{
    struct jfrc_text text = jfrc_java_text(env, directory);
    if (text.data)
        jfrc_log(JFRC_LOG_INFO, "the repository is %s", text.data);
    jfrc_text_free(text);
}

void JNICALL jfr_set_dump_path(JNIEnv *env, jobject unused JFRC_UNUSED, jstring directory)
{
    pthread_mutex_lock(&dump_path_lock);
    (*env)->DeleteGlobalRef(env, dump_path);
    dump_path = (*env)->NewGlobalRef(env, directory);
    pthread_mutex_unlock(&dump_path_lock);
}

jstring JNICALL jfr_get_dump_path(JNIEnv *env, jobject unused JFRC_UNUSED)
{
    pthread_mutex_lock(&dump_path_lock);
    jstring path = (*env)->NewLocalRef(env, dump_path);
    pthread_mutex_unlock(&dump_path_lock);
    return path ? path : (*env)->NewStringUTF(env, "");
}

void JNICALL jfr_set_compressed_integers(JNIEnv *env JFRC_UNUSED, jobject unused JFRC_UNUSED,
                                         jboolean compressed)
{
    if (!compressed)
        jfrc_log(JFRC_LOG_WARNING, "integers stay compressed, because jdk.jfr writes no others");
}

/* One that C code has declared, which the front end takes for the VM's (c_events.c). */
static struct jfrc_event_type *find_c_type(jlong type_id)
{
    return type_id >= JFRC_FIRST_JAVA_TYPE_ID ? jfrc_types_find((uint64_t)type_id) : NULL;
}

void JNICALL jfr_set_sample_threads(JNIEnv *env JFRC_UNUSED, jobject unused JFRC_UNUSED, jboolean sample)
{
    jfrc_may_sample_threads = sample;
    jfrc_worker_wake_soon();
}

void JNICALL jfr_set_enabled(JNIEnv *env, jobject unused JFRC_UNUSED, jlong type_id, jboolean enabled)
{
    struct jfrc_event_type *c_type = find_c_type(type_id);
    if (c_type)
        c_type->is_on = enabled;
    else if (jfrc_event_settings(type_id) &&
             atomic_exchange(&jfrc_event_settings(type_id)->enabled, enabled) != enabled)
        jfrc_events_follow_settings(env);
}

void JNICALL jfr_set_stacktrace_enabled(JNIEnv *env JFRC_UNUSED, jobject unused JFRC_UNUSED, jlong type_id,
                                        jboolean enabled)
{
    struct jfrc_event_type *c_type = find_c_type(type_id);
    if (c_type)
        c_type->has_stack_trace = enabled;
    else if (jfrc_event_settings(type_id))
        jfrc_event_settings(type_id)->has_stack_trace = enabled;
}

jboolean JNICALL jfr_set_threshold(JNIEnv *env JFRC_UNUSED, jobject unused JFRC_UNUSED, jlong type_id,
                                   jlong ticks)
{
    struct jfrc_event_settings *settings = jfrc_event_settings(type_id);
    struct jfrc_event_type *c_type = find_c_type(type_id);
    if (c_type)
        c_type->threshold_ticks = ticks < 0 ? 0 : (uint64_t)ticks;
    else if (settings)
        settings->threshold_ticks = ticks;
    return settings || c_type;
}

jboolean JNICALL jfr_set_cutoff(JNIEnv *env JFRC_UNUSED, jobject unused JFRC_UNUSED, jlong type_id,
                                jlong ticks)
{
    struct jfrc_event_settings *settings = jfrc_event_settings(type_id);
    if (settings)
        settings->cutoff_ticks = ticks;
    return settings != NULL;
}

void JNICALL jfr_set_miscellaneous(JNIEnv *env, jclass unused, jlong type_id, jlong value)
{
    jfr_set_cutoff(env, unused, type_id, value);
}

jboolean JNICALL jfr_set_throttle(JNIEnv *env JFRC_UNUSED, jobject unused JFRC_UNUSED, jlong type_id,
                                  jlong samples, jlong period_ms)
{
    struct jfrc_event_settings *settings = jfrc_event_settings(type_id);
    if (settings) {
        settings->throttle_samples = samples;
        settings->throttle_period_ms = period_ms;
    }
    return settings != NULL;
}

void JNICALL jfr_set_method_sampling_interval(JNIEnv *env, jobject unused JFRC_UNUSED, jlong type_id,
                                              jlong interval_ms)
{
    if (jfrc_event_settings(type_id))
        jfrc_event_settings(type_id)->sampling_interval_ms = interval_ms;
    jfrc_events_follow_settings(env);
    jfrc_worker_wake_soon();
}

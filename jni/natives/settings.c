/* The natives that set sizes and places. */
#include <pthread.h>

#include "jfr/recorder/recorder.h"
#include "jfr_jni.h"
#include "jni/events/merge/merge.h"
#include "jni/hotspot/recorder.h"
#include "jni/java/java.h"
#include "jni/natives/set_up.h"
#include "jni/stacks/stacks.h"
#include "os/log.h"
#include "os/macros.h"

static pthread_mutex_t dump_path_lock = PTHREAD_MUTEX_INITIALIZER;
static jstring dump_path; /* a global reference */

static const struct jfrc_hotspot_recorder *const hotspot = &jfrc_hotspot_recorder;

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

void JNICALL jfr_set_stack_depth(JNIEnv *env, jobject unused JFRC_UNUSED, jint frames)
{
    jfrc_stacks_set_depth(frames);
    if (jfrc_merge_is_wanted())
        hotspot->set_stack_depth(env, NULL, (jint)jfrc_stacks_depth());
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

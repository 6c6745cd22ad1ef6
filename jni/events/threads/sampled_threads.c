#include "jni/events/threads/sampled_threads.h"

#include <unistd.h>

#include "jfr/sampler/signals.h"
#include "jfr/sampler/threads.h"
#include "jni/events/source/worker.h"
#include "jni/hotspot/threads.h"
#include "jni/java/java.h"
#include "jni/jdk/threads.h"
#include "jni/objects/thread_notes.h"
#include "jni/objects/threads.h"

/* One that is still attaching has no id yet, and will add itself. */
static struct jfrc_sampled_thread *add(JNIEnv *env, jthread thread, const void *walked, pid_t os_id)
{
    uint64_t java_id = jfrc_thread_java_id(env, thread);
    jthread object = java_id ? (*env)->NewGlobalRef(env, thread) : NULL;
    struct jfrc_sampled_thread *entry = object ? jfrc_sampler_add(java_id, object, walked, os_id) : NULL;
    if (!entry)
        (*env)->DeleteGlobalRef(env, object);
    return entry;
}

void jfrc_sampled_threads_on_start(JNIEnv *env, jthread thread)
{
    if (jfrc_sampler_is_open())
        add(env, thread, jfrc_hotspot_current_thread(env), gettid());
}

void jfrc_sampled_threads_on_end(JNIEnv *env, jthread thread)
{
    if (!jfrc_sampler_is_open())
        return;
    jfrc_sampler_mark_ended(jfrc_thread_java_id(env, thread));
    jfrc_signals_decline();
    jfrc_worker_wake_soon();
}

/* If it has not begun to end once it has an entry, then its end will find that. */
static void adopt(const struct jfrc_jvm *jvm, JNIEnv *env, jthread thread)
{
    struct jfrc_sampled_thread *entry = add(env, thread, NULL, 0);
    if (!entry)
        return;
    const void *walked = jfrc_hotspot_find_thread(env, thread);
    if (jfrc_thread_is_ending(jvm, thread))
        jfrc_sampler_mark_ended(entry->id);
    else if (walked)
        jfrc_sampler_complete(entry, walked, jfrc_hotspot_os_id);
    if (entry->os_id)
        jfrc_threads_learn_os_id(jvm, thread, (uint32_t)entry->os_id);
}

void jfrc_sampled_threads_open(JNIEnv *env)
{
    const struct jfrc_jvm *jvm = jfrc_jvm_if_ready();
    jthread *all = NULL, self = jfrc_thread_current(jvm);
    jint count = 0;
    jfrc_sampler_open();
    (*jvm->jvmti)->GetAllThreads(jvm->jvmti, &count, &all);
    jfrc_java_count_references(env, count);
    for (jint i = 0; i < count; i++) {
        if (!(*env)->IsSameObject(env, all[i], self))
            adopt(jvm, env, all[i]);
    }
    jfrc_jvmti_free(jvm->jvmti, all);
}

static void release(void *env, void *object)
{
    (*(JNIEnv *)env)->DeleteGlobalRef(env, object);
}

void jfrc_sampled_threads_drop(JNIEnv *env, bool closes)
{
    jfrc_sampler_drop(closes, release, (void *)env);
}

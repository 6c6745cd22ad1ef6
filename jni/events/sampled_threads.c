#include "jni/events/sampled_threads.h"

#include <pthread.h>
#include <unistd.h>

#include "jni/events/worker.h"
#include "jni/java.h"
#include "jni/objects/threads.h"
#include "jni/stacks/hotspot_layout.h"
#include "jni/stacks/vm_structs.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* never held across a call into the VM */
static struct jfrc_sampled_thread *threads;
static _Atomic bool is_open, any_has_ended;

static void destroy(JNIEnv *env, struct jfrc_sampled_thread *entry)
{
    (*env)->DeleteGlobalRef(env, entry->object);
    free(entry);
}

/* NULL if it is there already. Without `java_thread`, it is not yet sampled on HotSpot. */
static struct jfrc_sampled_thread *add(JNIEnv *env, jthread thread, const char *java_thread, pid_t os_id)
{
    struct jfrc_sampled_thread *entry = calloc(1, sizeof *entry), *found = NULL;
    if (!entry)
        return NULL;
    entry->java_id = jfrc_thread_java_id(env, thread);
    entry->object = (*env)->NewGlobalRef(env, thread);
    entry->java_thread = java_thread;
    entry->os_id = os_id;
    pthread_mutex_lock(&lock);
    HASH_FIND(hh, threads, &entry->java_id, sizeof entry->java_id, found);
    /* One that is still attaching has no id yet, and will add itself. */
    if (!found && is_open && entry->object && entry->java_id)
        HASH_ADD(hh, threads, java_id, sizeof entry->java_id, entry);
    bool was_added = JFRC_HASH_ADDED(entry->hh);
    pthread_mutex_unlock(&lock);
    if (!was_added)
        destroy(env, entry);
    return was_added ? entry : NULL;
}

void jfrc_sampled_threads_on_start(JNIEnv *env, jthread thread)
{
    if (is_open)
        add(env, thread, jfrc_hotspot_is_known() ? jfrc_hotspot_thread(env) : NULL, gettid());
}

void jfrc_sampled_threads_on_end(JNIEnv *env, jthread thread)
{
    if (!is_open)
        return;
    uint64_t java_id = jfrc_thread_java_id(env, thread);
    struct jfrc_sampled_thread *entry;
    pthread_mutex_lock(&lock);
    HASH_FIND(hh, threads, &java_id, sizeof java_id, entry);
    if (entry)
        any_has_ended = entry->has_ended = true;
    pthread_mutex_unlock(&lock);
    jfrc_worker_wake_soon();
}

/* If it has not begun to end once it has an entry, then its end will find that. */
static void adopt(const struct jfrc_jvm *jvm, JNIEnv *env, jthread thread)
{
    struct jfrc_sampled_thread *entry = add(env, thread, NULL, 0);
    if (!entry)
        return;
    const char *java_thread = jfrc_hotspot_is_known() ? jfrc_hotspot_thread_of(env, thread) : NULL;
    bool is_ending = jfrc_thread_is_ending(jvm, thread);
    pthread_mutex_lock(&lock);
    if (is_ending) {
        any_has_ended = entry->has_ended = true;
    } else if (java_thread && !entry->has_ended) {
        entry->java_thread = java_thread;
        entry->os_id = jfrc_vm_int(jfrc_vm_pointer(java_thread, jfrc_hotspot.thread_os_thread),
                                   jfrc_hotspot.os_thread_id);
    }
    pthread_mutex_unlock(&lock);
    if (entry->os_id)
        jfrc_threads_learn_os_id(jvm, thread, (uint32_t)entry->os_id);
}

void jfrc_sampled_threads_open(JNIEnv *env)
{
    const struct jfrc_jvm *jvm = jfrc_jvm_if_ready();
    jthread *all = NULL, self = jfrc_thread_current(jvm);
    jint count = 0;
    is_open = true;
    (*jvm->jvmti)->GetAllThreads(jvm->jvmti, &count, &all);
    jfrc_java_count_references(env, count);
    for (jint i = 0; i < count; i++) {
        if (!(*env)->IsSameObject(env, all[i], self))
            adopt(jvm, env, all[i]);
    }
    jfrc_jvmti_free(jvm->jvmti, all);
}

static void drop(JNIEnv *env, bool all)
{
    struct jfrc_sampled_thread *entry, *next, *dropped = NULL;
    pthread_mutex_lock(&lock);
    any_has_ended = false;
    if (all)
        is_open = false;
    HASH_ITER(hh, threads, entry, next)
    {
        if (all || (entry->has_ended && entry->question_count == 0)) {
            HASH_DEL(threads, entry);
            entry->hh.next = dropped;
            dropped = entry;
        } else if (entry->has_ended) {
            any_has_ended = true;
        }
    }
    pthread_mutex_unlock(&lock);
    for (; dropped; dropped = next) {
        next = dropped->hh.next;
        destroy(env, dropped);
    }
}

void jfrc_sampled_threads_close(JNIEnv *env)
{
    drop(env, true);
}

void jfrc_sampled_threads_drop_ended(JNIEnv *env)
{
    if (any_has_ended)
        drop(env, false);
}

void jfrc_sampled_threads_visit(uint64_t *position,
                                bool (*visit)(struct jfrc_sampled_thread *thread, void *context),
                                void *context)
{
    struct jfrc_sampled_thread *entry;
    pthread_mutex_lock(&lock);
    HASH_FIND(hh, threads, position, sizeof *position, entry);
    for (size_t left = HASH_COUNT(threads); left > 0; left--) {
        entry = entry && entry->hh.next ? entry->hh.next : threads;
        *position = entry->java_id;
        if (!entry->has_ended && !visit(entry, context))
            break;
    }
    pthread_mutex_unlock(&lock);
}

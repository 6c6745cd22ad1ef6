#include "jni/events/threads/profiled_threads.h"

#include <stdlib.h>
#include <unistd.h>

#include "jfr/sampler/task_list.h"
#include "jfr/sampler/thread_table.h"
#include "jni/hotspot/threads.h"
#include "jni/java/java.h"
#include "jni/objects/thread_notes.h"
#include "jni/objects/threads.h"
#include "os/clock.h"
#include "os/lock.h"

enum {
    KEPT_SECONDS = 2
};

struct entry {
    pid_t id;
    jthread object; /* global */
    uint64_t start_ticks, end_ticks;
    struct entry *earlier; /* an OS thread can attach again */
    UT_hash_handle hh;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct entry *entries;
static struct jfrc_thread_table walked_threads;
static _Atomic bool is_open;
static _Atomic uint64_t end_count;
static uint64_t swept_count, swept_ticks;

const void *jfrc_profiled_thread_walked(pid_t id)
{
    return jfrc_thread_table_get(&walked_threads, id);
}

void jfrc_profiled_threads_hold(bool holds)
{
    (holds ? jfrc_lock : jfrc_unlock)(&lock);
}

/* Needs the lock. Says whether it has taken `object` over. */
static bool add(pid_t id, jthread object, const void *walked, uint64_t start_ticks)
{
    struct entry *earlier, *entry;
    HASH_FIND(hh, entries, &id, sizeof id, earlier);
    if (!is_open || !object || (earlier && !earlier->end_ticks) || !(entry = malloc(sizeof *entry)))
        return false;
    *entry = (struct entry){.id = id, .object = object, .start_ticks = start_ticks, .earlier = earlier};
    HASH_ADD(hh, entries, id, sizeof id, entry);
    if (!JFRC_HASH_ADDED(entry->hh)) {
        free(entry);
        return false;
    }
    if (earlier)
        HASH_DEL(entries, earlier);
    jfrc_thread_table_set(&walked_threads, id, (void *)(uintptr_t)walked);
    return true;
}

void jfrc_profiled_threads_on_start(JNIEnv *env, jthread thread)
{
    if (!is_open)
        return;
    jthread object = (*env)->NewGlobalRef(env, thread);
    jfrc_lock(&lock);
    bool was_added = add(gettid(), object, jfrc_hotspot_current_thread(env), jfrc_clock_ticks());
    jfrc_unlock(&lock);
    if (!was_added)
        (*env)->DeleteGlobalRef(env, object);
    jfrc_task_list_arrive();
}

void jfrc_profiled_threads_on_end(void)
{
    if (!is_open)
        return;
    pid_t id = gettid();
    struct entry *entry;
    jfrc_lock(&lock);
    jfrc_thread_table_set(&walked_threads, id, NULL);
    HASH_FIND(hh, entries, &id, sizeof id, entry);
    if (entry)
        entry->end_ticks = jfrc_clock_ticks();
    end_count++;
    jfrc_unlock(&lock);
}

/* If it was not ending, and no thread has ended since, then it is there, and its end will find the entry. */
static void adopt(const struct jfrc_jvm *jvm, JNIEnv *env, jthread thread)
{
    jthread object = (*env)->NewGlobalRef(env, thread);
    pid_t id = 0;
    bool was_added = false;
    while (!id) {
        uint64_t count = end_count;
        const void *walked = jfrc_hotspot_find_thread(env, thread);
        if (!walked || jfrc_thread_is_ending(jvm, thread))
            break;
        jfrc_lock(&lock);
        if (count == end_count) {
            id = jfrc_hotspot_os_id(walked);
            was_added = id && add(id, object, walked, 0);
            id = id ? id : -1;
        }
        jfrc_unlock(&lock);
    }
    if (was_added)
        jfrc_threads_learn_os_id(jvm, thread, (uint32_t)id);
    else
        (*env)->DeleteGlobalRef(env, object);
}

void jfrc_profiled_threads_open(JNIEnv *env)
{
    const struct jfrc_jvm *jvm = jfrc_jvm_if_ready();
    jthread *all = NULL;
    jint count = 0;
    is_open = true;
    (*jvm->jvmti)->GetAllThreads(jvm->jvmti, &count, &all);
    jfrc_java_count_references(env, count);
    for (jint i = 0; i < count; i++)
        adopt(jvm, env, all[i]);
    jfrc_jvmti_free(jvm->jvmti, all);
}

jthread jfrc_profiled_thread_find(pid_t id, uint64_t ticks)
{
    struct entry *entry;
    jfrc_lock(&lock);
    HASH_FIND(hh, entries, &id, sizeof id, entry);
    while (entry && entry->earlier && ticks < entry->start_ticks)
        entry = entry->earlier;
    jfrc_unlock(&lock);
    return entry ? entry->object : NULL;
}

/* Needs the lock. Moves a chain of `earlier` to the front of another. */
static void move_chain(struct entry **from, struct entry **to)
{
    while (*from) {
        struct entry *entry = *from;
        *from = entry->earlier;
        entry->earlier = *to;
        *to = entry;
    }
}

/* Those that ended before that time. With UINT64_MAX, all. */
static void drop(JNIEnv *env, uint64_t ticks)
{
    struct entry *entry, *next, *dropped = NULL;
    jfrc_lock(&lock);
    HASH_ITER(hh, entries, entry, next)
    {
        struct entry *head = entry, **link = &head;
        while (*link && ticks != UINT64_MAX && !((*link)->end_ticks && (*link)->end_ticks < ticks))
            link = &(*link)->earlier;
        if (link == &head) {
            jfrc_thread_table_set(&walked_threads, entry->id, NULL);
            HASH_DEL(entries, entry);
        }
        move_chain(link, &dropped);
    }
    jfrc_unlock(&lock);
    for (; dropped; dropped = next) {
        next = dropped->earlier;
        (*env)->DeleteGlobalRef(env, dropped->object);
        free(dropped);
    }
}

void jfrc_profiled_threads_sweep(JNIEnv *env)
{
    static uint64_t marked_count;
    uint64_t now = jfrc_clock_ticks();
    if (now - swept_ticks < KEPT_SECONDS * jfrc_clock_ticks_per_second())
        return;
    if (marked_count != swept_count)
        drop(env, swept_ticks);
    swept_count = marked_count;
    marked_count = end_count;
    swept_ticks = jfrc_clock_ticks();
}

void jfrc_profiled_threads_close(JNIEnv *env)
{
    /* A thread that ends from now on does not say so. Its handler must not find it any more by then. */
    jfrc_lock(&lock);
    for (struct entry *entry = entries; entry; entry = entry->hh.next)
        jfrc_thread_table_set(&walked_threads, entry->id, NULL);
    is_open = false;
    jfrc_unlock(&lock);
    drop(env, UINT64_MAX);
}

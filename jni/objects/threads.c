#include "jni/objects/threads.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "buffers/writer.h"
#include "jfr/constants/cache.h"
#include "jfr/runtime/threads.h"
#include "jni/helpers/helpers.h"
#include "jni/hotspot/threads.h"
#include "jni/java/java.h"
#include "jni/jdk/threads.h"
#include "jni/objects/tags.h"
#include "jni/objects/thread_notes.h"
#include "os/lock.h"
#include "os/thread.h"

enum {
    MAX_GROUP_DEPTH = 64
};

static _Thread_local struct jfrc_java_thread *current;

static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;
static struct jfrc_java_thread *registry; /* by java_id; those that have a buffer of their own */

/*
 * A cache entry's own word is the hash of a platform thread's name, or the low half of this for a virtual
 * one: it is odd. It grows with each chunk, and when a virtual thread is excluded.
 */
static _Atomic uint64_t chunk_mark = 1;

static _Atomic bool any_was_excluded; /* spares the look at a tag until then */

static void remove_helper_entries(JNIEnv *env, const struct jfrc_java_thread *self)
{
    jfrc_helper_entry_remove(env, self->own.helper_entry, self->own.helper_id);
    jfrc_helper_entry_remove(env, self->guest.helper_entry, self->guest.helper_id);
}

/* `env` is NULL once the thread has left the VM, whose references then stay. */
static void destroy(JNIEnv *env, struct jfrc_java_thread *self)
{
    current = NULL;

    if (env) {
        remove_helper_entries(env, self);
        (*env)->DeleteGlobalRef(env, self->own.helper_entry);
        (*env)->DeleteGlobalRef(env, self->guest.helper_entry);
        (*env)->DeleteGlobalRef(env, self->own.object);
        (*env)->DeleteGlobalRef(env, self->guest.object);
    }
    jfrc_lock(&registry_lock);
    if (JFRC_HASH_ADDED(self->hh))
        HASH_DEL(registry, self);
    jfrc_unlock(&registry_lock);

    jfrc_writer_destroy(self->own.writer);
    jfrc_writer_destroy(self->guest.writer);

    if (self->ref)
        jfrc_constants_release(jfrc_jvm_if_ready()->constants, self->ref);
    jfrc_bytes_free(&self->scratch);
    free(self);
}

/* For a thread that recorded again after its ThreadEnd, from another agent's callback. */
static void on_os_thread_exit(void)
{
    jfrc_java_thread_close(NULL);
}

struct jfrc_java_thread *jfrc_java_thread_if_any(void)
{
    return current;
}

struct jfrc_java_thread *jfrc_java_thread(void)
{
    if (__builtin_expect(!current, 0)) {
        static _Thread_local struct jfrc_exit_hook hook = {.run = on_os_thread_exit};
        jfrc_on_thread_exit(&hook);
        current = calloc(1, sizeof *current);
    }
    return current;
}

void jfrc_java_thread_pause(JNIEnv *env)
{
    if (jfrc_java_thread() && current->pause_count++ == 0)
        remove_helper_entries(env, current);
}

void jfrc_java_thread_resume(void)
{
    if (current && current->pause_count > 0)
        current->pause_count--;
}

void jfrc_java_thread_close(JNIEnv *env)
{
    if (current)
        destroy(env, current);
}

void jfrc_java_thread_close_if_stale(JNIEnv *env, jthread thread)
{
    if (current && current->own.writer && current->java_id != jfrc_thread_java_id(env, thread))
        destroy(env, current);
}

/* Its buffers are the parent's, and with a black box the child does not even have their memory. */
JFRC_AFTER_FORK(2)
{
    current = NULL;
}

void jfrc_threads_prepare(const struct jfrc_jvm *jvm, JNIEnv *env)
{
    jfrc_thread_is_virtual(jvm, env, NULL);
    jfrc_thread_java_id(env, NULL);
}

/* Takes over the local reference. */
static jfrc_ref group_ref(const struct jfrc_jvm *jvm, JNIEnv *env, jthreadGroup group, int depth)
{
    jvmtiThreadGroupInfo info;
    bool known = group && depth < MAX_GROUP_DEPTH &&
                 (*jvm->jvmti)->GetThreadGroupInfo(jvm->jvmti, group, &info) == JVMTI_ERROR_NONE;
    (*env)->DeleteLocalRef(env, group);
    if (!known)
        return 0;
    jfrc_ref parent = group_ref(jvm, env, info.parent, depth + 1);
    jfrc_ref ref = jfrc_intern_thread_group(jvm->constants, parent, jfrc_java_text_in_place(info.name));
    jfrc_jvmti_free(jvm->jvmti, info.name);
    return ref;
}

static uint32_t hash_of(const char *name)
{
    return name ? (uint32_t)XXH3_64bits(name, strlen(name)) << 1 : 0;
}

static struct jfrc_cached describe(const struct jfrc_jvm *jvm, JNIEnv *env, jthread thread,
                                   struct jfrc_thread_info known)
{
    jvmtiThreadInfo info;
    if ((*jvm->jvmti)->GetThreadInfo(jvm->jvmti, thread, &info) != JVMTI_ERROR_NONE)
        return (struct jfrc_cached){0};
    uint32_t extra = known.is_virtual ? (uint32_t)chunk_mark : hash_of(info.name);
    (*env)->DeleteLocalRef(env, info.context_class_loader);
    known.is_of_jvm = true;
    known.group = group_ref(jvm, env, info.thread_group, 0);
    known.java_name = jfrc_java_text_in_place(info.name);
    if (!known.is_virtual)
        known.os_name = known.java_name;
    jfrc_ref ref = jfrc_intern_thread(jvm->constants, &known);
    jfrc_jvmti_free(jvm->jvmti, info.name);
    return (struct jfrc_cached){ref, extra};
}

jfrc_ref jfrc_thread_ref(const struct jfrc_jvm *jvm, JNIEnv *env, jthread thread)
{
    struct jfrc_thread_info info = {.java_id = jfrc_thread_java_id(env, thread)};
    if (!thread || (current && current->ref && current->java_id == info.java_id && !current->is_renamed))
        return thread ? current->ref : 0;
    struct jfrc_cache_query query = jfrc_cache_query_of(&info.java_id, 1);
    struct jfrc_cached found = {0};
    bool is_known = jfrc_cache_find(jvm->threads, &query, &found);
    /* Nothing lists virtual threads, so one that outlives a chunk is described again in each. */
    const uint64_t in_this_chunk[] = {info.java_id, (uint32_t)chunk_mark};
    if (is_known && found.extra & 1 && found.extra != in_this_chunk[1]) {
        query = jfrc_cache_query_of(in_this_chunk, 2);
        is_known = jfrc_cache_find(jvm->threads, &query, &found);
    }
    if (is_known)
        return found.ref;

    info.is_virtual = jfrc_thread_is_virtual(jvm, env, thread);
    bool is_alive = info.is_virtual || jfrc_thread_is_alive(jvm, thread);
    info.os_id = info.is_virtual ? 0 : jfrc_thread_os_id(jvm, thread);
    if (!info.os_id && !info.is_virtual) /* it is older than the agent */
        info.os_id = (uint64_t)jfrc_hotspot_find_os_id(env, thread);
    found = describe(jvm, env, thread, info);
    if (found.ref && is_alive && info.java_id) /* one that is still attaching has none */
        jfrc_cache_insert(jvm->threads, &query, found);
    return found.ref;
}

static uint32_t present_name_hash(const struct jfrc_jvm *jvm, JNIEnv *env, jthread thread)
{
    jvmtiThreadInfo info;
    if ((*jvm->jvmti)->GetThreadInfo(jvm->jvmti, thread, &info) != JVMTI_ERROR_NONE)
        return 0;
    uint32_t hash = hash_of(info.name);
    (*env)->DeleteLocalRef(env, info.context_class_loader);
    (*env)->DeleteLocalRef(env, info.thread_group);
    jfrc_jvmti_free(jvm->jvmti, info.name);
    return hash;
}

/* Without its entry in the helper's table, the thread comes to the natives for its next event. */
static bool tell_if_renamed(JNIEnv *env, uint64_t java_id, uint32_t name_hash)
{
    struct jfrc_java_thread *state;
    jfrc_lock(&registry_lock);
    HASH_FIND(hh, registry, &java_id, sizeof java_id, state);
    bool is_renamed = state && state->name_hash != name_hash;
    if (is_renamed)
        state->is_renamed = true;
    jfrc_unlock(&registry_lock);
    if (is_renamed)
        jfrc_helper_entry_evict(env, java_id);
    return is_renamed;
}

void jfrc_threads_look_for_new_names(const struct jfrc_jvm *jvm, JNIEnv *env)
{
    chunk_mark += 2;
    if (!jfrc_java_push_frame(env, 16))
        return;
    jthread *all = NULL;
    jint count = 0, cached_count = 0;
    bool any_is_renamed = false;
    (*jvm->jvmti)->GetAllThreads(jvm->jvmti, &count, &all);
    jfrc_java_count_references(env, count);
    for (jint i = 0; i < count; i++) {
        uint64_t java_id = jfrc_thread_java_id(env, all[i]);
        uint32_t name_hash = present_name_hash(jvm, env, all[i]);
        struct jfrc_cache_query query = jfrc_cache_query_of(&java_id, 1);
        struct jfrc_cached found;
        any_is_renamed |= tell_if_renamed(env, java_id, name_hash);
        if (jfrc_cache_find(jvm->threads, &query, &found)) {
            any_is_renamed |= found.extra != name_hash;
            all[cached_count++] = all[i];
        }
    }
    if (any_is_renamed) {
        jfrc_cache_clear(jvm->threads);
        for (jint i = 0; i < cached_count; i++) /* now, since an ending thread has lost its group */
            jfrc_thread_ref(jvm, env, all[i]);
        jfrc_threads_ask_again();
    }
    jfrc_jvmti_free(jvm->jvmti, all);
    (*env)->PopLocalFrame(env, NULL);
}

static void take_name(const struct jfrc_jvm *jvm, JNIEnv *env, struct jfrc_java_thread *self, jthread thread)
{
    struct jfrc_cached described = describe(
        jvm, env, thread, (struct jfrc_thread_info){.os_id = (uint64_t)gettid(), .java_id = self->java_id});
    if (!jfrc_constants_hold(jvm->constants, described.ref))
        return;
    if (self->ref)
        jfrc_constants_release(jvm->constants, self->ref);
    self->ref = described.ref;
    self->name_hash = described.extra;
}

bool jfrc_java_thread_take_new_name(const struct jfrc_jvm *jvm, JNIEnv *env, struct jfrc_java_thread *self)
{
    if (!self->is_renamed || !atomic_exchange(&self->is_renamed, false))
        return false;
    jthread thread = jfrc_thread_current(jvm);
    take_name(jvm, env, self, thread);
    (*env)->DeleteLocalRef(env, thread);
    return true;
}

bool jfrc_thread_is_excluded(const struct jfrc_jvm *jvm, jthread thread)
{
    return any_was_excluded && jfrc_object_has_mark(jvm, thread, JFRC_MARK_EXCLUDED);
}

/* Repeats until the mark holds still, since it cannot be read under the lock. */
static void apply_exclusion(const struct jfrc_jvm *jvm, jthread thread, uint64_t java_id)
{
    bool excluded;
    do {
        excluded = jfrc_thread_is_excluded(jvm, thread);
        jfrc_lock(&registry_lock);
        struct jfrc_java_thread *state;
        HASH_FIND(hh, registry, &java_id, sizeof java_id, state);
        if (state)
            jfrc_writer_mute(state->own.writer, excluded);
        jfrc_unlock(&registry_lock);
    } while (excluded != jfrc_thread_is_excluded(jvm, thread));
}

void jfrc_thread_set_excluded(const struct jfrc_jvm *jvm, JNIEnv *env, jthread thread, bool excluded)
{
    any_was_excluded = true;
    jfrc_object_set_mark(jvm, thread, JFRC_MARK_EXCLUDED, excluded);
    if (excluded && jfrc_thread_is_virtual(jvm, env, thread))
        chunk_mark += 2; /* Java may remember it as included */
    apply_exclusion(jvm, thread, jfrc_thread_java_id(env, thread));
    jfrc_threads_exclude(jfrc_thread_java_id(env, thread), excluded); /* for its events from C */
}

bool jfrc_java_thread_open(const struct jfrc_jvm *jvm, JNIEnv *env, struct jfrc_java_thread *self,
                           jthread thread)
{
    uint64_t java_id = jfrc_thread_java_id(env, thread);
    if (self->own.writer)
        return true;
    self->own.writer = jfrc_writer_create(jvm->pool);
    if (!self->own.writer)
        return false;
    jfrc_writer_open_event(self->own.writer);
    self->java_id = java_id;
    take_name(jvm, env, self, thread);

    jfrc_lock(&registry_lock);
    HASH_ADD(hh, registry, java_id, sizeof self->java_id, self);
    jfrc_unlock(&registry_lock);
    apply_exclusion(jvm, thread, java_id);
    return true;
}

bool jfrc_java_thread_open_guest(const struct jfrc_jvm *jvm, JNIEnv *env, struct jfrc_java_thread *self)
{
    jfrc_helpers_admit_guests(env, &chunk_mark);
    if (!self->guest.writer)
        self->guest.writer = jfrc_writer_create(jvm->pool);
    return self->guest.writer != NULL;
}

#include "jni/objects/thread_notes.h"

#include <unistd.h>

#include "jni/objects/tag_change.h"

#define IS_ENDING ((jlong)1 << 32) /* above the OS id */

static jlong get(const struct jfrc_jvm *jvm, jthread thread)
{
    jlong tag = 0;
    if (thread)
        (*jvm->thread_notes)->GetTag(jvm->thread_notes, thread, &tag);
    return tag;
}

static void set(const struct jfrc_jvm *jvm, jthread thread, jlong tag)
{
    if (thread)
        (*jvm->thread_notes)->SetTag(jvm->thread_notes, thread, tag);
}

static jlong add_bits(jlong tag, void *bits)
{
    return tag | *(const jlong *)bits;
}

/* While a thread has no tag, others may be giving it one. */
static void add_to_first(const struct jfrc_jvm *jvm, jthread thread, jlong bits)
{
    JNIEnv *env;
    if ((*jvm->vm)->GetEnv(jvm->vm, (void **)&env, JNI_VERSION_1_8) == JNI_OK)
        jfrc_tag_change(jvm->thread_notes, env, thread, add_bits, &bits);
}

void jfrc_threads_note_os_id(const struct jfrc_jvm *jvm, jthread self)
{
    set(jvm, self, gettid());
}

void jfrc_threads_note_ending(const struct jfrc_jvm *jvm, jthread self)
{
    (get(jvm, self) ? set : add_to_first)(jvm, self, gettid() | IS_ENDING);
}

uint32_t jfrc_thread_os_id(const struct jfrc_jvm *jvm, jthread thread)
{
    return (uint32_t)get(jvm, thread);
}

void jfrc_threads_learn_os_id(const struct jfrc_jvm *jvm, jthread thread, uint32_t os_id)
{
    if (!get(jvm, thread))
        add_to_first(jvm, thread, os_id);
}

bool jfrc_thread_is_alive(const struct jfrc_jvm *jvm, jthread thread)
{
    jint state = 0;
    (*jvm->jvmti)->GetThreadState(jvm->jvmti, thread, &state);
    return state & JVMTI_THREAD_STATE_ALIVE;
}

bool jfrc_thread_is_ending(const struct jfrc_jvm *jvm, jthread thread)
{
    return get(jvm, thread) & IS_ENDING || !jfrc_thread_is_alive(jvm, thread);
}

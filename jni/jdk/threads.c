#include "jni/jdk/threads.h"

#include "jni/java/java.h"

jthread jfrc_thread_current(const struct jfrc_jvm *jvm)
{
    jthread thread;
    return (*jvm->jvmti)->GetCurrentThread(jvm->jvmti, &thread) == JVMTI_ERROR_NONE ? thread : NULL;
}

bool jfrc_thread_is_virtual(const struct jfrc_jvm *jvm, JNIEnv *env, jthread thread)
{
    static _Atomic jclass known; /* a race leaks one reference */
    if (!jvm->jdk->has_virtual_threads)
        return false;
    if (!known)
        known = (*env)->NewGlobalRef(env, jfrc_java_class(env, "java/lang/VirtualThread"));
    return known && thread && (*env)->IsInstanceOf(env, thread, known);
}

uint64_t jfrc_thread_java_id(JNIEnv *env, jthread thread)
{
    static _Atomic jfieldID known;
    if (!known)
        known = jfrc_java_field(env, jfrc_java_class(env, "java/lang/Thread"), "tid", "J");
    return known && thread ? (uint64_t)(*env)->GetLongField(env, thread, known) : 0;
}

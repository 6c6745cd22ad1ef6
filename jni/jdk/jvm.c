#include "jni/jdk/jvm.h"

static const struct jfrc_jvm *_Atomic ready;

void jfrc_jvm_publish(const struct jfrc_jvm *jvm)
{
    atomic_store_explicit(&ready, jvm, memory_order_release);
}

const struct jfrc_jvm *jfrc_jvm_if_ready(void)
{
    return atomic_load_explicit(&ready, memory_order_acquire);
}

static _Atomic jobject group; /* a race leaks one reference */

void jfrc_jvm_find_group(jvmtiEnv *jvmti, JNIEnv *env)
{
    jint count = 0;
    jthreadGroup *groups;
    if (group || (*jvmti)->GetTopThreadGroups(jvmti, &count, &groups) != JVMTI_ERROR_NONE)
        return;
    if (count > 0)
        group = (*env)->NewGlobalRef(env, groups[0]);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)groups);
}

jobject jfrc_jvm_group(void)
{
    return group;
}

JNIEnv *jfrc_jvm_join(const struct jfrc_jvm *jvm, const char *thread_name)
{
    JNIEnv *env;
    JavaVMAttachArgs arguments = {JNI_VERSION_1_8, (char *)(uintptr_t)thread_name, group};
    return (*jvm->vm)->AttachCurrentThreadAsDaemon(jvm->vm, (void **)&env, &arguments) == JNI_OK ? env : NULL;
}

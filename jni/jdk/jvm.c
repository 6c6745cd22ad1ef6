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

JNIEnv *jfrc_jvm_join(const struct jfrc_jvm *jvm, const char *thread_name)
{
    JNIEnv *env;
    JavaVMAttachArgs arguments = {.version = JNI_VERSION_1_8, .name = (char *)(uintptr_t)thread_name};
    return (*jvm->vm)->AttachCurrentThreadAsDaemon(jvm->vm, (void **)&env, &arguments) == JNI_OK ? env : NULL;
}

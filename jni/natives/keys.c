/* The natives that give an event its keys into the constant pools. */
#include "jfr_jni.h"
#include "jni/natives/set_up.h"
#include "jni/objects/classes.h"
#include "jni/objects/threads.h"
#include "jni/stacks/filters.h"
#include "jni/stacks/stacks.h"
#include "os/macros.h"

jlong JNICALL jfr_class_id(JNIEnv *env, jclass unused JFRC_UNUSED, jclass of)
{
    const struct jfrc_jvm *jvm = jfrc_jvm(env);
    return jvm ? (jlong)jfrc_ref_key(jfrc_class_ref(jvm, env, of)) : 0;
}

jlong JNICALL jfr_id_for_thread(JNIEnv *env, jobject unused JFRC_UNUSED, jobject thread)
{
    const struct jfrc_jvm *jvm = jfrc_jvm(env);
    return jvm ? (jlong)jfrc_ref_key(jfrc_thread_ref(jvm, env, thread)) : 0;
}

jlong JNICALL jfr_filtered_stacktrace_id(JNIEnv *env, jclass unused JFRC_UNUSED, jint skip, jlong filter_id)
{
    const struct jfrc_jvm *jvm = jfrc_jvm(env);
    return jvm ? (jlong)jfrc_ref_key(jfrc_stack_ref(jvm, env, skip < 0 ? 0 : (size_t)skip, filter_id)) : 0;
}

jlong JNICALL jfr_stacktrace_id(JNIEnv *env, jobject unused, jint skip)
{
    return jfr_filtered_stacktrace_id(env, unused, skip, JFRC_NO_FILTER);
}

jlong JNICALL jfr_register_stack_filter(JNIEnv *env, jclass unused JFRC_UNUSED, jobjectArray classes,
                                        jobjectArray methods)
{
    return jfrc_stack_filter_add(env, classes, methods);
}

void JNICALL jfr_unregister_stack_filter(JNIEnv *env JFRC_UNUSED, jclass unused JFRC_UNUSED, jlong filter_id)
{
    jfrc_stack_filter_remove(filter_id);
}

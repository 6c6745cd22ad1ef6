/* The natives with which the front end names the classes to instrument. */
#include <stdio.h>

#include "jfr_jni.h"
#include "jni/java/java.h"
#include "jni/natives/instrument.h"
#include "jni/natives/set_up.h"
#include "jni/objects/tags.h"
#include "jni/stacks/stacks.h"
#include "os/macros.h"

static jvmtiError retransform(const struct jfrc_jvm *jvm, JNIEnv *env, jobjectArray array, jsize count)
{
    struct jfrc_bytes storage = {0};
    jclass *classes = (jclass *)jfrc_bytes_extend(&storage, (size_t)count * sizeof(jclass));
    if (!classes)
        return JVMTI_ERROR_OUT_OF_MEMORY;
    for (jsize i = 0; i < count; i++) {
        classes[i] = (*env)->GetObjectArrayElement(env, array, i);
        jfrc_object_set_mark(jvm, classes[i], JFRC_MARK_RETRANSFORMED, true);
    }
    jfrc_instrument_watch(jvm);
    jvmtiError error = (*jvm->jvmti)->RetransformClasses(jvm->jvmti, count, classes);
    jfrc_stacks_forget();
    jfrc_bytes_free(&storage);
    return error;
}

void JNICALL jfr_retransform_classes(JNIEnv *env, jobject unused JFRC_UNUSED, jobjectArray classes)
{
    const struct jfrc_jvm *jvm = jfrc_jvm(env);
    jsize count = classes ? (*env)->GetArrayLength(env, classes) : 0;
    if (!jvm || count == 0 || (*env)->PushLocalFrame(env, count + 16) != JNI_OK)
        return;
    jvmtiError error = retransform(jvm, env, classes, count);
    (*env)->PopLocalFrame(env, NULL);
    /* A VM that is going down refuses, and that is no news to a daemon thread. */
    if (error != JVMTI_ERROR_NONE && error != JVMTI_ERROR_WRONG_PHASE) {
        char *error_name = NULL;
        char message[128];
        (*jvm->jvmti)->GetErrorName(jvm->jvmti, error, &error_name);
        snprintf(message, sizeof message, "retransformClasses failed: %s", error_name ? error_name : "?");
        jfrc_jvmti_free(jvm->jvmti, error_name);
        jfrc_java_throw(env, "java/lang/RuntimeException", message);
    }
}

jboolean JNICALL jfr_allow_event_retransforms(JNIEnv *env, jobject unused JFRC_UNUSED)
{
    return jfrc_jvm(env) != NULL;
}

/* Forcing only saves HotSpot a retransformation. The front end asks for one whenever it needs it. */
void JNICALL jfr_set_force_instrumentation(JNIEnv *env JFRC_UNUSED, jobject unused JFRC_UNUSED,
                                           jboolean force JFRC_UNUSED)
{
}
